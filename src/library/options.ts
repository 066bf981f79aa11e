import { InputError } from '../model/errors.ts';
import { isFields } from '../model/untrusted.ts';
import { didYouMean } from '../model/wording.ts';
import type { Judging } from '../observe/view.ts';
import { RuleBook } from '../rules/rule-book.ts';
import { DEFAULT_SETTINGS, type Override } from '../rules/settings.ts';
import { type UserRules, unsealRules } from './user-rules.ts';

/** How to judge. Times are in milliseconds. */
export interface JudgingOptions {
  /** How long slow things may take, ahead of their own fields. Infinity for no limit. */
  deadline?: number;
  /** How long a missing thing may take to arrive. 20 s by default. */
  grace?: number;
  /** Says what annotations would, for objects that cannot be annotated. */
  overrides?: readonly Override[];
  /** Counts objects with no status as undecided even beside others. */
  strict?: boolean;
  /** From `loadRules`. */
  rules?: UserRules;
  /** False leaves every custom kind to the generic rule. */
  catalogue?: boolean;
}

export function requireSpan(name: string, value: number | undefined): number | undefined {
  if (value === undefined || (typeof value === 'number' && value >= 0)) return value;
  throw new InputError(`${name} must be a number of milliseconds, not ${String(value)}`);
}

const MATCH_FIELDS = ['kind', 'name', 'namespace', 'labels', 'reason'];

function checked(override: Override, index: number): Override {
  const place = `overrides[${index}]`;
  if (!isFields(override?.match)) throw new InputError(`${place} needs a match`);
  // A misspelled field would narrow nothing, so that the override ignored everything.
  for (const field of Object.keys(override.match)) {
    const hint = MATCH_FIELDS.includes(field) ? '' : didYouMean(field, MATCH_FIELDS);
    if (hint !== '') throw new InputError(`${place}.match has no field ${field}${hint}`);
  }
  requireSpan(`${place}.deadline`, override.deadline ?? undefined);
  return override;
}

export function parseJudging({ deadline, grace, overrides = [], rules, catalogue, strict }: JudgingOptions): Judging {
  const settings = {
    ...DEFAULT_SETTINGS,
    deadline: requireSpan('deadline', deadline),
    grace: requireSpan('grace', grace) ?? DEFAULT_SETTINGS.grace,
    overrides: overrides.map(checked),
  };
  return { rules: new RuleBook({ user: rules && unsealRules(rules), catalogue }), settings, strict };
}
