import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { runAction } from '../support/github-action.ts';
import { scratch } from '../support/process.ts';

const executable = join(scratch({ echo: '#!/bin/sh\nprintf "%s\\n" "$@"\nexit 3\n' }), 'echo');
chmodSync(executable, 0o755);

test.each([
  [{}, ['wait', '--']],
  [
    {
      targets: 'deploy/a  deploy/b\r\nsvc/*',
      namespace: 'shop',
      timeout: '5m',
      args: '--strict\r\n\n  -l\na in (b, c)\n',
    },
    [
      'wait',
      '--namespace=shop',
      '--strict',
      '-l',
      'a in (b, c)',
      '--timeout=5m',
      '--',
      'deploy/a',
      'deploy/b',
      'svc/*',
    ],
  ],
  [
    { source: 'my app', context: '$(echo prod); "x"', revision: '4f2a9c1' },
    ['wait', '--context=$(echo prod); "x"', '--filename=my app', '--revision=4f2a9c1', '--'],
  ],
  [
    { args: '--deadline 5m\n-l a in (b, c)\n--ignore=team=a b' },
    ['wait', '--deadline', '5m', '-l', 'a in (b, c)', '--ignore=team=a b', '--'],
  ],
  [{ command: 'preflight', source: 'my chart' }, ['preflight', '--', 'my chart']],
])('the Action passes %j on as text, and gives the exit code back', async (inputs, args) => {
  expect(await runAction({ ...inputs, executable })).toMatchObject({
    code: 3,
    stdout: `${args.join('\n')}\n`,
    output: 'exit-code=3\n',
  });
});

test.each([
  [{ command: 'delete' }, 'must be wait or preflight'],
  [{ command: 'preflight' }, 'needs the input source'],
  [{ command: 'preflight', source: '.', timeout: '1m' }, 'only for wait'],
  [{ targets: 'deploy/web -n shop' }, 'takes no flags'],
  [{ executable: './absent' }, 'names no program'],
])('it refuses %j', async (inputs, message) => {
  const { code, stdout, output } = await runAction({ executable, ...inputs });
  expect([code, output]).toEqual([2, 'exit-code=2\n']);
  expect(stdout).toMatch(new RegExp(`^::error title=Verdict::.*${message}`));
});
