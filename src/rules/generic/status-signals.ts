import type { Resource } from '../../model/resource.ts';
import { type Fields, fieldsAt, isFields, listAt } from '../../model/untrusted.ts';
import type { Condition } from '../conditions.ts';
import { conditionSignals, conditionsIn } from './condition-signals.ts';
import type { KindConventions } from './conventions.ts';
import { countSignals } from './count-signals.ts';
import { declaredSignals, fieldSignals, NOT_NOW } from './field-signals.ts';
import { isCurrent } from './generation.ts';
import { isFault, isHealthyLevel, type Signal, weigh } from './signal.ts';
import { namesTask, toWords } from './words.ts';

const DEEPEST = 3;
const MOST_PARTS = 200;

/** Records of past runs, copies of settings or of the status for another API version, and mirrors of what is outside the cluster. */
const NOT_A_PART =
  /\b(conditions|error|backups?|runs|attempts|jobs|events|results|outputs|revisions|versions|config(uration)?|parameters|values|at provider|v\d(alpha|beta)\d)$/;

interface StatusPart {
  part: Fields;
  prefix: string;
}

function partsIn({ part, prefix }: StatusPart): StatusPart[] {
  return Object.entries(part).flatMap(([key, value]): StatusPart[] => {
    if (typeof value !== 'object' || [NOT_NOW, NOT_A_PART].some((name) => name.test(toWords(key)))) return [];
    if (isFields(value)) return [{ part: value, prefix: `${prefix}${key}.` }];
    return listAt(value).flatMap((item, index) =>
      isFields(item) ? { part: item, prefix: `${prefix}${key}[${index}].` } : [],
    );
  });
}

/** The objects inside a status, such as its components or listeners, nearest first. */
function nestedParts(status: Fields): StatusPart[] {
  const parts: StatusPart[] = [];
  let level: StatusPart[] = [{ part: status, prefix: '' }];
  for (let depth = 0; depth < DEEPEST; depth += 1) {
    level = level.flatMap(partsIn).slice(0, MOST_PARTS - parts.length);
    parts.push(...level);
  }
  return parts;
}

function nestedSignals(resource: Resource, status: Fields): Signal[] {
  return nestedParts(status).flatMap(({ part, prefix }) => {
    const conditions = conditionsIn(part).filter((condition) => isCurrent(condition, resource));
    const stated = conditionSignals(conditions, {}).map((signal) => ({ ...signal, source: prefix + signal.source }));
    // One part that has failed may still be replaced.
    return weigh([...stated, ...fieldSignals(part, prefix), ...countSignals(part, {}, prefix)]).map(
      (signal): Signal => ({ ...signal, level: signal.level === 'failed' ? 'error' : signal.level }),
    );
  });
}

/** For a task, to be accepted or running is not yet to have succeeded, and to have failed is final. */
function asTask(signal: Signal): Signal {
  const { level, condition, field } = signal;
  if (level === 'done' && condition?.type.startsWith('Complete')) return { ...signal, minor: false };
  if (level === 'error' && condition?.type === 'Failed') return { ...signal, level: 'failed' };
  const names = [condition?.type, condition?.reason, field?.name, field?.value].filter((name) => name !== undefined);
  const isReadiness = names.length === 0 || names.some((name) => /\b(ready|available|healthy|synced)/i.test(name));
  if (level !== 'ready' || isReadiness) return signal;
  const isRunning = names.some((name) => /^(running|active)\b/i.test(name));
  return isRunning ? { ...signal, level: 'running' } : { ...signal, level: 'unready', minor: true };
}

/** All that a status says, given those of its conditions that are current. */
export function statusSignals(
  resource: Resource,
  conditions: readonly Condition[],
  conventions: KindConventions,
): Signal[] {
  const status = fieldsAt(resource.body, 'status');
  const stated = conditionSignals(conditions, conventions);
  if (conventions.fields) {
    const text = conventions.explanation?.(resource);
    const declared = declaredSignals(status, conventions.fields);
    return [...stated, ...declared.map((signal) => ({ ...signal, text: text ?? signal.text }))];
  }

  const own = [...stated, ...fieldSignals(status, '')];
  const counts = countSignals(status, fieldsAt(resource.body, 'spec'), '');
  // What has finished may have retried its parts, and has no replicas left.
  const isOver = own.some(({ level, field }) => level === 'done' && field);
  const hasOwnWord = own.some(({ minor }) => !minor);
  const hasUnreadWord =
    own.length === 0 &&
    (conditions.length > 0 || ['phase', 'state'].some((key) => key in status && !isFields(status[key])));
  const nested = nestedSignals(resource, status)
    .filter(({ level }) => !(hasUnreadWord && isHealthyLevel(level)))
    .map((signal) => ({
      ...signal,
      minor: signal.minor || !(hasOwnWord && (isFault(signal.level) || signal.level === 'unhealthy')),
    }));
  const parts = isOver
    ? own.filter(({ level, minor }) => !(minor && level === 'unready'))
    : [...own, ...counts, ...nested];
  // What is inactive beside a fault was not switched off on purpose.
  const hasFault = parts.some(({ level }) => isFault(level));
  const signals = parts.filter(({ field }) => !(hasFault && field?.value.toLowerCase() === 'inactive'));
  const isReady = conditions.some(({ type, holds }) => type === 'Ready' && holds);
  return namesTask(resource.kind) && !isReady ? signals.map(asTask) : signals;
}
