import { noStatusWarning, overallStatus } from '../judge/build-report.ts';
import { InputError } from '../model/errors.ts';
import { compareText } from '../model/order.ts';
import { groupKindOf, kindKey } from '../model/ref.ts';
import type { Report } from '../model/report.ts';
import { knownResourceArgs, resolveResourceArg } from '../model/resource-type.ts';
import { rankCauses } from '../model/root-causes.ts';
import { worstOf } from '../model/status.ts';
import { formatTime } from '../model/time.ts';
import { didYouMean } from '../model/wording.ts';
import type { ServedVerdict, SourceState } from '../wire/served.ts';
import type { StoredVerdict } from './entry.ts';
import { encodeContinueToken, type ReportQuery, storesNamed } from './query.ts';
import type { VerdictStore } from './verdict-store.ts';

export interface ServedReport extends Report {
  resources: ServedVerdict[];
  /** How many objects pass the filters, on all pages. */
  total: number;
  continue?: string;
  sources: SourceState[];
}

/** The `kindKey`s that a word of kubectl's stands for in any of the stores. */
export function kindsNamed(resourceArg: string, stores: readonly VerdictStore[]): string[] {
  const typeLists = stores.map(({ view }) => view?.types);
  const keys = typeLists.flatMap((types = []) => resolveResourceArg(resourceArg, types).map(kindKey));
  if (keys.length > 0 || typeLists.includes(undefined)) return keys;
  const known = knownResourceArgs(typeLists.flatMap((types = []) => types));
  throw new InputError(`There is no kind "${resourceArg}"${didYouMean(resourceArg, known)}`);
}

export function warningsOf({ context, state, trouble, warnings }: SourceState): string[] {
  const lead = {
    loading: 'The first list is not complete',
    stale: 'Disconnected from the cluster',
    live: '',
    saved: '',
  };
  const lines = lead[state] ? [`${lead[state]}${trouble ? `: ${trouble}` : ''}`, ...warnings] : warnings;
  return lines.map((line) => (context === '' ? line : `${context}: ${line}`));
}

interface Match {
  id: string;
  store: VerdictStore;
  entry: StoredVerdict;
  staleSince: number | undefined;
}

function inScope(stores: readonly VerdictStore[], { namespaces, kinds: resourceArgs }: ReportQuery): Match[] {
  const kinds = resourceArgs.flatMap((resourceArg) => kindsNamed(resourceArg, stores));
  const isWanted = ({ summary }: StoredVerdict): boolean =>
    (namespaces.length === 0 || namespaces.includes(summary.namespace ?? '')) &&
    (resourceArgs.length === 0 || kinds.includes(kindKey(groupKindOf(summary))));
  return stores.flatMap((store) =>
    store
      .entries()
      .filter(isWanted)
      .map((entry) => ({ id: entry.summary.id, store, entry, staleSince: store.staleSince(entry.judgement) })),
  );
}

function passes({ store, entry, staleSince }: Match, { statuses, lasting }: ReportQuery): boolean {
  const status = staleSince === undefined ? entry.judgement.status : 'Unknown';
  const isLasting = lasting === 0 || store.now() - (staleSince ?? entry.statusSince) >= lasting;
  return isLasting && (statuses.length === 0 || statuses.includes(status));
}

/** Its status covers all that `context`, `namespace` and `kind` select: no other filter or page can hide a failure. */
export function servedReport(allBoards: readonly VerdictStore[], query: ReportQuery, strict: boolean): ServedReport {
  const { limit, after } = query;
  const stores = storesNamed(allBoards, query.contexts);
  const scope = inScope(stores, query);
  const trusted = scope.filter(({ staleSince }) => staleSince === undefined).map(({ entry }) => entry.judgement);
  const matches = scope.filter((match) => passes(match, query));
  if (stores.length > 1) matches.sort((one, other) => compareText(one.id, other.id));
  const rest = after === undefined ? matches : matches.filter(({ id }) => id > after);
  const page = rest.slice(0, limit);
  const last = rest.length > page.length ? page.at(-1) : undefined;
  const isEmpty = scope.length === 0 && stores.every(({ view }) => view);
  const now = formatTime(Math.max(...stores.map(({ now }) => now())));
  const resources = page.map(({ store, entry }) => store.verdictOf(entry.judgement));
  return {
    schemaVersion: 1,
    now,
    status: worstOf([
      overallStatus(trusted, strict),
      stores.every(({ isCurrent }) => isCurrent) ? 'Healthy' : 'Unknown',
    ]),
    causes: rankCauses({ resources, now }),
    resources,
    warnings: [
      ...(isEmpty ? ['Nothing to judge: no such object is watched'] : []),
      ...stores.flatMap(({ source }) => warningsOf(source)),
      ...noStatusWarning(trusted),
    ],
    total: matches.length,
    continue: last && encodeContinueToken(last.id),
    sources: stores.map(({ source }) => source),
  };
}
