import { expect, test } from 'vitest';
import { blamed } from '../../support/judging.ts';
import { brokenPod, HOUR, made, saying, workingPod } from '../../support/objects.ts';
import { judge, labelled } from './readings.ts';

test.each([
  [
    'ScheduledBackup.postgresql.cnpg.io',
    {},
    'Backup.postgresql.cnpg.io',
    'cnpg.io/scheduled-backup',
    'failed',
    'completed',
  ],
  [
    'Schedule.velero.io',
    { phase: 'Enabled' },
    'Backup.velero.io',
    'velero.io/schedule-name',
    'PartiallyFailed',
    'Completed',
  ],
])('%s is as well as its last backup', (type, status, run, label, bad, good) => {
  const backup = (phase, name, age) => made(run, { name, age, ...labelled({ [label]: 'one' }), status: { phase } });
  const after = (older, newer) =>
    judge([made(type, { status }), backup(older, 'old', 2 * HOUR), backup(newer, 'new', HOUR)]);
  expect(after(bad, good).status).toBe('Healthy');
  expect(blamed(after(good, bad))).toBe('Backup/new');
});

test.each([
  [
    'Queue.rabbitmq.com',
    { rabbitmqClusterReference: { name: 'base' } },
    'RabbitmqCluster.rabbitmq.com',
    saying('ReconcileSuccess=False'),
  ],
  [
    'Pooler.postgresql.cnpg.io',
    { cluster: { name: 'base' } },
    'Cluster.postgresql.cnpg.io',
    { phase: 'Not enough disk space' },
  ],
  [
    'FlinkSessionJob.flink.apache.org',
    { deploymentName: 'base' },
    'FlinkDeployment.flink.apache.org',
    { jobManagerDeploymentStatus: 'ERROR' },
  ],
  [
    'NifiDataflow.nifi.orange.com',
    { clusterRef: { name: 'base' } },
    'NifiCluster.nifi.orange.com',
    { state: 'ClusterInitializing' },
  ],
])('%s blames the cluster that it is for', (type, spec, base, status) => {
  expect(judge([made(type, { spec }), made(base, { name: 'base', status })]).cause.name).toBe('base');
});

test.each([
  ['Route.route.openshift.io', { to: { kind: 'Service', name: 'web' } }, { ingress: [saying('Admitted=True')] }],
  [
    'VirtualService.networking.istio.io',
    { http: [{ route: [{ destination: { host: 'web.shop.svc.cluster.local' } }] }] },
    undefined,
  ],
  ['HTTPProxy.projectcontour.io', { routes: [{ services: [{ name: 'web' }] }] }, { currentStatus: 'valid' }],
  ['IngressRoute.traefik.io', { routes: [{ services: [{ name: 'web' }, { name: 'api@internal' }] }] }, undefined],
])('%s needs the pods behind its Service', (type, spec, status) => {
  const service = made('Service', { name: 'web', spec: { selector: { app: 'web' } } });
  const before = (pod) => judge([made(type, { spec, status }), service, pod(labelled({ app: 'web' }))]);
  expect(before(workingPod).status).toBe('Healthy');
  expect(blamed(before(brokenPod))).toBe('Pod/broken');
});
