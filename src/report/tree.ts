import type { Report, Status, Verdict } from '../model/report.ts';
import { type CauseGroup, groupByCause } from '../model/root-causes.ts';
import { BLUE, BOLD, CYAN, DIM, GREEN, paint, RED, YELLOW } from './colours.ts';
import { buildOutline, type Row, type Section } from './outline.ts';
import {
  blockedLines,
  CAUSE_LABELS,
  describeKinds,
  nameOf,
  preflightSummary,
  remarkLines,
  SYMBOLS,
  statusOf,
  stepLines,
  summaryLine,
  titleOf,
} from './phrases.ts';
import { changedLines } from './revision-change.ts';
import { terminalText } from './safe-text.ts';

export interface TreeOptions {
  colour: boolean;
  /** Messages wrap at this column. Names, evidence and fixes never do. */
  width?: number;
  /** Fold nothing. */
  all?: boolean;
}

interface View extends TreeOptions {
  now: string;
}

const COLOURS: Record<Status, number> = {
  Healthy: GREEN,
  Suspended: BLUE,
  Progressing: CYAN,
  Unknown: YELLOW,
  Missing: RED,
  Degraded: RED,
};
const LABEL_WIDTH = '  Evidence  '.length;
const NARROWEST = 30;

export function* treeChunks(report: Report, options: TreeOptions): Generator<string> {
  const view = { ...options, now: report.now };
  const { sections, folded } = buildOutline(report, options.all === true);
  for (const section of sections) yield `${sectionLines(section, view).join('\n')}\n\n`;
  if (folded.length > 0) yield `${foldedLine(folded, view)}\n\n`;
  yield `${paint(view, COLOURS[report.status], SYMBOLS[report.status])} ${paint(view, BOLD, summaryLine(report))}\n`;
}

/** Objects that were never applied have no health to show, so these are only the causes. */
export function* preflightChunks(report: Report, options: TreeOptions): Generator<string> {
  const view = { ...options, now: report.now };
  for (const group of groupByCause(report)) yield `${causeLines(group, view).join('\n')}\n\n`;
  yield `${paint(view, COLOURS[report.status], SYMBOLS[report.status])} ${paint(view, BOLD, preflightSummary(report))}\n`;
}

/** One target with its causes, in plain text. */
export function targetText(target: Verdict, now: string, all: boolean): string {
  const { sections } = buildOutline({ resources: [target], now }, all);
  return sections.flatMap((section) => sectionLines(section, { colour: false, all, now })).join('\n');
}

function sectionLines({ rows, causes }: Section, view: View): string[] {
  return [
    ...rows.flatMap((row) => [...rowLines(row, { first: '', rest: '' }, undefined, view)]),
    ...causes.flatMap((group) => ['', ...causeLines(group, view)]),
  ];
}

/** The branches to the left of a row's first line, and of all that follow it. */
interface Branches {
  first: string;
  rest: string;
}

function* rowLines(row: Row, { first, rest }: Branches, within: string | undefined, view: View): Generator<string> {
  const { verdict, children, folded } = row;
  const colour = verdict.ignored ? DIM : COLOURS[verdict.status];
  const title = terminalText(titleOf(row, within));
  const status = `${statusOf(verdict)}${row.isCause || verdict.message ? ':' : ''}`;
  const name = first === '' && verdict.status !== 'Healthy' ? paint(view, BOLD, title) : title;
  const head = `${paint(view, DIM, first)}${paint(view, colour, SYMBOLS[verdict.status])} ${name}  ${paint(view, colour, status)}`;
  const below = `${rest}${children.length + folded.length > 0 ? '│' : ' '}   `;
  const message = row.isCause ? verdict.reason : verdict.message;
  const [opening, ...wrapped] = wrap(message, `${first}x ${title}  ${status} `.length, below.length, view);
  yield opening ? `${head} ${opening}` : head;
  for (const line of wrapped) yield paint(view, DIM, below) + line;
  for (const remark of remarkLines(row, view.now)) {
    for (const line of wrap(remark, below.length, below.length, view)) yield paint(view, DIM, below) + line;
  }
  for (const [index, child] of children.entries()) {
    const isLast = index === children.length - 1 && folded.length === 0;
    const branches = isLast ? { first: `${rest}└─ `, rest: `${rest}   ` } : { first: `${rest}├─ `, rest: `${rest}│  ` };
    yield* rowLines(child, branches, verdict.namespace, view);
  }
  if (folded.length > 0) yield paint(view, DIM, `${rest}└─ `) + foldedLine(folded, view);
}

function foldedLine(folded: Verdict[], view: View): string {
  return `${paint(view, COLOURS.Healthy, `${SYMBOLS.Healthy} ${folded.length} Healthy:`)} ${terminalText(describeKinds(folded))}`;
}

function causeLines(group: CauseGroup, view: View): string[] {
  const { severity, cause, blocked } = group;
  const name = terminalText(nameOf(cause, blocked.length > 1 ? undefined : blocked[0]?.target.namespace));
  const message = wrap(cause.message, LABEL_WIDTH, LABEL_WIDTH, view);
  return [
    ...labelled(
      CAUSE_LABELS[severity],
      [paint(view, BOLD, name), ...message],
      severity === 'failure' ? RED : YELLOW,
      view,
    ),
    ...labelled('Evidence', cause.evidence.map(terminalText), DIM, view),
    ...labelled('Changed', changedLines(cause, view.now).map(terminalText), DIM, view),
    ...labelled(
      severity === 'advisory' ? 'Affects' : 'Blocks',
      blockedLines(group, view.all === true).map(terminalText),
      DIM,
      view,
    ),
    ...labelled('Fix', stepLines(cause).map(terminalText), COLOURS.Healthy, view),
  ];
}

function labelled(label: string, lines: string[], colour: number, view: View): string[] {
  const first = `  ${paint(view, colour, label)}${' '.repeat(LABEL_WIDTH - label.length - 2)}`;
  return lines.map((line, index) => (index === 0 ? first : ' '.repeat(LABEL_WIDTH)) + line);
}

/** Breaks between words. The first line is empty if not even one word fits after what precedes it. */
function wrap(foreign: string, firstColumn: number, column: number, { width = Infinity }: View): string[] {
  const text = terminalText(foreign);
  if (firstColumn + text.length <= width || width - column < NARROWEST) return [text];
  const lines: string[] = [];
  let line = '';
  // A line that began with :: would be a command to GitHub Actions.
  for (const word of text.split(/ (?!\s*::)/)) {
    const start = lines.length === 0 ? firstColumn : column;
    const longer = line === '' ? word : `${line} ${word}`;
    const breaks = start + longer.length > width && (line !== '' || start > column);
    if (breaks) lines.push(line);
    line = breaks ? word : longer;
  }
  return [...lines, line];
}
