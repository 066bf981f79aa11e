import { latest } from '../../model/time.ts';
import { at, fieldsAt, isFields, listAt, textAt } from '../../model/untrusted.ts';
import { type Condition, conditionsOf } from '../conditions.ts';
import type { DeclaredLevel, KindConventions } from './conventions.ts';
import { isFault, isHealthyLevel, type Signal, type SignalLevel } from './signal.ts';
import {
  levelOfWords,
  mentionsError,
  mentionsSuccess,
  namesAchievement,
  namesChange,
  namesOutstandingWork,
  namesUnusedFeature,
  opensWithError,
  SIDE_ISSUE,
  toWords,
} from './words.ts';

/** An entry with its type and status in the usual fields. Some have a phase in place of both. */
function normalized(entry: unknown, key?: string): unknown {
  if (!isFields(entry)) return undefined;
  const stated = entry.status ?? entry.state;
  const status = typeof stated === 'string' && /^(true|false)$/i.test(stated) ? stated.toLowerCase() : stated;
  const type = entry.type ?? key ?? entry.name;
  if (type !== undefined) return { ...entry, type, status };
  return { ...entry, type: entry.phase ?? status, status: 'True' };
}

/** The conditions of a status or a part of one. Some operators keep a map, or append to a history. */
export function conditionsIn(holder: unknown): Condition[] {
  const single = at(holder, 'condition');
  const listed =
    at(single, 'type') === undefined ? listAt(holder, 'conditions') : [...listAt(holder, 'conditions'), single];
  const isCurrentPhase = (entry: unknown): boolean => entry === listed.at(-1) && at(holder, 'phase') === undefined;
  const entries = [
    ...listed
      .filter((entry) => (at(entry, 'type') ?? at(entry, 'name')) !== undefined || isCurrentPhase(entry))
      .map((entry) => normalized(entry)),
    ...Object.entries(fieldsAt(holder, 'conditions')).map(([type, entry]) => normalized(entry, type)),
  ];
  const written = conditionsOf(entries, []);
  const newest = new Map<string, Condition>();
  for (const condition of written) {
    const rival = newest.get(condition.type);
    if ((condition.since ?? Infinity) >= (rival?.since ?? 0)) newest.set(condition.type, condition);
  }
  // Where types repeat and none is ever taken back, each entry ends the state before it.
  const isLog = newest.size < written.length && written.every(({ holds }) => holds !== false);
  const lastChange = isLog ? latest(written.map(({ since }) => since)) : undefined;
  return [...newest.values()].filter(({ since }) => (since ?? Infinity) >= (lastChange ?? 0));
}

/** Without the domain in `example.io/Ready`. */
export const conditionName = ({ type }: Condition): string => toWords(type.slice(type.lastIndexOf('/') + 1));

/** Types that speak for the whole object. */
const SUMMARY = /^(ready|available|healthy|succeeded)$/;

export const isSummary = (condition: Condition): boolean => SUMMARY.test(conditionName(condition));

/** Types that say whether the spec was put into effect, which `Ready` often leaves out. */
const IN_EFFECT =
  /^((ack )?resource )?(synced|reconciled|reconcile success|accepted|admitted|valid|programmed|installed|resolved refs)$/;

const PART_IN_EFFECT =
  /\b(reconciled|synced|applied|accepted|programmed|valid|validated|updated|up to date)$|^(last )?(reconcil|(async )?operation)/;

/** Whether an unmet condition says that a part of the spec has failed to take effect, or is still taking it. */
function isNotInEffect(name: string, level: SignalLevel): boolean {
  if (/^(\w+ )?up to date$|^(all )?(replicas|pods|members) ready$|^rollout completed?$/.test(name)) return true;
  return (isFault(level) || level === 'busy') && PART_IN_EFFECT.test(name) && !SIDE_ISSUE.test(name);
}

/** Types that name a part or a step which the whole cannot do without. */
const NEEDED =
  /\b(ready|available|healthy|installed|deployed|released|upgraded|provisioned|configured|connected|established|bound|enforced)$/;

/** Whether an unmet condition says that something needed has failed, and not only that it is absent or off. */
function isNeededAndFailing(condition: Condition, level: SignalLevel): boolean {
  const name = conditionName(condition);
  const isFailing = level === 'error' || level === 'failed' || level === 'unhealthy';
  const isRefused =
    level === 'blocked' && mentionsError(condition.message ?? '') && !/not ?found/i.test(condition.reason ?? '');
  return condition.holds === false && (isFailing || isRefused) && NEEDED.test(name) && !SIDE_ISSUE.test(name);
}

/** Steps of a first start, which some operators leave True for good. */
const FIRST_STEP = /^(pending|creating|initiali[sz]ing|provisioning|starting|installing|deploying)$/;

/** Types that are False only once a decision went against the object. */
const DECISION = /\b(accepted|admitted|valid|validated|approved|resolved refs)$/;

/** What the reason, severity and message of a condition that is not met say of why. */
function whyUnmet(condition: Condition): SignalLevel | undefined {
  const { reason, message, entry } = condition;
  const said = levelOfWords(reason ?? '');
  const severity = textAt(entry, 'severity');
  if (said === 'paused' || said === 'idle') return said;
  if (severity === 'Info') return 'busy';
  if (isFault(said)) return said;
  if (severity === 'Error') return 'error';
  // The reason may name the step that was under way when the error came.
  if (said === 'busy') return opensWithError(message) ? 'error' : said;
  if (mentionsError(message ?? '')) return 'error';
  return said === 'unhealthy' || said === 'unready' ? said : undefined;
}

/** While a condition is Unknown, what it lacks is usually still being made. */
function undecidedLevel({ reason = '' }: Condition, why: SignalLevel | undefined, name: string): SignalLevel {
  // In `HeartbeatStopped`, nobody meant it to stop.
  if (why === 'busy' || (why === 'paused' && !/.stopped/i.test(reason))) return why;
  return (why === 'error' || why === 'failed') && SUMMARY.test(name) ? 'error' : 'unready';
}

function unmetLevel(condition: Condition, name: string): SignalLevel | undefined {
  const why = whyUnmet(condition);
  if (condition.holds === undefined) return undecidedLevel(condition, why, name);
  const said = levelOfWords(condition.reason ?? '');
  // A reason that is about neither progress nor readiness names an obstacle.
  const isObstacle =
    condition.reason !== undefined &&
    said === undefined &&
    !/\b(unknown|replicas?|pods?)\b/.test(toWords(condition.reason));
  if (name === 'succeeded' && why !== 'busy' && why !== 'paused')
    return isFault(why) || isObstacle ? 'failed' : 'unready';
  if (why !== undefined && why !== 'unready') return why;
  if (DECISION.test(name)) return 'blocked';
  if (name === 'healthy') return 'unhealthy';
  // What has finished is neither running nor ready any more.
  if (/^(Pod|Job)?(Completed?|Succeeded|Finished)$/.test(condition.reason ?? '') && /^(ready|running)$/.test(name))
    return undefined;
  return SUMMARY.test(name) && isObstacle ? 'unhealthy' : 'unready';
}

function metLevel({ reason, message, entry }: Condition, name: string, typed: SignalLevel): SignalLevel {
  // Operators built with Ansible say Running=True both during and after a run.
  const isAnsible = at(entry, 'ansibleResult') !== undefined || message === 'Running reconciliation';
  if (name === 'running' && reason === 'Running' && isAnsible) return 'busy';
  const said = levelOfWords(reason ?? '');
  if (said === 'paused' && SUMMARY.test(name)) return said;
  if (SUMMARY.test(name) && said === 'busy' && namesChange(reason ?? '') && !mentionsSuccess(message)) return said;
  if (SUMMARY.test(name) && /^(failed|unable) to /i.test(message ?? '')) return 'error';
  // `Completed=True` may only say that it ended, and leave how to its reason.
  const endedBadly = isFault(said) && /\b(failed|failure|errors?)$/.test(toWords(reason ?? ''));
  if (endedBadly && !name.includes(' ')) return typed === 'done' ? 'failed' : 'error';
  // `ReconcileSucceeded` is a step that went well, not the end of a task.
  return name.includes(' ') ? 'ready' : typed;
}

type ConditionLevel = Pick<Signal, 'level' | 'minor'> | undefined;

/** For `Ready`, `Synced` and others that are good when True. */
function readPositiveCondition(
  condition: Condition,
  name: string,
  typed: SignalLevel,
  isReady: boolean,
): ConditionLevel {
  const isCore = SUMMARY.test(name) || IN_EFFECT.test(name);
  const isOnlyBegun = condition.holds && /\binitiali[sz]ed$/.test(name);
  if (isOnlyBegun || at(condition.entry, 'status') === undefined) return undefined;
  if (!isCore && !condition.holds && namesUnusedFeature(condition.reason)) return undefined;
  if (condition.holds) {
    const level = metLevel(condition, name, typed);
    return { level, minor: !isCore && name !== 'running' && level !== 'failed' };
  }
  const level = textAt(condition.entry, 'status') === 'Degraded' ? 'unready' : unmetLevel(condition, name);
  if (level === undefined) return undefined;
  // One step that was stopped does not pause the whole.
  if (level === 'paused' && !isCore && name !== 'running') return { level, minor: true };
  const isAboutReadiness =
    /\b(ready|available|healthy|installed|deployed)$|^(initiali[sz]ed|success(ful)?)$/.test(name) ||
    (NEEDED.test(name) && !name.includes(' '));
  return { level, minor: !isCore && !isNotInEffect(name, level) && (isReady || !(isAboutReadiness || isFault(level))) };
}

/** For `Progressing`, `Reconciling` and the like. Deployments, and their imitators, leave it True when done. */
function readChange({ type, holds, reason = '', message, entry }: Condition): ConditionLevel {
  const said = levelOfWords(reason);
  if (isFault(said)) return { level: /DeadlineExceeded/.test(reason) ? 'failed' : 'error' };
  if (said === 'paused' && holds !== false) return { level: said };
  if (type === 'Progressing' && textAt(entry, 'status') === 'Unknown' && message) return { level: 'busy' };
  if (holds === false && /^WaitingFor(Next)?(Schedule|Trigger)$/.test(reason)) return { level: 'idle', minor: true };
  // `NewReplicaSetCreated` is how a rollout begins.
  if (holds && reason.endsWith('Created') && !mentionsSuccess(message?.replace(/created/i, '')))
    return { level: 'busy' };
  // In `Migrating=True (JobRunning)`, what runs is the change.
  if (holds && /(Job|Task)Running$/.test(reason)) return { level: 'busy' };
  if (!holds || (said ? isHealthyLevel(said) : mentionsSuccess(message))) return undefined;
  return { level: opensWithError(message) ? 'error' : 'busy' };
}

/** For `Failed`, `Degraded` and others that are bad when True. */
function readNegativeCondition(
  condition: Condition,
  name: string,
  typed: SignalLevel,
  isReady: boolean,
): ConditionLevel {
  if (!condition.holds && at(condition.entry, 'status') !== undefined) return undefined;
  if (/\bwarn(ing)?s?$/.test(name)) return undefined;
  if (typed === 'unready')
    return { level: unmetLevel({ ...condition, holds: false }, 'ready') ?? typed, minor: isReady };
  const why = typed === 'unhealthy' ? whyUnmet(condition) : undefined;
  return { level: isFault(why) ? why : typed };
}

function isStepToCome({ holds, reason, entry }: Condition, name: string): boolean {
  const isUndecided = textAt(entry, 'status') === 'Unknown' && namesAchievement(name);
  return !holds && (NEEDED.test(name) || isUndecided) && !namesUnusedFeature(reason);
}

/** With no telling which way round the type is meant, only the other fields can speak. */
function readUnknownCondition(condition: Condition, name: string, isReady: boolean): ConditionLevel {
  const { type, holds, reason, message, entry } = condition;
  const status = textAt(entry, 'status') ?? '';
  // The type may name a part, and the status its state.
  const state = holds === undefined ? levelOfWords(status) : undefined;
  if (state) return { level: state, minor: !isFault(state) };
  const hasFailedStep = holds === false && namesAchievement(name) && mentionsError(message ?? '');
  const said = hasFailedStep ? 'error' : levelOfWords(reason?.replace(type, '') ?? '');
  const speaks = isFault(said) || said === (holds ? 'done' : 'busy');
  // A True condition with a reason such as `AlreadyMissing` may only be a remark.
  const isRemark = holds && said === 'blocked';
  const overrulesPhase = isFault(said) && !isRemark && !isReady && !SIDE_ISSUE.test(name);
  if (said && speaks) return { level: said, minor: !overrulesPhase && !isNotInEffect(name, said) };
  if (isStepToCome(condition, name)) return { level: 'unready', minor: isReady || !NEEDED.test(name) };
  return status === 'Unknown' && message !== undefined ? { level: 'unready', minor: true } : undefined;
}

function readCondition(condition: Condition, isReady: boolean): ConditionLevel {
  const name = conditionName(condition);
  const typed = levelOfWords(name);
  if (namesOutstandingWork(name)) return condition.holds ? { level: 'busy', minor: isReady } : undefined;
  if (typed === 'paused') return condition.holds ? { level: typed, minor: isReady && name.includes(' ') } : undefined;
  if (/^(update|upgrade|new version)s? available$/.test(name)) return undefined;
  if (typed === 'ready' || typed === 'done') return readPositiveCondition(condition, name, typed, isReady);
  if (typed !== undefined && typed !== 'busy' && typed !== 'idle')
    return readNegativeCondition(condition, name, typed, isReady);
  if (namesChange(name)) return readChange(condition);
  // `RollingDeployment` alone may name a feature, but not while it waits.
  if (typed === 'busy' && condition.holds && /^a?waiting/i.test(condition.reason ?? ''))
    return { level: typed, minor: isReady };
  return readUnknownCondition(condition, name, isReady);
}

function statusOf({ holds, entry }: Condition): string {
  if (holds === undefined) return textAt(entry, 'status') ?? 'Unknown';
  return holds ? 'True' : 'False';
}

function declaredLevel(condition: Condition, { conditions }: KindConventions): DeclaredLevel | undefined {
  const stated = `${condition.type}=${statusOf(condition)}`;
  const keys = [`${stated}/${condition.reason}`, stated, condition.type, '*'];
  const key = keys.find((candidate) => conditions && Object.hasOwn(conditions, candidate));
  return key === undefined ? undefined : conditions?.[key];
}

export function conditionSignal(condition: Condition, level: SignalLevel): Signal {
  const { type, reason, message, since, entry } = condition;
  const stated = at(entry, 'status') === undefined ? type : `${type}=${statusOf(condition)}`;
  return { level, source: reason ? `${stated} (${reason})` : stated, text: message, since, condition };
}

/** Whether it has conditions that speak for the whole object, and all of them are met. */
export function hasGoodSummary(conditions: readonly Condition[]): boolean {
  const summaries = conditions.filter(isSummary);
  return summaries.length > 0 && summaries.every(({ holds }) => holds);
}

export function conditionSignals(conditions: readonly Condition[], conventions: KindConventions): Signal[] {
  const isReady = hasGoodSummary(conditions);
  const readySince = conditions.find(({ type, holds }) => /^ready$/i.test(type) && holds)?.since ?? 0;
  const achieved = conditions.filter(
    ({ type, holds }) => holds && /^(ready|available|running|succeeded|completed?|deployed|installed)$/i.test(type),
  );
  const isOvertaken = ({ type, since = 0 }: Condition): boolean =>
    FIRST_STEP.test(type.toLowerCase()) && achieved.some((later) => (later.since ?? 0) > since);
  return conditions.flatMap((condition) => {
    const meaning = declaredLevel(condition, conventions);
    if (meaning) return meaning === 'ignore' ? [] : [conditionSignal(condition, meaning)];
    const reading = readCondition(condition, isReady);
    if (!reading || (reading.level === 'busy' && isOvertaken(condition))) return [];
    // Some operators never take a condition back, so one that was raised before it became ready may be history.
    const isHistory = condition.holds && (condition.since ?? Infinity) < readySince && condition.type !== 'Degraded';
    const isPast = isHistory && !['paused', 'failed'].includes(reading.level) && condition.type !== 'Reconciling';
    const isNewFailure = (condition.since ?? Infinity) >= readySince && isNeededAndFailing(condition, reading.level);
    return [{ ...conditionSignal(condition, reading.level), minor: (reading.minor && !isNewFailure) || isPast }];
  });
}
