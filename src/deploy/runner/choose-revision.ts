/** Decides whether an apply is a new revision, or the last one again. */

import { randomBytes } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import type { ApiObject } from '../../kube/api-object.ts';
import { InputError } from '../../model/errors.ts';
import { type Rendering, tasksOf } from '../../plan/plan.ts';
import { objectsOf, refOfManifest } from '../../plan/plan-contents.ts';
import type { Source } from '../../plan/source.ts';
import { isUnfinished, lastDeployed, type ReleaseRecord } from '../../releases/record.ts';
import { findLive } from '../prune/remove.ts';
import type { Session } from '../session.ts';
import { readRendering } from '../store/record-store.ts';
import { isMarkedAs } from '../write/ownership.ts';
import { place } from '../write/placement.ts';
import { compile, differsByChance } from './compile.ts';
import { keepGeneratedValues, tasksDoneBefore } from './install-again.ts';

/** What is to be deployed. */
export interface PlannedRevision
  extends Pick<ReleaseRecord, 'id' | 'revision' | 'event' | 'plan' | 'source' | 'rollback'> {
  /** As the source gave it. */
  compiled: Rendering;
  /** The record to carry on with, unless this is a new revision. */
  resumes?: ReleaseRecord;
  /** For a new revision: the tasks that an earlier try at the install has done for it. */
  tasks?: ReleaseRecord['tasks'];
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

/** The objects of the source that exist already, and are not the release's. */
export async function findOthersObjects(session: Session, compiled: Rendering): Promise<ApiObject[]> {
  const applies = tasksOf((await place(session, compiled, '')).plans.deploy).filter(({ kind }) => kind === 'apply');
  const objects = applies
    .flatMap(objectsOf)
    .filter(({ createOnly, manifest }) => !createOnly && manifest.kind !== 'Namespace');
  const found = await Promise.all(objects.map(({ manifest }) => findLive(session, refOfManifest(manifest))));
  return found.flatMap((each) => (each && !isMarkedAs(each.live, session.release) ? [each.live] : []));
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

/** The latest revision, if the source is the same and would render the same. */
async function withSameSource(
  session: Session,
  source: Source,
  history: ReleaseRecord[],
): Promise<PlannedRevision | undefined> {
  const latest = history.at(-1);
  if (latest?.source.digest !== source.digest) return undefined;
  const last = await resume(session, latest);
  // A plan that the user ran by name, and that did not finish, is not for an apply to try again.
  if (latest.status !== 'deployed' && ![last.compiled.start, 'deploy'].includes(last.plan)) return undefined;
  const mayHaveMoved = last.compiled.readsCluster && !isUnfinished(latest) && latest.event !== 'rollback';
  return mayHaveMoved && (await hasMovedWithCluster(session, source, last, history)) ? undefined : last;
}

export async function chooseRevision(
  session: Session,
  source: Source,
  history: ReleaseRecord[],
): Promise<PlannedRevision> {
  const latest = history.at(-1);
  const isLive = latest !== undefined && latest.status !== 'deleting';
  // Even with --new-revision, the same command must continue one that was interrupted.
  const mayReuse = isLive && (!session.options.newRevision || isUnfinished(latest));
  const last = mayReuse && (await withSameSource(session, source, history));
  if (last) return last;
  const wasDeployed = isLive && (lastDeployed(history) !== undefined || latest.event !== 'install');
  const draft = { ...newRevision(history), event: (wasDeployed ? 'upgrade' : 'install') as PlannedRevision['event'] };
  const past = isLive ? history : [];
  let compiled = await compile(session, source, draft, past);
  if (!wasDeployed && session.options.adopt && (await findOthersObjects(session, compiled)).length > 0) {
    draft.event = 'upgrade';
    compiled = await compile(session, source, draft, past, true);
  }
  const same = mayReuse && (await withSameState(session, compiled, latest));
  if (same) return same;
  const { kind, identity, digest } = source;
  const planned = {
    ...draft,
    plan: compiled.start ?? 'deploy',
    source: { kind, identity, digest, version: compiled.version },
    compiled,
  };
  if (draft.event !== 'install') return planned;
  const compileAgain = (event: PlannedRevision['event']): Promise<Rendering> =>
    compile(session, source, { ...draft, event }, past, true);
  await keepGeneratedValues(session, compiled, compileAgain, kind === 'helm' && isLive);
  return { ...planned, tasks: await tasksDoneBefore(session, past.at(-1), planned) };
}
