import type { RankedCause, Report } from '../model/report.ts';
import { nameOf } from './phrases.ts';
import { changedLines } from './revision-change.ts';
import { terminalText } from './safe-text.ts';

/** GitHub shows no more errors than this for one step. */
const MOST_ANNOTATIONS = 10;

function annotation(title: string, lines: readonly string[], level = 'error'): string {
  const data = lines.map((line) => terminalText(line).replaceAll('%', '%25')).join('%0A');
  return `::${level} title=${terminalText(title).replace(/[%:,]/g, encodeURIComponent)}::${data}\n`;
}

function causeAnnotation(cause: RankedCause, now: string): string {
  const lines = [cause.message, ...cause.evidence, ...changedLines(cause, now), `Fix: ${cause.fix}`];
  return annotation(`${nameOf(cause)}: ${cause.reason}`, lines, cause.severity === 'advisory' ? 'warning' : 'error');
}

export function advisoryAnnotations({ causes, now }: Report): string[] {
  return causes
    .filter(({ severity }) => severity === 'advisory')
    .slice(0, MOST_ANNOTATIONS)
    .map((cause) => causeAnnotation(cause, now));
}

/** Workflow commands for a wait that did not pass: one for each root cause, then one for each other unhealthy target, or else `problem`. */
export function githubAnnotations(report: Report, problem: string): string[] {
  const causes = report.causes
    .filter(({ severity }) => severity !== 'advisory')
    .map((cause) => causeAnnotation(cause, report.now));
  const others = report.resources
    .filter(({ status, ignored, cause }) => !ignored && !cause && status !== 'Healthy')
    .filter(({ status }) => status !== 'Suspended' || report.status === 'Suspended')
    .map((verdict) => annotation(`${nameOf(verdict)} is ${verdict.status}`, [verdict.message]));
  const all = [...causes, ...others].slice(0, MOST_ANNOTATIONS);
  return all.length > 0 ? all : [annotation('Verdict', [problem, ...report.warnings])];
}
