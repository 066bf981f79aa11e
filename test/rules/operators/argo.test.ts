import { describe, expect, test } from 'vitest';
import { resourceOf } from '../../../src/graph/resource-of.ts';
import { RuleBook } from '../../../src/rules/rule-book.ts';
import { ago } from '../../support/judging.ts';
import { blamed, brokenPod, condition, deployment, HOUR, made, saying, workingPod } from '../generic/objects.ts';
import { judge } from './readings.ts';

const WEB = { group: 'apps', version: 'v1', kind: 'Deployment', namespace: 'shop', name: 'web', status: 'Synced' };
const POD = { version: 'v1', kind: 'Pod', namespace: 'shop', name: 'broken', status: 'Synced' };
const HERE = { server: 'https://kubernetes.default.svc' };

function application({ health = 'Healthy', sync = 'Synced', destination = HERE, source, ...status } = {}) {
  return made('Application.argoproj.io', {
    namespace: 'argocd',
    spec: { destination, source },
    status: {
      health: { status: health },
      sync: typeof sync === 'string' ? { status: sync } : sync,
      reconciledAt: ago(3),
      resources: [WEB],
      ...status,
    },
  });
}

describe('an Application', () => {
  test('is judged by its resources, and says where Argo CD differs', () => {
    const verdict = judge([application(), deployment(0)]);
    expect(blamed(verdict)).toBe('Deployment/web');
    expect(verdict.notes[0]).toMatch(/^Argo CD says Healthy, but Deployment\/web/);
  });

  test('does not repeat its own error in the note', () => {
    const broken = application();
    broken.status.conditions = [{ type: 'ComparisonError', message: 'no such chart', lastTransitionTime: ago(600) }];
    const { cause, notes } = judge(broken);
    expect(cause.message).toContain('no such chart');
    expect(notes).toEqual(['Argo CD says Healthy']);
  });

  test('is Healthy over a ready pod that never restarts', () => {
    const resources = [{ ...POD, name: 'working' }];
    const verdict = judge([application({ health: 'Progressing', resources }), workingPod({ restartPolicy: 'Never' })]);
    expect(verdict.status).toBe('Healthy');
    expect(verdict.notes[0]).toContain('restartPolicy Never');
  });

  test('does not count hooks, leftovers or ignored resources', () => {
    const judged = (entry, pod = brokenPod(), sync = 'Synced') =>
      judge([application({ sync, resources: [WEB, entry] }), deployment(1), pod]).status;
    expect(judged(POD)).toBe('Degraded');
    expect(judged({ ...POD, hook: true })).toBe('Healthy');
    expect(judged({ ...POD, requiresPruning: true, status: 'OutOfSync' }, brokenPod(), 'OutOfSync')).toBe('Healthy');
    const annotations = { 'argocd.argoproj.io/ignore-healthcheck': 'true' };
    expect(judged(POD, brokenPod({ metadata: { annotations } }))).toBe('Healthy');
  });

  test.each(['Healthy', 'Suspended', 'Degraded', 'Unknown'])("takes Argo CD's %s for what cannot be seen", (health) => {
    const verdict = judge(application({ health }));
    expect(verdict.status).toBe(health);
    expect(verdict.message).toContain('unverified: Deployment/web could not be seen');
  });

  describe('that Argo CD has long called Progressing', () => {
    const slow = { status: 'Progressing' };
    const stuck = (resources, more) => application({ health: 'Progressing', resources, ...more });

    test('is Degraded at the deadline, which a new deploy restarts', () => {
      expect(judge(stuck([WEB])).status).toBe('Degraded');
      expect(judge(stuck([{ ...WEB, health: slow }, POD])).status).toBe('Degraded');
      const deployed = stuck([WEB], { history: [{ deployedAt: ago(HOUR) }, { deployedAt: ago(20) }] });
      deployed.status.health.lastTransitionTime = ago(HOUR);
      expect(judge(deployed).status).toBe('Progressing');
    });

    test('is Unknown where a pod that works would explain that word', () => {
      const unknown = { status: 'Unknown', reason: 'NotSeen' };
      expect(judge(stuck([WEB, { ...POD, health: slow }]))).toMatchObject(unknown);
      expect(judge(stuck([POD], { destination: { name: 'east' } }))).toMatchObject(unknown);
      const withPod = (restartPolicy) =>
        judge([stuck([WEB, { ...POD, name: 'working' }]), workingPod({ restartPolicy })]);
      expect(withPod('Never')).toMatchObject(unknown);
      expect(withPod('Always').status).toBe('Degraded');
    });
  });

  test.each([
    ['Failed', 'Degraded'],
    ['Hydrating', 'Progressing'],
    ['Hydrated', 'Healthy'],
  ])('whose hydration is %s is %s', (phase, status) => {
    const currentOperation = { phase, startedAt: ago(200), message: 'kustomize build failed' };
    const hydrated = application({ sourceHydrator: { currentOperation } });
    hydrated.spec.sourceHydrator = {};
    expect(judge([hydrated, deployment(1)]).status).toBe(status);
  });

  test('is not Healthy when its source has become empty and Argo CD refuses to sync', () => {
    const message = 'Skipping sync attempt to abc: auto-sync will wipe out all resources';
    const emptied = application({
      sync: 'OutOfSync',
      resources: [{ ...WEB, status: 'OutOfSync', requiresPruning: true }],
      operationState: { phase: 'Succeeded' },
      conditions: [{ type: 'SyncError', message, lastTransitionTime: ago(HOUR) }],
    });
    expect(judge(emptied).cause?.message).toContain('wipe out');
  });

  test('prefers a failure that it can see to one that it is told of', () => {
    expect(blamed(judge([application({ health: 'Degraded', resources: [WEB, POD] }), brokenPod()]))).toBe('Pod/broken');
  });

  test.each([{ server: 'https://east.example.com' }, { name: 'east' }])(
    'is not looked up here for %j',
    (destination) => {
      const verdict = judge([application({ destination }), deployment(0)]);
      expect(verdict).toMatchObject({ status: 'Healthy', children: [] });
      expect(verdict.message).toMatch(/unverified: it deploys to .*east/);
    },
  );

  test('that is out of sync runs to a deadline that its heartbeat does not move', () => {
    const drifted = (seconds) =>
      judge([
        application({ sync: 'OutOfSync', operationState: { phase: 'Succeeded', finishedAt: ago(seconds) } }),
        deployment(1),
      ]);
    expect(drifted(30)).toMatchObject({ status: 'Progressing', reason: 'OutOfSync' });
    expect(drifted(HOUR).cause.fix).toContain('argocd app sync argocd/one');
  });

  test('is Progressing while it syncs, until a hook that it waits for fails', () => {
    const syncResult = { resources: [{ ...POD, hookType: 'PreSync', hookPhase: 'Running' }] };
    const syncing = application({ operationState: { phase: 'Running', startedAt: ago(30), syncResult } });
    expect(judge([syncing, deployment(1)])).toMatchObject({ status: 'Progressing', reason: 'Syncing' });
    expect(blamed(judge([syncing, deployment(1), brokenPod()]))).toBe('Pod/broken');
  });

  test('is Degraded by a failed sync, until a later revision is in sync', () => {
    const operationState = { phase: 'Failed', message: 'field is immutable', syncResult: { revision: 'aaa' } };
    const at = (revision) =>
      judge([application({ sync: { status: 'Synced', revision }, operationState }), deployment(1)]);
    expect(at('aaa').cause).toMatchObject({ reason: 'SyncFailed', message: expect.stringContaining('immutable') });
    expect(at('bbb').status).toBe('Healthy');
  });

  test('is not Healthy on a status about another source', () => {
    const sync = { status: 'Synced', comparedTo: { source: { repoURL: 'git', targetRevision: 'v1' } } };
    const at = (targetRevision) =>
      judge([application({ sync, source: { repoURL: 'git', targetRevision } }), deployment(1)]);
    expect(at('v1').status).toBe('Healthy');
    expect(at('v2').reason).toBe('NotObserved');
  });

  test('is failed by an error condition, but not by a warning', () => {
    const noting = (type) =>
      judge([application({ conditions: [{ type, message: 'oh', lastTransitionTime: ago(HOUR) }] }), deployment(1)]);
    expect(noting('InvalidSpecError').status).toBe('Degraded');
    expect(noting('SharedResourceWarning')).toMatchObject({ status: 'Healthy', notes: ['SharedResourceWarning: oh'] });
  });
});

test('an ApplicationSet is as well as its Applications', () => {
  const set = made('ApplicationSet.argoproj.io', { status: saying('ErrorOccurred=False', 'ResourcesUpToDate=True') });
  const child = made('Application.argoproj.io', { owner: set, status: { operationState: { phase: 'Error' } } });
  expect(judge(set).status).toBe('Healthy');
  expect(blamed(judge([set, child]))).toBe('Application/one');
});

describe('a Rollout', () => {
  const rollout = (status, spec) =>
    made('Rollout.argoproj.io', { spec, status: { currentPodHash: 'new', stableRS: 'old', ...status } });
  const paused = (pause, seconds) =>
    rollout(
      {
        phase: 'Paused',
        currentStepIndex: 0,
        pauseConditions: [{ reason: 'CanaryPauseStep', startTime: ago(seconds) }],
      },
      { strategy: { canary: { steps: [{ pause }] } } },
    );

  test('that waits to be promoted holds a revision back', () => {
    const read = (object) =>
      new RuleBook().ruleFor(resourceOf(object)).read(resourceOf(object), { owned: () => [], ownedAtHand: () => [] });
    expect(read(paused({}, HOUR))).toMatchObject({ state: 'suspended', undelivered: true });
    expect(read(rollout({ stableRS: 'new' }, { paused: true }))).toMatchObject({
      state: 'suspended',
      undelivered: false,
    });
  });

  test('in a timed pause has that long, and then its deadline', () => {
    expect(judge(paused({ duration: '1h' }, HOUR))).toMatchObject({ status: 'Progressing', deadline: ago(-600) });
  });

  test('that was promoted is no longer paused, whatever its phase still says', () => {
    const promoted = rollout({ phase: 'Paused', controllerPause: true });
    promoted.metadata.managedFields = [{ manager: 'kubectl-argo-rollouts', subresource: 'status', time: ago(1) }];
    expect(judge(promoted)).toMatchObject({ status: 'Progressing', reason: 'RollingOut' });
    promoted.metadata.managedFields = undefined;
    expect(judge(promoted, { now: new Date('2030-01-01') }).status).toBe('Degraded');
  });

  test('is not promoted by autoPromotionSeconds where that is switched off', () => {
    const status = { phase: 'Paused', pauseConditions: [{ reason: 'BlueGreenPause', startTime: ago(9) }] };
    const at = (autoPromotionEnabled) =>
      judge(rollout(status, { strategy: { blueGreen: { autoPromotionEnabled, autoPromotionSeconds: 30 } } })).status;
    expect([at(undefined), at(false)]).toEqual(['Progressing', 'Suspended']);
  });

  test('is not failed by the revision that it is replacing', () => {
    const rolling = made('Rollout.argoproj.io', { age: 9, status: { phase: 'Progressing', currentPodHash: 'new' } });
    const brokenOn = (hash) => {
      const metadata = { labels: { 'rollouts-pod-template-hash': hash } };
      const set = made('ReplicaSet.apps', { owner: rolling, metadata, status: { replicas: 1 } });
      return judge([rolling, set, brokenPod({ owner: set })]).status;
    };
    expect([brokenOn('old'), brokenOn('new')]).toEqual(['Progressing', 'Degraded']);
  });

  test('with no phase is done only once promoted', () => {
    const counts = { replicas: 1, updatedReplicas: 1, availableReplicas: 1 };
    expect(judge(rollout(counts)).reason).toBe('RollingOut');
    expect(judge(rollout({ ...counts, stableRS: 'new' })).status).toBe('Healthy');
  });

  test('that was aborted blames its analysis', () => {
    const aborted = rollout({ phase: 'Degraded', conditions: [condition('Progressing=False/RolloutAborted')] });
    const analysis = made('AnalysisRun.argoproj.io', { owner: aborted, status: { phase: 'Failed' } });
    expect(blamed(judge([aborted, analysis]))).toBe('AnalysisRun/one');
  });
});

describe('a Workflow', () => {
  const workflow = (status, options) => made('Workflow.argoproj.io', { status, ...options });
  const failedPod = (owner) => made('Pod', { name: 'step', owner, status: { phase: 'Failed' } });

  test('may run for as long as it needs, and retry its steps', () => {
    const running = workflow({ phase: 'Running' });
    expect(judge([running, failedPod(running)])).toMatchObject({ status: 'Progressing', deadline: null });
  });

  test('is not failed by a step that has failed while its logs are still being saved', () => {
    const running = workflow({ phase: 'Running' });
    const beside = (name, state) => {
      const containerStatuses = [
        { name, state },
        { name: 'main', state: { terminated: { exitCode: 1 } } },
      ];
      const metadata = { labels: { 'workflows.argoproj.io/workflow': 'one' } };
      const status = { phase: 'Running', containerStatuses };
      return judge([running, made('Pod', { owner: running, metadata, spec: { restartPolicy: 'Never' }, status })])
        .status;
    };
    expect(beside('wait', { running: {} })).toBe('Progressing');
    expect(beside('wait', { terminated: { exitCode: 0 } })).toBe('Progressing');
    expect(beside('istio-proxy', { running: {} })).toBe('Degraded');
  });

  test('blames the failed step, not the exit handler after it', () => {
    const failed = workflow({ phase: 'Failed' });
    const handler = made('Pod', { name: 'exit', owner: failed, age: 5, status: { phase: 'Succeeded' } });
    expect(blamed(judge([failed, failedPod(failed), handler]))).toBe('Pod/step');
  });

  test('is Suspended at a step that waits for someone', () => {
    const status = { phase: 'Running', nodes: { a: { type: 'Suspend', phase: 'Running', templateName: 'gate' } } };
    const at = (suspend) => judge(workflow(status, { spec: { templates: [{ name: 'gate', suspend }] } })).status;
    expect([at({}), at({ duration: '5m' })]).toEqual(['Suspended', 'Progressing']);
  });

  test('fails its CronWorkflow only while it is the last to have ended', () => {
    const schedule = made('CronWorkflow.argoproj.io');
    const failed = workflow({ phase: 'Failed' }, { owner: schedule });
    expect(judge([schedule, failed]).status).toBe('Degraded');
    expect(
      judge([schedule, failed, workflow({ phase: 'Succeeded' }, { name: 'two', age: 60, owner: schedule })]).status,
    ).toBe('Healthy');
  });
});
