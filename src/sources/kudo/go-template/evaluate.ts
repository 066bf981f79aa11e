import { didYouMean } from '../../../model/wording.ts';
import { bufferOf, encode } from './bytes.ts';
import { fault } from './fault.ts';
import { type Argument, callFunction } from './functions/signature.ts';
import type { RenderBudget } from './render-budget.ts';
import type { Command, Operand, Pipeline } from './tree.ts';
import { Dict, typeOf, type Value } from './value.ts';

export interface Variable {
  name: string;
  value: Value;
}

export interface Scope {
  dot: Value;
  /** A stack: the last of a name hides the others. */
  variables: Variable[];
  progress: RenderBudget;
}

export function evaluate(pipeline: Pipeline, scope: Scope): Value {
  let piped: Value | undefined;
  for (const command of pipeline.commands) {
    scope.progress.step(command);
    piped = commandValue(command, piped, scope);
  }
  const value = piped ?? null;
  for (const name of pipeline.variables) {
    if (pipeline.assigns) variable(name, scope).value = value;
    else scope.variables.push({ name, value });
  }
  return value;
}

function commandValue({ head, args }: Command, piped: Value | undefined, scope: Scope): Value {
  if (head.kind !== 'function') {
    if (args.length > 0 || piped !== undefined) fault('only a function takes arguments');
    if (head.kind === 'constant' && head.value === null) fault('nil is not a command');
    return operandValue(head, scope);
  }
  const given: Argument[] = args.map((operand) => ({ value: operandValue(operand, scope), from: operand.kind }));
  if (piped !== undefined) given.push({ value: piped, from: 'pipe' });
  const result = callFunction(head.name, head.definition, given);
  scope.progress.charge(given, result);
  return result;
}

function operandValue(operand: Operand, scope: Scope): Value {
  switch (operand.kind) {
    case 'constant':
      return operand.value;
    case 'dot':
      return scope.dot;
    case 'variable':
      return variable(operand.name, scope).value;
    case 'function':
      return callFunction(operand.name, operand.definition, []);
    case 'fields':
      return operand.names.reduce(field, operandValue(operand.of, scope));
    case 'group': {
      const outer = scope.progress.place;
      const value = evaluate(operand.pipeline, scope);
      scope.progress.place = outer;
      return value;
    }
  }
}

function field(owner: Value, name: string): Value {
  if (!(owner instanceof Dict)) return fault(`cannot read key "${name}" of ${typeOf(owner)}, which is not a map`);
  const found = owner.entries.get(encode(name));
  if (found !== undefined) return found;
  const keys = [...owner.entries.keys()].map((key) => bufferOf(key).toString());
  return fault(`map has no entry for key "${name}"${didYouMean(name, keys)}`);
}

function variable(name: string, scope: Scope): Variable {
  return scope.variables.findLast((known) => known.name === name) ?? fault(`undefined variable ${name}`);
}
