import { tasksOf } from '../../../src/plan/plan.ts';
import { openSource } from '../../../src/sources/open-source.ts';
import { dumpYaml } from '../../../src/syntax/yaml.ts';
import { scratch } from '../../support/process.ts';

export const configMap = (name, data = '{}') =>
  `apiVersion: v1\nkind: ConfigMap\nmetadata: {name: ${name}}\ndata: ${data}\n`;
export const apply = (name, ...resources) => ({ name, kind: 'Apply', spec: { resources } });

/** One step for each argument, which is a task's name or a list of them. */
export function serial(...steps) {
  const named = steps.map((tasks) => ({ name: [tasks].flat()[0], tasks: [tasks].flat() }));
  return { strategy: 'serial', phases: [{ name: 'main', strategy: 'serial', steps: named }] };
}

/** A package's files. By default it applies `app.yaml`, and its deploy plan runs every task in turn. */
export function packageFiles(
  { parameters = [], templates, tasks = [apply('app', 'app.yaml')], ...operator } = {},
  folder = '',
) {
  const plans = { deploy: serial(...tasks.map(({ name }) => name)), ...operator.plans };
  const files = {
    'operator.yaml': dumpYaml({ name: 'shop', operatorVersion: '1.0.0', ...operator, tasks, plans }),
    'params.yaml': dumpYaml({ parameters }),
  };
  for (const [name, content] of Object.entries({ 'app.yaml': configMap('app'), ...templates })) {
    files[`templates/${name}`] = typeof content === 'string' ? content : dumpYaml(content);
  }
  return Object.fromEntries(Object.entries(files).map(([path, content]) => [folder + path, content]));
}

export const writePackage = (description) => scratch(packageFiles(description));

export function open(path, { values = {}, ...options } = {}) {
  return openSource(path, { parameters: Object.entries(values), env: {}, warn() {}, ...options });
}

export async function compileSource(source, previous) {
  const warnings = [];
  const release = { name: source.name, namespace: 'team', revision: 1 };
  const event = previous ? 'upgrade' : 'install';
  const rendering = await source.compile({ release, event, previous, warn: (message) => warnings.push(message) });
  // As the release record keeps it.
  return { ...JSON.parse(JSON.stringify(rendering)), warnings };
}

export const compile = async (path, { previous, ...options } = {}) =>
  compileSource(await open(path, options), previous);
export const deployTasks = ({ plans }) => tasksOf(plans.deploy);
export const objectsOf = (rendering) => deployTasks(rendering).flatMap((task) => task.objects ?? []);
export const manifestsOf = (rendering) => objectsOf(rendering).map(({ manifest }) => manifest);

export const pipeTask = (name, ...pipe) => ({ name, kind: 'Pipe', spec: { pod: `${name}.yaml`, pipe } });

export function pipePod(script, { container, ...spec } = {}) {
  const volumeMounts = [{ name: 'out', mountPath: '/out' }];
  const writer = {
    name: 'write',
    image: 'localhost/busybox:lab',
    command: ['sh', '-c', script],
    volumeMounts,
    ...container,
  };
  return {
    apiVersion: 'v1',
    kind: 'Pod',
    spec: { volumes: [{ name: 'out', emptyDir: {} }], initContainers: [writer], ...spec },
  };
}

export function workload(kind, name, { container, ...spec } = {}) {
  const containers = [{ name: 'main', image: 'localhost/busybox:lab', command: ['sleep', '3600'], ...container }];
  const labels = { app: name };
  const template = { metadata: { labels }, spec: { terminationGracePeriodSeconds: 0, containers, ...spec } };
  if (kind === 'Job') return { apiVersion: 'batch/v1', kind, metadata: { name }, spec: { backoffLimit: 0, template } };
  return { apiVersion: 'apps/v1', kind, metadata: { name }, spec: { selector: { matchLabels: labels }, template } };
}
