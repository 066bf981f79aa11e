import { describe, expect, test } from 'vitest';
import { ago } from '../../support/judging.ts';
import { blamed, condition, deployment, HOUR, made, outcome, saying } from '../generic/objects.ts';
import { judge } from './readings.ts';

const freshly = (...texts) => ({ conditions: texts.map((text) => condition(text, 5)) });
const ELASTICSEARCH = 'Elasticsearch.elasticsearch.k8s.elastic.co';
const PROVIDER = 'CoreProvider.operator.cluster.x-k8s.io';
const nodes = (count) => ({ nodeSets: [{ count }] });

test.each([
  ['Healthy', 'ScaledObject.keda.sh', freshly('Ready=True', 'Active=False/ScalerNotActive', 'Paused=Unknown')],
  ['Progressing struggling', 'ScaledObject.keda.sh', freshly('Ready=True', 'Fallback=True/FallbackExists')],
  ['Progressing slow', 'Prometheus.monitoring.coreos.com', freshly('Available=Degraded', 'Reconciled=True')],
  ['Progressing struggling', 'Prometheus.monitoring.coreos.com', freshly('Available=True', 'Reconciled=False')],
  ['Healthy', 'ServiceMonitor.monitoring.coreos.com', undefined],
  ['Progressing blocked', 'ServiceMonitor.monitoring.coreos.com', { bindings: [freshly('Accepted=False')] }],
  ['Progressing slow', 'Kiali.kiali.io', freshly('Running=True/Running')],
  ['Progressing struggling', 'Kiali.kiali.io', freshly('Running=True/Successful', 'Failure=True')],
  ['Healthy', ELASTICSEARCH, { phase: 'Ready', health: 'yellow', availableNodes: 1 }, nodes(1)],
  ['Progressing slow', ELASTICSEARCH, { phase: 'Ready', health: 'yellow', availableNodes: 3 }, nodes(3)],
  ['Progressing slow', ELASTICSEARCH, { phase: 'Ready', health: 'green', availableNodes: 2 }, nodes(3)],
  ['Progressing slow', ELASTICSEARCH, { phase: 'ApplyingChanges', health: 'red' }, nodes(3)],
  ['Progressing slow', 'Machine.cluster.x-k8s.io', { phase: 'Provisioned' }],
  ['Degraded', 'Cluster.cluster.x-k8s.io', { phase: 'Provisioned', failureMessage: 'the VPC is gone' }],
  ['Progressing struggling', 'MachineHealthCheck.cluster.x-k8s.io', { expectedMachines: 3, currentHealthy: 2 }],
  ['Healthy', 'AWSMachineTemplate.infrastructure.cluster.x-k8s.io', undefined],
  ['Progressing slow', PROVIDER, freshly('PreflightCheckPassed=True', 'ProviderInstalled=True')],
  ['Healthy', PROVIDER, freshly('ProviderInstalled=True', 'Ready=True')],
  ['Progressing slow', 'Provider.pkg.crossplane.io', freshly('Installed=True')],
  ['Healthy', 'ProviderConfig.aws.upbound.io', { users: 3 }],
  ['Progressing slow', 'Bucket.storage.example.com', freshly('Synced=True'), { forProvider: {} }],
  [
    'Progressing struggling',
    'Bucket.storage.example.com',
    freshly('Ready=True', 'Synced=True', 'LastAsyncOperation=False/ApplyFailure'),
    { forProvider: {} },
  ],
  [
    'Progressing slow',
    'Cluster.cluster.x-k8s.io',
    freshly('Available=False/NotAvailable', 'RemoteConnectionProbe=False/ProbeFailed'),
  ],
  ['Healthy', 'AppProject.argoproj.io', undefined],
])('%s for a %s with %j', (wanted, type, status, spec) => {
  expect(outcome(judge(made(type, { age: 5, status, spec })))).toBe(wanted);
});

test('KEDA is paused by a count of replicas, even zero', () => {
  const metadata = { annotations: { 'autoscaling.keda.sh/paused-replicas': '0' } };
  expect(judge(made('ScaledObject.keda.sh', { metadata, status: saying('Ready=True') })).status).toBe('Suspended');
});

test('Kiali answers for its server in another namespace', () => {
  const annotations = {
    'operator-sdk/primary-resource': 'shop/one',
    'operator-sdk/primary-resource-type': 'Kiali.kiali.io',
  };
  const kiali = made('Kiali.kiali.io', {
    spec: { deployment: { namespace: 'mesh' } },
    status: saying('Running=True/Successful'),
  });
  expect(blamed(judge([kiali, deployment(0, { namespace: 'mesh', metadata: { annotations } })]))).toBe(
    'Deployment/web',
  );
});

test('a Cluster blames its infrastructure', () => {
  const spec = { infrastructureRef: { apiGroup: 'infrastructure.cluster.x-k8s.io', kind: 'AWSCluster', name: 'one' } };
  const cluster = made('Cluster.cluster.x-k8s.io', { spec, status: { phase: 'Provisioning' } });
  const infrastructure = made('AWSCluster.infrastructure.cluster.x-k8s.io', {
    status: saying('Ready=False/VpcCreationFailed'),
  });
  expect(blamed(judge([cluster, infrastructure]))).toBe('AWSCluster/one');
});

test('a Crossplane composite leads to its resource, whose fix names the claim', () => {
  const resourceRefs = [{ apiVersion: 'storage.example.com/v1', kind: 'Bucket', name: 'one' }];
  const composite = made('Store.example.com', { spec: { crossplane: { resourceRefs } }, status: saying('Ready=True') });
  const labels = { 'crossplane.io/claim-name': 'photos', 'crossplane.io/claim-namespace': 'team' };
  const status = saying('Ready=True', 'Synced=False/ReconcileError');
  const bucket = made('Bucket.storage.example.com', { metadata: { labels }, spec: { forProvider: {} }, status });
  expect(judge([composite, bucket]).cause).toMatchObject({
    kind: 'Bucket',
    fix: expect.stringContaining('claim team/photos'),
  });
});

describe('a KUDO Instance', () => {
  const plan = (name, status, age, steps = []) => ({
    name,
    status,
    lastUpdatedTimestamp: ago(age),
    phases: [{ name: 'main', steps }],
  });
  const instance = (planStatus, planName) =>
    judge(made('Instance.kudo.dev', { spec: { planExecution: { planName } }, status: { planStatus } }));

  test('is judged by the plan that ran last', () => {
    const failed = plan('deploy', 'FATAL_ERROR', HOUR, [
      { name: 'db', status: 'FATAL_ERROR', message: 'bad template' },
    ]);
    expect(instance({ deploy: failed }).cause.message).toContain('at step main.db: bad template');
    expect(instance({ deploy: failed, update: plan('update', 'COMPLETE', 60) }).status).toBe('Healthy');
  });

  test('is not ready with a plan that is scheduled but has not started', () => {
    const plans = { deploy: plan('deploy', 'COMPLETE', 60), backup: { name: 'backup', status: 'NEVER_RUN' } };
    expect(instance(plans, 'backup').message).toContain('plan backup has not started');
  });
});

describe('Gateway API', () => {
  const GROUP = 'gateway.networking.k8s.io';
  const answer = (name, text, observedGeneration = 2) => ({
    parentRef: { name },
    ancestorRef: { name },
    conditions: [condition(text, HOUR, { observedGeneration })],
  });
  const route = (names, parents, rules) =>
    made(`HTTPRoute.${GROUP}`, {
      metadata: { generation: 2 },
      spec: { parentRefs: names.map((name) => ({ name })), rules },
      status: { parents },
    });
  const accepted = [answer('public', 'Accepted=True')];

  test('a route needs a current answer from each parent that it names, and no other', () => {
    expect(judge(route(['public'], [answer('gone', 'Accepted=False'), ...accepted])).status).toBe('Healthy');
    expect(judge(route(['public', 'inner'], accepted)).message).toContain('no word from Gateway shop/inner');
    expect(judge(route(['public'], [answer('public', 'Accepted=True', 1)])).status).toBe('Degraded');
  });

  test('a route that was moved is not served by the undated word of its old Gateway', () => {
    const old = { parentRef: { name: 'gone' }, ...saying('Accepted=True') };
    expect(judge(route(['public'], [old])).message).toContain('no word from Gateway shop/public');
  });

  test('resolved references do not make a route accepted, nor acceptance a Gateway programmed', () => {
    expect(judge(route(['public'], [answer('public', 'ResolvedRefs=True')])).message).toContain('not accepted by');
    const gateway = (...texts) => judge(made(`Gateway.${GROUP}`, { age: 5, status: freshly(...texts) })).status;
    expect([gateway('Accepted=True'), gateway('Scheduled=True', 'Ready=True')]).toEqual(['Progressing', 'Healthy']);
  });

  test('a route needs its Gateway to be programmed, but not its other listeners', () => {
    const gateway = (status) => made(`Gateway.${GROUP}`, { name: 'public', status });
    const conflicted = gateway({ ...saying('Programmed=True'), listeners: [saying('Conflicted=True')] });
    expect(judge(conflicted).status).toBe('Degraded');
    expect(judge([route(['public'], accepted), conflicted]).status).toBe('Healthy');
    expect(blamed(judge([route(['public'], accepted), gateway(saying('Programmed=False/Invalid'))]))).toBe(
      'Gateway/public',
    );
  });

  test('a route needs the backends that it sends traffic to', () => {
    const service = made('Service', { name: 'web', spec: { selector: { app: 'web' } } });
    const slice = made('EndpointSlice.discovery.k8s.io', {
      metadata: { labels: { 'kubernetes.io/service-name': 'web' } },
    });
    const weighted = (weight) =>
      judge([route(['public'], accepted, [{ backendRefs: [{ name: 'web', weight }] }]), service, slice]);
    expect([blamed(weighted(1)), weighted(0).status]).toEqual(['Service/web', 'Healthy']);
  });

  test('a policy waits a minute for an ancestor with an old answer', () => {
    const ancestors = [...accepted, answer('inner', 'Accepted=True', 1)];
    const aged = (age) =>
      judge(made(`BackendTLSPolicy.${GROUP}`, { age, metadata: { generation: 2 }, status: { ancestors } })).status;
    expect([aged(30), aged(90)]).toEqual(['Progressing', 'Healthy']);
  });
});
