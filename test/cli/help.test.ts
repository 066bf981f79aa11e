import { expect, test } from 'vitest';
import { createProgram } from '../../src/cli/program.ts';
import { succeed, verdict } from '../support/process.ts';

test.concurrent.each(createProgram().commands.map((command) => command.name()))(
  '%s --help has examples',
  async (name) => {
    expect(await verdict([name, '--help'])).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/Examples:\n.*\n {2}.*verdict /),
    });
  },
);

test('a mistyped command gets a suggestion', async () => {
  expect(await verdict(['chekc'])).toMatchObject({ code: 2, stderr: expect.stringContaining('Did you mean check?') });
});

test.each([
  [['sna'], 'snapshot'],
  [['check', '--exit'], '--exit-zero'],
  [['check', '-o', 'j'], 'json junit'],
  [['completion', 'z'], 'zsh'],
])('bash completes %j', async (words, expected) => {
  const { stdout: script } = await verdict(['completion', 'bash']);
  const complete = `${script}\nCOMP_WORDS=(verdict "$@"); COMP_CWORD=$#; _verdict; echo "\${COMPREPLY[*]}"`;
  expect(await succeed('bash', ['-c', complete, 'bash', ...words])).toBe(`${expected}\n`);
});
