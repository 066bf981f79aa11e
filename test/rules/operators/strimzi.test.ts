import { expect, test } from 'vitest';
import { blamed } from '../../support/judging.ts';
import { brokenPod, made, saying } from '../../support/objects.ts';
import {
  annotated,
  BLOCKED,
  BUSY,
  ERROR,
  EXISTS,
  FAILED,
  freshly,
  judge,
  labelled,
  PAUSED,
  READY,
  RUNNING,
  reads,
} from './readings.ts';

const KAFKA = 'Kafka.kafka.strimzi.io';
const CONNECTOR = 'KafkaConnector.kafka.strimzi.io';
const trace = 'ConnectException: gave up\n\tat a.B\nCaused by: Wrapped\nCaused by: no table\n\t... 3 more';
const tasks = (state) => ({ ...freshly('Ready=True'), connectorStatus: { tasks: [{ id: 2, state, trace }] } });
reads(KAFKA, [
  [READY, 'Ready=True', freshly('Ready=True', 'Warning=True/KafkaStorage: one ephemeral broker')],
  [BUSY, 'Creating', freshly('NotReady=True/Creating')],
  [ERROR, 'pod is late', freshly('NotReady=True/TimeoutException: pod is late')],
  [PAUSED, 'pause-reconciliation', undefined, annotated({ 'strimzi.io/pause-reconciliation': 'true' })],
]);
reads(CONNECTOR, [
  [FAILED, 'ConnectException: gave up Caused by: no table', tasks('FAILED')],
  [BLOCKED, 'gave up', tasks('FAILED'), { spec: { autoRestart: { enabled: true } } }],
  [READY, 'Ready=True', tasks('RUNNING')],
  [PAUSED, 'PAUSED', tasks('PAUSED')],
  [PAUSED, 'spec.state', tasks('RUNNING'), { spec: { state: 'stopped' } }],
]);
reads('KafkaRebalance.kafka.strimzi.io', [
  [PAUSED, 'ProposalReady', freshly('ProposalReady=True')],
  [BUSY, 'ProposalReady', freshly('ProposalReady=True'), annotated({ 'strimzi.io/rebalance-auto-approval': 'true' })],
  [RUNNING, 'Rebalancing', freshly('Rebalancing=True')],
]);
reads('KafkaTopic.kafka.strimzi.io', [[PAUSED, 'Unmanaged', freshly('Unmanaged=True')]]);
reads('KafkaNodePool.kafka.strimzi.io', [[EXISTS, 'configuration', { replicas: 3, conditions: [] }]]);

test('the fix for a failed task restarts that task', () => {
  expect(judge(made(CONNECTOR, { status: tasks('FAILED') })).cause.fix).toContain('strimzi.io/restart-task=2');
});

test('a topic leads through its Kafka and the pod sets to a broker', () => {
  const labels = { 'strimzi.io/cluster': 'bus', 'strimzi.io/kind': 'Kafka' };
  const owner = made('StrimziPodSet.core.strimzi.io', { ...labelled(labels), status: { pods: 1 } });
  const topic = made('KafkaTopic.kafka.strimzi.io', labelled(labels));
  const kafka = made(KAFKA, { name: 'bus', status: saying('Ready=True') });
  expect(blamed(judge([topic, kafka, owner, brokenPod({ owner })]))).toBe('Pod/broken');
});

reads('StrimziPodSet.core.strimzi.io', [
  [BUSY, '1 of 3 pods up to date', { pods: 3, readyPods: 3, currentPods: 1 }],
  [READY, '3 of 3 pods ready', { pods: 3, readyPods: 3, currentPods: 3 }],
]);

reads('KafkaRebalance.kafka.strimzi.io', [
  [BUSY, 'ProposalReady', freshly('ProposalReady=True'), annotated({ 'strimzi.io/rebalance': 'approve' })],
]);

const changing = (replicasChange: object) => ({ ...freshly('Ready=True'), replicasChange });

reads('KafkaTopic.kafka.strimzi.io', [
  [BUSY, 'pending', changing({ state: 'pending', targetReplicas: 3 })],
  [RUNNING, 'ongoing', changing({ state: 'ongoing', targetReplicas: 3 })],
  [ERROR, 'Replicas change failed', changing({ state: 'pending', message: 'Replicas change failed, 503' })],
]);
