import { refKey } from '../model/ref.ts';
import type { Report, Verdict } from '../model/report.ts';
import { type CauseGroup, causeKey, groupByCause } from '../model/root-causes.ts';
import { isFailure, severityOf } from '../model/status.ts';

/** A report of this many targets or fewer shows the healthy ones too. */
const SHORT_REPORT = 10;
/** The targets of any further causes are shown without evidence and fix. */
const MOST_CAUSES = 50;
/** Evicted pods each have their own figures in their message. Those that count for nothing get only this many lines. */
const MOST_IGNORED_WORDINGS = 3;

/** A verdict as it is shown. */
export interface Row {
  verdict: Verdict;
  /** How many more sibling pods say the same. */
  alike: number;
  /** Its message is left to the cause that is printed below. */
  isCause: boolean;
  children: Row[];
  /** Healthy children with nothing to add. */
  folded: Verdict[];
}

/** Targets, followed by the causes that first appear in them. */
export interface Section {
  rows: Row[];
  causes: CauseGroup[];
}

export interface Outline {
  /** Worst first. */
  sections: Section[];
  /** Healthy targets with nothing to add. */
  folded: Verdict[];
}

/** What to show and what to fold, the same for every format that people read. */
export function buildOutline(report: Pick<Report, 'resources' | 'now'>, all: boolean): Outline {
  const groups = all ? groupByCause(report, causeKey) : groupByCause(report).slice(0, MOST_CAUSES);
  const led = new Map<Verdict | undefined, CauseGroup[]>();
  for (const group of groups) addTo(led, group.blocked[0]?.target, group);
  const leaders = [...led.keys()].filter((target) => target !== undefined);
  const resources = worstFirst([...leaders, ...report.resources.filter((target) => !led.has(target))]);
  const blocking = groups.filter(({ severity }) => severity !== 'advisory');
  const listed = new Set(blocking.flatMap(({ blocked }) => blocked.map(({ target }) => target)));

  const shown: Verdict[] = [];
  const folded: Verdict[] = [];
  for (const target of resources) {
    if (all || led.has(target)) shown.push(target);
    else if (resources.length > SHORT_REPORT && isQuiet(target)) folded.push(target);
    else if (!listed.has(target) || hasRemarks(target)) shown.push(target);
  }

  const foldsAlike = (target: Verdict): boolean => !all && target.status !== 'Healthy' && !listed.has(target);
  const rows = foldAlike(shown, foldsAlike).map(([target, alike]) => buildRow(target, alike, all, listed.has(target)));
  return { sections: groupIntoSections(rows, led), folded };
}

/** Single lines of one status stand together; anything longer stands alone. */
function groupIntoSections(rows: Row[], led: Map<Verdict | undefined, CauseGroup[]>): Section[] {
  const sections: Section[] = [];
  for (const row of rows) {
    const target = row.verdict;
    const last = sections.at(-1);
    const joinsLast = last?.rows.at(-1)?.verdict.status === target.status && last.causes.length === 0;
    const causes = led.get(target) ?? [];
    if (joinsLast && causes.length === 0 && isOneLine(row) && isOneLine(last.rows.at(-1))) last.rows.push(row);
    else sections.push({ rows: [row], causes });
  }
  return sections;
}

function buildRow(verdict: Verdict, alike: number, all: boolean, parentFails: boolean): Row {
  const fails = parentFails && isFailure(verdict.status) && !verdict.ignored;
  const { cause } = verdict;
  const isCause = fails && cause?.message === verdict.message && refKey(cause) === refKey(verdict);
  const folded = all ? [] : verdict.children.filter(isQuiet);
  const shown = verdict.children.filter((child) => all || !isQuiet(child));
  const children = foldAlike(worstFirst(shown), () => !all).map(([child, more]) => buildRow(child, more, all, fails));
  return { verdict, alike, isCause, children, folded: verdict.status === 'Healthy' ? [] : folded };
}

function isOneLine(row: Row | undefined): boolean {
  return row?.children.length === 0 && row.folded.length === 0;
}

function isQuiet(verdict: Verdict): boolean {
  return verdict.status === 'Healthy' && !verdict.ignored && !verdict.notes?.length && verdict.children.every(isQuiet);
}

function hasRemarks(verdict: Verdict): boolean {
  return Boolean(verdict.notes?.length) || verdict.children.some(hasRemarks);
}

/** What is ignored comes after everything else that is unhealthy. */
function worstFirst(verdicts: Verdict[]): Verdict[] {
  const rank = ({ ignored, status }: Verdict): number => (ignored ? 0.5 : severityOf(status));
  return verdicts.toSorted((one, other) => rank(other) - rank(one));
}

/** The first of each set of pods that say the same, with the number of the others. */
function foldAlike(verdicts: Verdict[], mayFold: (verdict: Verdict) => boolean): [Verdict, number][] {
  const sets = new Map<string | number, [Verdict, number]>();
  const wordings = new Set<string>();
  for (const [index, verdict] of verdicts.entries()) {
    const { kind, namespace, status, reason, message, ignored, notes } = verdict;
    const isFoldable = kind === 'Pod' && mayFold(verdict);
    if (isFoldable && ignored && wordings.size < MOST_IGNORED_WORDINGS) wordings.add(message);
    const said = !ignored || wordings.has(message) ? message : undefined;
    const key = isFoldable ? JSON.stringify([namespace, status, reason, said, ignored, notes]) : index;
    const set = sets.get(key);
    if (set === undefined) sets.set(key, [verdict, 0]);
    else set[1] += 1;
  }
  return [...sets.values()];
}

function addTo<Key, Value>(map: Map<Key, Value[]>, key: Key, value: Value): void {
  const values = map.get(key);
  if (values === undefined) map.set(key, [value]);
  else values.push(value);
}
