import { expect, test } from 'vitest';
import { ago, judge, outcome } from '../../support/judging.ts';
import { made, stated } from '../../support/objects.ts';

// Model-labelled statuses in the styles of operators that have no rules of their own for health.

const c = (...texts) => ({ conditions: texts.map((text) => stated(text, 5)) });
const [SLOW, STRUGGLING] = ['slow', 'struggling'].map((patience) => `Progressing ${patience}`);
const phases = (...names) => names.map((status, index) => ({ status, lastTransitionTime: ago(9 - index) }));

test.each([
  ['BackupTarget.longhorn.io', 'Healthy', { available: true, ...c('Unavailable=False') }],
  ['EngineImage.longhorn.io', STRUGGLING, { state: 'deployed', incompatible: true }],
  ['RayJob.ray.io', 'Degraded', { jobStatus: 'FAILED', jobDeploymentStatus: 'Failed', reason: 'AppFailed' }],
  ['RayJob.ray.io', 'Healthy', { jobStatus: 'SUCCEEDED', jobDeploymentStatus: 'Complete' }],
  ['SpiceDBCluster.authzed.com', SLOW, c('Migrating=True/MigrationJobRunning')],
  ['SpiceDBCluster.authzed.com', SLOW, { phase: 'Running', ...c('RollingDeployment=True/WaitingForPods') }],
  ['VitessCluster.planetscale.com', SLOW, { ui: { available: 'True' }, cells: { a: { gatewayAvailable: 'False' } } }],
  ['VitessCluster.planetscale.com', 'Healthy', { ui: { available: 'True', upgradeAvailable: false } }],
  ['ActionSet.cr.kanister.io', SLOW, { state: 'running', progress: { percentCompleted: '0' } }],
  ['ActionSet.cr.kanister.io', SLOW, { state: 'running', progress: '40%' }],
  ['AtlasDeployment.atlas.mongodb.com', STRUGGLING, c('Ready=False: POST https://example.com/clusters: 402 (no card)')],
  ['AtlasDeployment.atlas.mongodb.com', SLOW, c('Ready=False: waiting for the API, status code: 503')],
  ['Widget.example.com', 'Healthy', { highlyAvailable: false, replicas: 1, readyReplicas: 1 }],
  ['Widget.example.com', 'Healthy', c('Ready=True', 'Syncing=True/Running')],
  ['Widget.example.com', SLOW, c('Ready=False: GET https://example.com:443/healthz is slow')],
  ['Queue.scheduling.volcano.sh', 'Healthy', { state: 'Open' }],
  ['Job.batch.volcano.sh', 'Healthy', { conditions: phases('Pending', 'Running', 'Completed') }],
  ['Job.batch.volcano.sh', SLOW, { conditions: phases('Pending', 'Running') }],
  [
    'CassandraDatacenter.cassandra.datastax.com',
    SLOW,
    { cassandraOperatorProgress: 'Updating', ...c('Valid=True', 'RequiresUpdate=True') },
  ],
  ['CassandraDatacenter.cassandra.datastax.com', STRUGGLING, { failedStarts: ['dc1-0'], ...c('Ready=True') }],
  ['RedisCluster.redis.redis.opstreelabs.in', SLOW, { state: 'Bootstrap', readyLeaderReplicas: 3 }],
  ['TestRun.k6.io', SLOW, { stage: 'started' }],
  ['TempoStack.tempo.grafana.com', 'Healthy', c('Pending=False', 'Failed=False', 'Ready=True')],
  [
    'BareMetalHost.metal3.io',
    'Healthy',
    { operationalStatus: 'OK', errorMessage: '', provisioning: { state: 'provisioned' } },
  ],
  ['BareMetalHost.metal3.io', SLOW, { operationalStatus: 'OK', provisioning: { state: 'inspecting' } }],
  ['Workflow.chaos-mesh.org', 'Healthy', c('Scheduled=True', 'Accomplished=True')],
  ['PodChaos.chaos-mesh.org', SLOW, c('Selected=True', 'AllInjected=False')],
  [
    'AlluxioRuntime.data.fluid.io',
    SLOW,
    { masterPhase: 'Ready', desiredWorkerNumberScheduled: 3, workerNumberReady: 1 },
  ],
  ['Dataset.data.fluid.io', SLOW, { phase: 'NotBound' }],
  ['VaultAuth.secrets.hashicorp.com', 'Healthy', { valid: true, error: '' }],
  ['VaultStaticSecret.secrets.hashicorp.com', STRUGGLING, c('Ready=True', 'SecretSynced=False/SecretSyncError')],
  ['Stack.pulumi.com', STRUGGLING, { lastUpdate: { state: 'failed' }, ...c('Ready=True') }],
  ['GitRepo.fleet.cattle.io', 'Healthy', { readyClusters: 2, desiredReadyClusters: 2 }],
  ['GitRepo.fleet.cattle.io', SLOW, { readyClusters: 1, desiredReadyClusters: 2, ...c('Accepted=True') }],
  ['App.kappctrl.k14s.io', 'Healthy', { friendlyDescription: 'Reconcile succeeded' }],
  ['App.kappctrl.k14s.io', STRUGGLING, { usefulErrorMessage: 'no such image', consecutiveReconcileFailures: 3 }],
  ['MongoDBCommunity.mongodbcommunity.mongodb.com', STRUGGLING, { phase: 'Running', message: 'Error ensuring TLS' }],
  ['CrdbCluster.crdb.cockroachlabs.com', 'Healthy', { clusterStatus: 'Finished', ...c('Initialized=True') }],
  [
    'ReplicationSource.volsync.backube',
    STRUGGLING,
    { latestMoverStatus: { result: 'Failed' }, ...c('Synchronizing=True/SyncInProgress') },
  ],
  ['Prune.k8up.io', SLOW, { started: true, finished: false }],
  ['Prune.k8up.io', 'Healthy', { started: true, finished: true }],
  ['TenantControlPlane.kamaji.clastix.io', SLOW, { kubernetesResources: { version: { status: 'Upgrading' } } }],
  ['Build.shipwright.io', STRUGGLING, { registered: 'False', reason: 'BuildStrategyNotFound' }],
  ['OpensearchRole.opensearch.opster.io', 'Healthy', { state: 'CREATED' }],
  [
    'ManagedCertificate.networking.gke.io',
    STRUGGLING,
    { certificateStatus: 'Provisioning', domainStatus: [{ status: 'FailedNotVisible' }] },
  ],
  ['Flow.logging.banzaicloud.io', STRUGGLING, { active: true, problems: ['dangling output'], problemsCount: 1 }],
  ['Workspace.app.terraform.io', 'Healthy', { workspaceID: 'ws-1', observedGeneration: 1 }],
  ['Workspace.app.terraform.io', SLOW, { workspaceID: '', observedGeneration: 1 }],
  [
    'PostgresCluster.postgres-operator.crunchydata.com',
    SLOW,
    { instances: [{ replicas: 2, readyReplicas: 1 }], ...c('ProxyAvailable=True') },
  ],
  [
    'FoundationDBCluster.apps.foundationdb.org',
    SLOW,
    { configured: true, desiredProcessGroups: 9, reconciledProcessGroups: 7 },
  ],
  ['FoundationDBCluster.apps.foundationdb.org', SLOW, { health: { available: true }, needsNewCoordinators: true }],
  ['SeccompProfile.security-profiles-operator.x-k8s.io', SLOW, { status: 'Partial' }],
  ['NodeHealthCheck.remediation.medik8s.io', 'Healthy', { phase: 'Enabled', unhealthyNodes: [{ name: 'a' }] }],
  ['Dragonfly.dragonflydb.io', SLOW, { phase: 'RollingUpdate' }],
  ['Fleet.agones.dev', 'Healthy', { replicas: 5, readyReplicas: 2, allocatedReplicas: 3 }],
  ['FleetAutoscaler.autoscaling.agones.dev', STRUGGLING, { desiredReplicas: 0, ableToScale: false }],
  ['BackupSession.stash.appscode.com', SLOW, { phase: 'Running' }],
  ['Tenant.capsule.clastix.io', 'Suspended', { state: 'Cordoned', ...c('Ready=True') }],
  ['DopplerSecret.secrets.doppler.com', STRUGGLING, c('SecretSyncReady=False/Error', 'ReloadReady=False/Stopped')],
  ['OAuth2Client.hydra.ory.sh', STRUGGLING, { reconciliationError: { description: 'no id' }, ...c('Ready=False') }],
  ['ComplianceScan.compliance.openshift.io', STRUGGLING, { phase: 'DONE', result: 'NON-COMPLIANT' }],
  ['MemcachedOpsRequest.ops.kubedb.com', 'Healthy', { phase: 'Successful', ...c('IsPodReady=False') }],
  ['Gslb.k8gb.absa.oss', 'Healthy', { serviceHealth: { 'a.example.com': 'Healthy' } }],
  ['Gslb.k8gb.absa.oss', STRUGGLING, { serviceHealth: { 'a.example.com': 'Healthy', 'b.example.com': 'Unhealthy' } }],
  ['MedusaRestoreJob.medusa.k8ssandra.io', 'Healthy', { restorePrepared: true, finishTime: ago(5) }],
])('%s is %s with %j', (type, wanted, status) => {
  expect(outcome(judge(made(type, { age: 5, status })))).toBe(wanted);
});

test.each([
  ['a past participle as its state', 'Healthy', { phase: 'Distributed' }],
  ['a past participle that undoes', SLOW, { phase: 'Deregistered' }],
  ['a past participle of a first step', SLOW, { phase: 'Discovered' }],
  ['a step that was done', 'Healthy', c('CertificateGenerated=True')],
  ['a step that was not', SLOW, c('CertificateGenerated=True', 'KeyDistributed=False')],
  ['a step beside a raised condition that we cannot read', SLOW, c('CertificateGenerated=True', 'Mauve=True')],
  ['success as the reason', 'Healthy', c('Reconciliation=True/Reconciled')],
  ['only the absence of trouble', 'Healthy', c('Reconciling=False', 'Stalled=False')],
  ['only the absence of one kind of trouble', SLOW, c('SourcesUnhealthy=False')],
  ['progress that ended well', 'Healthy', c('Available=True', 'Progressing=True/NewVersion: rolled out successfully')],
  ['a feature that is off', 'Healthy', c('DatabaseReady=True', 'BackupReady=False/BackupDisabled')],
  [
    'a first step that was never taken back',
    'Healthy',
    { conditions: [stated('Creating=True', 9), stated('Available=True', 2)] },
  ],
  [
    'a log that has moved on from a pause',
    'Healthy',
    { conditions: [stated('ready=True', 9), stated('paused=True', 6), stated('ready=True', 2)] },
  ],
  [
    'a log that ends in an error',
    STRUGGLING,
    { conditions: [stated('error=True', 9), stated('ready=True', 6), stated('error=True', 2)] },
  ],
  ['a state in place of True', STRUGGLING, c('Database=Running', 'Cache=Error')],
  ['Ready, but updating', SLOW, c('Ready=True/Updating')],
  ['a sync under way beside a good phase', SLOW, { phase: 'Running', syncStatus: 'OutOfSync' }],
  ['an operation under way beside Ready', SLOW, { lastOperation: { state: 'Processing' }, ...c('Ready=True') }],
  ['a good sync beside too few replicas', SLOW, { syncStatus: 'Succeeded', replicas: 3, readyReplicas: 1 }],
  ['a time of success', 'Healthy', { lastSuccessfulTime: ago(5) }],
  ['a later time of failure', STRUGGLING, { lastSuccessfulTime: ago(9), lastFailureTime: ago(2) }],
  ['an id beside a state that we cannot read', SLOW, { id: '7', state: 'Mauve' }],
  ['a promise of success', SLOW, { message: 'It will be ready' }],
  ['an end, with a step that was never taken back', 'Healthy', { phase: 'Completed', ...c('Processing=True') }],
  ['an end with a bad verdict in a part', 'Degraded', { phase: 'Completed', checks: [{ verdict: 'Failed' }] }],
  ['an update under way beside a good phase', SLOW, { phase: 'Healthy', ...c('ImageUpdated=False/UpgradingImage') }],
  ['a failed step beside a good phase', STRUGGLING, { phase: 'Running', ...c('Storage=False/MountError') }],
  ['a good sync beside an unused link', 'Healthy', { syncStatus: 'Succeeded', links: [{ adminState: 'down' }] }],
  ['a version that it has not reached', SLOW, { phase: 'Ready', currentVersion: '1.2', targetVersion: '1.3' }],
  ['free addresses', 'Healthy', { phase: 'Ready', totalIPs: 9, availableIPs: 2 }],
  ['a duty as its state', 'Healthy', { phase: 'Listening' }],
  ['ready for the next step', SLOW, { phase: 'ReadyForUpgrade' }],
  ['a rollback that completed', STRUGGLING, { status: 'ROLLBACK_COMPLETE' }],
  ["a state like a container's", 'Healthy', { state: { running: {} } }],
  ['a condition with a name for its type', 'Healthy', { conditions: [{ name: 'Ready', status: 'True' }] }],
  ['a single condition', STRUGGLING, { condition: { type: 'Ready', status: 'False', reason: 'SyncError' } }],
  ['Ready, but not up to date', SLOW, c('Ready=True', 'UpToDate=False')],
  ['Available, with replicas missing', SLOW, c('Available=True', 'AllReplicasReady=False')],
  ['running towards an end', SLOW, c('Running=True', 'Completed=False')],
  ['a step that failed after one that did not', STRUGGLING, c('Created=True', 'Published=False: failed to upload')],
  ['a pending component beside a good phase', SLOW, { phase: 'Running', components: [{ state: 'Pending' }] }],
  ['a pending item of work beside a good phase', 'Healthy', { phase: 'Running', orders: [{ state: 'Pending' }] }],
  ['too few healthy nodes', SLOW, { phase: 'Running', nodes: 3, healthyNodes: 1 }],
  ['an error as the reason of a good phase', STRUGGLING, { phase: 'Running', reason: 'CrashLoopBackOff' }],
  ['an error of any name beside an id', STRUGGLING, { id: '7', createError: 'quota' }],
  ['an error of a side issue', 'Healthy', { phase: 'Running', backupError: 'quota' }],
  ['something missing', STRUGGLING, c('Ready=False: secret "a" not found')],
  ['something awaited', SLOW, c('Ready=False: waiting, secret "a" not found')],
  ['a schedule that has run', 'Healthy', { lastScheduleTime: ago(5) }],
  ["a Job's count of failures", STRUGGLING, { failed: 1 }],
  ['a needed part that failed beside Ready', STRUGGLING, c('Ready=True', 'DatabaseConnected=False/ConnectionError')],
  ['Ready, with an error as its message', STRUGGLING, c('Ready=True: failed to apply the settings')],
  ['a rollout that has begun', SLOW, c('Available=True', 'Progressing=True/NewReplicaSetCreated')],
  ['a needed step that is not done, beside a good phase', SLOW, { phase: 'Running', ...c('Configured=False') }],
  ['an unready member', SLOW, { phase: 'Running', members: { ready: ['a'], unready: ['b'] } }],
  ['a count of unready nodes', SLOW, { phase: 'Running', notReadyNodes: 1 }],
  ['a revision that was only tried', SLOW, { phase: 'Ready', lastAppliedRevision: 'a', lastAttemptedRevision: 'b' }],
  ['a last sync that did not succeed', SLOW, { phase: 'Ready', lastSyncSuccessful: false }],
  ['an unready part beside Running', SLOW, { phase: 'Running', databaseReady: false }],
  ['a failed step in its message', STRUGGLING, { phase: 'Running', statusMessage: 'sync failed: 503' }],
  ['a wait in its message', SLOW, { phase: 'Running', message: 'Waiting for 2 pods to be ready' }],
  ['an end with an exit code', 'Degraded', { phase: 'Completed', exitCode: 2 }],
  ['retries beside an id', SLOW, { id: '7', retryCount: 3 }],
  ['retries beside a time of success', 'Healthy', { lastSuccessfulTime: ago(5), retryCount: 3 }],
])('%s is %s', (_story, wanted, status) => {
  expect(outcome(judge(made('Widget.example.com', { age: 5, status })))).toBe(wanted);
});

test.each([
  ['Restore', 'Healthy', { phase: 'Restored' }, {}],
  ['Restore', SLOW, { phase: 'Validated' }, {}],
  ['Backup', 'Healthy', { phase: 'Active' }, { schedule: '@daily' }],
  ['Widget', 'Healthy', { replicas: 0, ...c('Available=False') }, { replicas: 0 }],
  ['Widget', SLOW, { phase: 'Running' }, { backoffLimit: 2 }],
  ['Widget', SLOW, { phase: 'Running', replicas: 1 }, { replicas: 3 }],
  ['Widget', SLOW, { phase: 'Running', currentVersion: '1.2.9' }, { version: '1.3' }],
  ['Widget', 'Healthy', { phase: 'Running', currentVersion: 'v1.3.9' }, { version: '1.3' }],
  ['Widget', 'Healthy', { phase: 'Running', currentVersion: '1.3.9' }, { version: 'latest' }],
  ['Restore', SLOW, { id: '7' }, {}],
])('a %s is %s with %j and the spec %j', (kind, wanted, status, spec) => {
  expect(outcome(judge(made(`${kind}.example.com`, { age: 5, status, spec })))).toBe(wanted);
});

test('a record of success does not hide a failed Job that it owns', () => {
  const owner = made('Widget.example.com', { status: { lastScheduleTime: ago(60) } });
  const job = made('Job.batch', { owner, status: c('Failed=True/BackoffLimitExceeded') });
  expect(judge(owner).status).toBe('Healthy');
  expect(judge([owner, job]).status).toBe('Degraded');
});

const column = (name, jsonPath) => ({ additionalPrinterColumns: [{ name, jsonPath }] });
const phaseEnum = (...values) => ({
  schema: { openAPIV3Schema: { properties: { status: { properties: { phase: { enum: values } } } } } },
});

test.each([
  ['Healthy', c('Mauve=True'), column('Ready', '.status.conditions[?(@.type=="Mauve")].status')],
  ['Degraded', c('Mauve=False'), column('Ready', '.status.conditions[?(@.type=="Mauve")].status')],
  ['Healthy', { wired: { all: true } }, column('READY', '.status.wired.all')],
  ['Degraded', { mood: 'Failed' }, column('Status', '.status.mood')],
  ['Unknown', { mood: 'Failed' }, column('Last run', '.status.mood')],
  ['Healthy', { phase: 'Mauve' }, phaseEnum('Pending', 'Mauve', 'Failed')],
  ['Unknown', { phase: 'Mauve' }, phaseEnum('Pending', 'Mauve', 'Ready', 'Failed')],
  ['Unknown', { phase: 'Mauve' }, phaseEnum('Pending', 'Mauve', 'Teal', 'Failed')],
])('its CRD makes it %s with %j: %j', (wanted, status, version) => {
  const crd = made('CustomResourceDefinition.apiextensions.k8s.io', {
    spec: { group: 'example.com', names: { kind: 'Widget' }, versions: [{ name: 'v1', storage: true, ...version }] },
  });
  const widget = made('Widget.example.com', { status });
  const later = { now: new Date(Date.parse(ago(-3600))) };
  expect(judge(widget, later).status).toBe('Unknown');
  expect(judge([widget, crd], later).status).toBe(wanted);
});

test('an id is not readiness where the CRD has a Ready column', () => {
  const versions = [{ name: 'v1', ...column('Ready', '.status.conditions[?(@.type=="Ready")].status') }];
  const crd = made('CustomResourceDefinition.apiextensions.k8s.io', {
    spec: { group: 'example.com', names: { kind: 'Widget' }, versions },
  });
  const widget = made('Widget.example.com', { age: 5, status: { id: '7' } });
  expect(judge(widget).status).toBe('Healthy');
  expect(judge([widget, crd]).status).toBe('Progressing');
});

test('first steps are not readiness where the CRD shows a summary that is still to come', () => {
  const versions = [{ name: 'v1', ...column('Ready', '.status.conditions[?(@.type=="Serving")].status') }];
  const crd = made('CustomResourceDefinition.apiextensions.k8s.io', {
    name: 'widgets.example.com',
    spec: { versions },
  });
  const widget = (...texts) => made('Widget.example.com', { age: 5, status: c(...texts) });
  expect(judge(widget('Accepted=True')).status).toBe('Healthy');
  expect(judge([widget('Accepted=True'), crd]).status).toBe('Progressing');
  expect(judge([widget('Accepted=True', 'Serving=True'), crd]).status).toBe('Healthy');
});
