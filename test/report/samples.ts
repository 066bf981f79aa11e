import { rankCauses } from '../../src/model/root-causes.ts';

export const NOW = '2026-01-02T03:10:00Z';

export function verdict(label, status, message, more = {}) {
  const [kind, name] = label.split('/');
  return {
    apiVersion: 'v1',
    kind,
    namespace: 'shop',
    name,
    status,
    reason: status,
    message,
    rule: kind,
    children: [],
    ...more,
  };
}

export const healthy = (label, more) => verdict(label, 'Healthy', 'Ready', more);

/** An object that is its own cause. */
export function broken(label, reason, message, more = {}) {
  const own = verdict(label, 'Degraded', message, { reason, ...more });
  const { apiVersion, kind, namespace, name } = own;
  const command = `kubectl -n ${namespace} describe ${label}`;
  const fix = `Look at it: ${command}`;
  const workload =
    kind === 'Pod' ? { apiVersion, kind: 'Deployment', namespace, name: name.replace(/-\d+$/, '') } : undefined;
  return {
    ...own,
    cause: {
      apiVersion,
      kind,
      namespace,
      name,
      reason,
      message,
      evidence: [`Seen on ${name}`, 'Twice'],
      fix,
      steps: [{ text: 'Look at it', command }],
      workload,
    },
  };
}

export const above = (label, message, ...children) =>
  verdict(label, 'Degraded', message, { children, cause: children[0].cause });

export const waiting = (label, message, more) =>
  verdict(label, 'Progressing', message, {
    since: '2026-01-02T03:09:20Z',
    deadline: '2026-01-02T03:19:20Z',
    patience: 'slow',
    ...more,
  });

export const reportOf = (resources, more) => ({
  schemaVersion: 1,
  now: NOW,
  status: 'Degraded',
  causes: rankCauses({ resources, now: NOW }),
  resources,
  warnings: [],
  ...more,
});

export const crashing = (name, more) => broken(`Pod/${name}`, 'CrashLoop', 'Container app keeps crashing', more);
const secret = broken('Secret/db', 'SecretMissing', 'Secret db does not exist');
const needsSecret = (name) =>
  above(`Deployment/${name}`, '0 of 1 pods are ready', above(`Pod/${name}-1`, 'Cannot start', secret));

export const TROUBLE = reportOf(
  [
    ...['a', 'b', 'c', 'd'].map((name) => healthy(`Service/${name}`)),
    healthy('Ingress/shop', { notes: ['Argo CD says Progressing'] }),
    verdict('CronJob/backup', 'Suspended', 'Suspended on purpose'),
    waiting('StatefulSet/cache', '0 of 1 pods are ready', { children: [waiting('Pod/cache-0', 'Waiting for a node')] }),
    verdict('Widget/w', 'Unknown', 'It has no status', { reason: 'NoStatus' }),
    above(
      'Deployment/web',
      '1 of 4 pods are ready',
      crashing('web-1'),
      healthy('Pod/web-2'),
      crashing('web-3'),
      crashing('web-4'),
    ),
    needsSecret('api'),
    needsSecret('worker'),
    verdict('Job/seed', 'Missing', 'It does not exist'),
    broken('Job/old', 'Failed', 'It failed', { ignored: true }),
  ],
  { warnings: ['Not allowed to list nodes'] },
);
