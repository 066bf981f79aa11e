import { isDeepStrictEqual } from 'node:util';
import type { Fields } from '../../model/untrusted.ts';
import type { Rendering } from '../../plan/plan.ts';
import type { Source } from '../../plan/source.ts';
import { lastDeployed, type ReleaseRecord } from '../../releases/record.ts';
import type { Session } from '../session.ts';
import { readRendering } from '../store/record-store.ts';

export async function compile(
  session: Session,
  source: Source,
  { revision, event }: Pick<ReleaseRecord, 'revision' | 'event'>,
  history: readonly ReleaseRecord[],
  isQuiet = false,
): Promise<Rendering> {
  const { client, release, signal, emit } = session;
  const before = lastDeployed(history);
  const latest = history.at(-1);
  const rendering = await source.compile({
    release: { ...release, revision },
    event: event === 'install' ? 'install' : 'upgrade',
    previous: before && (await readRendering(client, before)),
    readAttempt: latest && latest !== before ? (): Promise<Rendering> => readRendering(client, latest) : undefined,
    client,
    signal,
    warn: (message) => isQuiet || emit({ type: 'warning', message }),
  });
  return JSON.parse(JSON.stringify({ ...rendering, values: source.values }));
}

/** Whether `fresh` differs from `recorded` only where two fresh renders differ from each other. */
export function differsByChance(recorded: unknown, fresh: unknown, again: unknown): boolean {
  if (isDeepStrictEqual(recorded, fresh)) return true;
  const all = [recorded, fresh, again];
  if (!all.every((each): each is Fields => typeof each === 'object' && each !== null))
    return !isDeepStrictEqual(fresh, again);
  const keys = new Set(all.flatMap((each) => Object.keys(each)));
  return [...keys].every((key) => differsByChance(all[0]?.[key], all[1]?.[key], all[2]?.[key]));
}
