import { cpSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, test } from 'vitest';
import { COMMAND, run, scratch } from '../support/process.ts';

const COUNT = 3000;
const map = (_, index) => JSON.stringify({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: `map-${index}` } });
const input = Array.from({ length: COUNT }, map).join('\n');

/** Runs a shell script in which `verdict` is the command, with `flags` for Node. */
const shell = (script, { command = COMMAND, flags = '' } = {}) =>
  run('bash', ['-c', `set -o pipefail; verdict() { "$0" ${flags} "${command}" "$@"; }; ${script}`, process.execPath], {
    input,
  });

describe.concurrent('the process', () => {
  test('a closed pipe is quiet', async ({ expect }) => {
    const result = await shell('verdict check --from - -o json | head -c 1');
    expect(result).toMatchObject({ code: 0, stdout: '{', stderr: '' });
  });

  test('a full disk is no success', async ({ expect }) => {
    const result = await shell('verdict check --from - > /dev/full');
    expect(result).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/^error: Cannot write the output: ENOSPC.*\n$/),
    });
  });

  test('a slow reader gets everything from a pipe that does not block', async ({ expect }) => {
    const unblock = join(scratch({ 'unblock.cjs': 'process.stdout;' }), 'unblock.cjs');
    const slowly = '{ dd bs=1 count=1 status=none; sleep 1; cat; }';
    const { stdout } = await shell(`verdict check --from - -o json | ${slowly}`, { flags: `--require ${unblock}` });
    expect(JSON.parse(stdout).resources).toHaveLength(COUNT);
  });

  test('it runs on another Node than the one that saved its bytecode', async ({ expect }) => {
    const folder = scratch();
    cpSync(dirname(COMMAND), folder, { recursive: true, filter: (path) => !/(bytecode|library)$/.test(path) });
    const result = await shell('verdict check --from - cm/map-7', { command: join(folder, 'verdict.js') });
    expect(result).toMatchObject({ code: 0, stdout: expect.stringContaining('ConfigMap/map-7  Healthy') });
  });
});
