import { at, numberAt } from '../../model/untrusted.ts';
import { conditionOf } from '../conditions.ts';
import { refIn } from '../generic/references.ts';
import { fixIn, kindsIn } from './parts/declaring.ts';
import { operator } from './parts/operator.ts';

const PAUSE_LABEL = 'rabbitmq.com/pauseReconciliation';

const TOPOLOGY = [
  'Binding',
  'Exchange',
  'Federation',
  'OperatorPolicy',
  'Permission',
  'Policy',
  'Queue',
  'SchemaReplication',
  'Shovel',
  'SuperStream',
  'TopicPermission',
  'User',
  'Vhost',
];

export const rabbitmq = operator('rabbitmq', [
  // https://github.com/rabbitmq/cluster-operator/blob/06cda8e8e1/internal/controller/rabbitmqcluster_controller.go
  // https://github.com/rabbitmq/cluster-operator/blob/06cda8e8e1/internal/status/status.go
  {
    kinds: ['RabbitmqCluster.rabbitmq.com'],
    generation: 'moves-on-success',
    requires: ['AllReplicasReady', 'ClusterAvailable'],
    conditions: {
      'AllReplicasReady=True': 'ready',
      AllReplicasReady: 'unready',
      'ClusterAvailable=True': 'ready',
      ClusterAvailable: 'unready',
      'ReconcileSuccess=False': 'error',
      'ReconcileSuccess=Unknown': 'busy',
      '*': 'ignore',
    },
    fields: {},
    read: ({ body }) =>
      numberAt(body, 'spec', 'replicas') === 0 && conditionOf(body, 'AllReplicasReady')?.reason === 'ScaledToZero'
        ? { state: 'working', reason: 'Idle', message: 'Is scaled to zero' }
        : undefined,
    pausedBy: ({ metadata }) => (metadata.labels?.[PAUSE_LABEL] === 'true' ? `the label ${PAUSE_LABEL}` : undefined),
    fix: fixIn('Correct or undo the change that the message names'),
  },
  // https://github.com/rabbitmq/messaging-topology-operator/blob/e736e2df95/internal/controller/topology_controller.go
  {
    kinds: kindsIn('rabbitmq.com', ...TOPOLOGY),
    generation: 'moves-on-success',
    conditions: { 'Ready=False': 'error' },
    fields: {},
    dependencies: ({ namespace, body }) =>
      refIn(at(body, 'spec', 'rabbitmqClusterReference'), {
        apiVersion: 'rabbitmq.com/v1beta1',
        kind: 'RabbitmqCluster',
        namespace,
      }),
    fix: fixIn('Correct what the broker refused, or rabbitmqClusterReference'),
  },
]);
