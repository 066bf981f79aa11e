import type { Resource } from '../../model/resource.ts';
import { at, type Fields, fieldsAt, flagAt, textAt } from '../../model/untrusted.ts';
import type { Condition } from '../conditions.ts';
import { conditionName, conditionSignal } from './condition-signals.ts';
import { NOT_NOW, stateFieldOf, stateSignal } from './field-signals.ts';
import { isFault, isHealthyLevel, type Signal, type SignalLevel } from './signal.ts';
import {
  levelOfWords,
  mentionsError,
  mentionsSuccess,
  namesAchievement,
  namesChange,
  namesDuty,
  namesUnusedFeature,
  toWords,
} from './words.ts';

// Weaker evidence, for a status with no state, condition or count that says outright whether the object works.

/** As in kstatus, some conditions are True only while something is wrong or under way. */
function falseConditionLevel({ reason, message }: Condition, name: string): SignalLevel | undefined {
  if (/^(reconcil\w+ )?(errors?|errored|failed|failure|degraded|stalled)$/.test(name)) return 'ready';
  if (namesChange(name)) return mentionsSuccess(reason) || mentionsSuccess(message) ? 'ready' : undefined;
  return namesAchievement(name) && !namesUnusedFeature(reason) ? 'unready' : undefined;
}

function conditionLevel(condition: Condition): SignalLevel | undefined {
  const { holds, reason, message = '', entry } = condition;
  const name = conditionName(condition);
  if (at(entry, 'status') === undefined) return mentionsSuccess(name) ? 'ready' : undefined;
  if (holds === undefined) return 'unready';
  if (!holds) return falseConditionLevel(condition, name);
  if (/\b(initiali[sz]ed|scheduled|started)$/.test(name)) return undefined;
  const isSuccess =
    namesAchievement(name) ||
    namesDuty(name) ||
    mentionsSuccess(reason) ||
    (/success/i.test(message) && mentionsSuccess(message));
  return isSuccess ? 'ready' : undefined;
}

/** Flags such as `registered`, `finished` and `databaseReady`. */
function flagSignals(status: Fields): Signal[] {
  return Object.keys(status).flatMap((key) => {
    const flag = flagAt(status, key);
    const name = toWords(key).replace(/^(is|has) /, '');
    if (flag === undefined || NOT_NOW.test(name) || /\b(enabled|active|initiali[sz]ed)$/.test(name)) return [];
    const level = levelOfWords(name) ?? (namesAchievement(name) ? 'ready' : undefined);
    return level && isHealthyLevel(level) ? [stateSignal(status, key, String(flag), flag ? level : 'unready')] : [];
  });
}

function proseSignals(status: Fields): Signal[] {
  return Object.keys(status).flatMap((key) => {
    const text = textAt(status, key);
    if (text === undefined || !/\b(message|msg|reason|description|info|summary)$/.test(toWords(key))) return [];
    const level = mentionsError(text) ? 'error' : levelOfWords(text);
    if (level === undefined || (isHealthyLevel(level) && !mentionsSuccess(text))) return [];
    // A sentence is too loose to show that a failure is final, or a pause meant.
    const problem = isFault(level) ? 'error' : 'unready';
    return [stateSignal(status, key, text, isHealthyLevel(level) ? 'ready' : problem)];
  });
}

function readWeakEvidence(resource: Resource, conditions: readonly Condition[]): Signal[] {
  const status = fieldsAt(resource.body, 'status');
  // A state that we cannot read may be a bad one, and so may a condition that is raised.
  if (stateFieldOf(status)) return [];
  const stated = conditions.flatMap((condition) => {
    const level = conditionLevel(condition);
    return level ? [conditionSignal(condition, level)] : [];
  });
  const read = new Set(stated.map(({ condition }) => condition));
  if (conditions.some((condition) => condition.holds && !read.has(condition))) return [];
  return [...stated, ...flagSignals(status), ...proseSignals(status)];
}

export function inferredSignals(resource: Resource, conditions: readonly Condition[]): Signal[] {
  return readWeakEvidence(resource, conditions).map((signal) => ({ ...signal, minor: true }));
}
