import { InputError } from '../../model/errors.ts';
import { didYouMean } from '../../model/wording.ts';
import { REASONS } from '../../rules/reasons.ts';
import type { Match } from '../../rules/settings.ts';

function pairMatch(key: string, value: string, flag: string): Match {
  if (key === 'kind' || key === 'name' || key === 'namespace') return { [key]: value };
  if (key !== 'reason') return { labels: { [key]: value } };
  if (REASONS.some((known) => known === value)) return { reason: value };
  throw new InputError(`${flag}: there is no reason ${value}${didYouMean(value, REASONS)}`);
}

function termMatch(term: string, flag: string): Match {
  const [, key, value = ''] = /^([\w./-]+)=([\w.*-]*)$/.exec(term) ?? [];
  if (key !== undefined) return pairMatch(key, value, flag);
  const [, kind, name] = /^([\w.-]+|\*)(?:\/([^/=]+))?$/.exec(term) ?? [];
  if (kind !== undefined) return { ...(kind === '*' ? {} : { kind }), ...(name === undefined ? {} : { name }) };
  throw new InputError(`${flag}: "${term}" is not KIND, KIND/NAME, reason=CODE, namespace=NAME or LABEL=VALUE`);
}

function differingKey(earlier: object, later: object): string | undefined {
  const given = new Map(Object.entries(earlier));
  return Object.entries(later).find(([key, value]) => given.has(key) && given.get(key) !== value)?.[0];
}

/** Reads a flag's MATCH: `ingress/web`, `reason=NoAddress`, `pod,app=runner`. */
export function parseMatch(text: string, flag: string, onWarning: (warning: string) => void): Match {
  const match: Match = {};
  for (const term of text.split(',')) {
    const { labels, ...fields } = termMatch(term.trim(), flag);
    const twice = differingKey(match, fields) ?? differingKey(match.labels ?? {}, labels ?? {});
    if (twice !== undefined)
      onWarning(`${flag}: "${text}" gives ${twice} twice, and only the last counts; repeat the flag for each`);
    Object.assign(match, fields, { labels: { ...match.labels, ...labels } });
  }
  return match;
}
