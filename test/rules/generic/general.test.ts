import { describe, expect, test } from 'vitest';
import { ago, blamed, judge, outcome } from '../../support/judging.ts';
import { brokenPod, event, HOUR, loneDeployment, made, saying, stated, workingPod } from '../../support/objects.ts';

const WIDGET = 'Widget.example.com';
const fresh = (options, type = WIDGET) => judge(made(type, { age: 5, ...options }));
const freshly = (...texts) => ({ conditions: texts.map((text) => stated(text, 5)) });

describe('conditions', () => {
  test.each([
    ['Healthy', 'Ready=True'],
    ['Healthy', 'example.com/Available=True', 'Degraded=False', 'Progressing=True/NewReplicaSetAvailable'],
    ['Healthy', 'Ready=True', 'NightlyExportSucceeded=False/ExportFailed', 'ContinuousArchiving=True'],
    ['Healthy', 'Available=True', 'UpgradeAvailable=False', 'NoWarnings=True'],
    ['Healthy', 'DatabaseInstalled=True', 'UpgradeAvailable=False'],
    ['Healthy', 'Ready=False/ScaledToZero'],
    ['Suspended', 'Ready=False/ReconcilePaused'],
    ['Suspended', 'Ready=True', 'Paused=True'],
    ['Progressing slow', 'Ready=False'],
    ['Progressing slow', 'NotReady=True/Creating'],
    ['Progressing slow', 'Ready=False/WaitingForMissingDisk'],
    ['Progressing slow', 'Ready=Unknown/RevisionMissing'],
    ['Progressing slow', 'Ready=True', 'Upgrading=True'],
    ['Progressing slow', 'Ready=False/PodsNotReady: 1 of 3'],
    ['Progressing slow', 'Synced=True', 'Ready=False/RollbackSucceeded'],
    ['Progressing struggling', 'Ready=False/APICallFailed'],
    ['Progressing struggling', 'Ready=False: unable to reach the database'],
    ['Progressing struggling', 'Ready=False/Applying: Error: no such table'],
    ['Progressing struggling', 'Ready=True', 'Synced=False/ReconcileError'],
    ['Progressing struggling', 'Available=True', 'Degraded=True'],
    ['Progressing blocked', 'Ready=False/SecretNotFound'],
    ['Progressing blocked', 'Accepted=False'],
    ['Progressing blocked', 'InvalidSpec=True'],
    ['Degraded', 'Reconciling=True', 'Stalled=True'],
    ['Degraded', 'Succeeded=False/StepFailed'],
  ])('%s for %s', (wanted, ...texts) => {
    expect(outcome(fresh({ status: freshly(...texts) }))).toBe(wanted);
  });

  test('quote the operator, under a reason of ours, with a fix', () => {
    const { reason, cause } = judge(made(WIDGET, { status: saying('Ready=False/LoginFailed: the password is wrong') }));
    expect(reason).toBe('ReconcileError');
    expect(cause.message).toContain('the password is wrong');
    expect(cause.evidence).toEqual(['Ready=False (LoginFailed)']);
    expect(cause.fix).toContain('kubectl edit widget.example.com/one -n shop');
  });

  test('are read from a map too, and in a history the newest wins', () => {
    expect(fresh({ status: { conditions: { Ready: { status: 'True' } } } }).status).toBe('Healthy');
    const conditions = [stated('Ready=True', 10), stated('Ready=False/Failed', 99), stated('Error=True', 99)];
    expect(judge(made(WIDGET, { status: { conditions } })).status).toBe('Healthy');
  });

  test('with severity Info are progress, whatever their words', () => {
    const conditions = [stated('Ready=False/NodeNotFound', 5, { severity: 'Info' })];
    expect(outcome(fresh({ status: { conditions } }))).toBe('Progressing slow');
  });
});

describe('fields', () => {
  test.each([
    ['Healthy', { phase: 'Running' }],
    ['Healthy', { state: 'Cluster in healthy state' }],
    ['Healthy', { phase: 'ProvisioningSucceeded' }],
    ['Healthy', { replicas: 2, readyReplicas: 2 }],
    ['Healthy', { phase: 'Ready', lastBackup: { state: 'Failed' }, history: [{ phase: 'Failed' }] }],
    ['Healthy', { phase: 'Succeeded', steps: [{ phase: 'Failed' }, { phase: 'Succeeded' }] }],
    ['Healthy', { zones: { east: { conditions: [stated('Accepted=True')] } } }],
    ['Healthy', { phase: 'Enabled' }],
    ['Suspended', { state: 'STOPPED' }],
    ['Progressing slow', { synced: false }],
    ['Progressing slow', { phase: 'Running', unavailableReplicas: 1 }],
    ['Progressing slow', { phase: 'Defragmenting' }],
    ['Progressing slow', { state: 'NOT_READY' }],
    ['Progressing slow', { ready: false }],
    ['Progressing slow', { phase: 'Running', replicas: 3, readyReplicas: 1 }],
    ['Progressing slow', { replicas: 3, readyReplicas: 3, updatedReplicas: 1 }],
    ['Progressing slow', { racks: { a: { members: 2, readyMembers: 2 }, b: { members: 2, readyMembers: 1 } } }],
    ['Progressing slow', { workersReady: '1/2' }],
    ['Progressing struggling', { health: 'red' }],
    ['Progressing struggling', { ready: false, error: { message: 'disk full' } }],
    ['Progressing struggling', { ...freshly('Ready=True'), tasks: [{ state: 'RUNNING' }, { state: 'FAILED' }] }],
    ['Degraded', { phase: 'Failed' }],
    ['Unknown', { phase: 'Unknown' }],
  ])('%s for %j', (wanted, status) => {
    expect(outcome(fresh({ status }))).toBe(wanted);
  });

  test('a word that means nothing to us is never Healthy', () => {
    const verdict = judge(made(WIDGET, { status: { phase: 'Mauve', part: { ready: true } } }));
    expect(verdict).toMatchObject({ status: 'Unknown', reason: 'StatusUnclear' });
    expect(verdict.message).toContain('Mauve');
  });

  test('a first step is not readiness', () => {
    expect(judge(made(WIDGET, { status: saying('Initialized=True') })).status).toBe('Unknown');
  });

  test('a partition leaves old replicas on purpose', () => {
    const status = { replicas: 3, readyReplicas: 3, updatedReplicas: 1 };
    expect(fresh({ spec: { updateStrategy: { rollingUpdate: { partition: 2 } } }, status }).status).toBe('Healthy');
  });

  test('a task that runs has no deadline, and one that is only accepted has not succeeded', () => {
    const task = (status) => judge(made('DataBackup.example.com', { status }));
    expect(task({ phase: 'Running' })).toMatchObject({ status: 'Progressing', deadline: null });
    expect(task({ phase: 'Completed' })).toMatchObject({ status: 'Healthy', reason: 'Completed' });
    expect(task(freshly('Accepted=True')).status).toBe('Progressing');
  });

  test.each([
    ['a word'],
    [['a list']],
    [{ conditions: 'Ready' }],
    [{ conditions: [null] }],
    [{ conditions: { type: 'Ready' } }],
  ])('the status %j is malformed', (status) => {
    expect(fresh({ status })).toMatchObject({ status: 'Unknown', reason: 'MalformedStatus' });
  });
});

describe('generations and pauses', () => {
  const atThird = (status, spec) => fresh({ metadata: { generation: 3 }, status, spec });
  const dated = (text, observedGeneration) => ({ conditions: [stated(text, 5, { observedGeneration })] });

  test.each([
    ['NotObserved', { observedGeneration: 2, phase: 'Ready' }],
    ['NotObserved', { observedGeneration: '2', phase: 'Failed' }],
    ['NotObserved', { observedGeneration: 3, ...dated('Ready=True', 2) }],
    ['ReconcileError', { observedGeneration: -1, ...dated('Ready=False/BuildFailed', 3) }],
    ['Ready', { observedGeneration: '5f7c9d', phase: 'Ready' }],
    ['Ready', { observedGeneration: '8575574967', phase: 'Ready' }],
    ['Ready', dated('Ready=True', 0)],
  ])('%s for %j', (reason, status) => {
    expect(atThird(status).reason).toBe(reason);
  });

  test('a pause goes ahead of a stale status', () => {
    expect(atThird({ observedGeneration: 2, phase: 'Failed' }, { suspend: true }).status).toBe('Suspended');
    expect(atThird({ phase: 'Ready' }, { paused: false }).status).toBe('Healthy');
  });

  test.each([
    ['Suspended', 'true'],
    ['Suspended', ''],
    ['Healthy', 'false'],
  ])('%s with a pause annotation of "%s"', (wanted, value) => {
    const metadata = { annotations: { 'example.com/paused': value } };
    expect(fresh({ metadata, status: { phase: 'Ready' } }).status).toBe(wanted);
  });
});

describe('time', () => {
  const aged = (text, age) => made(WIDGET, { status: { conditions: [stated(text, age)] } });
  const written = (seconds, status) =>
    made(WIDGET, {
      metadata: { managedFields: [{ manager: 'operator', subresource: 'status', time: ago(seconds) }] },
      status,
    });

  test.each([
    ['Ready=False/SecretNotFound', 20],
    ['Ready=False/SyncFailed', 60],
    ['Healthy=False', 300],
    ['Ready=False/Creating', 600],
  ])('%s is Degraded after %i s', (text, limit) => {
    expect(judge(aged(text, limit - 1)).status).toBe('Progressing');
    expect(judge(aged(text, limit)).status).toBe('Degraded');
  });

  test('a step that went well is progress', () => {
    const conditions = [stated('Ready=False/Creating', HOUR), stated('DiskProvisioned=True', 30)];
    expect(judge(made(WIDGET, { status: { conditions } }))).toMatchObject({ status: 'Progressing', since: ago(30) });
  });

  test('a retry that flips the condition is none', () => {
    const widget = aged('Ready=False/SyncFailed', 5);
    expect(judge([widget, event(widget, 'Trouble', 'no route to host', { first: HOUR, last: 5 })]).status).toBe(
      'Degraded',
    );
    expect(judge([widget, event(widget, 'Trouble', 'long ago', { first: HOUR, last: 600 })]).status).toBe(
      'Progressing',
    );
  });

  test('a bare phase dates from the last write of the status, unless that was a heartbeat', () => {
    expect(judge(written(30, { phase: 'Upgrading' }))).toMatchObject({ status: 'Progressing', since: ago(30) });
    expect(judge(written(30, { phase: 'Upgrading', checkedAt: ago(30) })).status).toBe('Degraded');
  });
});

describe('no status', () => {
  const definition = (version) =>
    made('CustomResourceDefinition.apiextensions.k8s.io', {
      name: 'widgets.example.com',
      spec: { group: 'example.com', names: { kind: 'Widget' }, versions: [{ name: 'v1', ...version }] },
    });
  const schema = { openAPIV3Schema: { properties: { status: { properties: { conditions: { type: 'array' } } } } } };

  test('is Progressing for the grace, then Unknown', () => {
    expect(fresh({}).status).toBe('Progressing');
    expect(judge([made(WIDGET), definition({})])).toMatchObject({ status: 'Unknown', reason: 'NoStatus' });
  });

  test.each([
    ['a Ready column', definition({ additionalPrinterColumns: [{ name: 'Ready' }] })],
    ['conditions in its schema', definition({ schema })],
    ['a sibling with a status', made(WIDGET, { name: 'two', status: { phase: 'Ready' } })],
  ])('is Degraded at the deadline with %s', (_what, proof) => {
    expect(judge([made(WIDGET, { age: 599 }), proof]).status).toBe('Progressing');
    expect(judge([made(WIDGET), proof])).toMatchObject({ status: 'Degraded', reason: 'NotReconciled' });
  });
});

describe('what it owns', () => {
  const silent = made(WIDGET);
  const ready = made(WIDGET, { status: saying('Ready=True') });
  const failedJob = (owner, age) =>
    made('Job.batch', { owner, age, status: saying('Failed=True/BackoffLimitExceeded') });

  test('decides for an object with no status', () => {
    expect(judge([silent, loneDeployment(1, { owner: silent })]).status).toBe('Healthy');
    expect(blamed(judge([silent, brokenPod({ owner: silent })]))).toBe('Pod/broken');
  });

  test('is no evidence if it is only configuration', () => {
    const owned = ['ConfigMap', 'Secret', 'Service', 'ServiceMonitor.monitoring.coreos.com'].map((type) =>
      made(type, { owner: silent }),
    );
    expect(judge([silent, ...owned])).toMatchObject({ status: 'Unknown', reason: 'NoStatus' });
  });

  test('is not hidden by a parent that says it is ready', () => {
    expect(blamed(judge([ready, loneDeployment(0, { owner: ready })]))).toBe('Deployment/web');
  });

  test('does not fail a ready parent with leftovers or an empty Service', () => {
    const evicted = made('Pod', { owner: ready, status: { phase: 'Failed', reason: 'Evicted' } });
    const service = made('Service', { owner: ready, spec: { selector: { role: 'replica' } } });
    const slice = made('EndpointSlice.discovery.k8s.io', {
      metadata: { labels: { 'kubernetes.io/service-name': 'one' } },
    });
    const backup = made('WidgetBackup.example.com', { owner: ready, status: { phase: 'Failed' } });
    expect(judge([service, slice]).status).toBe('Degraded');
    expect(judge([ready, evicted, service, slice, backup, failedJob(ready, HOUR)]).status).toBe('Healthy');
  });

  test('does not count a pod that was replaced', () => {
    const evicted = made('Pod', { owner: silent, status: { phase: 'Failed', reason: 'Evicted' } });
    expect(judge([silent, evicted]).status).toBe('Degraded');
    expect(judge([silent, evicted, workingPod({ owner: silent, age: HOUR })]).status).toBe('Healthy');
  });

  test('explains a wait only with a failure from that wait', () => {
    const waiting = made(WIDGET, { status: { conditions: [stated('Ready=False/Migrating', 120)] } });
    expect(blamed(judge([waiting, failedJob(waiting, 100)]))).toBe('Job/one');
    expect(judge([waiting, failedJob(waiting, HOUR)]).status).toBe('Progressing');
  });
});
