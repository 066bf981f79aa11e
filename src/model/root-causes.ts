/** Gathers the causes of a report's verdicts, so that one outage is one cause, and ranks them. */

import { type Ref, refKey, refOf } from './ref.ts';
import type { Cause, RankedCause, Report, Severity, Verdict } from './report.ts';
import { isFailure } from './status.ts';
import { MINUTE, timeOf } from './time.ts';

export interface Blocked {
  target: Verdict;
  /** The cause as this target has it. In a group of alike causes, each may be another object. */
  cause: Cause;
  /** From the target down to the last verdict that has this cause. */
  chain: Verdict[];
}

export interface CauseGroup {
  severity: Severity;
  /** The first of the alike causes, which stands for them all. */
  cause: Cause;
  /** Each target once. The first is the one whose chain is shown. */
  blocked: Blocked[];
}

/** A delay that nothing is known to be wrong with is an ordinary start for this long. */
export const ORDINARY_START = MINUTE;

/** What a program does is its own: two workloads that end with the same exit code share nothing. */
const OWN_TO_A_WORKLOAD = new Set([
  'CrashLoop',
  'OOMKilled',
  'ContainerFailed',
  'NotReady',
  'Initializing',
  'Restarting',
]);

const workloadKey = (cause: Cause): string => refKey(cause.workload ?? cause);

/** Equal for causes that one change would fix: the pods of a workload, or all that lack one Secret. */
export function similarityKey(cause: Cause): string {
  const { namespace, kind, name, reason, message, steps } = cause;
  const fixesItself = steps[0]?.command?.split(/[ /=]/).includes(name) ?? false;
  const subject = fixesItself || OWN_TO_A_WORKLOAD.has(reason) ? workloadKey(cause) : undefined;
  return JSON.stringify([namespace, kind, reason, message, subject, steps[0]?.text]);
}

/** Equal only for the same problem of the same object. */
export function causeKey(cause: Cause): string {
  return JSON.stringify([refKey(cause), cause.reason, cause.message]);
}

/** Whether a delay is worth explaining. A task that runs, with no deadline, is not late. */
function isSuspicious({ suspect, patience, since, deadline }: Verdict, now: string): boolean {
  if (suspect?.diagnosis !== undefined || patience !== 'slow') return true;
  return deadline !== null && (timeOf(now) ?? 0) - (timeOf(since) ?? Infinity) >= ORDINARY_START;
}

/** Under a failure, most delays follow from it. One counts if it has a diagnosis, and is of nothing that has failed. */
function isSecondFault({ cause, chain }: Blocked): boolean {
  const failed = chain.filter(({ status }) => isFailure(status));
  if (failed.length === 0) return true;
  return cause.diagnosis !== undefined && !failed.some((verdict) => refKey(verdict) === workloadKey(cause));
}

/** The failures or the suspects under a target. A suspect may lie beside a failure, under what that has failed. */
function collectCauses(target: Verdict, field: 'cause' | 'suspect'): Blocked[] {
  const found = new Map<string, Blocked>();
  const visited = new Set<Verdict>();

  function visit(verdict: Verdict, above: Verdict[]): void {
    const counts = isFailure(verdict.status)
      ? isFailure(above.at(-1)?.status ?? verdict.status)
      : field === 'suspect' && verdict.status === 'Progressing';
    if (verdict.ignored || !counts || visited.has(verdict)) return;
    visited.add(verdict);
    const chain = [...above, verdict];
    const cause = verdict[field];
    if (cause !== undefined) {
      const key = causeKey(cause);
      const earlier = found.get(key);
      const end = earlier?.chain.at(-1);
      // A release tells the change by its own revisions, which its parts do not know.
      const told = earlier?.cause.change ? earlier.cause : cause;
      if (end === undefined || above.includes(end)) found.set(key, { target, cause: told, chain });
    }
    for (const child of verdict.children) visit(child, chain);
  }

  visit(target, []);
  return [...found.values()];
}

/** What runs the pods tells the story best: not the cause on its own, and not what only routes to it or calls it. */
function ledByWorkload(group: CauseGroup): CauseGroup {
  const ownWorkload = group.blocked.find(
    ({ target, cause }) => cause.workload && refKey(target) === workloadKey(cause),
  );
  const lead =
    ownWorkload ??
    group.blocked.find(({ target, chain }) => chain.length > 1 && !/^(Service|Ingress)$/.test(target.kind));
  return lead
    ? { ...group, cause: lead.cause, blocked: [lead, ...group.blocked.filter((other) => other !== lead)] }
    : group;
}

const SEVERITIES: readonly Severity[] = ['failure', 'suspect', 'advisory'];

/** Failures lead. Then a node, which may be behind any of the rest; what is confirmed; and what blocks the most. */
function byImportance(one: CauseGroup, other: CauseGroup): number {
  const compare = (holds: (cause: Cause) => unknown): number => Number(!holds(one.cause)) - Number(!holds(other.cause));
  return (
    SEVERITIES.indexOf(one.severity) - SEVERITIES.indexOf(other.severity) ||
    compare(({ kind }) => kind === 'Node') ||
    compare(({ confirmed }) => confirmed) ||
    other.blocked.length - one.blocked.length ||
    compare(({ diagnosis }) => diagnosis)
  );
}

/**
 * Every root cause once, with the targets that it blocks, the most important first.
 * A target that fails in two ways is in two groups. What is ignored is in none.
 */
export function groupByCause(
  { resources, now }: Pick<Report, 'resources' | 'now'>,
  keyOf = similarityKey,
): CauseGroup[] {
  const groups = new Map<string, CauseGroup>();
  const add = (severity: Severity, blocked: Blocked): void => {
    const key = `${severity}:${keyOf(blocked.cause)}`;
    const group = groups.get(key);
    if (group === undefined) groups.set(key, { severity, cause: blocked.cause, blocked: [blocked] });
    else if (group.blocked.at(-1)?.target !== blocked.target) group.blocked.push(blocked);
  };
  const targets = resources.filter(({ ignored }) => !ignored);
  const failures = targets
    .filter(({ status }) => isFailure(status))
    .flatMap((target) => collectCauses(target, 'cause'));
  // A replica that has not failed yet is the same fault, a little behind.
  const failed = new Set(failures.map(({ cause }) => workloadKey(cause)));
  const suspects = targets
    .filter(({ status }) => status === 'Progressing' || isFailure(status))
    .flatMap((target) => collectCauses(target, 'suspect'))
    .filter(isSecondFault)
    .filter(({ target, cause, chain }) => !failed.has(workloadKey(cause)) && isSuspicious(chain.at(-1) ?? target, now));
  const told = new Set([...failures, ...suspects].map(({ cause }) => causeKey(cause)));
  const advisories = targets
    .flatMap((target) => (target.advisories ?? []).map((cause) => ({ target, cause, chain: [target] })))
    .filter(({ cause }) => !told.has(causeKey(cause)));

  for (const found of failures) add('failure', found);
  for (const found of suspects) add('suspect', found);
  for (const found of advisories) add('advisory', found);
  return [...groups.values()].map(ledByWorkload).sort(byImportance);
}

export function rankCauses(report: Pick<Report, 'resources' | 'now'>): RankedCause[] {
  return groupByCause(report).map(({ severity, cause, blocked }) => {
    const blocks: Ref[] = blocked.map(({ target }) => refOf(target));
    return { ...cause, severity, blocks };
  });
}
