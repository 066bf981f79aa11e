import { InputError } from '../model/errors.ts';
import { didYouMean } from '../model/wording.ts';
import { REASONS } from '../rules/reasons.ts';
import type { Match } from '../rules/settings.ts';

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
  if (kind !== undefined) return { kind: kind === '*' ? undefined : kind, name };
  throw new InputError(`${flag}: "${term}" is not KIND, KIND/NAME, reason=CODE, namespace=NAME or LABEL=VALUE`);
}

/** Reads a flag's MATCH: `ingress/web`, `reason=NoAddress`, `pod,app=runner`. */
export function parseMatch(text: string, flag: string): Match {
  const terms = text.split(',').map((term) => termMatch(term.trim(), flag));
  return Object.assign({}, ...terms, { labels: Object.assign({}, ...terms.map(({ labels }) => labels)) });
}
