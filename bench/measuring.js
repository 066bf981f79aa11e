import { spawnSync } from 'node:child_process';
import { join } from 'node:path';

export const ROOT = join(import.meta.dirname, '..');
export const COMMAND = join(ROOT, 'dist/verdict.js');

export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
export const seconds = (milliseconds) => `${(milliseconds / 1000).toFixed(milliseconds < 1000 ? 3 : 2)} s`;

/** The median wall time of each command. They take turns, so that a noisy moment slows all alike. */
export function race(commands, rounds, env = process.env) {
  const times = commands.map(() => []);
  for (let round = 0; round < rounds; round += 1) {
    for (const [index, [program, ...args]] of commands.entries()) {
      const started = performance.now();
      const { status, stderr } = spawnSync(program, args, { env, stdio: ['ignore', 'ignore', 'pipe'] });
      if (status !== 0) throw new Error(`${args.join(' ')} exited ${status}: ${stderr}`);
      times[index].push(performance.now() - started);
    }
  }
  return times.map(median);
}

export function printComparisons(rows) {
  console.log('| Work | Verdict | Baseline | Ratio | Goal |\n|---|---|---|---|---|');
  for (const { work, time, more = '', baseline, baselineTime, goal } of rows) {
    const ratio = (time / baselineTime).toFixed(2);
    console.log(`| ${work} | ${seconds(time)}${more} | ${seconds(baselineTime)}, ${baseline} | ${ratio} | ${goal} |`);
  }
}
