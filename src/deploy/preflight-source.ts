/** Would this source work on this cluster? It writes nothing, takes no Lease, and asks for no flag of a deploy. */

import { ApiError } from '../kube/errors.ts';
import { ClusterError, messageOf } from '../model/errors.ts';
import type { Report } from '../model/report.ts';
import { MINUTE } from '../model/time.ts';
import { count, listing } from '../model/wording.ts';
import { DeployError } from '../plan/errors.ts';
import { type Manifest, type Task, tasksOf } from '../plan/plan.ts';
import { labelOfManifest, manifestsOf } from '../plan/plan-contents.ts';
import type { Source } from '../plan/source.ts';
import { findProblems, isIgnored } from '../preflight/find-problems.ts';
import type { Problem } from '../preflight/problem.ts';
import { reportOfProblems } from '../preflight/report.ts';
import { lastDeployed } from '../releases/record.ts';
import { type ReleaseTarget, resolveRelease } from './apply.ts';
import { checkCreatable, discoverType } from './preflight/inspect.ts';
import { type Checked, tryAll } from './preflight/preflight.ts';
import { newRevision } from './runner/choose-revision.ts';
import { compile } from './runner/compile.ts';
import { planFor } from './runner/hooks.ts';
import { openChild } from './runner/tasks/child.ts';
import { type DeployOptions, openSession, type Session, withTimeout } from './session.ts';
import { readHistory } from './store/record-store.ts';
import { place } from './write/placement.ts';
import { UnservedKind } from './write/refusals.ts';

export interface PreflightOptions extends Pick<DeployOptions, 'client' | 'judging' | 'resolver' | 'signal'> {
  /** In milliseconds. By default two minutes. */
  timeout?: number;
  /** Whose hooks to check. By default `upgrade` for a release of Verdict's that was deployed, and else `install`. */
  event?: 'install' | 'upgrade';
}

/** The deploy that follows is kubectl's or Helm's, so nothing that `apply` would need a flag for is a problem. */
const UNGUARDED: Partial<DeployOptions> = {
  isDiff: true,
  force: true,
  adopt: true,
  recreate: true,
  createNamespace: true,
  mayDelete: ['namespaces', 'crds', 'claims', 'kept'],
};

/** Our dry run leaves another tool's fields in place, where that tool would remove them. These errors can come of that. */
const CLASHES_WITH_LIVE =
  /may not specify more than|may not be (specified|used) when|Duplicate value|must not be set|ports\[\d+]\.name: Required value/;

const UNSERVED_FIX =
  "Install that kind first, or use a version that is served. `helm template` does not know the cluster's versions, so for a chart, give preflight the chart itself";

/** The tasks of a release and of its children, with every object named and placed. */
async function gatherTasks(session: Session, source: Source, given: PreflightOptions['event']): Promise<Task[]> {
  // The record is in Secrets, which read access does not include.
  const history = await readHistory(session.client, session.release).catch((error: unknown) => {
    if (error instanceof ApiError && error.code === 403) return [];
    throw error;
  });
  const event = given ?? (lastDeployed(history) ? 'upgrade' : 'install');
  const { id, revision } = newRevision(history);
  const { plans, start = 'deploy' } = await place(
    session,
    await compile(session, source, { revision, event }, history),
    id,
  );
  const tasks = tasksOf(planFor(plans[start] ?? plans.deploy, event));
  const all = tasks.filter(({ kind }) => kind !== 'child');
  for (const task of tasks.filter((each) => each.kind === 'child')) {
    const { source: child, parents } = await openChild(session, task);
    const release = { name: child.name, namespace: child.namespace };
    all.push(...(await gatherTasks({ ...session, release, options: { ...session.options, parents } }, child, given)));
  }
  return all;
}

async function isCreatable(session: Session, { object }: Checked): Promise<boolean> {
  return checkCreatable(session, object, await discoverType(session, object.manifest)).then(
    () => true,
    () => false,
  );
}

async function readDryRun(session: Session, checked: Checked): Promise<Problem[]> {
  const { object, task, error, inspection } = checked;
  const { manifest } = object;
  if (inspection?.immutable && task.kind === 'apply' && object.replace !== 'recreate') {
    const message = `${listing(inspection.immutable)} cannot be changed in the object that exists`;
    const fix = 'Keep the live value in the source, or give the object a new name';
    return [{ manifest, reason: 'ApplyRefused', message, fix }];
  }
  if (!(error instanceof DeployError)) return [];
  if (CLASHES_WITH_LIVE.test(error.message) && (await isCreatable(session, checked))) return [];
  const why = error.message.replace(`${labelOfManifest(manifest)}: `, '');
  return [
    {
      manifest,
      reason: 'ApplyRefused',
      message: `The API server would refuse it: ${why}`,
      fix: error instanceof UnservedKind ? UNSERVED_FIX : 'Correct that in the source',
    },
  ];
}

/** What the server was not asked, and why. */
function untried(checked: readonly Checked[]): string[] {
  const errors = checked.flatMap(({ error }) => (error === undefined || error instanceof DeployError ? [] : [error]));
  const foreign = errors.find((error) => !(error instanceof ClusterError));
  if (foreign) throw foreign;
  const postponed = checked.filter(({ unchecked }) => unchecked !== undefined);
  const reasons = listing([...new Set(postponed.map(({ unchecked = '' }) => unchecked))], 1);
  const noDryRun = (amount: number): string => `The server's dry run did not check ${count(amount, 'object')}`;
  return [
    ...(errors.length > 0 ? [`${noDryRun(errors.length)}, so only the other checks ran. ${messageOf(errors[0])}`] : []),
    ...(postponed.length > 0 ? [`${noDryRun(postponed.length)}: ${reasons}`] : []),
  ];
}

/** The other checks name a missing class or a full quota better than the server does. */
function withoutRepeats(refusals: readonly Problem[], problems: readonly Problem[]): Problem[] {
  const failed = new Set<Manifest>(problems.filter(({ doubt }) => doubt === undefined).map(({ manifest }) => manifest));
  return refusals.filter(
    ({ manifest, message }) => !failed.has(manifest) || !/is forbidden: |" not found/.test(message),
  );
}

/** The report is Degraded if the source cannot work here. What may still work is among its advisories. */
export async function preflightSource(
  source: Source,
  target: ReleaseTarget,
  options: PreflightOptions,
): Promise<Report> {
  const { client, judging, timeout = 2 * MINUTE, event } = options;
  const warnings = new Set<string>();
  const onEvent: DeployOptions['onEvent'] = (happened): void => {
    if (happened.type === 'warning' && !happened.message.includes('would violate PodSecurity'))
      warnings.add(happened.message);
  };
  const session = openSession(resolveRelease(source, target, options), { ...options, ...UNGUARDED, timeout, onEvent });
  const work = async (timed: Session): Promise<Report> => {
    const tasks = await gatherTasks(timed, source, event);
    const manifests = tasks.flatMap(manifestsOf);
    const request = { ...judging, namespace: timed.release.namespace };
    const [checked, { problems, blindSpots, sawNothing }] = await Promise.all([
      tryAll(timed, tasks),
      findProblems(timed.client, manifests, request),
    ]);
    if (sawNothing && checked.length > 0 && checked.every(({ error }) => error instanceof ClusterError))
      throw new ClusterError(`Nothing could be checked. ${timed.mask.text(messageOf(checked[0]?.error))}`);
    const refusals = (await Promise.all(checked.map((each) => readDryRun(timed, each)))).flat();
    const counted = withoutRepeats(refusals, problems).filter((problem) => !isIgnored(problem, judging.settings));
    const notes = [...warnings, ...untried(checked), ...blindSpots];
    return timed.mask.texts(reportOfProblems(manifests, [...problems, ...counted], notes, client.now()));
  };
  return withTimeout(session, work, 'checking the source against the cluster');
}
