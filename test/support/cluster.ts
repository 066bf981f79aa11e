import { randomBytes } from 'node:crypto';
import { mkdtempSync, readFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll } from 'vitest';
import { ROOT, run, startVerdict, succeed } from './process.ts';

const { VERDICT_TEST_KUBECONFIG: KUBECONFIG, VERDICT_TEST_TOOLS: TOOLS } = process.env;

export const hasTools = Boolean(TOOLS);
export const hasCluster = hasTools && Boolean(KUBECONFIG);
export const IMAGE = 'localhost/busybox:lab';
/** A pod that runs Node mounts all of its installation, as some builds keep their libraries there. */
export const NODE_PREFIX = dirname(dirname(process.execPath));

/** The path of `kubectl`, `helm3`, `helm4` or `traefik`. */
export const tool = (name) => join(TOOLS, name);
export const uniqueName = (prefix) => `${prefix}-${randomBytes(3).toString('hex')}`;
export const scenario = (name) => readFileSync(join(ROOT, 'test/fixtures/scenarios', `${name}.yaml`), 'utf8');

/** kubectl, Helm and the built command, aimed at one cluster and, optionally, one namespace. */
function commandsFor(kubeconfig, namespace) {
  const scope = namespace ? ['-n', namespace] : [];
  const aimed = (options) => ({ ...options, env: { KUBECONFIG: kubeconfig, ...options?.env } });
  const kubectl = (args, options) => succeed(tool('kubectl'), [...scope, ...args], aimed(options));
  const start = (args, options) => startVerdict([...args, ...scope], aimed(options));
  return {
    kubeconfig,
    namespace,
    kubectl,
    get: async (...args) => JSON.parse(await kubectl(['get', ...args, '-o', 'json'])),
    apply: (manifest) => {
      const input = typeof manifest === 'string' ? manifest : JSON.stringify(manifest);
      return kubectl(['apply', '--validate=false', '-f', '-'], { input });
    },
    helm: (version, args) => run(tool(`helm${version}`), [...scope, ...args], aimed()),
    /** Runs a printed command in a shell, as someone who copies it would. */
    paste: (command) =>
      succeed(
        'bash',
        ['-c', `helm() { helm3 "$@"; }; ${command}`],
        aimed({ env: { PATH: `${TOOLS}:${process.env.PATH}` } }),
      ),
    startVerdict: start,
    verdict: (args, options) => start(args, options).done,
  };
}

function clusterAt(kubeconfig) {
  const admin = commandsFor(kubeconfig);
  const made = [];
  return {
    ...admin,
    /** A new namespace, removed after the test file, with the commands aimed at it. */
    async newNamespace(prefix = 'test') {
      const name = uniqueName(prefix);
      await admin.apply({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } });
      made.push(name);
      const inside = commandsFor(kubeconfig, name);
      await inside.kubectl(['wait', '--for=create', 'serviceaccount/default', '--timeout=120s']);
      return inside;
    },
    async removeNamespaces() {
      if (made.length > 0) await admin.kubectl(['delete', 'namespace', '--wait=false', '--ignore-not-found', ...made]);
    },
  };
}

/** The cluster that all tests share. Keep cluster-scoped objects uniquely named, and webhooks to your namespace. */
export const cluster = clusterAt(KUBECONFIG);
afterAll(() => cluster.removeNamespaces());

/** A second cluster, for tests that would disturb the others: an API server restart, a dead APIService, no DNS. */
export async function startOwnCluster() {
  const env = { LAB_STATE: mkdtempSync(join(tmpdir(), 'lab-')), LAB_TOOLS: dirname(TOOLS) };
  const script = (verb) => succeed('bash', [join(ROOT, 'test/support/cluster.sh'), verb], { env });
  await script('up');
  const kubeconfig = join(env.LAB_STATE, 'kubeconfig');
  return {
    ...clusterAt(kubeconfig),
    restartApi: () => script('restart-api'),
    /** CoreDNS gets a Corefile that it cannot parse, and crashes until `restoreDns`. */
    async breakDns() {
      const { kubectl } = commandsFor(kubeconfig, 'kube-system');
      const patch = { data: { Corefile: '.:53 {\n  kubernetse cluster.local\n}\n' } };
      await kubectl(['patch', 'configmap', 'coredns', '-p', JSON.stringify(patch)]);
      await kubectl(['delete', 'pod', '-l', 'k8s-app=kube-dns']);
    },
    async restoreDns() {
      const { kubectl } = commandsFor(kubeconfig, 'kube-system');
      await kubectl(['delete', 'deployment', 'coredns', '--cascade=foreground']);
      await script('dns');
    },
    stop: () => script('down'),
  };
}
