import { labelOf } from '../model/ref.ts';
import { isHealthyOrSuspended } from '../model/status.ts';
import { formatDuration, latest } from '../model/time.ts';
import { brief, count } from '../model/wording.ts';
import type { Finding } from '../rules/finding.ts';
import type { Evaluation } from './evaluation.ts';
import type { Judgement } from './judgement.ts';
import { groupLinksByRole, type Linked, type LinksByRole, mostToBlame, strongestPatience } from './links-by-role.ts';
import { type RootCause, withChange } from './root-cause.ts';

export interface Clock {
  grace: number;
  /** Like `Context.hasPassed`. */
  hasPassed(time: number): boolean;
}

type Conclusion = Omit<Judgement, 'ref' | 'key' | 'rule' | 'absence' | 'children'>;

const withStatus = (judgements: readonly Judgement[], status: Judgement['status']): Judgement[] =>
  judgements.filter((judgement) => judgement.status === status);

/** Whether the finding is a complaint of the object's own, and not just a wait for its links. */
function isOwnFault({ state }: Finding): boolean {
  return state === 'failed' || state === 'blocked' || state === 'struggling';
}

function failedThrough(child: Judgement, { finding, timeLimit }: Evaluation): Conclusion {
  const usesOwnMessage = timeLimit !== undefined && finding.state !== 'silent' && finding.state !== 'running';
  const problem = child.status === 'Missing' ? 'does not exist' : 'is Degraded';
  // A pod's end is final only for that pod, if its controller makes another.
  const isReplaced = finding.state === 'struggling' && child.reason === 'ContainerFailed';
  return {
    status: 'Degraded',
    reason: isOwnFault(finding) ? finding.reason : child.reason,
    message: usesOwnMessage ? finding.message : `${labelOf(child.ref)}, which it needs, ${problem}`,
    since: child.since ?? timeLimit?.since,
    root: child.root,
    isFinal: finding.state === 'failed' || (child.isFinal && !isReplaced),
  };
}

function waitingMessage(message: string, root: RootCause | undefined): string {
  return root ? `${message}; waiting for ${labelOf(root.ref)} (${root.reason})` : message;
}

/** For an object that has no complaint of its own, or waits only for what it needs. */
function waitingFor(delayed: readonly Judgement[], { finding, timeLimit }: Evaluation): Conclusion {
  const child = mostToBlame(delayed) as Judgement;
  const usesOwnMessage = timeLimit !== undefined && finding.state !== 'silent';
  return {
    status: 'Progressing',
    reason: usesOwnMessage ? finding.reason : child.reason,
    message: waitingMessage(usesOwnMessage ? finding.message : 'Not ready yet', child.root),
    since: latest(delayed.map(({ since }) => since)),
    deadline: latest(delayed.map(({ deadline }) => deadline)),
    patience: child.patience,
    root: child.root,
  };
}

/** A missing link may still arrive within the grace. */
function missingAsDelay(child: Judgement, evaluation: Evaluation, clock: Clock): Judgement {
  if (child.status !== 'Missing') return child;
  const since = evaluation.timeLimit?.since ?? latest([evaluation.finding.since, evaluation.editedAt]);
  const deadline = (since ?? -Infinity) + clock.grace;
  const status = clock.hasPassed(deadline) ? 'Degraded' : 'Progressing';
  return { ...child, status, since, deadline, patience: 'blocked' };
}

function fromOwnFinding(
  { finding: { reason, message, since }, timeLimit, root }: Evaluation,
  status: Conclusion['status'],
): Conclusion {
  return { status, reason, message, since: timeLimit?.since ?? since, root };
}

/** For a finding that says nothing against the object, whose links have not failed. */
function concludeSettled(evaluation: Evaluation, needed: Judgement[], clock: Clock): Conclusion {
  const { finding, timeLimit } = evaluation;
  if (finding.state === 'suspended') return fromOwnFinding(evaluation, 'Suspended');
  const delayed = withStatus(needed, 'Progressing');
  if (delayed.length > 0) return waitingFor(delayed, evaluation);
  const [unknown] = withStatus(needed, 'Unknown');
  if (unknown) {
    const message = `Nothing shows whether ${labelOf(unknown.ref)}, which it needs, works`;
    return { status: 'Unknown', reason: unknown.reason, message, root: unknown.root };
  }
  if (!timeLimit) return fromOwnFinding(evaluation, 'Healthy');
  if (needed.length > 0) {
    const message = `Has no status of its own, but ${needed.length === 1 ? 'the object' : `the ${count(needed.length, 'object')}`} that it runs can be seen to work`;
    return { status: 'Healthy', reason: 'Ready', message };
  }
  if (clock.hasPassed(timeLimit.limit)) return fromOwnFinding(evaluation, 'Unknown');
  return { ...fromOwnFinding(evaluation, 'Progressing'), deadline: timeLimit.limit, patience: 'slow' };
}

function overdue(evaluation: Evaluation, delayed: readonly Judgement[]): Conclusion {
  const { finding, timeLimit } = evaluation;
  if (finding.inconclusive) return { ...fromOwnFinding(evaluation, 'Unknown'), reason: 'NotSeen' };
  const conclusion = { ...fromOwnFinding(evaluation, 'Degraded'), isFinal: finding.state === 'failed' };
  const culprit = finding.isVictim ? mostToBlame(delayed)?.root : undefined;
  if (culprit) return { ...conclusion, root: culprit };
  if (isOwnFault(finding)) return conclusion;
  const root = (finding.fix === undefined ? mostToBlame(delayed)?.root : undefined) ?? evaluation.root;
  const allowed = (timeLimit?.limit ?? NaN) - (timeLimit?.since ?? NaN);
  const line = Number.isFinite(allowed) ? `No progress within the deadline of ${formatDuration(allowed)}` : undefined;
  return { ...conclusion, root: root && line ? { ...root, evidence: [...root.evidence, line] } : root };
}

/** For an unsettled finding whose links have not failed. */
function concludeUnsettled(evaluation: Evaluation, needed: Judgement[], byRole: LinksByRole, clock: Clock): Conclusion {
  const { finding, timeLimit = { since: undefined, limit: Infinity, patience: 'slow' } } = evaluation;
  const delayed = withStatus(needed, 'Progressing');
  const producers = finding.state === 'failed' ? [] : withStatus(byRole.explaining, 'Progressing');
  const underWay = [...delayed, ...producers];
  // A controller that has given up cannot know that the fault was fixed since.
  const isRetrying = finding.expired && delayed.length > 0 && delayed.every(({ root }) => root?.isRetrying);
  if (isRetrying || (finding.state === 'waiting' && underWay.length > 0)) return waitingFor(underWay, evaluation);

  // A parent's status lags behind its children, so their last change is progress for it too.
  const lastChange =
    finding.state === 'waiting' ? latest(byRole.children.map(({ judgement }) => judgement.since)) : undefined;
  const extension = Math.max(0, (lastChange ?? 0) - (timeLimit.since ?? Infinity));
  const isFixed = finding.expired || finding.repeated;
  const limit =
    latest([timeLimit.limit + extension, ...(isFixed ? [] : producers.map(({ deadline }) => deadline))]) ??
    timeLimit.limit;
  if (clock.hasPassed(limit)) return overdue(evaluation, underWay);
  const blamed = mostToBlame(producers.length > 0 || finding.fix !== undefined ? producers : delayed);
  const ownPatience = producers.length > 0 ? undefined : timeLimit.patience;
  return {
    ...fromOwnFinding(evaluation, 'Progressing'),
    message: waitingMessage(finding.message, blamed?.root),
    deadline: limit,
    patience: strongestPatience([ownPatience, ...underWay.map(({ patience }) => patience)]),
    root: blamed?.root ?? evaluation.root,
  };
}

function conclude(evaluation: Evaluation, byRole: LinksByRole, clock: Clock): Conclusion {
  const { finding, timeLimit } = evaluation;
  if (finding.state === 'working' && byRole.children.length === 0) return fromOwnFinding(evaluation, 'Healthy');
  if (evaluation.absence) return fromOwnFinding(evaluation, evaluation.absence === 'proven' ? 'Missing' : 'Unknown');

  const explanation = mostToBlame(withStatus(byRole.explaining, 'Degraded'));
  if (explanation) return failedThrough(explanation, evaluation);
  const isOwnCause = finding.fix !== undefined && isOwnFault(finding);
  const needed = byRole.needed.map((child) => missingAsDelay(child, evaluation, clock));
  const failed = mostToBlame(withStatus([...needed, ...byRole.watched], 'Degraded'));
  const own = (): Conclusion => {
    if (finding.state === 'unknown') return fromOwnFinding(evaluation, 'Unknown');
    if (!timeLimit || finding.state === 'silent') return concludeSettled(evaluation, needed, clock);
    return concludeUnsettled(evaluation, needed, byRole, clock);
  };
  if (!failed) return own();
  const conclusion = isOwnCause ? own() : undefined;
  if (conclusion?.status === 'Degraded') return conclusion;
  const original = byRole.needed.find(({ key }) => key === failed.key);
  return failedThrough({ ...failed, status: original?.status ?? failed.status }, evaluation);
}

function notesOf(
  { finding: { otherOpinion, notes }, root: own }: Evaluation,
  { status, root }: Conclusion,
): string[] | undefined {
  if (!otherOpinion || otherOpinion.status === status) return notes?.map((note) => brief(note));
  // An object that is its own cause has said why already.
  const blame = root && root.ref !== own?.ref ? `${labelOf(root.ref)}: ${root.message}` : undefined;
  const why = root && !isHealthyOrSuspended(status) ? blame : otherOpinion.why;
  return [...(notes ?? []), `${otherOpinion.by} says ${otherOpinion.status}${why ? `, but ${why}` : ''}`].map((note) =>
    brief(note),
  );
}

/** Whether all that is wrong with the object is something that the user ignored. */
function isIgnored(evaluation: Evaluation, byRole: LinksByRole, links: readonly Linked[], clock: Clock): boolean {
  if (evaluation.ignore === 'object' || evaluation.ignore === 'never') return evaluation.ignore === 'object';
  const waitsOnIgnored = byRole.hasIgnoredNeed && evaluation.finding.state === 'waiting';
  if (evaluation.ignore !== 'finding' && !waitsOnIgnored) return false;
  const fixed: Evaluation = {
    ...evaluation,
    absence: undefined,
    timeLimit: undefined,
    finding: { ...evaluation.finding, state: 'working' },
  };
  return isHealthyOrSuspended(conclude(fixed, groupLinksByRole(links, false), clock).status);
}

/** The replicas of a workload have the same advisories, which are passed up once. */
function gatherAdvisories({ advisories: own = [] }: Evaluation, { children }: LinksByRole): RootCause[] | undefined {
  const below = children.filter(({ counts, judgement }) => counts && judgement.advisories);
  if (own.length === 0 && below.length === 0) return undefined;
  const distinct = new Map<string, RootCause>();
  for (const advisory of [...own, ...below.flatMap(({ judgement }) => judgement.advisories ?? [])]) {
    const key = JSON.stringify([advisory.workload ?? advisory.ref, advisory.reason, advisory.message]);
    if (!distinct.get(key) || (advisory.confirmed && !distinct.get(key)?.confirmed)) distinct.set(key, advisory);
  }
  return [...distinct.values()];
}

/** Turns one object's finding, the time and the judgements of its links into its own judgement. */
export function combine(evaluation: Evaluation, links: readonly Linked[], clock: Clock): Judgement {
  const { ref, key, rule, absence, finding } = evaluation;
  const byRole = groupLinksByRole(links, evaluation.timeLimit !== undefined);
  const conclusion = conclude(evaluation, byRole, clock);
  const { root } = conclusion;
  return {
    ref,
    key,
    rule,
    absence,
    status: conclusion.status,
    reason: conclusion.reason,
    message: brief(conclusion.message),
    since: conclusion.since,
    deadline: conclusion.deadline,
    patience: conclusion.patience,
    root: root && withChange(root, finding.changeBehind?.(root.workload ?? root.ref, root.change)),
    isFinal: conclusion.isFinal,
    undelivered: finding.undelivered || byRole.needed.some(({ undelivered }) => undelivered),
    ignored: isIgnored(evaluation, byRole, links, clock),
    advisories: gatherAdvisories(evaluation, byRole),
    logRequests: evaluation.logRequests,
    probeRequests: evaluation.probeRequests,
    notes: notesOf(evaluation, conclusion),
    children: byRole.children,
  };
}
