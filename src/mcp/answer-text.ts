import { count } from '../model/wording.ts';
import { CAUSE_LABELS } from '../report/phrases.ts';
import { type Answer, type AnswerCause, NOTICE } from './answer.ts';

/** Fences text that quotes the cluster. Nothing in it can close the fence. */
export function asData(lines: readonly string[]): string {
  const inside = lines.join('\n').replace(/cluster-data/gi, 'cluster data');
  return `${NOTICE}\n<cluster-data>\n${inside}\n</cluster-data>`;
}

function causeLines(cause: AnswerCause, rank: number): string[] {
  const { severity, kind, name, namespace, reason, diagnosis = reason, message } = cause;
  const steps = (cause.steps ?? []).map(({ text, command, destructive }) => {
    return `Fix${destructive ? ' (destructive)' : ''}: ${text}${command ? `: ${command}` : ''}`;
  });
  const details = [
    ...(cause.evidence ?? []).map((line) => `> ${line}`),
    ...(cause.change ?? []).map((line) => `Change: ${line}`),
    ...steps,
    ...(cause.blocks ? [`Blocks: ${cause.blocks.join(', ')}`] : []),
  ];
  return [
    `${rank + 1}. ${CAUSE_LABELS[severity]}: ${kind}/${name}${namespace ? ` in ${namespace}` : ''} (${diagnosis}): ${message}`,
    ...details.map((line) => `  ${line}`),
  ];
}

const section = (title: string, lines: readonly string[] | undefined): string[] =>
  lines ? [`${title}:`, ...lines.map((line) => `  ${line}`)] : [];

export function answerText(answer: Answer): string {
  const { status, outcome, summary, causes, causesLeftOut } = answer;
  const quoted = [
    ...causes.flatMap(causeLines),
    ...section('Also not Healthy', answer.unsettled),
    ...section('Chain', answer.chain),
    ...section('Events', answer.events),
    ...section('Log', answer.log),
    ...section('Warnings', answer.warnings),
  ];
  const isCut = causesLeftOut !== undefined || causes.some(({ steps }) => !steps);
  const leftOut = causesLeftOut ? `${count(causesLeftOut, 'more cause')} left out. ` : '';
  return [
    `${outcome ? `Wait: ${outcome}. ` : ''}${status}. ${summary}`,
    ...(quoted.length > 0 ? [asData(quoted)] : []),
    ...(isCut ? [`${leftOut}For more, check fewer targets, or explain one object.`] : []),
  ].join('\n');
}
