import * as v from 'valibot';
import { InputError } from '../../model/errors.ts';
import { isFields } from '../../model/untrusted.ts';
import { listing } from '../../model/wording.ts';
import { dumpYaml, parseYaml } from '../../syntax/yaml.ts';
import { apiVersion } from './operator.ts';
import { flag, listOf, notOneOf, readAs, text, word } from './schema.ts';

const TYPES = ['string', 'integer', 'number', 'boolean', 'array', 'map'] as const;

const definition = v.object({
  name: word,
  type: v.nullish(v.picklist(TYPES, notOneOf(TYPES)), 'string'),
  default: v.optional(v.unknown()),
  enum: v.nullish(listOf(v.unknown())),
  required: v.nullish(flag, true),
  immutable: v.nullish(flag, false),
  trigger: v.nullish(text),
});

const definitions = v.object({ apiVersion, parameters: v.nullish(listOf(definition), []) });

/** As in KUDO, every value is kept as text, and a list or map as YAML. */
export type Values = Record<string, string>;

export interface Parameter {
  name: string;
  type: (typeof TYPES)[number];
  default: string | undefined;
  allowed: string[] | undefined;
  required: boolean;
  immutable: boolean;
  trigger: string | undefined;
}

/** Reads `params.yaml`. */
export function parseParameters(source: string, file: string): Parameter[] {
  const { parameters } = readAs(definitions, source, file);
  // Of two with one name, KUDO's templates see the last.
  const distinct = new Map(parameters.map((parameter) => [parameter.name, parameter]));
  return [...distinct.values()].map(({ name, type, required, immutable, trigger, enum: allowed, default: given }) => {
    const implied = isStructured(type) ? '' : undefined;
    const fallback = given === undefined || given === null ? implied : textOfValue(given);
    return {
      name,
      type,
      required,
      immutable,
      trigger: trigger || undefined,
      default: fallback,
      allowed: allowed?.map(textOfValue),
    };
  });
}

const isStructured = (type: Parameter['type']): boolean => type === 'array' || type === 'map';

/** Reading it as a number has lost its last digits. */
export const isRounded = (value: unknown): value is number => Number.isInteger(value) && !Number.isSafeInteger(value);

export function textOfValue(value: unknown): string {
  if (value === null) return '';
  if (typeof value === 'object') return dumpYaml(value);
  // As KUDO writes it, which does not pass for the exact number.
  return isRounded(value) ? value.toExponential() : String(value);
}

/** Go's `strconv.ParseBool`. */
export function parseBoolean(value: string): boolean | undefined {
  if (/^(1|t|T|true|TRUE|True)$/.test(value)) return true;
  return /^(0|f|F|false|FALSE|False)$/.test(value) ? false : undefined;
}

/** What a template sees: text, unless the parameter is a list or a map. */
export function templateValue({ name, type }: Parameter, value: string): unknown {
  if (!isStructured(type)) return value;
  // KUDO's unset list is a nil slice, which `len` and `range` take as empty.
  return parseYaml(value, `parameter ${name}`)[0] ?? (type === 'array' ? [] : null);
}

const FORMS: Record<Parameter['type'], [fits: (value: unknown) => boolean, wanted: string]> = {
  string: [() => true, 'text'],
  integer: [(value) => /^[-+]?\d+$/.test(String(value)), 'a whole number'],
  number: [(value) => /^[-+]?(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?$/i.test(String(value)), 'a number, such as 1.5'],
  boolean: [(value) => parseBoolean(String(value)) !== undefined, 'true or false'],
  array: [Array.isArray, 'a YAML list, such as [a, b]'],
  map: [(value) => value === null || isFields(value), 'a YAML map, such as {a: b}'],
};

/** One spelling for each list or map, so that equal values compare equal. The error never quotes the value. */
export function checkedValue(parameter: Parameter, value: string): string {
  // KUDO does not hold a default to its own type.
  if (value === '' || value === parameter.default) return value;
  const { name, type, allowed } = parameter;
  const [fits, wanted] = FORMS[type];
  const parsed = templateValue(parameter, value);
  if (!fits(parsed)) throw new InputError(`parameter ${name} must be ${wanted}`);
  const checked = isStructured(type) ? textOfValue(parsed) : value;
  if (allowed === undefined || allowed.includes(checked)) return checked;
  throw new InputError(`parameter ${name} must be one of ${listing(allowed, 20)}`);
}
