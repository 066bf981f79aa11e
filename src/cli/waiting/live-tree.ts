import type { Report } from '../../model/report.ts';
import { formatDuration, formatTime, SECOND, timeOf } from '../../model/time.ts';
import { renderReport } from '../../report/render.ts';
import { terminalText } from '../../report/safe-text.ts';
import { wantsColour, warn } from '../terminal.ts';
import type { Display } from './display.ts';

const FRAME = SECOND / 4;
const [WRAP_OFF, WRAP_ON] = ['\x1b[?7l', '\x1b[?7h'];

/** Redraws the tree in place, with the time so far and each deadline counting down. */
export function liveTree(stream: NodeJS.WriteStream, { timeout, all }: { timeout: number; all?: boolean }): Display {
  const started = performance.now();
  let latest: { report: Report; note: string | undefined; at: number } | undefined;
  let drawn: string[] = [];
  const erasure = (): string => (drawn.length > 0 ? `\x1b[${drawn.length}F\x1b[J` : '');
  const erase = (): void => {
    stream.write(erasure());
    drawn = [];
  };
  const treeLines = (): string[] => {
    if (!latest) return [];
    const now = formatTime((timeOf(latest.report.now) ?? 0) + performance.now() - latest.at);
    const options = { colour: wantsColour(stream), width: stream.columns || undefined, all };
    return renderReport({ ...latest.report, now }, 'tree', options)
      .trimEnd()
      .split('\n');
  };
  const draw = (): void => {
    const limit = timeout === Infinity ? '' : ` of ${formatDuration(timeout)}`;
    const footer = [
      ...(latest?.note ? [terminalText(latest.note)] : []),
      `Waiting: ${formatDuration(performance.now() - started)}${limit}`,
    ];
    // What scrolls off the screen, or wraps, could not be erased again.
    const room = Math.max(2, (stream.rows || 24) - footer.length - 1);
    const tree = treeLines();
    const shown =
      tree.length > room ? [...tree.slice(0, room - 1), `… and ${tree.length - room + 1} more lines`] : tree;
    const lines = [...shown, ...footer];
    if (lines.join('\n') === drawn.join('\n')) return;
    stream.write(`${erasure()}${WRAP_OFF}${lines.join('\n')}\n${WRAP_ON}`);
    drawn = lines;
  };
  const timer = setInterval(draw, FRAME);
  return {
    show(report, note): void {
      latest = { report, note, at: performance.now() };
    },
    warn(message): void {
      erase();
      warn(message);
    },
    close(): void {
      clearInterval(timer);
      erase();
    },
  };
}
