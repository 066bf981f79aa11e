import { count } from '../../../../model/wording.ts';
import type { Bytes } from '../bytes.ts';
import { fault } from '../fault.ts';
import { Dict, Int, List, typeOf, type Value } from '../value.ts';

interface Types {
  any: Value;
  string: Bytes;
  int: number;
  float64: number;
  bool: boolean;
  list: List;
  map: Dict;
}

type Type = keyof Types;
type Arguments<Parameters extends readonly Type[]> = {
  -readonly [Index in keyof Parameters]: Types[Parameters[Index]];
};

export interface TemplateFunction {
  parameters: readonly Type[];
  rest?: Type;
  run: (...args: never) => Value;
}

export type Functions = Record<string, TemplateFunction>;

export interface Argument {
  value: Value;
  /** Go converts a constant to fit a parameter, and treats a nil field apart from other nils. */
  from: 'constant' | 'fields' | 'dot' | 'variable' | 'function' | 'group' | 'pipe';
}

export function fixed<const Parameters extends readonly Type[]>(
  parameters: Parameters,
  run: (...args: Arguments<Parameters>) => Value,
): TemplateFunction {
  return { parameters, run };
}

/** `run` gets the arguments past the fixed ones as one array. */
export function variadic<const Parameters extends readonly Type[], Rest extends Type>(
  parameters: Parameters,
  rest: Rest,
  run: (...args: [...Arguments<Parameters>, Types[Rest][]]) => Value,
): TemplateFunction {
  return { parameters, rest, run };
}

function asInt({ value, from }: Argument): number | undefined {
  const number = value instanceof Int && value.type === 'int' ? Number(value.value) : from === 'constant' && value;
  if (typeof number !== 'number' || !Number.isInteger(number)) return undefined;
  return Number.isSafeInteger(number) ? number : fault('a count or position is too large');
}

function converted(argument: Argument, type: Type): Value | undefined {
  const { value, from } = argument;
  if (type === 'any') return value;
  if (type === 'int') return asInt(argument);
  if (type === 'list') return value instanceof List ? value : undefined;
  if (type === 'map') {
    if (value === null && from !== 'fields') return new Dict();
    return value instanceof Dict && value.itemType === 'interface {}' ? value : undefined;
  }
  if (type === 'float64' && from === 'constant' && value instanceof Int) return Number(value.value);
  return typeOf(value) === type ? value : undefined;
}

const CONVERTERS: Partial<Record<Type, string>> = { int: 'int', float64: 'float64', string: 'toString' };

export function callFunction(name: string, { parameters, rest, run }: TemplateFunction, given: Argument[]): Value {
  if (given.length < parameters.length || (!rest && given.length > parameters.length)) {
    fault(`${name} takes ${rest ? 'at least ' : ''}${count(parameters.length, 'argument')}, not ${given.length}`);
  }
  const values = given.map((argument, index) => {
    const type = parameters[index] ?? rest ?? 'any';
    const value = converted(argument, type);
    if (value !== undefined) return value;
    const hint = CONVERTERS[type] ? `; convert it with ${CONVERTERS[type]}` : '';
    return fault(`argument ${index + 1} of ${name} must be ${type}, not ${typeOf(argument.value)}${hint}`);
  });
  const args = rest ? [...values.slice(0, parameters.length), values.slice(parameters.length)] : values;
  return Reflect.apply(run, undefined, args);
}
