import { join } from 'node:path';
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
