import { Environment } from '@marcbachmann/cel-js';
import { messageOf } from '../../model/errors.ts';
import type { Status } from '../../model/report.ts';
import { at, type Fields, fieldsAt } from '../../model/untrusted.ts';
import { brief } from '../../model/wording.ts';
import { type Answer, type Check, OUT_OF_MEMORY, outOfTime } from '../check.ts';
import type { CelDefinition } from '../definition.ts';
import { createWatchdog } from '../watchdog.ts';
import { respelt } from './dialect.ts';
import { registerExtensions } from './extensions.ts';
import { celValueOf, Meter } from './values.ts';

type Expression = (variables: Fields) => unknown;

interface Step {
  field: string;
  status: Status;
  source: string;
  expression: Expression;
}

/** Flux's order. The first that is true decides. */
const STEPS = [
  ['inProgress', 'Progressing'],
  ['failed', 'Degraded'],
  ['current', 'Healthy'],
] as const;

const ABSENCE_CODES = ['no_such_key', 'unknown_variable', 'index_out_of_bounds', 'optional_value_missing'];

/** The library's `message` quotes the respelt source, which the user never wrote. */
function describe(error: unknown): string {
  const { summary } = error as { summary?: string };
  return brief((summary ?? messageOf(error)).replaceAll('__', ''), 200);
}

function failure(field: string, error: unknown, object: Fields): Answer {
  const isAbsence = ABSENCE_CODES.includes(String((error as { code?: unknown }).code));
  if (isAbsence && Object.keys(fieldsAt(object, 'status')).length === 0) {
    const note = `"${field}" cannot be evaluated yet: ${describe(error)}`;
    return { outcome: 'status', status: 'Progressing', message: 'Has no status yet', note };
  }
  return { outcome: 'error', error: `${field}: ${describe(error)}`, mayPass: isAbsence };
}

function staleAnswer(object: Fields): Answer | undefined {
  const generation = at(object, 'metadata', 'generation');
  const observed = at(object, 'status', 'observedGeneration');
  if (!Number.isInteger(generation) || !Number.isInteger(observed) || generation === observed) return undefined;
  const message = `Its controller has not yet acted on generation ${generation}`;
  return { outcome: 'status', status: 'Progressing', message };
}

function decide(steps: readonly Step[], variables: Fields, object: Fields): Answer {
  for (const { field, status, source, expression } of steps) {
    try {
      const holds = expression(variables);
      if (typeof holds !== 'boolean') return { outcome: 'error', error: `${field}: it must give true or false` };
      if (holds) return { outcome: 'status', status, message: `"${field}" is true: ${source}` };
    } catch (error) {
      return failure(field, error, object);
    }
  }
  return { outcome: 'status', status: 'Progressing', message: `"current" is not yet true: ${steps.at(-1)?.source}` };
}

/** A message that fails must not cost the status. */
function withMessage(answer: Answer, message: Expression | undefined, variables: Fields): Answer {
  if (!message || answer.outcome !== 'status' || answer.note !== undefined) return answer;
  try {
    const text = message(variables);
    if (typeof text === 'string') return text === '' ? answer : { ...answer, message: text };
    return { ...answer, note: 'The message expression must give a string' };
  } catch (error) {
    return { ...answer, note: `The message expression failed: ${describe(error)}` };
  }
}

/** Gives a function that readies one entry of Flux's `healthCheckExprs`. */
export function startCel(): (definition: CelDefinition) => Check {
  const meter = new Meter();
  const watchdog = createWatchdog();
  const options = { unlistedVariablesAreDyn: true, enableOptionalTypes: true, homogeneousAggregateLiterals: false };
  const asWritten = new Environment(options);
  const environment = new Environment({ ...options, limits: { maxDepth: 1000, maxAstNodes: 400_000 } });
  registerExtensions(environment, meter);

  const compile = (source: string): Expression => {
    const expression = environment.parse(respelt(asWritten.parse(source).ast));
    const { error } = expression.check();
    if (error) throw error;
    return expression;
  };
  const compileMessage = (source: string): Expression => {
    try {
      return compile(source);
    } catch {
      return () => source;
    }
  };

  return (definition) => {
    const steps: Step[] = [];
    for (const [field, status] of STEPS) {
      const source = definition[field];
      try {
        if (source !== undefined) steps.push({ field, status, source, expression: compile(source) });
      } catch (error) {
        return () => ({ outcome: 'error', error: `${field}: ${describe(error)}` });
      }
    }
    const message = definition.message === undefined ? undefined : compileMessage(definition.message);
    return (object, { timeLimit }) => {
      const stale = staleAnswer(object);
      if (stale) return stale;
      const variables: Fields = Object.create(null);
      for (const [name, value] of Object.entries(object)) if (value !== undefined) variables[name] = celValueOf(value);
      meter.used = 0;
      const answer = watchdog(timeLimit, () => withMessage(decide(steps, variables, object), message, variables));
      return meter.isExceeded ? OUT_OF_MEMORY : (answer ?? outOfTime(timeLimit));
    };
  };
}
