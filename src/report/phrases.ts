import { labelOf, type Ref, refKey } from '../model/ref.ts';
import type { Cause, Report, Severity, Status, Verdict } from '../model/report.ts';
import type { CauseGroup } from '../model/root-causes.ts';
import { STATUSES } from '../model/status.ts';
import { formatDuration, timeOf } from '../model/time.ts';
import { count, listing } from '../model/wording.ts';
import type { Row } from './outline.ts';

const MOST_BLOCKED = 20;
const MOST_KINDS = 6;

export const SYMBOLS: Record<Status, string> = {
  Healthy: '✓',
  Suspended: '‖',
  Progressing: '…',
  Unknown: '?',
  Missing: '∅',
  Degraded: '✗',
};

export const CAUSE_LABELS: Record<Severity, string> = { failure: 'Cause', suspect: 'Suspect', advisory: 'Advisory' };

/** `Pod/web in shop`. The namespace is left out when it is the same as `within`. */
export function nameOf(ref: Ref, within?: string): string {
  return ref.namespace === undefined || ref.namespace === within ? labelOf(ref) : `${labelOf(ref)} in ${ref.namespace}`;
}

export function titleOf({ verdict, alike }: Row, within?: string): string {
  return alike === 0 ? nameOf(verdict, within) : `${nameOf(verdict, within)} and ${alike} more like it`;
}

export function statusOf({ status, ignored }: Pick<Verdict, 'status' | 'ignored'>): string {
  return ignored ? `${status} (ignored)` : status;
}

/** `waiting for 40s; deadline in 9m20s`, for what is Progressing. */
export function describeTiming({ status, since, deadline, patience }: Verdict, now: string): string | undefined {
  const present = timeOf(now);
  if (status !== 'Progressing' || present === undefined) return undefined;
  const start = timeOf(since);
  const end = timeOf(deadline);
  const state = patience === undefined || patience === 'slow' ? 'waiting' : patience;
  const past = start === undefined ? '' : `${state} for ${formatDuration(present - start)}; `;
  if (end === undefined) return `${past}no deadline`;
  if (end < present) return `${past}deadline ${formatDuration(present - end)} ago`;
  return `${past}deadline in ${formatDuration(end - present)}`;
}

/** `Deployment ×12, Service ×9 and Ingress`. One or two objects are named. */
export function describeKinds(verdicts: Verdict[]): string {
  if (verdicts.length <= 2) return listing(verdicts.map(labelOf));
  const amounts = new Map<string, number>();
  for (const { kind } of verdicts) amounts.set(kind, (amounts.get(kind) ?? 0) + 1);
  const sorted = [...amounts].sort(([, one], [, other]) => other - one);
  return listing(
    sorted.map(([kind, amount]) => (amount === 1 ? kind : `${kind} ×${amount}`)),
    MOST_KINDS,
  );
}

/** The targets that a shared cause blocks, one to a line. None if it blocks only the one above it. */
export function blockedLines({ cause, blocked }: CauseGroup, all: boolean): string[] {
  if (blocked.length < 2) return [];
  const shown = all ? blocked : blocked.slice(0, MOST_BLOCKED);
  const lines = shown.map(({ target, cause: own }) => {
    const isElsewhere = refKey(own) !== refKey(cause) && refKey(own) !== refKey(target);
    return isElsewhere ? `${nameOf(target)}, by the same fault in ${labelOf(own)}` : nameOf(target);
  });
  const rest = blocked.slice(shown.length).map(({ target }) => target);
  return rest.length === 0 ? lines : [...lines, `and ${rest.length} more (${describeKinds(rest)}), which --all lists`];
}

/** `17 objects: 2 Degraded, 1 Progressing, 14 Healthy`. */
export function summaryLine({ resources }: Pick<Report, 'resources'>): string {
  const parts = [...STATUSES.toReversed(), 'ignored'].flatMap((word) => {
    const amount = resources.filter(({ ignored, status }) => (ignored ? 'ignored' : status) === word).length;
    return amount === 0 ? [] : [`${amount} ${word}`];
  });
  return parts.length === 0 ? 'No objects' : `${count(resources.length, 'object')}: ${parts.join(', ')}`;
}

/** `This cannot work here: 2 problems and 1 advisory in 12 objects`. */
export function preflightSummary({ causes, resources }: Report): string {
  const failures = causes.filter(({ severity }) => severity === 'failure').length;
  const advisories = causes.length > failures ? [count(causes.length - failures, 'advisory', 'advisories')] : [];
  const found = listing([failures > 0 ? count(failures, 'problem') : 'No problems', ...advisories]);
  return `${failures > 0 ? 'This cannot work here: ' : ''}${found} in ${count(resources.length, 'object')}`;
}

/** What goes under a row. A parent that shares its clock with a child shown below it does not repeat it. */
export function remarkLines({ verdict, children }: Row, now: string): string[] {
  const timing = describeTiming(verdict, now);
  const notes = (verdict.notes ?? []).map((note) => `Note: ${note}`);
  const isRepeated = children.some((child) => describeTiming(child.verdict, now) === timing);
  return timing === undefined || isRepeated ? notes : [timing, ...notes];
}

/** One line for each step, so that each command can be copied. */
export function stepLines({ steps }: Cause): string[] {
  const lines = steps.map(({ text, command }) => (command === undefined ? text : `${text}: ${command}`));
  return lines.length > 1 ? lines.map((line, index) => `${index + 1}. ${line}`) : lines;
}

/** Adds the first cause of a report to the last line of a wait or a deploy that did not pass. */
export function withFirstCause(problem: string, { causes }: Pick<Report, 'causes'>): string {
  const first = causes.find(({ severity }) => severity !== 'advisory');
  if (!first || problem.endsWith(first.message)) return problem;
  // A later line tells what was done about the failure, such as a rollback.
  const label = CAUSE_LABELS[first.severity] + (problem.includes('\n') ? ' of the failed deploy' : '');
  return `${problem}. ${label}: ${labelOf(first)}: ${first.message}`;
}
