import { redactText } from '../model/redact.ts';
import { labelOf } from '../model/ref.ts';
import type { Report, Verdict } from '../model/report.ts';
import { rankCauses } from '../model/root-causes.ts';
import { isFailure, isHealthyOrSuspended, worstOf } from '../model/status.ts';
import { formatTime } from '../model/time.ts';
import { count, listing } from '../model/wording.ts';
import type { Judgement } from './judgement.ts';
import { toCause } from './root-cause.ts';

/** Deeper than any real chain. Past it, the cause is still named. */
const DEEPEST = 24;

/** Each object's children are given once in a tree, so that shared links cannot make it grow without bound. */
function verdictIn(judgement: Judgement, counts: boolean, depth: number, expanded: Set<Judgement>): Verdict {
  const { ref, status, reason, message, rule, since, deadline = Infinity, root, advisories, notes } = judgement;
  const { apiVersion, kind, namespace, name } = ref;
  // Written out, as a spread costs more than all the rest. `children` is added last, to be printed last.
  const verdict = (
    namespace === undefined
      ? { apiVersion, kind, name, status, reason, message, rule }
      : { apiVersion, kind, namespace, name, status, reason, message, rule }
  ) as Verdict;
  if (since !== undefined) verdict.since = formatTime(since);
  if (status === 'Progressing') {
    verdict.deadline = deadline === Infinity ? null : formatTime(deadline);
    verdict.patience = judgement.patience ?? 'slow';
    if (root) verdict.suspect = toCause(root);
  }
  if (isFailure(status) && root) verdict.cause = toCause(root);
  if (advisories) verdict.advisories = advisories.map(toCause);
  if (notes?.length) verdict.notes = notes;
  if (judgement.ignored || (!counts && !isHealthyOrSuspended(status))) verdict.ignored = true;
  const isLeaf = judgement.children.length === 0 || depth === DEEPEST || expanded.has(judgement);
  if (!isLeaf) expanded.add(judgement);
  const children = isLeaf ? [] : judgement.children;
  verdict.children = children.map((child) => verdictIn(child.judgement, child.counts, depth + 1, expanded));
  return verdict;
}

export function buildVerdict(judgement: Judgement): Verdict {
  return verdictIn(judgement, true, 0, new Set());
}

export function hasNoStatus({ status, reason }: Pick<Verdict, 'status' | 'reason'>): boolean {
  return status === 'Unknown' && reason === 'NoStatus';
}

/** Objects with no status decide nothing, unless they are all there is or the user is strict. */
export function overallStatus(judgements: readonly Judgement[], strict = false): Report['status'] {
  const counted = judgements.filter(({ ignored }) => !ignored);
  const telling = counted.filter((judgement) => !hasNoStatus(judgement));
  if (judgements.length === 0) return 'Unknown';
  return worstOf((strict || telling.length === 0 ? counted : telling).map(({ status }) => status));
}

export interface ReportOptions {
  now: number;
  strict?: boolean;
  warnings?: readonly string[];
  /** No cluster has seen the objects, so their verdicts prove nothing. */
  wereNeverApplied?: boolean;
}

/** Objects with no status do not count, so they get a warning. */
export function noStatusWarning(judgements: readonly Judgement[]): string[] {
  const silent = judgements.filter((judgement) => hasNoStatus(judgement) && !judgement.ignored);
  const names = listing(silent.map(({ ref }) => labelOf(ref)));
  const warning = `Nothing shows whether ${count(silent.length, 'object')} without a status ${silent.length === 1 ? 'works' : 'work'}: ${names}`;
  return silent.length > 0 ? [warning] : [];
}

export function buildReport(judgements: readonly Judgement[], options: ReportOptions): Report {
  const { now, strict, warnings = [], wereNeverApplied } = options;
  const resources = judgements.map(buildVerdict);
  return {
    schemaVersion: 1,
    now: formatTime(now),
    status: worstOf([overallStatus(judgements, strict), wereNeverApplied ? 'Unknown' : 'Healthy']),
    causes: rankCauses({ resources, now: formatTime(now) }),
    resources,
    warnings: [...warnings.map(redactText), ...noStatusWarning(judgements)],
  };
}
