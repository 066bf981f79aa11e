import { formatTime } from '../model/time.ts';
import { checkSaved } from '../observe/check-saved.ts';
import type { Saved } from '../observe/saved.ts';
import { Board } from './board.ts';
import type { ChangeLog } from './change-log.ts';

/** A board on which time stands still. */
export function savedBoard(saved: Saved, namespace: string | undefined, log: ChangeLog): Board {
  const { judgements, now, warnings } = checkSaved(saved, { targets: [], namespace });
  const trouble = saved.wereNeverApplied ? 'No cluster has seen these objects' : undefined;
  const source = { context: '', namespace, state: 'saved', since: formatTime(now), trouble, warnings } as const;
  const board = new Board({ source, log, now: (): number => now });
  board.update(saved, judgements, []);
  return board;
}
