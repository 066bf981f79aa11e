import { describe, expect, it, vi } from 'vitest';
import { PlanView } from '../../src/cli/terminal/plan-view.ts';
import { liveTree } from '../../src/cli/terminal/waiting/live-tree.ts';

const release = { name: 'app', namespace: 'shop' };

/** Gives what a terminal would be showing: it obeys the one sequence by which the view takes lines back. */
function terminal(env = { TERM: 'xterm' }) {
  const rows = [];
  const write = (text) => {
    const [, back = 0, rest] = /^(?:\\u001b\[(\d+)F\\u001b\[J)?(.*)$/.exec(JSON.stringify(text).slice(1, -1));
    rows.length -= Number(back);
    rows.push(
      ...rest
        .replace(/\\u001b\[(\?7[hl]|\d+m)/g, '')
        .split('\\n')
        .slice(0, -1),
    );
  };
  const stream = { isTTY: true, rows: 24, write };
  return { rows, stream, view: new PlanView(stream, env) };
}

describe('the plan on a terminal', () => {
  it('redraws what is open below what is over, and keeps a log line as text', () => {
    const { rows, view } = terminal();
    const [first, second] = ['one', 'two'].map((name) => ({ phase: 'Sync', name, state: 'pending' }));
    view.show({ type: 'plan', title: 'Installing', steps: [first, second] }, release);
    view.show({ type: 'step', step: first, state: 'running' }, release);
    view.show({ type: 'log', from: 'migrate', line: 'hello \x1b[2J' }, release);
    expect(rows).toEqual([
      'Installing',
      '    migrate | hello \\\\u001b[2J',
      expect.stringContaining('… Sync/one'),
      '  · Sync/two',
    ]);
    view.show({ type: 'object', step: first, ref: { kind: 'Pod', name: 'a' }, action: 'created' }, release);
    view.show({ type: 'step', step: first, state: 'done' }, release);
    view.close();
    expect(rows.slice(2)).toEqual([expect.stringContaining('✓ Sync/one: created Pod/a')]);
  });

  it('is a plain log where a CI system has made the terminal', () => {
    const { rows, view } = terminal({ TERM: 'xterm', CI: 'true' });
    view.show({ type: 'plan', title: 'Installing', steps: [{ phase: 'Sync', name: 'one' }] }, release);
    expect(rows).toEqual(['Installing']);
  });
});

it("a wait's tree does not erase what a credential plugin asks before the cluster answers", ({ onTestFinished }) => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const { rows, stream } = terminal();
  const display = liveTree(stream, { timeout: 60_000 });
  vi.advanceTimersByTime(500);
  rows.push('Enter the code ABCD');
  vi.advanceTimersByTime(2000);
  display.show({ status: 'Unknown', now: '2026-01-01T00:00:00Z', resources: [] }, undefined);
  vi.advanceTimersByTime(500);
  expect(rows).toEqual(['Enter the code ABCD', '? No objects', 'Waiting: 3s of 1m']);
  display.close();
  expect(rows).toEqual(['Enter the code ABCD']);
});
