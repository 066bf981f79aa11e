import { checkSaved } from '../check/check-saved.ts';
import type { Saved } from '../check/saved-objects.ts';
import { formatTime } from '../model/time.ts';
import type { ChangeLog } from './change-log.ts';
import { VerdictStore } from './verdict-store.ts';

/** A store on which time stands still. */
export function savedStore(saved: Saved, namespace: string | undefined, log: ChangeLog): VerdictStore {
  const { judgements, now, warnings } = checkSaved(saved, { targets: [], namespace });
  const trouble = saved.wereNeverApplied ? 'No cluster has seen these objects' : undefined;
  const source = { context: '', namespace, state: 'saved', since: formatTime(now), trouble, warnings } as const;
  const store = new VerdictStore({ source, log, now: (): number => now });
  store.update(saved, judgements, []);
  return store;
}
