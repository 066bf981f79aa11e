import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { deployment, endpointSlice, object, service, waiting } from '../support/objects.ts';
import { scratch } from '../support/process.ts';

export const NOW = '2026-09-15T12:00:00Z';
export const MARKUP = '<img src=x onerror="document.title=1"> "quoted" \\ \u2028 end';
const ago = (minutes) => new Date(Date.parse(NOW) - minutes * 60_000).toISOString();

export const configMap = (name, metadata = {}) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name, namespace: 'shop', uid: name, ...metadata },
});

export const job = (name, { namespace = 'shop', minutes = 30, message = 'It gave up', annotations = {} } = {}) => ({
  apiVersion: 'batch/v1',
  kind: 'Job',
  metadata: { name, namespace, uid: name, creationTimestamp: ago(minutes + 1), annotations },
  status: {
    failed: 1,
    conditions: [
      { type: 'Failed', status: 'True', reason: 'BackoffLimitExceeded', message, lastTransitionTime: ago(minutes) },
    ],
  },
});

const helm = { 'meta.helm.sh/release-name': 'billing', 'meta.helm.sh/release-namespace': 'shop' };
const tracked = (name) => ({ annotations: { 'argocd.argoproj.io/tracking-id': `apps_front:/ConfigMap:shop/${name}` } });

export const OBJECTS = [
  job('old', { annotations: helm }),
  job('recent', { namespace: 'lab', minutes: 1, message: MARKUP }),
  configMap('tracked', tracked('tracked')),
  configMap('copied', tracked('tracked')),
  {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name: 'new', namespace: 'shop', creationTimestamp: ago(2) },
    spec: { containers: [{ name: 'app' }] },
    status: { phase: 'Pending' },
  },
];

/** The flags that judge these objects from a file. */
export function saved(objects = OBJECTS) {
  const folder = scratch({ 'objects.json': JSON.stringify({ apiVersion: 'v1', kind: 'List', items: objects }) });
  return ['--from', join(folder, 'objects.json'), '--now', NOW];
}

/** Objects that were made for Deployment `web`, under another name. */
export const renamed = (objects, name) => JSON.parse(JSON.stringify(objects).replace(/"web\b/g, `"${name}`));

/** A Deployment whose pod is in this state, behind a Service and an Ingress. */
export function behindIngress(name, state) {
  const ingress = object('networking.k8s.io/v1', 'Ingress', 'web', {
    spec: { defaultBackend: { service: { name: 'web', port: { number: 80 } } } },
    status: { loadBalancer: { ingress: [{ ip: '192.0.2.7' }] } },
  });
  return renamed([...deployment([state]), service(), endpointSlice({ 'web-1-0': state.ready }), ingress], name);
}

export const lacksSecret = (name) => waiting('CreateContainerConfigError', `secret "${name}" not found`);

/** Helm's record of a release whose chart holds these objects. */
export function helmRecord(name, status, objects) {
  const manifest = objects.map((each) => JSON.stringify(each)).join('\n---\n');
  const info = { status, description: 'post-install failed', last_deployed: ago(30) };
  const release = btoa(gzipSync(JSON.stringify({ version: 1, info, manifest })).toString('base64'));
  const labels = { owner: 'helm', name, status, version: '1' };
  return object('v1', 'Secret', `sh.helm.release.v1.${name}.v1`, { metadata: { labels }, data: { release } });
}

export const ofHelm = (name) => ({ 'meta.helm.sh/release-name': name, 'meta.helm.sh/release-namespace': 'shop' });
