import { InputError } from '../../model/errors.ts';
import { at, textAt, textMapAt, textsAt } from '../../model/untrusted.ts';
import type { Rendering } from '../../plan/plan.ts';
import type { Values } from './parameters.ts';

export const STATE_FORMAT = 'kudo/1';

/** What a release remembers of its package, as KUDO's Instance does. */
export type State = {
  format: typeof STATE_FORMAT;
  operatorVersion: string;
  content: string;
  /** Every parameter's value, defaults included. */
  values: Values;
  /** The parameters that someone set, which therefore do not follow a new default. */
  set: string[];
  immutable: string[];
  pipeImage?: string;
};

/** Undefined for a first install, and for a release that was not a KUDO package before. */
export function parseState(previous: Rendering | undefined): State | undefined {
  const state = previous?.state;
  const format = at(state, 'format');
  if (typeof format !== 'string' || !format.startsWith('kudo/')) return undefined;
  if (format !== STATE_FORMAT) throw new InputError('A newer Verdict deployed this release; upgrade Verdict');
  return {
    format,
    operatorVersion: textAt(state, 'operatorVersion') ?? '',
    content: textAt(state, 'content') ?? '',
    values: textMapAt(state, 'values'),
    set: textsAt(state, 'set'),
    immutable: textsAt(state, 'immutable'),
    pipeImage: textAt(state, 'pipeImage'),
  };
}
