/**
 * With a cluster, Helm ends a render by checking that the cluster knows every kind and that no object has another
 * owner. A chart with a CRD and its first resource fails that, and so does every second apply. A post-renderer hides
 * the objects from the check: it hands them back encoded, in a form that Helm prints without looking.
 */

import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { InputError } from '../../model/errors.ts';
import type { ClusterChoice } from '../options.ts';
import { ProgramError, type RunOptions, runProgram } from '../program.ts';

const NAME = 'kube-verdict-render';
const CHECK_FAILED = /^unable to (build kubernetes objects|continue with install)/i;

/** Helm 3 takes a comment. Helm 4 wants an object, and does not check a hook. */
const BEFORE = {
  3: `# ${NAME}: `,
  4: `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ${NAME}\n  annotations:\n    helm.sh/hook: test\ndata:\n  ${NAME}: `,
};

const encoder = (before: string): string => `
  const chunks = [];
  process.stdin.on('data', (chunk) => chunks.push(chunk)).on('end', () => {
    process.stdout.write(${JSON.stringify(before)} + 'x' + Buffer.concat(chunks).toString('base64') + '\\n');
  });`;

/** Runs `helm template` with the cluster's version, APIs and objects. Gives what it would have printed. */
export async function renderLive(
  args: string[],
  cluster: ClusterChoice,
  scratch: string,
  options: RunOptions,
): Promise<string> {
  const major = await helmMajor(options);
  // These would point Helm at another cluster than the one that is deployed to.
  const env = Object.fromEntries(Object.entries(options.env).filter(([name]) => !name.startsWith('HELM_KUBE')));
  const common = ['template', ...clusterFlags(cluster), '--dry-run=server', '--disable-openapi-validation'];
  const template = (flags: string[], variables = {}): Promise<string> =>
    runProgram('helm', [...common, ...flags, ...args], { ...options, env: { ...env, ...variables } });
  const script = join(scratch, 'encode.cjs');
  await writeFile(script, encoder(BEFORE[major]));
  // The single executable runs a script only if VERDICT_SCRIPT names it too.
  const runner = { VERDICT_NODE: process.execPath, VERDICT_SCRIPT: script };
  if (major === 3) {
    const flags = ['--validate', `--post-renderer=${process.execPath}`, `--post-renderer-args=${script}`];
    return decoded(await template(flags, runner));
  }
  // Helm 4 rewrites the YAML for a post-renderer, and can add a blank line to a folded text. So that comes second.
  return template(['--take-ownership']).catch(async (error: unknown) => {
    if (!(error instanceof ProgramError && CHECK_FAILED.test(error.message))) throw error;
    const variables = { ...runner, HELM_PLUGINS: await writePlugin(scratch) };
    return decoded(await template([`--post-renderer=${NAME}`], variables));
  });
}

function decoded(output: string): string {
  const encoded = new RegExp(`^(?:# |  )${NAME}: x(\\S*)$`, 'm').exec(output);
  return encoded ? `${Buffer.from(encoded[1] ?? '', 'base64')}\n---\n${output.replace(encoded[0], '')}` : output;
}

async function helmMajor(options: RunOptions): Promise<3 | 4> {
  const version = (await runProgram('helm', ['version', '--short'], options)).trim();
  const [major = 0, minor = 0] = /(\d+)\.(\d+)/.exec(version)?.slice(1).map(Number) ?? [];
  if (major >= 4) return 4;
  if (major === 3 && minor >= 13) return 3;
  throw new InputError(`Helm ${version} cannot render against a cluster; install Helm 3.13 or later`);
}

function clusterFlags({ kubeconfig, context, as, asGroups = [] }: ClusterChoice): string[] {
  return [
    ...(kubeconfig ? [`--kubeconfig=${kubeconfig}`] : []),
    ...(context ? [`--kube-context=${context}`] : []),
    ...(as ? [`--kube-as-user=${as}`] : []),
    ...asGroups.map((group) => `--kube-as-group=${group}`),
  ];
}

/** Helm 4 runs only post-renderers that are plugins. It splits a command at spaces before it expands variables. */
async function writePlugin(scratch: string): Promise<string> {
  const plugins = join(scratch, 'plugins');
  const runtimeConfig = { platformCommand: [{ command: '$VERDICT_NODE', args: ['$VERDICT_SCRIPT'] }] };
  const plugin = { apiVersion: 'v1', type: 'postrenderer/v1', name: NAME, version: '1.0.0', runtime: 'subprocess' };
  await mkdir(join(plugins, NAME), { recursive: true });
  await writeFile(join(plugins, NAME, 'plugin.yaml'), JSON.stringify({ ...plugin, runtimeConfig }));
  return plugins;
}
