/** Decides whether an apply is a new revision, or the last one again. */

import { randomBytes } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { InputError } from '../../model/errors.ts';
import type { Fields } from '../../model/untrusted.ts';
import { type Rendering, tasksOf } from '../../plan/plan.ts';
import { objectsOf, refOfManifest } from '../../plan/plan-contents.ts';
import type { Source } from '../../plan/source.ts';
import { isUnfinished, lastDeployed, type ReleaseRecord } from '../../releases/record.ts';
import { findLive } from '../prune/remove.ts';
import type { Session } from '../session.ts';
import { readRendering } from '../store/record-store.ts';
import { isMarkedAs } from '../write/ownership.ts';
import { place } from '../write/placement.ts';

/** What is to be deployed. */
export interface PlannedRevision
  extends Pick<ReleaseRecord, 'id' | 'revision' | 'event' | 'plan' | 'source' | 'rollback'> {
  /** As the source gave it. */
  compiled: Rendering;
  /** The record to carry on with, unless this is a new revision. */
  resumes?: ReleaseRecord;
}

export function newRevision(history: readonly ReleaseRecord[]): Pick<PlannedRevision, 'id' | 'revision'> {
  return { id: randomBytes(6).toString('hex'), revision: (history.at(-1)?.revision ?? 0) + 1 };
}

export async function resume({ client }: Session, record: ReleaseRecord): Promise<PlannedRevision> {
  const { id, revision, event, plan, source, rollback } = record;
  const compiled = await readRendering(client, record);
  return { id, revision, event, plan, source, rollback, compiled, resumes: record };
}

export async function rollbackTo(
  session: Session,
  target: ReleaseRecord,
  history: ReleaseRecord[],
  automatic: boolean,
): Promise<PlannedRevision> {
  const compiled = await readRendering(session.client, target);
  const rollback = { to: target.revision, automatic };
  return { ...newRevision(history), event: 'rollback', plan: 'deploy', source: target.source, rollback, compiled };
}

export function checkIdentity(source: Source, history: readonly ReleaseRecord[]): void {
  const latest = history.at(-1);
  if (!latest || latest.source.identity === source.identity) return;
  throw new InputError(
    `Release ${latest.name} in namespace ${latest.namespace} was deployed from ${latest.source.identity}, not from ` +
      `${source.identity}. Give this one a --name of its own, or --name ${latest.name} to replace that source`,
  );
}

async function compile(
  session: Session,
  source: Source,
  { revision, event }: Pick<PlannedRevision, 'revision' | 'event'>,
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
  return JSON.parse(JSON.stringify(rendering));
}

/** Whether `fresh` differs from `recorded` only where two fresh renders differ from each other. */
function differsByChance(recorded: unknown, fresh: unknown, again: unknown): boolean {
  if (isDeepStrictEqual(recorded, fresh)) return true;
  const all = [recorded, fresh, again];
  if (!all.every((each): each is Fields => typeof each === 'object' && each !== null))
    return !isDeepStrictEqual(fresh, again);
  const keys = new Set(all.flatMap((each) => Object.keys(each)));
  return [...keys].every((key) => differsByChance(all[0]?.[key], all[1]?.[key], all[2]?.[key]));
}

/** A chart that looks objects up can change with them, though none of its files did. */
async function hasMovedWithCluster(
  session: Session,
  source: Source,
  last: PlannedRevision,
  history: ReleaseRecord[],
): Promise<boolean> {
  const render = async (): Promise<unknown> => (await compile(session, source, last, history.slice(0, -1), true)).plans;
  const fresh = await render();
  return !isDeepStrictEqual(fresh, last.compiled.plans) && !differsByChance(last.compiled.plans, fresh, await render());
}

async function findsOthersObjects(session: Session, compiled: Rendering): Promise<boolean> {
  const applies = tasksOf((await place(session, compiled, '')).plans.deploy).filter(({ kind }) => kind === 'apply');
  const objects = applies
    .flatMap(objectsOf)
    .filter(({ createOnly, manifest }) => !createOnly && manifest.kind !== 'Namespace');
  const found = await Promise.all(objects.map(({ manifest }) => findLive(session, refOfManifest(manifest))));
  return found.some((each) => each && !isMarkedAs(each.live, session.release));
}

/** A parameter that is remembered need not be given again, and leaving it out changes nothing. */
async function withSameState(
  session: Session,
  { state }: Rendering,
  latest?: ReleaseRecord,
): Promise<PlannedRevision | undefined> {
  const last = state && latest?.status === 'deployed' ? await resume(session, latest) : undefined;
  return isDeepStrictEqual(last?.compiled.state, state) ? last : undefined;
}

export async function chooseRevision(
  session: Session,
  source: Source,
  history: ReleaseRecord[],
): Promise<PlannedRevision> {
  const latest = history.at(-1);
  const isLive = latest !== undefined && latest.status !== 'deleting';
  const last = isLive && latest.source.digest === source.digest ? await resume(session, latest) : undefined;
  // A plan that the user ran by name, and that did not finish, is not for an apply to try again.
  if (latest && last && (latest.status === 'deployed' || [last.compiled.start, 'deploy'].includes(last.plan))) {
    const mayHaveMoved = last.compiled.readsCluster && !isUnfinished(latest) && latest.event !== 'rollback';
    if (!mayHaveMoved || !(await hasMovedWithCluster(session, source, last, history))) return last;
  }
  const wasDeployed = isLive && (lastDeployed(history) !== undefined || latest.event !== 'install');
  const draft = { ...newRevision(history), event: (wasDeployed ? 'upgrade' : 'install') as PlannedRevision['event'] };
  const past = isLive ? history : [];
  let compiled = await compile(session, source, draft, past);
  if (!wasDeployed && session.options.adopt && (await findsOthersObjects(session, compiled))) {
    draft.event = 'upgrade';
    compiled = await compile(session, source, draft, past, true);
  }
  const same = await withSameState(session, compiled, latest);
  if (same) return same;
  const { kind, identity, digest } = source;
  return {
    ...draft,
    plan: compiled.start ?? 'deploy',
    source: { kind, identity, digest, version: compiled.version },
    compiled,
  };
}
