import { expect, test } from 'vitest';
import { inCommandersForm } from '../../src/cli/flags/kubectl-habits.ts';
import { createProgram } from '../../src/cli/program.ts';
import { succeed, verdict } from '../support/process.ts';

const { commands } = createProgram();

test.each(commands.map((command) => [command.name(), command]))('%s --help has examples', (_, command) => {
  let help = '';
  command.configureOutput({ writeOut: (text) => (help += text) }).outputHelp();
  expect(help).toMatch(/Examples:\n.*\n {2}.*verdict /);
});

test.each([
  ['-n run check pods', 'check -n run pods'],
  ['--context=a -A wait -l=app=web', 'wait --context=a -A -l app=web'],
  ['export argocd -o=helm', 'export argocd -o helm'],
  ['render -p -n=x .', 'render -p -n=x .'],
  ['help check', 'help check'],
  ['chekc -o=json', 'chekc -o=json'],
])('%s is read as kubectl would', (given, meant) => {
  expect(inCommandersForm(given.split(' '), commands).join(' ')).toBe(meant);
});

test('a mistyped command gets a suggestion', async () => {
  expect(await verdict(['chekc'])).toMatchObject({ code: 2, stderr: expect.stringContaining('Did you mean check?') });
});

test('bash completes commands, flags and their values', async () => {
  const { stdout: script } = await verdict(['completion', 'bash']);
  const complete = `${script}\nCOMP_WORDS=(verdict "$@"); COMP_CWORD=$#; _verdict; echo "\${COMPREPLY[*]}"`;
  const typed = [['sna'], ['check', '--exit'], ['check', '-o', 'j'], ['completion', 'z']];
  const offered = await Promise.all(typed.map((words) => succeed('bash', ['-c', complete, 'bash', ...words])));
  expect(offered).toEqual(['snapshot\n', '--exit-zero\n', 'json junit\n', 'zsh\n']);
});
