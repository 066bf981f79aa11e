import { describe, expect, it } from 'vitest';
import { PlanView } from '../../src/cli/plan-view.ts';

const release = { name: 'app', namespace: 'shop' };

/** Gives what a terminal would be showing: it obeys the one sequence by which the view takes lines back. */
function terminal() {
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
  return { rows, view: new PlanView({ isTTY: true, rows: 24, write }, { TERM: 'xterm' }) };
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
});
