import { ERROR, freshly, IDLE, labelled, PAUSED, READY, reads, STALE, UNREADY } from './readings.ts';

const RABBIT = 'RabbitmqCluster.rabbitmq.com';
const edited = { metadata: { generation: 2 } };
reads(RABBIT, [
  [
    READY,
    'AllReplicasReady',
    freshly('AllReplicasReady=True', 'ClusterAvailable=True', 'NoWarnings=False/MemoryRequestAndLimitDifferent'),
  ],
  [UNREADY, 'no AllReplicasReady', freshly('ClusterAvailable=True')],
  [ERROR, 'cannot shrink', { observedGeneration: 1, ...freshly('ReconcileSuccess=False: cannot shrink') }, edited],
  [IDLE, 'zero', freshly('AllReplicasReady=False/ScaledToZero'), { spec: { replicas: 0 } }],
  [PAUSED, 'label', undefined, labelled({ 'rabbitmq.com/pauseReconciliation': 'true' })],
]);
reads('Queue.rabbitmq.com', [
  [ERROR, 'no vhost', { observedGeneration: 1, ...freshly('Ready=False: no vhost') }, edited],
  [STALE, 'generation 2', { observedGeneration: 1, ...freshly('Ready=True') }, edited],
]);
