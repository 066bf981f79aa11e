import { expect, test } from 'vitest';
import { blamed, brokenPod, HOUR, made, saying } from '../generic/objects.ts';
import {
  annotated,
  BLOCKED,
  BUSY,
  DONE,
  ERROR,
  EXISTS,
  FAILED,
  freshly,
  IDLE,
  judge,
  labelled,
  PAUSED,
  READY,
  RUNNING,
  reads,
  STALE,
  UNREADY,
  UNREPORTED,
  UNWELL,
} from './readings.ts';

const FLINK = 'FlinkDeployment.flink.apache.org';
const job = (state, more) => ({ jobManagerDeploymentStatus: 'READY', jobStatus: { state }, ...more });
const wanted = (state) => ({ spec: { job: { state } } });
const thrown = JSON.stringify({ message: 'Could not deploy', throwableList: [{ message: 'no such jar' }] });
const GONE = { jobManagerDeploymentStatus: 'MISSING' };
reads(FLINK, [
  [READY, 'RUNNING', job('RUNNING'), wanted('running')],
  [READY, 'READY', job(undefined)],
  [UNREADY, 'no state yet', job(undefined), wanted('running')],
  [DONE, 'FINISHED', job('FINISHED', GONE)],
  [UNREADY, 'no JobManager', job('RUNNING', GONE)],
  [PAUSED, 'spec.job.state', job('FINISHED', GONE), wanted('suspended')],
  [BUSY, 'UPGRADING', job('FINISHED', { lifecycleState: 'UPGRADING' }), wanted('running')],
  [ERROR, 'RESTARTING', job('RESTARTING')],
  [FAILED, 'Could not deploy: no such jar', job('FAILED', { error: thrown })],
  [ERROR, '{cut short', job('RUNNING', { error: '{cut short' })],
  [FAILED, 'ROLLED_BACK', job('RUNNING', { lifecycleState: 'ROLLED_BACK' })],
]);

const SPARK = 'SparkApplication.sparkoperator.k8s.io';
const application = (state, ...executors) => ({ applicationState: { state }, executorState: { ...executors } });
const three = (more) => ({ spec: { executor: { instances: 3 }, ...more } });
reads(SPARK, [
  [BUSY, 'SUBMITTED', application('SUBMITTED')],
  [BUSY, 'SUCCEEDING', application('SUCCEEDING')],
  [UNREADY, '1 of 3 executors', application('RUNNING', 'RUNNING', 'PENDING'), three()],
  [READY, '1 executor', application('RUNNING', 'RUNNING', 'FAILED'), three({ dynamicAllocation: { enabled: true } })],
  [READY, '0 executors', application('RUNNING'), three({ sparkConf: { 'spark.dynamicAllocation.enabled': 'true' } })],
  [RUNNING, 'RUNNING', application('RUNNING', 'RUNNING'), annotated({ 'helm.sh/hook': 'pre-install' })],
  [DONE, 'COMPLETED', application('COMPLETED', 'FAILED')],
  [ERROR, 'bad class', { applicationState: { state: 'SUBMISSION_FAILED', errorMessage: 'bad class' } }],
]);
reads('ScheduledSparkApplication.sparkoperator.k8s.io', [
  [FAILED, 'bad cron', { scheduleState: 'FailedValidation', reason: 'bad cron' }],
]);

const nodes = (state, node) => ({
  state,
  nodesState: { 1: { podIsReady: true, configurationState: 'ConfigInSync', ...node } },
});
reads('NifiCluster.nifi.konpyutaika.com', [
  [READY, '1 of 1 node', nodes('ClusterReconciling')],
  [UNREADY, '0 of 1 node', nodes('ClusterRunning', { podIsReady: false })],
  [BUSY, 'ConfigOutOfSync', nodes('ClusterRunning', { configurationState: 'ConfigOutOfSync' })],
  [BUSY, 'ClusterInitialized', nodes('ClusterInitialized')],
  [EXISTS, 'configuration', undefined, { spec: { type: 'external' } }],
]);
reads('NifiDataflow.nifi.orange.com', [
  [READY, 'Ran', { state: 'Ran' }],
  [BUSY, 'Created', { state: 'Created' }],
]);
reads('NifiUser.nifi.konpyutaika.com', [
  [READY, 'id', { id: 'a1' }],
  [UNREPORTED, 'not said', { id: '' }],
]);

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
reads('Connector.platform.confluent.io', [
  [
    ERROR,
    'no topic',
    { state: 'CREATED', connectorState: 'RUNNING', failedTasks: { 'task-1': { errorMessage: 'no topic' } } },
  ],
  [PAUSED, 'PAUSED', { state: 'CREATED', connectorState: 'PAUSED' }],
]);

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

const POSTGRES = 'Cluster.postgresql.cnpg.io';
const healthy = (...said) => ({
  phase: 'Cluster in healthy state',
  readyInstances: 2,
  ...freshly('Ready=True', ...said),
});
reads(POSTGRES, [
  [READY, 'Ready=True', healthy('LastBackupSucceeded=False/LastBackupFailed')],
  [UNREADY, '2 of 3 instances', healthy(), { spec: { instances: 3 } }],
  [ERROR, 'no bucket', healthy('ContinuousArchiving=False/ContinuousArchivingFailing: no bucket')],
  [BUSY, 'Switchover', { phase: 'Switchover in progress' }],
  [ERROR, 'db-1 is lost', { phase: 'Failing over', phaseReason: 'db-1 is lost' }],
  [PAUSED, 'user action', { phase: 'Waiting for user action' }],
  [FAILED, 'unrecoverable', { phase: 'Cluster is unrecoverable and needs manual intervention' }],
  [ERROR, 'Unable to create', { phase: 'Unable to create required cluster objects' }],
  [PAUSED, 'cnpg.io/hibernation', healthy(), annotated({ 'cnpg.io/hibernation': 'on' })],
]);
reads('Database.postgresql.cnpg.io', [
  [ERROR, 'no role', { applied: false, message: 'no role' }],
  [READY, 'applied', { applied: true }],
]);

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

reads('Backup.velero.io', [[BUSY, 'ReadyToStart', { phase: 'ReadyToStart' }]]);
reads('Restore.velero.io', [
  [RUNNING, 'InProgress', { phase: 'InProgress' }],
  [FAILED, 'no backup', { phase: 'FailedValidation', validationErrors: ['no backup'] }],
]);
reads('BackupStorageLocation.velero.io', [[ERROR, 'no bucket', { phase: 'Unavailable', message: 'no bucket' }]]);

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

test.each([
  ['Queue.rabbitmq.com', { rabbitmqClusterReference: { name: 'base' } }, RABBIT, saying('ReconcileSuccess=False')],
  ['Pooler.postgresql.cnpg.io', { cluster: { name: 'base' } }, POSTGRES, { phase: 'Not enough disk space' }],
  ['FlinkSessionJob.flink.apache.org', { deploymentName: 'base' }, FLINK, { jobManagerDeploymentStatus: 'ERROR' }],
  [
    'NifiDataflow.nifi.orange.com',
    { clusterRef: { name: 'base' } },
    'NifiCluster.nifi.orange.com',
    { state: 'ClusterInitializing' },
  ],
])('%s blames the cluster that it is for', (type, spec, base, status) => {
  expect(judge([made(type, { spec }), made(base, { name: 'base', status })]).cause.name).toBe('base');
});

reads('Tenant.minio.min.io', [
  [READY, 'Initialized', { currentState: 'Initialized', healthStatus: 'green' }],
  [UNWELL, 'no quorum', { currentState: 'Initialized', healthStatus: 'red', healthMessage: 'no quorum' }],
  [BUSY, 'Restarting', { currentState: 'Restarting MinIO' }],
  [BLOCKED, 'Different versions', { currentState: 'Different versions across MinIO Pools' }],
]);
