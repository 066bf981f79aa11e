import { createContext, Script } from 'node:vm';
import { InputError } from '../../../model/errors.ts';
import { at } from '../../../model/untrusted.ts';
import { brief } from '../../../model/wording.ts';
import { execute } from './execute.ts';
import { fault, TemplateFault } from './fault.ts';
import { inMib, LIMITS } from './limits.ts';
import { parse } from './parse.ts';
import { RenderBudget } from './render-budget.ts';
import { fromData } from './value.ts';

export interface RenderOptions {
  /** What errors call the template. */
  fileName: string;
  /** In milliseconds. */
  timeLimit?: number;
}

/**
 * Renders a Go `text/template` with `missingkey=error` and Sprig's functions.
 * In `data`, a `number` is a float64 and a `bigint` is an int; the template cannot change it.
 * Every fault is an InputError that starts with `fileName:line:` and quotes no value from `data`.
 */
export function renderTemplate(source: string, data: unknown, options: RenderOptions): string {
  const { fileName, timeLimit = LIMITS.milliseconds } = options;
  const progress = new RenderBudget();
  const render = (): string => {
    if (Buffer.byteLength(source) > LIMITS.sourceBytes) fault(`the template is over ${inMib(LIMITS.sourceBytes)}`);
    return execute(parse(source), fromData(data), progress);
  };
  try {
    return withinTime(timeLimit, render);
  } catch (error) {
    const { message, line = progress.place.line } = faultOf(error, timeLimit);
    const { source: words } = progress.place;
    const quoted = words === undefined ? '' : `at <${brief(words, 200)}>: `;
    throw new InputError(`${fileName}:${line}: ${quoted}${brief(message)}`);
  }
}

/** Shared, as making one takes longer than most renders. It holds nothing between them. */
const CONTEXT = createContext({});
const CALL = new Script('work()');

/** Only the VM's timeout can interrupt one long step, such as a regular expression on a large text. */
function withinTime(timeout: number, work: () => string): string {
  CONTEXT.work = work;
  try {
    return CALL.runInContext(CONTEXT, { timeout });
  } finally {
    CONTEXT.work = undefined;
  }
}

function faultOf(error: unknown, timeLimit: number): TemplateFault {
  if (error instanceof TemplateFault) return error;
  if (error instanceof RangeError) return new TemplateFault('the template or one of its values is too large');
  if (at(error, 'code') !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw error;
  return new TemplateFault(`the template takes more than ${timeLimit / 1000} s`);
}
