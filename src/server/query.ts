import { InputError } from '../model/errors.ts';
import type { Status } from '../model/report.ts';
import { STATUSES } from '../model/status.ts';
import { requireDuration } from '../model/time.ts';
import { didYouMean, listing } from '../model/wording.ts';
import type { VerdictStore } from './verdict-store.ts';

/** Each list is empty when it was not given. */
export interface ReportQuery {
  contexts: string[];
  namespaces: string[];
  kinds: string[];
  statuses: Status[];
  /** The least time in the status, in milliseconds. */
  lasting: number;
  limit: number;
  /** The id of the last object of the page before. */
  after?: string;
}

/** A mistyped filter must not pass for no filter. */
export function requireKnown(parameters: URLSearchParams, known: readonly string[]): void {
  const unknown = [...parameters.keys()].find((name) => !known.includes(name));
  if (unknown === undefined) return;
  throw new InputError(
    `There is no parameter "${unknown}"${didYouMean(unknown, known) || `; use ${known.join(', ')}`}`,
  );
}

export function storesNamed(stores: readonly VerdictStore[], contexts: readonly string[]): readonly VerdictStore[] {
  const watched = stores.map(({ source }) => source.context);
  const unknown = contexts.find((context) => !watched.includes(context));
  if (unknown !== undefined) throw new InputError(`Context "${unknown}" is not watched${didYouMean(unknown, watched)}`);
  return contexts.length === 0 ? stores : stores.filter(({ source }) => contexts.includes(source.context));
}

function statusNamed(word: string): Status {
  const status = STATUSES.find((known) => known.toLowerCase() === word.toLowerCase());
  if (!status) throw new InputError(`status: "${word}" is not one of ${listing(STATUSES, STATUSES.length)}`);
  return status;
}

export function encodeContinueToken(id: string): string {
  return Buffer.from(JSON.stringify([id])).toString('base64url');
}

function idIn(token: string): string {
  try {
    const [id]: unknown[] = JSON.parse(Buffer.from(token, 'base64url').toString());
    if (typeof id === 'string') return id;
  } catch {
    // Refused below, with every other token that is not ours.
  }
  throw new InputError('continue: give the value of "continue" from the page before');
}

export function parseReportQuery(parameters: URLSearchParams): ReportQuery {
  requireKnown(parameters, ['context', 'namespace', 'kind', 'status', 'for', 'limit', 'continue']);
  const words = (name: string): string[] =>
    parameters
      .getAll(name)
      .flatMap((value) => value.split(','))
      .map((word) => word.trim())
      .filter((word) => word !== '');
  const limit = parameters.get('limit');
  const token = parameters.get('continue');
  if (limit && !/^[1-9]\d*$/.test(limit)) throw new InputError(`limit: "${limit}" is not a whole number above 0`);
  return {
    // A context's name may hold a comma.
    contexts: parameters.getAll('context').filter((context) => context !== ''),
    namespaces: words('namespace'),
    kinds: words('kind'),
    statuses: words('status').map(statusNamed),
    lasting: requireDuration(parameters.get('for') || '0', 'for'),
    limit: limit ? Number(limit) : Infinity,
    after: token ? idIn(token) : undefined,
  };
}
