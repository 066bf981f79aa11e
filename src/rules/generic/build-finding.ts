import type { Resource } from '../../model/resource.ts';
import { MINUTE } from '../../model/time.ts';
import { readAdmissionRefusal } from '../admission.ts';
import { describeEvent, warningsSince } from '../events.ts';
import { type Finding, type Fix, withNotes } from '../finding.ts';
import { editFix, kubectlOn } from '../fixes.ts';
import type { Context } from '../rule.ts';
import type { KindConventions } from './conventions.ts';
import { isFault, isHealthyLevel, type Signal, type SignalLevel } from './signal.ts';
import { changedAt, lastProgressAt } from './since.ts';

const FINDINGS: Record<SignalLevel, Pick<Finding, 'state' | 'reason' | 'message' | 'tolerance'>> = {
  failed: { state: 'failed', reason: 'Failed', message: 'Has failed' },
  paused: { state: 'suspended', reason: 'Paused', message: 'Is paused' },
  blocked: { state: 'blocked', reason: 'ReconcileError', message: 'Is blocked' },
  error: { state: 'struggling', reason: 'ReconcileError', message: 'Reports an error' },
  busy: { state: 'slow', reason: 'Reconciling', message: 'Is still being reconciled' },
  unhealthy: { state: 'struggling', reason: 'Unhealthy', message: 'Is unhealthy', tolerance: 5 * MINUTE },
  unready: { state: 'slow', reason: 'NotReady', message: 'Is not ready' },
  running: { state: 'running', reason: 'Running', message: 'Is running' },
  unknown: { state: 'silent', reason: 'StatusUnclear', message: 'Its operator cannot tell whether it works' },
  done: { state: 'working', reason: 'Completed', message: 'Has succeeded' },
  idle: { state: 'working', reason: 'Idle', message: 'Is idle' },
  ready: { state: 'working', reason: 'Ready', message: 'Is ready' },
};

export function operatorFix(resource: Resource, context: Context): Fix {
  return {
    text: `Check that the operator for ${resource.group} is running, and read its log and this object's events`,
    command: kubectlOn(context, 'describe', resource),
  };
}

function evidenceLines([first, ...others]: readonly Signal[], warning: string | undefined): string[] {
  const lines = others
    .filter(({ level }) => !isHealthyLevel(level))
    .map(({ source, text }) => (text && text !== first?.text ? `${source}: ${text}` : source));
  return [...(warning ? [warning] : []), ...(first ? [first.source] : []), ...lines];
}

/** The finding for the signals that count, strongest first. `all` also has the steps that went well. */
export function buildFinding(
  { counted, all }: { counted: readonly [Signal, ...Signal[]]; all: readonly Signal[] },
  resource: Resource,
  context: Context,
  conventions: KindConventions,
): Finding {
  const [{ level, source, text }] = counted;
  const base = FINDINGS[level];
  if (isHealthyLevel(level) || level === 'paused') {
    const faults = all.filter((signal) => isFault(signal.level)).slice(0, 3);
    const notes = faults.map((signal) => (signal.text ? `${signal.source}: ${signal.text}` : signal.source));
    return withNotes({ ...base, message: `${base.message}: ${source}` }, notes);
  }

  const goodSteps = all.filter((signal) => isHealthyLevel(signal.level));
  const since = lastProgressAt(level, [...counted, ...goodSteps], resource, context);
  const warning = warningsSince(context.events(), since ?? changedAt(resource)).at(-1);
  const isNews = warning !== undefined && !text?.includes(warning.message);
  const faultFix = (): Fix =>
    conventions.fix?.(resource, context) ?? editFix('Fix what the error names, or correct the spec', resource, context);
  const refusal = isFault(level) && text ? readAdmissionRefusal(text, resource, context) : undefined;
  return {
    ...base,
    message: `${base.message}: ${text?.replace(/\.$/, '') ?? source}`,
    since,
    evidence: evidenceLines(counted, isNews ? describeEvent(warning) : undefined),
    fix: isFault(level) ? faultFix() : operatorFix(resource, context),
    // The operator's message stays, as it names the object that was refused.
    ...(refusal && { diagnosis: refusal.diagnosis, blames: refusal.blames, fix: refusal.fix }),
  };
}
