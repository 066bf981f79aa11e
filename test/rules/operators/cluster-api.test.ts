import { expect, test } from 'vitest';
import { blamed } from '../../support/judging.ts';
import { HOUR, made, saying, stated } from '../../support/objects.ts';
import {
  BUSY,
  ERROR,
  EXISTS,
  FAILED,
  freshly,
  judge,
  PAUSED,
  READY,
  reads,
  STALE,
  UNHEALTHY,
  UNREADY,
} from './readings.ts';

const CLUSTER = 'Cluster.cluster.x-k8s.io';
const PROVIDER = 'CoreProvider.operator.cluster.x-k8s.io';
reads(CLUSTER, [
  [FAILED, 'the VPC is gone', { phase: 'Provisioned', failureMessage: 'the VPC is gone' }],
  [UNREADY, 'NotAvailable', freshly('Available=False/NotAvailable', 'RemoteConnectionProbe=False/ProbeFailed')],
]);
reads('Machine.cluster.x-k8s.io', [[BUSY, 'Provisioned', { phase: 'Provisioned' }]]);
reads('MachineHealthCheck.cluster.x-k8s.io', [[UNHEALTHY, '2 of 3', { expectedMachines: 3, currentHealthy: 2 }]]);
reads('AWSMachineTemplate.infrastructure.cluster.x-k8s.io', [[EXISTS, 'configuration', undefined]]);
reads(PROVIDER, [
  [UNREADY, 'no Ready condition', freshly('PreflightCheckPassed=True', 'ProviderInstalled=True')],
  [READY, 'Ready=True', freshly('ProviderInstalled=True', 'Ready=True')],
]);

test('a Cluster blames its infrastructure', () => {
  const spec = { infrastructureRef: { apiGroup: 'infrastructure.cluster.x-k8s.io', kind: 'AWSCluster', name: 'one' } };
  const cluster = made('Cluster.cluster.x-k8s.io', { spec, status: { phase: 'Provisioning' } });
  const infrastructure = made('AWSCluster.infrastructure.cluster.x-k8s.io', {
    status: saying('Ready=False/VpcCreationFailed'),
  });
  expect(blamed(judge([cluster, infrastructure]))).toBe('AWSCluster/one');
});

const topology = (reason, available = 'Available=True') =>
  freshly(available, 'ControlPlaneInitialized=True', `TopologyReconciled=False/${reason}`);
reads(CLUSTER, [
  [BUSY, 'ClusterUpgrading', topology('ClusterUpgrading')],
  [ERROR, 'bad patch', topology('ReconcileFailed: bad patch')],
  [PAUSED, 'workers stay', topology('MachineDeploymentsUpgradeDeferred: workers stay')],
  [
    ERROR,
    'probe failed',
    topology('MachinePoolsUpgradeDeferred', 'Available=False/NotAvailable: Remote connection probe failed'),
  ],
]);

const afterEdit = (text, generation) => ({
  observedGeneration: 1,
  conditions: [
    stated('Ready=True', HOUR, { observedGeneration: 1 }),
    stated(text, 5, { observedGeneration: generation }),
  ],
});
reads(PROVIDER, [
  [STALE, 'generation 2', afterEdit('ProviderInstalled=True', 1), { metadata: { generation: 2 } }],
  [ERROR, 'no such version', afterEdit('ProviderInstalled=False: no such version', 2), { metadata: { generation: 2 } }],
]);
