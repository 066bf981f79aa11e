import type { Resource } from '../../model/resource.ts';
import { latest, MINUTE } from '../../model/time.ts';
import { at, type Fields, fieldsAt, flagAt, isFields, numberAt, textAt } from '../../model/untrusted.ts';
import type { Condition } from '../conditions.ts';
import type { Context } from '../rule.ts';
import { conditionSignals, conditionsIn, isSummary } from './condition-signals.ts';
import type { KindConventions } from './conventions.ts';
import { countSignals, targetSignals } from './count-signals.ts';
import {
  ABOUT_OPERATION,
  annotationSignals,
  declaredSignals,
  fieldSignals,
  messageSignals,
  RESULT_FIELD,
  stateFieldOf,
  stateLevel,
  stateSignal,
} from './field-signals.ts';
import { isCurrent } from './generation.ts';
import { inferredSignals } from './inferred-signals.ts';
import { isFault, isHealthyLevel, type Signal, weigh } from './signal.ts';
import { changedAt } from './since.ts';
import { nestedParts, type StatusPart } from './status-parts.ts';
import { namesAchievement, namesTask, SIDE_ISSUE, toWords } from './words.ts';

/** What an object is made of, unlike the items that it works on, so it is not there until they are. */
const COMPONENT = /^(components|services|members|replicas|instances|deployments|environments|health)[.[]/;

/** `hasOwnWord`: the status also speaks for the whole, and only some news of a part goes ahead of that. */
function partSignals({ part, prefix }: StatusPart, resource: Resource, hasOwnWord: boolean): Signal[] {
  const conditions = conditionsIn(part).filter((condition) => isCurrent(condition, resource));
  const stated = conditionSignals(conditions, {}).map((signal) => ({ ...signal, source: prefix + signal.source }));
  const holdsUp = ABOUT_OPERATION.test(toWords(prefix)) || COMPONENT.test(prefix);
  return weigh([...stated, ...fieldSignals(part, prefix), ...countSignals(part, {}, prefix)]).map((signal) => {
    const overrules = isFault(signal.level) || signal.level === 'unhealthy' || (holdsUp && signal.level === 'busy');
    // One part that has failed may still be replaced.
    const level = signal.level === 'failed' ? 'error' : signal.level;
    return { ...signal, level, minor: signal.minor || !(hasOwnWord && overrules) };
  });
}

/**
 * Parts that answered only for an older generation, such as the ancestors of a Gateway API policy. Once another part has
 * answered, those that had accepted get a minute: a controller that was removed leaves its entry behind for good.
 */
function laggingSignals(parts: readonly StatusPart[], resource: Resource, context: Context): Signal[] {
  const dated = parts
    .map(({ part, prefix }) => ({ prefix, conditions: conditionsIn(part).filter(({ generation }) => generation) }))
    .filter(({ prefix, conditions }) => /^(parents|ancestors)\[\d+]\.$/.test(prefix) && conditions.length > 0);
  const lagging = dated.filter(({ conditions }) => !conditions.some((condition) => isCurrent(condition, resource)));
  if (lagging.length === 0) return [];
  const answers = dated.flatMap(({ conditions }) => conditions.map(({ since }) => since));
  const lastChange = latest([changedAt(resource), ...answers]) ?? context.now;
  const wasRejected = lagging.every(({ conditions }) => conditions.some(({ holds }) => holds === false));
  if (lagging.length < dated.length && (wasRejected || context.hasPassed(lastChange + MINUTE))) return [];
  return lagging.map(({ prefix }) => ({ level: 'busy', source: `${prefix}conditions are for an older generation` }));
}

/** For a task, to be accepted or running is not yet to have succeeded, and to have failed is final. */
function asTask(signal: Signal, kind: string): Signal {
  const { level, condition, field } = signal;
  if (level === 'done' && condition?.type.startsWith('Complete')) return { ...signal, minor: false };
  if (level === 'error' && condition?.type === 'Failed') return { ...signal, level: 'failed' };
  const names = [condition?.type, condition?.reason, field?.name, field?.value].filter((name) => name !== undefined);
  const isReadiness = names.length === 0 || names.some((name) => /\b(ready|available|healthy|synced)/i.test(name));
  if (level !== 'ready' || isReadiness) return signal;
  // A Restore is done when it is `Restored`.
  const state = toWords(condition?.type ?? field?.value ?? '');
  if (namesAchievement(state) && toWords(kind).includes(state.replace(/e?d$/, ''))) return { ...signal, level: 'done' };
  const isRunning = names.some((name) => /^(running|active|started)\b/i.test(name));
  return isRunning ? { ...signal, level: 'running' } : { ...signal, level: 'unready', minor: true };
}

/** The fields of a Job that only make sense for something that ends. */
const TASK_FIELDS = ['backoffLimit', 'ttlSecondsAfterFinished', 'completions', 'runPolicy'];

/** Whether it counts its way to an end, as in `progress: 40%` or `progress: { percentCompleted: 40 }`. */
function isPartlyDone(status: Fields): boolean {
  const isShare = ([key, value]: [string, unknown]): boolean =>
    /^percent(age)?(Completed?|Done)$/.test(key) || (key === 'progress' && String(value).endsWith('%'));
  return [status, fieldsAt(status, 'progress')]
    .flatMap((holder) => Object.entries(holder).filter(([, value]) => typeof value !== 'object'))
    .some((entry) => isShare(entry) && Number.parseFloat(String(entry[1])) < 100);
}

/** What has a schedule is never finished, whatever its kind is called. */
function isTask({ kind, body }: Resource, conditions: readonly Condition[]): boolean {
  const awaitsEnd = conditions.some(({ type, holds }) => /^(Completed?|Finished)$/.test(type) && !holds);
  const has = (field: string): boolean => at(body, 'spec', field) !== undefined;
  const ends = namesTask(kind) || awaitsEnd || TASK_FIELDS.some(has) || isPartlyDone(fieldsAt(body, 'status'));
  return ends && !['schedule', 'cron', 'interval'].some(has);
}

/** What has finished may have retried its parts, and has no replicas left. Only a result can still speak against it. */
function finishedSignals(status: Fields, own: readonly Signal[], parts: readonly StatusPart[]): Signal[] {
  const isOver = ({ level, minor, condition }: Signal): boolean => {
    const isStep = condition !== undefined && !isSummary(condition);
    return (level === 'unready' && (minor === true || isStep)) || (level === 'busy' && condition !== undefined);
  };
  const results = parts
    .flatMap(({ part, prefix }) => fieldSignals(part, prefix))
    .filter(({ level, field }) => isFault(level) && RESULT_FIELD.test(field?.name ?? ''));
  const verdicts = ['success', 'succeeded', 'exitCode']
    .filter((key) => flagAt(status, key) === false || (key === 'exitCode' && numberAt(status, key)))
    .map((key) => stateSignal(status, key, String(status[key]), 'failed'));
  return [...own.filter((signal) => !isOver(signal)), ...results, ...verdicts];
}

/** Whether the whole is said to be ready or to have ended. `Running`, `Valid` and `Synced` are also true on the way there. */
function saysReady({ level, minor, condition, field }: Signal): boolean {
  if (minor || !isHealthyLevel(level)) return false;
  const words = toWords(condition?.type ?? `${field?.name} ${field?.value}`);
  return level !== 'ready' || /\b(ready|available|healthy|health|ok|stable)\b/.test(words);
}

/** A part that is still being made, or that lacks replicas. */
function isUnfinished({ level, source, shortfall, field, condition }: Signal): boolean {
  if (SIDE_ISSUE.test(toWords(source))) return false;
  const isUnready = shortfall !== undefined || /ready$/i.test(field?.name ?? condition?.type ?? '');
  // The entries of a list are often the items that it works on.
  return level === 'busy' ? !source.includes('[') : level === 'unready' && isUnready;
}

const namesFirstStep = ({ type }: Condition): boolean => /(valid|validated|accepted|admitted|created)$/i.test(type);

/** Unless the whole is said to be ready, unfinished parts count, and a first step does not outweigh a state that we cannot read. */
function countUnfinishedParts(signals: Signal[], status: Fields): Signal[] {
  if (signals.some(saysReady)) return signals;
  const key = stateFieldOf(status);
  const state = key && textAt(status, key);
  const isUnread = state && (stateLevel(state) ?? 'unknown') === 'unknown';
  return signals
    .filter(({ level, condition }) => !(isUnread && level === 'ready' && condition && namesFirstStep(condition)))
    .map((signal) => (isUnfinished(signal) ? { ...signal, minor: false } : signal));
}

/** The signals of a status whose fields no catalogue entry names. */
function conventionalSignals(
  resource: Resource,
  context: Context,
  conditions: readonly Condition[],
  stated: Signal[],
): Signal[] {
  const status = fieldsAt(resource.body, 'status');
  const fields = [...stated, ...fieldSignals(status, ''), ...annotationSignals(resource)];
  const isUnready = weigh(fields)[0]?.level === 'unready';
  const own = fields.some(({ level }) => isFault(level)) ? fields : [...fields, ...messageSignals(status, isUnready)];
  const parts = nestedParts(status);
  if (own.some(({ level, field }) => level === 'done' && field && !ABOUT_OPERATION.test(toWords(field.name))))
    return finishedSignals(status, own, parts);

  const spec = fieldsAt(resource.body, 'spec');
  const counts = countSignals(status, spec, '');
  const inferred = own.length + counts.length === 0 ? inferredSignals(resource, conditions) : [];
  const hasUnreadWord = own.length + inferred.length === 0 && (conditions.length > 0 || hasStateField(status));
  const hasOwnWord = own.some(({ minor }) => !minor);
  const nested = parts
    .flatMap((part) => partSignals(part, resource, hasOwnWord))
    .filter(({ level }) => !(hasUnreadWord && isHealthyLevel(level)));
  const all = [
    ...own,
    ...inferred,
    ...counts,
    ...targetSignals(status, spec),
    ...nested,
    ...laggingSignals(parts, resource, context),
  ];
  return countUnfinishedParts(all, status);
}

const hasStateField = (status: Fields): boolean =>
  ['phase', 'state'].some((key) => key in status && !isFields(status[key]));

/** All that a status says, given those of its conditions that are current. */
export function statusSignals(
  resource: Resource,
  context: Context,
  conditions: readonly Condition[],
  conventions: KindConventions,
): Signal[] {
  const stated = conditionSignals(conditions, conventions);
  if (conventions.fields) {
    const text = conventions.explanation?.(resource);
    const declared = declaredSignals(fieldsAt(resource.body, 'status'), conventions.fields);
    return [...stated, ...declared.map((signal) => ({ ...signal, text: text ?? signal.text }))];
  }
  const all = conventionalSignals(resource, context, conditions, stated);
  // What is inactive beside a fault was not switched off on purpose.
  const hasFault = all.some(({ level }) => isFault(level));
  const isScaledToZero = numberAt(resource.body, 'spec', 'replicas') === 0 && all.some(({ level }) => level === 'idle');
  const signals = all
    .filter(({ field }) => !(hasFault && field?.value.toLowerCase() === 'inactive'))
    .filter(({ level, condition }) => !(isScaledToZero && level === 'unready' && condition?.type === 'Available'));
  const isReady = conditions.some(({ type, holds }) => type === 'Ready' && holds);
  return isTask(resource, conditions) && !isReady ? signals.map((signal) => asTask(signal, resource.kind)) : signals;
}
