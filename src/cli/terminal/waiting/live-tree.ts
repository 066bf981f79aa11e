import type { Report } from '../../../model/report.ts';
import { formatDuration, formatTime, SECOND, timeOf } from '../../../model/time.ts';
import { renderReport } from '../../../report/render.ts';
import { terminalText } from '../../../report/safe-text.ts';
import { wantsColour, warn } from '../output.ts';
import { redrawing } from '../redraw.ts';
import type { Display } from './change-lines.ts';

const FRAME = SECOND / 4;

/** Redraws the tree in place, with the time so far and each deadline counting down. */
export function liveTree(stream: NodeJS.WriteStream, { timeout, all }: { timeout: number; all?: boolean }): Display {
  const started = performance.now();
  let latest: { report: Report; note: string | undefined; at: number } | undefined;
  const redraw = redrawing(stream);
  const treeLines = (report: Report, at: number): string[] => {
    const now = formatTime((timeOf(report.now) ?? 0) + performance.now() - at);
    const options = { colour: wantsColour(stream), width: stream.columns || undefined, all };
    return renderReport({ ...report, now }, 'tree', options)
      .trimEnd()
      .split('\n');
  };
  const draw = (): void => {
    // Until the cluster answers, a credential plugin may be asking for a login on these lines.
    if (!latest) return;
    const limit = timeout === Infinity ? '' : ` of ${formatDuration(timeout)}`;
    const footer = [
      ...(latest.note ? [terminalText(latest.note)] : []),
      `Waiting: ${formatDuration(performance.now() - started)}${limit}`,
    ];
    // What scrolls off the screen could not be erased again.
    const room = Math.max(2, (stream.rows || 24) - footer.length - 1);
    const tree = treeLines(latest.report, latest.at);
    const shown =
      tree.length > room ? [...tree.slice(0, room - 1), `… and ${tree.length - room + 1} more lines`] : tree;
    redraw([...shown, ...footer]);
  };
  const timer = setInterval(draw, FRAME);
  return {
    show(report, note): void {
      latest = { report, note, at: performance.now() };
    },
    warn(message): void {
      redraw([]);
      warn(message);
    },
    close(): void {
      clearInterval(timer);
      redraw([]);
    },
  };
}
