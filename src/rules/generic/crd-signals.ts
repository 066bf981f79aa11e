import { guessedType } from '../../graph/guessed-type.ts';
import type { BodyOf } from '../../graph/kind.ts';
import { CRD } from '../../graph/kinds/cluster.ts';
import type { Resource } from '../../model/resource.ts';
import { at, fieldsAt, flagAt, textAt } from '../../model/untrusted.ts';
import type { Condition } from '../conditions.ts';
import { indexOf } from '../look-ups.ts';
import type { Context } from '../rule.ts';
import { conditionSignal, conditionSignals } from './condition-signals.ts';
import { stateLevel, stateSignal } from './field-signals.ts';
import { isFault, isHealthyLevel, type Signal } from './signal.ts';

// What a CRD says about reading its objects. Asking lists all CRDs, so it is only done for a status that says nothing else.

type Crd = Resource<BodyOf<typeof CRD>>;

const crdsFor = indexOf(CRD, 'kind', ({ body: { spec } }) => [`${spec?.names?.kind}.${spec?.group}`]);

export function crdOf({ group, kind }: Resource, context: Context): Crd | undefined {
  return crdsFor(`${kind}.${group}`, context)[0];
}

function columnsOf(crd: Crd | undefined, { apiVersion }: Resource): { name?: string; jsonPath?: string }[] {
  return crd?.body.spec?.versions?.find(({ name }) => apiVersion.endsWith(`/${name}`))?.additionalPrinterColumns ?? [];
}

const SUMMARY_COLUMN = /^(ready|available|healthy|synced|valid)$/i;
const STATE_COLUMN = /^(status|state|phase|health)$/i;
const CONDITION_PATH = /^\.status\.conditions\[\?\(@\.type ?== ?["']([^"']+)["']\)]\.status$/;

/** A column of `kubectl get` shows which field or condition the authors take for the summary. */
function columnSignals(name: string, jsonPath: string, resource: Resource, conditions: readonly Condition[]): Signal[] {
  const isSummary = SUMMARY_COLUMN.test(name);
  const type = CONDITION_PATH.exec(jsonPath)?.[1];
  const condition = conditions.find((candidate) => candidate.type === type);
  if (condition && isSummary)
    return conditionSignals([{ ...condition, type: 'Ready' }], {}).map(({ level }) =>
      conditionSignal(condition, level),
    );
  if (!jsonPath.startsWith('.status.') || !(isSummary || STATE_COLUMN.test(name))) return [];
  const keys = jsonPath.split('.').slice(1);
  const value = (isSummary ? flagAt(resource.body, ...keys)?.toString() : undefined) ?? textAt(resource.body, ...keys);
  const level = value === undefined ? undefined : stateLevel(value);
  return value && level
    ? [stateSignal(at(resource.body, ...keys.slice(0, -1)), keys.slice(1).join('.'), value, level)]
    : [];
}

/** Of the states in an enum, one is success. If all the others are on the way or bad, it is this one. */
function isSuccessByElimination(value: string, values: readonly string[]): boolean {
  const others = values.filter((other) => other !== value && other !== '').map(stateLevel);
  const areAllKnown = others.every((level) => level !== undefined && !isHealthyLevel(level));
  return values.includes(value) && areAllKnown && others.some(isFault) && others.includes('busy');
}

export function crdSignals(resource: Resource, conditions: readonly Condition[], context: Context): Signal[] {
  const crd = crdOf(resource, context);
  const shown = columnsOf(crd, resource).flatMap(({ name = '', jsonPath = '' }) =>
    columnSignals(name, jsonPath, resource, conditions),
  );
  if (shown.length > 0) return shown;
  const status = fieldsAt(resource.body, 'status');
  return (crd?.body.derived?.states ?? []).flatMap(({ field = '', values = [] }) => {
    const value = textAt(status, field);
    return value && isSuccessByElimination(value, values) ? [stateSignal(status, field, value, 'ready')] : [];
  });
}

/**
 * The conditions that a CRD shows as its summary. Until they are there, those that came first are only steps.
 * This is asked of objects that look healthy, so it uses a CRD only if that is at hand.
 */
export function summaryConditionTypes(resource: Resource, context: Context): string[] {
  const crd = context.atHand().get(CRD, `${guessedType(resource).plural}.${resource.group}`);
  return columnsOf(crd, resource)
    .filter(({ name = '' }) => /^(ready|available)$/i.test(name))
    .flatMap(({ jsonPath = '' }) => CONDITION_PATH.exec(jsonPath)?.[1] ?? []);
}
