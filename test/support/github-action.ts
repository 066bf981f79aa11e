import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseYaml } from '../../src/syntax/yaml.ts';
import { ROOT, run, scratch } from './process.ts';

/** Runs the step of action.yml as GitHub's runner does: defaults filled in, and inputs put into its variables. */
export async function runAction(inputs, { env = {}, root = ROOT } = {}) {
  const folder = join(root, 'integrations/github-action');
  const [action] = parseYaml(readFileSync(join(folder, 'action.yml'), 'utf8'), 'action.yml');
  const [step] = action.runs.steps;
  const filled = Object.entries(step.env).map(([variable, expression]) => {
    const [, name] = /^\$\{\{ inputs\.(\w+) \}\}$/.exec(expression);
    return [variable, inputs[name] ?? action.inputs[name].default ?? ''];
  });
  const cwd = scratch({ output: '', summary: '' });
  const result = await run('bash', ['--noprofile', '--norc', '-eo', 'pipefail', '-c', step.run], {
    cwd,
    env: {
      ...Object.fromEntries(filled),
      GITHUB_ACTIONS: 'true',
      GITHUB_ACTION_PATH: folder,
      GITHUB_OUTPUT: join(cwd, 'output'),
      GITHUB_STEP_SUMMARY: join(cwd, 'summary'),
      ...env,
    },
  });
  const read = (name) => readFileSync(join(cwd, name), 'utf8');
  return { ...result, output: read('output'), summary: read('summary') };
}
