import { checkSaved } from '../check/check-saved.ts';
import type { Saved } from '../check/saved-objects.ts';
import { formatTime } from '../model/time.ts';
import { RECORD_TYPES } from '../observe/record-formats.ts';
import type { ChangeLog } from './change-log.ts';
import { VerdictStore } from './verdict-store.ts';

/** A store on which time stands still. */
export function savedStore(
  saved: Saved,
  { namespace, releases }: { namespace: string | undefined; releases: boolean },
  log: ChangeLog,
): VerdictStore {
  const { judgements, now, warnings } = checkSaved(saved, { targets: [], namespace });
  const trouble = saved.wereNeverApplied ? 'No cluster has seen these objects' : undefined;
  const source = { context: '', namespace, state: 'saved', since: formatTime(now), trouble, warnings } as const;
  const store = new VerdictStore({ source, log, now: (): number => now });
  const records = (releases ? RECORD_TYPES : []).flatMap(({ group, kind }) =>
    saved.graph.select({ group, kind, namespace }, {}),
  );
  store.update(saved, [...judgements, ...records.map((record) => saved.judge.of(record))], []);
  return store;
}
