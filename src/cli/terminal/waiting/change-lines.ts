import { labelOf } from '../../../model/ref.ts';
import type { RankedCause, Report } from '../../../model/report.ts';
import { isHealthyOrSuspended } from '../../../model/status.ts';
import { formatDuration, SECOND } from '../../../model/time.ts';
import { listing } from '../../../model/wording.ts';
import { causeTracker, changeTracker } from '../../../report/changes.ts';
import { CAUSE_LABELS, SYMBOLS, statusOf, stepLines } from '../../../report/phrases.ts';
import { changedLines } from '../../../report/revision-change.ts';
import { printableJson, terminalText } from '../../../report/safe-text.ts';
import { warn } from '../output.ts';

/** Shows a wait as it goes. */
export interface Display {
  /** `note` says why the wait goes on although something has failed. */
  show(report: Report, note: string | undefined): void;
  warn(message: string): void;
  close(): void;
}

/** CI systems end a job that has been silent for some minutes. */
const HEARTBEAT = 30 * SECOND;

function causeLines(cause: RankedCause, now: string): string[] {
  const details = [...cause.evidence, ...changedLines(cause, now), ...stepLines(cause).map((step) => `Fix: ${step}`)];
  return [
    `${CAUSE_LABELS[cause.severity]}: ${labelOf(cause)}: ${cause.message}`,
    ...details.map((detail) => `  ${detail}`),
  ];
}

/** For a log: one line for each change, and a heartbeat in long silences. */
export function changeLines(stream: Pick<NodeJS.WriteStream, 'write'>): Display {
  const started = performance.now();
  const changesIn = changeTracker();
  const newCauses = causeTracker();
  let last: { report?: Report; note?: string } = {};
  const line = (text: string): void => {
    stream.write(`[${formatDuration(performance.now() - started).padStart(6)}] ${terminalText(text)}\n`);
    heartbeat.refresh();
  };
  const heartbeat = setInterval(() => {
    const awaited = (last.report?.resources ?? []).filter(
      ({ status, ignored }) => !ignored && !isHealthyOrSuspended(status),
    );
    line(`Still waiting for ${listing(awaited.map((one) => `${labelOf(one)} (${one.reason})`)) || 'the cluster'}`);
  }, HEARTBEAT);
  return {
    show(report, note): void {
      for (const change of changesIn(report)) {
        // It only repeats its Deployment.
        if (
          change.kind === 'ReplicaSet' &&
          !change.isTarget &&
          /^(Ready|ReplicasUnavailable|NotObserved)$/.test(change.reason)
        )
          continue;
        line(`${SYMBOLS[change.status]} ${labelOf(change)} ${statusOf(change)}: ${change.message}`);
      }
      // Advisories are left to the report that follows.
      for (const cause of newCauses(report).filter(({ severity }) => severity !== 'advisory'))
        causeLines(cause, report.now).forEach(line);
      if (note !== undefined && note !== last.note) line(note);
      last = { report, note };
    },
    warn,
    close: (): void => clearInterval(heartbeat),
  };
}

export function jsonLine(record: object): string {
  return `${printableJson(JSON.stringify(record))}\n`;
}

/** For a program: one JSON object for each change. */
export function jsonLines(stream: Pick<NodeJS.WriteStream, 'write'>): Display {
  const changesIn = changeTracker();
  const newCauses = causeTracker();
  let lastNote: string | undefined;
  return {
    show(report, note): void {
      for (const change of changesIn(report)) stream.write(jsonLine({ type: 'change', ...change }));
      for (const cause of newCauses(report)) stream.write(jsonLine({ type: 'cause', time: report.now, ...cause }));
      if (note !== undefined && note !== lastNote)
        stream.write(jsonLine({ type: 'note', time: report.now, message: note }));
      lastNote = note;
    },
    warn,
    close: (): void => undefined,
  };
}
