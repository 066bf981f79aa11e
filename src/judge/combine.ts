import { labelOf } from '../model/ref.ts';
import { isHealthyOrSuspended } from '../model/status.ts';
import { formatDuration, latest } from '../model/time.ts';
import { brief, count } from '../model/wording.ts';
import type { Finding } from '../rules/finding.ts';
import type { Evaluation } from './evaluation.ts';
import type { Judgement, RootCause } from './judgement.ts';
import { groupLinksByRole, type Linked, type LinksByRole, mostToBlame, strongestPatience } from './links-by-role.ts';

export interface Clock {
  grace: number;
  /** Like `Context.hasPassed`. */
  hasPassed(time: number): boolean;
}

type Outcome = Omit<Judgement, 'ref' | 'key' | 'rule' | 'children'>;

const withStatus = (judgements: readonly Judgement[], status: Judgement['status']): Judgement[] =>
  judgements.filter((judgement) => judgement.status === status);

/** Whether the finding is a complaint of the object's own, and not just a wait for its links. */
function speaksForItself({ state }: Finding): boolean {
  return state === 'failed' || state === 'blocked' || state === 'struggling';
}

function failedThrough(child: Judgement, { finding, timing }: Evaluation): Outcome {
  const isOwnWord = timing !== undefined && finding.state !== 'silent' && finding.state !== 'running';
  const problem = child.status === 'Missing' ? 'does not exist' : 'is Degraded';
  return {
    status: 'Degraded',
    reason: speaksForItself(finding) ? finding.reason : child.reason,
    message: isOwnWord ? finding.message : `${labelOf(child.ref)}, which it needs, ${problem}`,
    since: child.since ?? timing?.since,
    root: child.root,
    isFinal: finding.state === 'failed' || child.isFinal,
  };
}

function waitingMessage(message: string, root: RootCause | undefined): string {
  return root ? `${message}; waiting for ${labelOf(root.ref)} (${root.reason})` : message;
}

/** For an object that has no complaint of its own, or waits only for what it needs. */
function waitingFor(delayed: readonly Judgement[], { finding, timing }: Evaluation): Outcome {
  const child = mostToBlame(delayed) as Judgement;
  const isOwnWord = timing !== undefined && finding.state !== 'silent';
  return {
    status: 'Progressing',
    reason: isOwnWord ? finding.reason : child.reason,
    message: waitingMessage(isOwnWord ? finding.message : 'Not ready yet', child.root),
    since: latest(delayed.map(({ since }) => since)),
    deadline: latest(delayed.map(({ deadline }) => deadline)),
    patience: child.patience,
    root: child.root,
  };
}

/** A missing link may still arrive within the grace. */
function missingAsDelay(child: Judgement, reading: Evaluation, clock: Clock): Judgement {
  if (child.status !== 'Missing') return child;
  const since = reading.timing?.since ?? latest([reading.finding.since, reading.editedAt]);
  const deadline = (since ?? -Infinity) + clock.grace;
  const status = clock.hasPassed(deadline) ? 'Degraded' : 'Progressing';
  return { ...child, status, since, deadline, patience: 'blocked' };
}

function ownOutcome(
  { finding: { reason, message, since }, timing, root }: Evaluation,
  status: Outcome['status'],
): Outcome {
  return { status, reason, message, since: timing?.since ?? since, root };
}

/** For a finding that says nothing against the object, whose links have not failed. */
function unopposedOutcome(reading: Evaluation, needed: Judgement[], clock: Clock): Outcome {
  const { finding, timing } = reading;
  if (finding.state === 'suspended') return ownOutcome(reading, 'Suspended');
  const delayed = withStatus(needed, 'Progressing');
  if (delayed.length > 0) return waitingFor(delayed, reading);
  const [unknown] = withStatus(needed, 'Unknown');
  if (unknown) {
    const message = `Nothing shows whether ${labelOf(unknown.ref)}, which it needs, works`;
    return { status: 'Unknown', reason: unknown.reason, message, root: unknown.root };
  }
  if (!timing) return ownOutcome(reading, 'Healthy');
  if (needed.length > 0) {
    const message = `Has no status of its own, but ${needed.length === 1 ? 'the object' : `the ${count(needed.length, 'object')}`} that it runs can be seen to work`;
    return { status: 'Healthy', reason: 'Ready', message };
  }
  if (clock.hasPassed(timing.limit)) return ownOutcome(reading, 'Unknown');
  return { ...ownOutcome(reading, 'Progressing'), deadline: timing.limit, patience: 'slow' };
}

function overdue(reading: Evaluation, delayed: readonly Judgement[]): Outcome {
  const { finding, timing } = reading;
  if (finding.inconclusive) return { ...ownOutcome(reading, 'Unknown'), reason: 'NotSeen' };
  const outcome = { ...ownOutcome(reading, 'Degraded'), isFinal: finding.state === 'failed' };
  if (speaksForItself(finding)) return outcome;
  const root = (finding.fix === undefined ? mostToBlame(delayed)?.root : undefined) ?? reading.root;
  const allowed = (timing?.limit ?? NaN) - (timing?.since ?? NaN);
  const line = Number.isFinite(allowed) ? `No progress within the deadline of ${formatDuration(allowed)}` : undefined;
  return { ...outcome, root: root && line ? { ...root, evidence: [...root.evidence, line] } : root };
}

/** For an unsettled finding whose links have not failed. */
function unsettledOutcome(reading: Evaluation, needed: Judgement[], say: LinksByRole, clock: Clock): Outcome {
  const { finding, timing = { since: undefined, limit: Infinity, patience: 'slow' } } = reading;
  const delayed = withStatus(needed, 'Progressing');
  const producers = finding.state === 'failed' ? [] : withStatus(say.explaining, 'Progressing');
  const underWay = [...delayed, ...producers];
  if (finding.state === 'waiting' && underWay.length > 0) return waitingFor(underWay, reading);

  // A parent's status lags behind its children, so their last change is progress for it too.
  const lastChange =
    finding.state === 'waiting' ? latest(say.children.map(({ judgement }) => judgement.since)) : undefined;
  const extension = Math.max(0, (lastChange ?? 0) - (timing.since ?? Infinity));
  const isFixed = finding.expired || finding.repeated;
  const limit =
    latest([timing.limit + extension, ...(isFixed ? [] : producers.map(({ deadline }) => deadline))]) ?? timing.limit;
  if (clock.hasPassed(limit)) return overdue(reading, underWay);
  const blamed = mostToBlame(producers.length > 0 || finding.fix !== undefined ? producers : delayed);
  const ownPatience = producers.length > 0 ? undefined : timing.patience;
  return {
    ...ownOutcome(reading, 'Progressing'),
    message: waitingMessage(finding.message, blamed?.root),
    deadline: limit,
    patience: strongestPatience([ownPatience, ...underWay.map(({ patience }) => patience)]),
    root: blamed?.root ?? reading.root,
  };
}

function outcomeOf(reading: Evaluation, say: LinksByRole, clock: Clock): Outcome {
  const { finding, timing } = reading;
  if (finding.state === 'working' && say.children.length === 0) return ownOutcome(reading, 'Healthy');
  if (reading.absence) return ownOutcome(reading, reading.absence === 'proven' ? 'Missing' : 'Unknown');

  const explanation = mostToBlame(withStatus(say.explaining, 'Degraded'));
  if (explanation) return failedThrough(explanation, reading);
  const isOwnCause = finding.fix !== undefined && speaksForItself(finding);
  const needed = say.needed.map((child) => missingAsDelay(child, reading, clock));
  const failed = mostToBlame(withStatus([...needed, ...say.watched], 'Degraded'));
  const own = (): Outcome => {
    if (finding.state === 'unknown') return ownOutcome(reading, 'Unknown');
    if (!timing || finding.state === 'silent') return unopposedOutcome(reading, needed, clock);
    return unsettledOutcome(reading, needed, say, clock);
  };
  if (!failed) return own();
  const outcome = isOwnCause ? own() : undefined;
  if (outcome?.status === 'Degraded') return outcome;
  const original = say.needed.find(({ key }) => key === failed.key);
  return failedThrough({ ...failed, status: original?.status ?? failed.status }, reading);
}

function notesOf(
  { finding: { otherOpinion: claim, notes }, root: own }: Evaluation,
  { status, root }: Outcome,
): string[] | undefined {
  if (!claim || claim.status === status) return notes?.map((note) => brief(note));
  // An object that is its own cause has said why already.
  const blame = root && root.ref !== own?.ref ? `${labelOf(root.ref)}: ${root.message}` : undefined;
  const why = root && !isHealthyOrSuspended(status) ? blame : claim.why;
  return [...(notes ?? []), `${claim.by} says ${claim.status}${why ? `, but ${why}` : ''}`].map((note) => brief(note));
}

/** Whether all that is wrong with the object is something that the user waived. */
function isWaived(reading: Evaluation, say: LinksByRole, links: readonly Linked[], clock: Clock): boolean {
  const waitsOnWaived = say.hasWaivedNeed && reading.finding.state === 'waiting';
  if (reading.waiver !== 'finding' && !waitsOnWaived) return reading.waiver === 'object';
  const fixed: Evaluation = {
    ...reading,
    absence: undefined,
    timing: undefined,
    finding: { ...reading.finding, state: 'working' },
  };
  return (
    reading.waiver === 'object' || isHealthyOrSuspended(outcomeOf(fixed, groupLinksByRole(links, false), clock).status)
  );
}

/** Turns one object's finding, the time and the judgements of its links into its own judgement. */
export function combine(reading: Evaluation, links: readonly Linked[], clock: Clock): Judgement {
  const { ref, key, rule, finding } = reading;
  const say = groupLinksByRole(links, reading.timing !== undefined);
  const outcome = outcomeOf(reading, say, clock);
  return {
    ref,
    key,
    rule,
    status: outcome.status,
    reason: outcome.reason,
    message: brief(outcome.message),
    since: outcome.since,
    deadline: outcome.deadline,
    patience: outcome.patience,
    root: outcome.root,
    isFinal: outcome.isFinal,
    undelivered: finding.undelivered || say.needed.some(({ undelivered }) => undelivered),
    ignored: isWaived(reading, say, links, clock),
    notes: notesOf(reading, outcome),
    children: say.children,
  };
}
