import type { Cause, Report, Verdict } from '../model/report.ts';
import type { CauseGroup } from '../model/root-causes.ts';
import { buildOutline, type Row } from './outline.ts';
import {
  blockedLines,
  CAUSE_LABELS,
  describeKinds,
  nameOf,
  remarkLines,
  SYMBOLS,
  statusOf,
  summaryLine,
  titleOf,
} from './phrases.ts';
import { changedLines } from './revision-change.ts';
import { markdownBlock, markdownText } from './safe-text.ts';

export function* markdownChunks(report: Report, all: boolean): Generator<string> {
  const { sections, folded } = buildOutline(report, all);
  yield `## ${SYMBOLS[report.status]} Verdict: ${report.status}\n\n${summaryLine(report)}, at ${markdownText(report.now)}.\n`;
  let heading = '';
  for (const { rows, causes } of sections) {
    const first = rows[0]?.verdict;
    const next = first?.ignored ? 'Ignored' : (first?.status ?? heading);
    if (next !== heading) yield `\n### ${next}\n`;
    heading = next;
    yield `\n${rows.flatMap((row) => [...rowLines(row, '', undefined, report.now)]).join('\n')}\n`;
    for (const group of causes) yield causeText(group, all, report.now);
  }
  if (folded.length > 0) yield `${heading === 'Healthy' ? '' : '\n### Healthy\n'}\n${foldedLine(folded)}\n`;
  yield bullets('### Warnings', report.warnings);
}

function* rowLines(row: Row, indent: string, within: string | undefined, now: string): Generator<string> {
  const { verdict } = row;
  const message = markdownText(row.isCause ? verdict.reason : verdict.message);
  yield `${indent}- ${SYMBOLS[verdict.status]} **${markdownText(titleOf(row, within))}** ${statusOf(verdict)}: ${message}`;
  for (const remark of remarkLines(row, now)) yield `${indent}  - ${markdownText(remark)}`;
  for (const child of row.children) yield* rowLines(child, `${indent}  `, verdict.namespace, now);
  if (row.folded.length > 0) yield `${indent}  ${foldedLine(row.folded)}`;
}

function foldedLine(folded: Verdict[]): string {
  return `- ${SYMBOLS.Healthy} ${folded.length} Healthy: ${markdownText(describeKinds(folded))}`;
}

function causeText(group: CauseGroup, all: boolean, now: string): string {
  const { severity, cause } = group;
  return [
    `\n**${CAUSE_LABELS[severity]}:** ${markdownText(nameOf(cause))}: ${markdownText(cause.message)}\n`,
    bullets('**Evidence:**', cause.evidence),
    bullets('**Changed:**', changedLines(cause, now)),
    bullets(severity === 'advisory' ? '**Affects:**' : '**Blocks:**', blockedLines(group, all)),
    `\n**Fix:**\n\n${stepsText(cause)}\n`,
  ].join('');
}

/** A command has a block to itself, as GitHub's copy button takes the whole block. */
function stepsText({ steps }: Cause): string {
  const parts = steps.map(({ text, command }, index) => {
    const number = steps.length > 1 ? `${index + 1}. ` : '';
    if (command === undefined) return number + markdownText(text);
    return `${number}${markdownText(`${text}:`)}\n\n${markdownBlock(command)}`;
  });
  return parts.join('\n\n');
}

function bullets(title: string, lines: string[]): string {
  return lines.length === 0 ? '' : `\n${title}\n\n${lines.map((line) => `- ${markdownText(line)}\n`).join('')}`;
}
