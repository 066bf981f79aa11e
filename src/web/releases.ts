/** Which objects make a release, and what can be said of it. */

import { isApplication, type Ref } from '../model/ref.ts';
import type { Status } from '../model/report.ts';
import { isHealthyOrSuspended, severityOf, worstOf } from '../model/status.ts';
import type { Release, ReleasePlan, Summary } from '../wire/served.ts';

const RECORD_API_VERSION = 'kube-verdict/v1';

const PLAN_ENDINGS = new Map<string, [Status, reason: string, words: string]>([
  ['running', ['Progressing', 'ReleasePending', 'is being deployed']],
  ['deleting', ['Progressing', 'Terminating', 'is being deleted']],
  ['failed', ['Degraded', 'ReleaseFailed', 'failed']],
  ['interrupted', ['Degraded', 'ReleasePending', 'was interrupted']],
]);

export function releaseId(context: string, { tool, namespace = '', name }: Release): string {
  return [tool, namespace, name, context].join('/');
}

/** A release itself, or a step of one, and no object of the cluster. */
export const isRelease = ({ apiVersion }: Ref): boolean => apiVersion === RECORD_API_VERSION;

/** A release that is known only by its plan. The server has no details of it. */
export const isPlanOnly = (summary: Summary): boolean => isRelease(summary) && summary.id.startsWith('plan:');

const releaseOfPlan = ({ namespace, name }: ReleasePlan): Release => ({ tool: 'verdict', namespace, name });

/** Plans that have not ended well, as objects that are counted, listed and searched. A record says more, so it wins. */
export function unfinishedPlans(plans: Iterable<ReleasePlan>, summaries: readonly Summary[]): Summary[] {
  const recorded = new Set(
    summaries.filter(isRelease).map(({ context, release }) => release && releaseId(context, release)),
  );
  return [...plans].flatMap((plan): Summary[] => {
    const { id, context, namespace, name, revision, startedAt, endedAt } = plan;
    const release = releaseOfPlan(plan);
    const ending = PLAN_ENDINGS.get(plan.status);
    if (!ending || recorded.has(releaseId(context, release))) return [];
    const [status, reason, words] = ending;
    const ref = { apiVersion: RECORD_API_VERSION, kind: 'Release', namespace, name };
    const message = `Revision ${revision} ${words}`;
    return [{ id: `plan:${id}`, context, ...ref, status, reason, message, statusSince: endedAt ?? startedAt, release }];
  });
}

export interface ReleaseGroup {
  id: string;
  context: string;
  release: Release;
  /** Its objects, with the release itself where that is known. */
  members: Summary[];
  plan?: ReleasePlan;
  /** Absent where nothing can be claimed. */
  status?: Status;
}

/** Working objects do not prove a release: its last deploy may have failed, and others may be gone. Its record does. */
function statusOf({ release, members }: ReleaseGroup): Status | undefined {
  const isRecord = (member: Summary): boolean =>
    release.tool === 'argocd' ? isApplication(member) : isRelease(member);
  const counted = members.filter((member) => isRecord(member) || !(member.ignored || member.reason === 'NoStatus'));
  const worst = worstOf(counted.map(({ status }) => status));
  return members.some(isRecord) || !isHealthyOrSuspended(worst) ? worst : undefined;
}

/** Worst first. It must be given every object, so that no filter can change a status. */
export function byRelease(all: readonly Summary[], plans: Iterable<ReleasePlan>): ReleaseGroup[] {
  const groups = new Map<string, ReleaseGroup>();
  const groupFor = (context: string, release: Release): ReleaseGroup => {
    const id = releaseId(context, release);
    const group = groups.get(id) ?? { id, context, release, members: [] };
    groups.set(id, group);
    return group;
  };
  for (const summary of all) if (summary.release) groupFor(summary.context, summary.release).members.push(summary);
  for (const summary of all) {
    if (isApplication(summary) && summary.release?.tool !== 'argocd')
      groups.get(releaseId(summary.context, { tool: 'argocd', name: summary.name }))?.members.push(summary);
  }
  for (const plan of plans) groupFor(plan.context, releaseOfPlan(plan)).plan = plan;
  const rank = ({ status }: ReleaseGroup): number => (status ? severityOf(status) : 0.5);
  const judged = [...groups.values()].map((group) => ({ ...group, status: statusOf(group) }));
  return judged.sort((one, other) => rank(other) - rank(one));
}
