import { refKey } from '../model/ref.ts';
import type { Patience } from '../model/report.ts';
import type { Resource } from '../model/resource.ts';
import { latest, MINUTE, parseDeadline, timeOf } from '../model/time.ts';
import { conditionsOf } from '../rules/conditions.ts';
import { firstSeen, warningsSince } from '../rules/events.ts';
import type { Finding } from '../rules/finding.ts';
import { DEFAULT_DEADLINE, overrideFor } from '../rules/settings.ts';
import { editedAt } from '../rules/timestamps.ts';
import type { JudgeInputs, RecordingContext } from './recording-context.ts';

export const DEADLINE_ANNOTATION = 'kube-verdict/deadline';

/** How long trouble may last before it counts as having repeated. */
export const STRUGGLE = MINUTE;

/** When an unsettled finding began, and when patience with it ends. */
export interface TimeLimit {
  since: number | undefined;
  limit: number;
  patience: Patience;
}

interface Subject {
  resource: Resource;
  finding: Finding;
  context: RecordingContext;
  inputs: JudgeInputs;
}

/** For a finding with no time of its own. Repeats of a warning are no progress, so only its first sighting counts. */
function inferredSince({ resource, finding, context, inputs }: Subject): number | undefined {
  const edited = editedAt(resource);
  const events = context.events();
  const linkChanges = (finding.links ?? [])
    .filter(({ role }) => role !== 'shows')
    .map(({ to }) => inputs.graph.resource(refKey(to)))
    .flatMap((linked) =>
      linked ? [timeOf(linked.metadata.creationTimestamp), ...conditionsOf(linked.body).map(({ since }) => since)] : [],
    );
  const steps = events.filter(({ isWarning }) => !isWarning).map(({ first }) => first);
  return latest([edited, firstSeen(warningsSince(events, edited)), latest(steps), latest(linkChanges)]);
}

/** The object, then what it takes its deadline from, nearest first. */
function deadlineHolders({ resource, finding, context, inputs }: Subject): Resource[] {
  const served = finding.servedBy && inputs.graph.resource(refKey(finding.servedBy));
  return [resource, ...context.owners(), ...(served ? [served, ...context.owners(served)] : [])];
}

/** The deadline that the user gave this very object or its owners. */
function assignedDeadline(holders: Resource[], { finding, inputs }: Subject): number | undefined {
  for (const holder of holders) {
    const annotated = parseDeadline(holder.metadata.annotations?.[DEADLINE_ANNOTATION] ?? '');
    const assigned = annotated ?? overrideFor('deadline', inputs.settings, holder, finding.reason)?.deadline;
    if (assigned !== undefined) return assigned;
  }
  return undefined;
}

function allowanceOf(subject: Subject): number {
  const { finding, inputs } = subject;
  const holders = deadlineHolders(subject);
  const assigned = assignedDeadline(holders, subject);
  if (finding.state === 'running') return assigned ?? finding.budget ?? Infinity;
  const { deadline } = inputs.settings;
  // Switching our deadline off does not overrule a controller that has given up.
  if (finding.expired) return assigned ?? (deadline !== undefined && deadline < Infinity ? deadline : -Infinity);
  const inherited = holders.map((holder) => inputs.rules.ruleFor(holder).budget?.(holder));
  return assigned ?? deadline ?? finding.budget ?? inherited.find((budget) => budget !== undefined) ?? DEFAULT_DEADLINE;
}

export function timeLimitFor(subject: Subject): TimeLimit {
  const { finding, inputs } = subject;
  const since = finding.since ?? inferredSince(subject);
  const start = since ?? inputs.now;
  switch (finding.state) {
    case 'failed':
      return { since, limit: -Infinity, patience: 'blocked' };
    case 'blocked':
      return { since, limit: start + Math.max(inputs.settings.grace, finding.tolerance ?? 0), patience: 'blocked' };
    case 'struggling': {
      const wait = Math.max(inputs.settings.grace, finding.tolerance ?? STRUGGLE);
      return { since, limit: finding.repeated ? -Infinity : start + wait, patience: 'struggling' };
    }
    case 'silent':
      // With no date at all there is nothing to wait for.
      return { since, limit: since === undefined ? -Infinity : since + inputs.settings.grace, patience: 'slow' };
    default:
      return { since, limit: start + allowanceOf(subject), patience: 'slow' };
  }
}
