import { chmodSync, existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { cluster, IMAGE, tool } from './cluster.ts';
import { scratch } from './process.ts';

// Small manifests to deploy, and a place to deploy them to.

export const manifest = (apiVersion, kind, name, { annotations, namespace, ...rest } = {}) => ({
  apiVersion,
  kind,
  metadata: { name, namespace, annotations },
  ...rest,
});

export const wave = (number) => ({ 'argocd.argoproj.io/sync-wave': String(number) });
export const KEEP = { 'helm.sh/resource-policy': 'keep' };

export const configMap = (name, data = { a: '1' }, annotations = undefined) =>
  manifest('v1', 'ConfigMap', name, { data, annotations });

const podSpec = (script, container = {}) => ({
  terminationGracePeriodSeconds: 0,
  containers: [{ name: 'app', image: IMAGE, command: ['sh', '-c', script], ...container }],
});

export const workload = (kind, name, { annotations, container, pod, spec } = {}) =>
  manifest('apps/v1', kind, name, {
    annotations,
    spec: {
      selector: { matchLabels: { app: name } },
      template: { metadata: { labels: { app: name } }, spec: { ...podSpec('sleep 3600', container), ...pod } },
      ...spec,
    },
  });

/** A Deployment with no pods, where only its fields matter. */
export const idle = (name, { spec, ...rest } = {}) =>
  workload('Deployment', name, { ...rest, spec: { replicas: 0, ...spec } });

/** It fails at once, and for good. */
export const broken = (name, annotations = undefined) =>
  workload('Deployment', name, { annotations, container: { image: 'NOT/an::image' } });

export const definition = (group, annotations = undefined, schema = { 'x-kubernetes-preserve-unknown-fields': true }) =>
  manifest('apiextensions.k8s.io/v1', 'CustomResourceDefinition', `providers.${group}`, {
    annotations,
    spec: {
      group,
      scope: 'Namespaced',
      names: { kind: 'Provider', plural: 'providers' },
      versions: [
        { name: 'v1', served: true, storage: true, schema: { openAPIV3Schema: { type: 'object', ...schema } } },
      ],
    },
  });

export const provider = (group, annotations = undefined, spec = {}) =>
  manifest(`${group}/v1`, 'Provider', 'core', {
    annotations: { 'kube-verdict/ignore': 'true', ...annotations },
    spec,
  });

export const claimSpec = (storageClassName) => ({
  storageClassName,
  accessModes: ['ReadWriteOnce'],
  resources: { requests: { storage: '1Mi' } },
});

export const asText = (objects) => objects.map((object) => `---\n${JSON.stringify(object)}\n`).join('');

/** A new namespace, a source folder named `app`, and a folder that the test shares with its pods. */
export async function site(prefix = 'apply') {
  const inside = await cluster.newNamespace(prefix);
  const root = scratch();
  const [folder, shared] = ['app', 'shared'].map((name) => join(root, name));
  for (const path of [folder, shared]) mkdirSync(path);
  chmodSync(shared, 0o777);
  const write = (objects, path = 'objects.yaml') => {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), typeof objects === 'string' ? objects : asText(objects));
  };
  const withHelm = (version) => {
    const bin = scratch();
    symlinkSync(tool(`helm${version}`), join(bin, 'helm'));
    return { PATH: bin + delimiter + process.env.PATH };
  };
  const startApply = (flags = [], env = {}) =>
    inside.startVerdict(['apply', folder, '--settle', '0', '--timeout', '3m', ...flags], {
      env: { ...withHelm(4), ...env },
    });
  const find = async (...args) => {
    const text = await inside.kubectl(['get', ...args, '--ignore-not-found', '--show-managed-fields', '-o', 'json']);
    return text === '' ? undefined : JSON.parse(text);
  };
  const volumes = [{ name: 'shared', hostPath: { path: shared } }];
  const volumeMounts = [{ name: 'shared', mountPath: '/shared' }];
  return {
    ...inside,
    create: inside.apply,
    folder,
    write,
    withHelm,
    startApply,
    find,
    /** Writes the source, unless `objects` is null, and applies it. */
    apply(objects, ...flags) {
      if (objects) write(objects);
      return startApply(flags).done;
    },
    writeChart(objects) {
      write('apiVersion: v2\nname: app\nversion: 1.0.0\n', 'Chart.yaml');
      write(objects, 'templates/objects.yaml');
    },
    names: async (kinds, ...more) =>
      (await inside.kubectl(['get', kinds, ...more, '-o', 'name']))
        .split('\n')
        .filter((name) => name && !/kube-root-ca|kube-verdict-plan\./.test(name)),
    history: async (name = 'app') => JSON.parse((await inside.verdict(['history', name, '-o', 'json'])).stdout),
    /** A Job that notes each of its runs in `runs()`, and then runs `script`. */
    job: (name, annotations, script = 'true', spec = {}) =>
      manifest('batch/v1', 'Job', name, {
        annotations,
        spec: {
          backoffLimit: 0,
          template: {
            spec: {
              ...podSpec(`echo ${name} >> /shared/runs; ${script}`, { volumeMounts }),
              volumes,
              restartPolicy: 'Never',
            },
          },
          ...spec,
        },
      }),
    runs: () => (existsSync(join(shared, 'runs')) ? readFileSync(join(shared, 'runs'), 'utf8').trim().split('\n') : []),
    /** A Deployment that turns ready on `open()`. */
    held: (name, annotations = undefined) =>
      workload('Deployment', name, {
        annotations,
        pod: { volumes },
        container: {
          volumeMounts,
          readinessProbe: { exec: { command: ['test', '-e', '/shared/open'] }, periodSeconds: 1, timeoutSeconds: 30 },
        },
      }),
    open: () => writeFileSync(join(shared, 'open'), ''),
    /** A volume for one claim, of a class named after the namespace. */
    volumeFor: (claim) =>
      manifest('v1', 'PersistentVolume', `${inside.namespace}-${claim}`, {
        spec: {
          storageClassName: inside.namespace,
          capacity: { storage: '1Mi' },
          accessModes: ['ReadWriteOnce'],
          hostPath: { path: shared },
          claimRef: { namespace: inside.namespace, name: claim },
        },
      }),
  };
}

export const UNTIL_OPEN = 'until test -e /shared/open; do sleep 0.1; done';

/** For objects outside a namespace, which its removal would leave behind. */
export const discard = (...names) => cluster.kubectl(['delete', '--ignore-not-found', '--wait=false', ...names]);

/** So that a wrong exit code fails with all that the command said. */
export function exited(result, code = 0) {
  if (result.code !== code) throw new Error(`Exited ${result.code}, not ${code}:\n${result.stderr}\n${result.stdout}`);
  return result.stderr + result.stdout;
}
