import { describe, expect, test } from 'vitest';
import { assess } from '../../../src/index.ts';
import { ago, blamed } from '../../support/judging.ts';
import { brokenPod, HOUR, loneDeployment, made, saying, workingPod } from '../../support/objects.ts';
import { verdict } from '../../support/process.ts';
import { BLOCKED, EXISTS, freshly, judge, reads } from './readings.ts';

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
    const verdict = judge([application(), loneDeployment(0)]);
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
      judge([application({ sync, resources: [WEB, entry] }), loneDeployment(1), pod]).status;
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
    expect(judge([hydrated, loneDeployment(1)]).status).toBe(status);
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
      const verdict = judge([application({ destination }), loneDeployment(0)]);
      expect(verdict).toMatchObject({ status: 'Healthy', children: [] });
      expect(verdict.message).toMatch(/unverified: it deploys to .*east/);
    },
  );

  test('that is out of sync runs to a deadline that its heartbeat does not move', () => {
    const drifted = (seconds) =>
      judge([
        application({ sync: 'OutOfSync', operationState: { phase: 'Succeeded', finishedAt: ago(seconds) } }),
        loneDeployment(1),
      ]);
    expect(drifted(30)).toMatchObject({ status: 'Progressing', reason: 'OutOfSync' });
    expect(drifted(HOUR).cause.fix).toContain('argocd app sync argocd/one');
  });

  test('is Progressing while it syncs, until a hook that it waits for fails', () => {
    const syncResult = { resources: [{ ...POD, hookType: 'PreSync', hookPhase: 'Running' }] };
    const syncing = application({ operationState: { phase: 'Running', startedAt: ago(30), syncResult } });
    expect(judge([syncing, loneDeployment(1)])).toMatchObject({ status: 'Progressing', reason: 'Syncing' });
    expect(blamed(judge([syncing, loneDeployment(1), brokenPod()]))).toBe('Pod/broken');
  });

  test('is Degraded by a failed sync, until a later revision is in sync', () => {
    const operationState = { phase: 'Failed', message: 'field is immutable', syncResult: { revision: 'aaa' } };
    const at = (revision) =>
      judge([application({ sync: { status: 'Synced', revision }, operationState }), loneDeployment(1)]);
    expect(at('aaa').cause).toMatchObject({ reason: 'SyncFailed', message: expect.stringContaining('immutable') });
    expect(at('bbb').status).toBe('Healthy');
  });

  test('is not Healthy on a status about another source', () => {
    const sync = { status: 'Synced', comparedTo: { source: { repoURL: 'git', targetRevision: 'v1' } } };
    const at = (targetRevision) =>
      judge([application({ sync, source: { repoURL: 'git', targetRevision } }), loneDeployment(1)]);
    expect(at('v1').status).toBe('Healthy');
    expect(at('v2').reason).toBe('NotObserved');
  });

  test('is failed by an error condition, but not by a warning', () => {
    const noting = (type) =>
      judge([application({ conditions: [{ type, message: 'oh', lastTransitionTime: ago(HOUR) }] }), loneDeployment(1)]);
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

reads('AppProject.argoproj.io', [[EXISTS, 'configuration', undefined]]);

reads('ApplicationSet.argoproj.io', [
  [BLOCKED, 'no steps', freshly('ResourcesUpToDate=True', 'InvalidRolloutConfig=True/InvalidRolloutConfig: no steps')],
]);

describe('an Application whose status repeats its source', () => {
  const reasonFor = (wanted, compared, destination = HERE) => {
    const source = { repoURL: 'https://git.example.com/shop.git', path: 'chart' };
    const sync = { status: 'Synced', comparedTo: { source: { ...source, ...compared }, destination } };
    return judge([application({ source: { ...source, ...wanted }, sync }), loneDeployment(1)]).reason;
  };
  const values = (valuesObject) => ({ helm: { valuesObject } });

  test.each([
    [{ kustomize: { images: ['web:2'] } }, { kustomize: { images: ['web:1'] } }],
    [{ helm: { values: 'tag: 2' } }, { helm: { values: 'tag: 1' } }],
    [values({ tag: 1, ingress: { enabled: false } }), values({ tag: 1 })],
    [{}, { helm: { valueFiles: ['prod.yaml'] } }],
  ])('is not observed with %j after %j', (wanted, compared) => {
    expect(reasonFor(wanted, compared)).toBe('NotObserved');
  });

  test.each([
    [{ directory: { recurse: false, jsonnet: {} }, helm: { parameters: [] }, targetRevision: '' }, {}],
    [values({ a: 1, b: 2, removed: null }), values({ b: 2, a: 1 })],
  ])('is current with %j after %j', (wanted, compared) => {
    expect(reasonFor(wanted, compared)).toBe('Ready');
  });

  test('is not observed after a change of destination', () => {
    expect(reasonFor({}, {}, { ...HERE, namespace: 'old' })).toBe('NotObserved');
  });
});

test('the snapshot of an Application with a changed Helm parameter holds neither value', async () => {
  const source = (value) => ({
    repoURL: 'https://git.example.com/shop.git',
    helm: { parameters: [{ name: 'db', value }] },
  });
  const sync = { status: 'Synced', comparedTo: { source: source('old-hunter2'), destination: HERE } };
  const input = JSON.stringify(application({ source: source('new-hunter2'), sync }));
  const { stdout } = await verdict(['snapshot', '--from', '-', '--now', ago(0)], { input });
  expect(stdout).not.toContain('hunter2');
  expect(assess([JSON.parse(stdout)]).resources[0].reason).toBe('NotObserved');
});
