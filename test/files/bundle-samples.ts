import { gzipSync } from 'node:zlib';
import { zipSync } from 'fflate';
import { Header } from 'tar';
import { ago, NOW } from '../support/judging.ts';
import { crashLooping, object, pod, service } from '../support/objects.ts';
import { kubectlYaml, pretty, yaml } from './samples.ts';

// One small cluster, as each tool saves it: a pod that crashes, and a Service that selects no pod.

export const CRASH = 'panic: the disk is full';
export const CRASHING = pod('web', crashLooping());
export const LONELY = service({ selector: { app: 'gone' } });
export const NODE = object('v1', 'Node', 'worker', {
  metadata: { namespace: undefined },
  status: { conditions: [{ type: 'Ready', status: 'True', lastHeartbeatTime: ago(0) }] },
});

export const kindless = ({ apiVersion, kind, ...rest }) => rest;
export const typedList = (kind, items = [], apiVersion = 'v1') => ({ apiVersion, items, kind: `${kind}List` });
const under = (root, files) => Object.fromEntries(Object.entries(files).map(([path, text]) => [root + path, text]));

export const SUPPORT_BUNDLE = under('bundle/', {
  'version.yaml': 'apiVersion: troubleshoot.sh/v1beta2\nkind: SupportBundle\nspec:\n  versionNumber: 0.123.0\n',
  'analysis.json': '[{"name": "node.count", "severity": "warn"}]',
  'cluster-resources/groups.json': '[{"name": "apps", "versions": []}]',
  'cluster-resources/pods/logs/shop/web/app-previous.log': `starting\n${CRASH}\n`,
  'cluster-resources/pods/logs/shop/web/app-logs-errors.log': 'the container is waiting',
  'cluster-resources/nodes.json': pretty(typedList('Node', [NODE])),
  'cluster-resources/pods/shop.json': pretty(typedList('Pod', [CRASHING])),
  'cluster-resources/services/shop.json': pretty([kindless(LONELY)]),
});

export const MUST_GATHER = under('must-gather.local.1/quay-io-image/', {
  'namespaces/shop/pods/web/app/app/logs/current.log': '',
  'namespaces/shop/pods/web/app/app/logs/previous.log': `2026-01-01T00:00:00.123456789Z ${CRASH}\n`,
  'namespaces/shop/pods/web/web.yaml': `---\n${yaml(CRASHING)}`,
  'namespaces/shop/core/services.yaml': `---\n${kubectlYaml(typedList('Service', [LONELY]))}`,
  'namespaces/shop/core/pods.yaml': `---\n${kubectlYaml(typedList('Pod', [CRASHING]))}`,
  'cluster-scoped-resources/core/nodes/worker.yaml': yaml(NODE),
  'monitoring/prometheus/rules.json': '{"status": "success", "data": {}}',
});

export const INSIGHTS = {
  'config/node/worker.json': JSON.stringify(kindless(NODE)),
  'config/pod/shop/web.json': JSON.stringify(kindless(CRASHING)),
  'config/pod/shop/logs/web/app_previous.log': CRASH,
  'events/shop.json': '{"items": [{"namespace": "shop", "reason": "BackOff"}]}',
  'insights-operator/gathers.json': '{"status_reports": []}',
};

export const CLUSTER_INFO = {
  'nodes.json': pretty(typedList('Node', [kindless(NODE)])),
  'shop/events.json': pretty(typedList('Event')),
  'shop/replication-controllers.json': pretty(typedList('ReplicationController')),
  'shop/services.json': pretty(typedList('Service', [kindless(LONELY)])),
  'shop/daemonsets.json': pretty(typedList('DaemonSet', [], 'apps/v1')),
  'shop/deployments.json': pretty(typedList('Deployment', [], 'apps/v1')),
  'shop/replicasets.json': pretty(typedList('ReplicaSet', [], 'apps/v1')),
  'shop/pods.json': pretty(typedList('Pod', [kindless(CRASHING)])),
  'shop/web/logs.txt': `==== START logs for container app of pod shop/web ====\n${CRASH}==== END logs for container app of pod shop/web ====\n`,
};

export const BUNDLES = { SUPPORT_BUNDLE, MUST_GATHER, INSIGHTS, CLUSTER_INFO };

export function tar(files) {
  const blocks = Object.entries(files).flatMap(([path, content]) => {
    const bytes = Buffer.from(content);
    const header = new Header({ path, size: bytes.length, type: 'File', mode: 0o644 });
    header.encode();
    return [header.block, bytes, Buffer.alloc(-bytes.length & 511)];
  });
  return Buffer.concat([...blocks, Buffer.alloc(1024)]);
}

export const tarGz = (files) => gzipSync(tar(files));
export const zip = (files) =>
  Buffer.from(
    zipSync(Object.fromEntries(Object.entries(files).map(([path, text]) => [path, Buffer.from(text)])), { mtime: NOW }),
  );
