import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { assess } from '../../src/index.ts';
import { ago, judge, NOW } from '../support/judging.ts';
import { condition, crashLooping, object, ownedBy, pod, running, waiting } from '../support/objects.ts';
import { verdict } from '../support/process.ts';

const DAY = 86_400;
const APP = 'spec.template.spec.containers[app]';
const REVISION = 'deployment.kubernetes.io/revision';

const template = (container = {}, { metadata, ...spec } = {}) => ({
  metadata: { labels: { app: 'web' }, ...metadata },
  spec: { containers: [{ name: 'app', image: 'shop/web:1', ...container }], ...spec },
});
const NEW_IMAGE = template({ image: 'shop/web:2' });
const write = (manager, age) => ({ manager, time: ago(age), fieldsV1: { 'f:spec': { 'f:template': {} } } });

/** A Deployment whose newest revision is `age` seconds old. `earlier` is the template and pod counts of each before it. */
function rollout(current, { earlier = [[template(), 1, 1]], age = 120, state = crashLooping(), metadata, done } = {}) {
  const all = [...earlier, [current, 1, 0]];
  const progress = condition('Progressing', 'True', age, {
    reason: done ? 'NewReplicaSetAvailable' : 'ReplicaSetUpdated',
  });
  const parent = object('apps/v1', 'Deployment', 'web', {
    metadata: { managedFields: [write('alice', age)], ...metadata },
    spec: { replicas: 1, template: current },
    status: { observedGeneration: 2, replicas: 1, updatedReplicas: 1, conditions: [progress] },
  });
  const sets = all.map(([spec, replicas, readyReplicas], index) =>
    object('apps/v1', 'ReplicaSet', `web-${index + 1}`, {
      metadata: {
        ...ownedBy(parent),
        annotations: { [REVISION]: String(index + 1) },
        creationTimestamp: ago(age + (earlier.length - index) * DAY),
      },
      spec: { replicas, template: spec },
      status: { observedGeneration: 1, replicas, readyReplicas, availableReplicas: readyReplicas },
    }),
  );
  return [parent, ...sets, pod('web-new', state, { age, metadata: ownedBy(sets.at(-1)) })];
}

const causeOf = (objects) => {
  const { cause, suspect } = judge(objects);
  return cause ?? suspect;
};
const changeOf = (objects) => causeOf(objects).change;
const asFile = (items) => JSON.stringify({ apiVersion: 'v1', kind: 'List', items });
const run = async (args, input) =>
  (await verdict([...args, '--from', '-', '--now', NOW.toISOString()], { input })).stdout;

describe('the fields that changed', () => {
  const env = (...pairs) => ({ env: pairs.map(([name, value]) => ({ name, value })) });
  const fromSecret = (name) => ({ env: [{ name: 'A', valueFrom: { secretKeyRef: { name, key: 'k' } } }] });
  const probe = (path) => ({ readinessProbe: { httpGet: { path, port: 80 } } });
  const memory = (amount) => ({ resources: { limits: { memory: amount } } });
  test.each([
    [{}, { image: 'shop/web:2' }, { path: `${APP}.image`, from: 'shop/web:1', to: 'shop/web:2' }],
    [memory('1Gi'), memory('8Mi'), { path: `${APP}.resources.limits.memory`, from: '1Gi', to: '8Mi' }],
    [{ resources: {} }, memory('8Mi'), { path: `${APP}.resources.limits.memory`, to: '8Mi' }],
    [probe('/'), probe('/up'), { path: `${APP}.readinessProbe.httpGet.path`, from: '/', to: '/up' }],
    [probe('/'), probe('/?k=hunter2'), { path: `${APP}.readinessProbe.httpGet.path` }],
    [env(['A', 'hunter1']), env(['A', 'hunter2']), { path: `${APP}.env[A].value` }],
    [env(['A', 'x']), env(['B', 'hunter2'], ['A', 'x']), { path: `${APP}.env[B].value` }],
    [env(['A', 'hunter2'], ['B', 'x']), env(['B', 'x']), { path: `${APP}.env[A].value` }],
    [env(['A', 1]), env(['A', 2]), { path: `${APP}.env[A].value` }],
    [{}, env(['EMPTY']), { path: `${APP}.env[EMPTY]` }],
    [fromSecret('db'), fromSecret('bd'), { path: `${APP}.env[A].valueFrom.secretKeyRef.name`, from: 'db', to: 'bd' }],
    [{ args: ['-p', 'hunter1'] }, { args: ['-p', 'hunter2'] }, { path: `${APP}.args` }],
    [{ newField: 'hunter1' }, { newField: 'hunter2' }, { path: `${APP}.newField` }],
  ])('%j to %j', (before, after, field) => {
    const objects = rollout(template(after), { earlier: [[template(before), 1, 1]] });
    expect(changeOf(objects).fields).toEqual([field]);
    expect(JSON.stringify(assess(objects, { now: NOW }))).not.toContain('hunter');
  });
});

describe('the revision that is compared', () => {
  test.each([
    ['the one before, which still serves', {}, { revision: '2', previous: '1', previousServes: true }],
    [
      'the one that serves, behind another that failed',
      {
        earlier: [
          [template(), 1, 1],
          [template({ image: 'shop/bad' }), 0, 0],
        ],
      },
      { revision: '3', previous: '1', previousServes: true },
    ],
    ['one that was replaced minutes ago', { earlier: [[template(), 0, 0]], done: true }, { previousServes: false }],
    ['one from days ago, if the rollout never ended', { age: 3 * DAY }, { previous: '1' }],
    [
      'one from days ago, if the new one has crashed ever since',
      { age: DAY, done: true, earlier: [[template(), 0, 0]], state: { ...crashLooping(), restartCount: 280 } },
      { previous: '1' },
    ],
  ])('is %s', (_, options, change) => {
    expect(changeOf(rollout(NEW_IMAGE, options))).toMatchObject(change);
  });

  test.each([
    ['the first revision', { earlier: [] }],
    ['a revision that worked for days', { age: 3 * DAY, done: true, earlier: [[template(), 0, 0]] }],
    ['a fault that the old revision has too', { earlier: [[template(), 1, 0]] }],
    ['an ordinary start', { age: 5, state: waiting('ContainerCreating') }],
  ])('is none for %s', (_, options) => {
    const cause = causeOf(rollout(NEW_IMAGE, options));
    expect(cause.change).toBeUndefined();
    expect(cause.fix).not.toContain('undo');
  });

  test('is given for a start that has become late', () => {
    expect(changeOf(rollout(NEW_IMAGE, { state: running(110, { ready: false }) })).previous).toBe('1');
  });
});

test.each([
  ['wrote just before the revision', [write('bob', DAY + 120), write('alice', 121)], { by: 'alice', at: ago(121) }],
  ['wrote it, while another wrote later', [write('alice', 120), write('bob', 30)], { by: 'alice', at: ago(120) }],
  ['has written again since', [write('alice', 30)], { by: 'alice', at: ago(120) }],
  ['only removed a field', [write('bob', DAY + 120)], { at: ago(120) }],
  [
    'only scaled it',
    [{ manager: 'hpa', time: ago(120), fieldsV1: { 'f:spec': { 'f:replicas': {} } } }],
    { at: ago(120) },
  ],
])('when a manager %s', (_, managedFields, wanted) => {
  const { by, at } = changeOf(rollout(NEW_IMAGE, { metadata: { managedFields } }));
  expect({ by, at }).toEqual(wanted);
});

describe('the way back', () => {
  const helm = { annotations: { 'meta.helm.sh/release-name': 'shop', 'meta.helm.sh/release-namespace': 'shop' } };
  const argo = { labels: { 'argocd.argoproj.io/instance': 'shop' } };
  const by = (manager) => ({ managedFields: [write(manager, 120)] });
  const UNDO = 'kubectl rollout undo deployment/web --to-revision=1 -n shop';
  test.each([
    [{}, UNDO],
    [{ ...helm, ...by('helm') }, 'helm rollback shop -n shop'],
    [{ ...helm, ...by('kubectl-set') }, UNDO],
    [{ annotations: { 'kube-verdict/release': 'shop' }, ...by('verdict') }, 'verdict rollback shop -n shop'],
  ])('of %j is a command', (metadata, command) => {
    expect(causeOf(rollout(NEW_IMAGE, { metadata })).steps.at(-1).command).toBe(command);
  });

  test.each([
    [{ ...argo, ...by('argocd-controller') }, 'the source of Argo CD Application shop'],
    [{ ...helm, labels: { 'helm.toolkit.fluxcd.io/name': 'shop' }, ...by('helm-controller') }, 'HelmRelease shop'],
    [ownedBy(object('example.io/v1', 'Shop', 'main')), 'Shop/main'],
  ])('of %j is what to revert', (metadata, source) => {
    expect(causeOf(rollout(NEW_IMAGE, { metadata })).steps.at(-1)).toEqual({ text: expect.stringContaining(source) });
  });

  test('is not offered after a mere restart', () => {
    const annotations = { 'kubectl.kubernetes.io/restartedAt': ago(120) };
    const { change, fix } = causeOf(rollout(template({}, { metadata: { annotations } })));
    expect(change.previousServes).toBe(true);
    expect(fix).not.toContain('undo');
  });
});

describe.concurrent('the command', () => {
  const secretive = (value) => template({ env: [{ name: 'MODE', value }] });
  const input = asFile(rollout(secretive('hunter2'), { earlier: [[secretive('hunter1'), 1, 1]] }));

  test.each(['tree', 'markdown', 'junit'])('prints it as %s', async (format) => {
    expect(await run(['check', '-o', format], input)).toContain(
      'Revision 2 (by alice, 2m ago) changed env MODE; revision 1 still serves',
    );
  });

  test('replays it from a snapshot, which depends on no value', async () => {
    const snapshot = await run(['snapshot'], input);
    const [live, replayed] = await Promise.all([input, snapshot].map((text) => run(['check', '-o', 'json'], text)));
    expect(JSON.parse(replayed).causes).toEqual(JSON.parse(live).causes);
    expect(await run(['snapshot'], input.replaceAll('hunter', 'other'))).toBe(snapshot);
  });
});

describe.concurrent('a Helm release in a file', () => {
  function record(version, status, objects, { age = 60, description = '' } = {}) {
    const manifest = objects.map((one) => JSON.stringify(one)).join('\n---\n');
    const packed = gzipSync(
      JSON.stringify({ version, manifest, info: { status, description, last_deployed: ago(age) } }),
    );
    const labels = { owner: 'helm', name: 'shop', status, version: String(version) };
    return object('v1', 'Secret', `sh.helm.release.v1.shop.v${version}`, {
      metadata: { labels, creationTimestamp: ago(age), managedFields: [{ manager: 'helm', time: ago(age) }] },
      data: { release: btoa(packed.toString('base64')) },
    });
  }
  const causeIn = async (...items) => {
    const stdout = await run(['check', 'helm/shop', '-o', 'json'], asFile(items));
    expect(stdout).not.toContain('hunter');
    return JSON.parse(stdout).causes[0];
  };
  const parts = (value) => [
    object('v1', 'Secret', 'db', { stringData: { name: value } }),
    object('v1', 'ConfigMap', 'web', { metadata: { labels: { chart: value } }, data: { image: value, same: 'x' } }),
    object('example.io/v1', 'Shop', 'main', { spec: { host: value } }),
  ];

  test('names what differs from the last revision that worked, in any order of records', async () => {
    const added = object('v1', 'Service', 'web');
    const { change, steps } = await causeIn(
      record(2, 'deployed', parts('hunter1')),
      record(4, 'failed', [...parts('hunter2'), added]),
      record(1, 'superseded', []),
      record(3, 'failed', []),
    );
    expect(change).toMatchObject({ revision: '4', previous: '2', by: 'helm', at: ago(60) });
    expect(change.fields).toEqual([
      { path: 'Secret/db stringData.name' },
      { path: 'ConfigMap/web data.image' },
      { path: 'Shop/main spec.host' },
      { path: 'Service/web', to: 'present' },
    ]);
    expect(steps.at(-1).command).toBe('helm rollback shop 2 -n shop');
  });

  test.each([
    ['helm', '8', 'helm rollback shop 7 -n shop'],
    ['kubectl-set', '2', 'kubectl rollout undo deployment/web --to-revision=1 -n shop'],
  ])('whose Deployment %s changed has revision %s', async (manager, revision, command) => {
    const web = (spec) => [object('apps/v1', 'Deployment', 'web', { spec: { template: spec } })];
    const { change, steps } = await causeIn(
      record(8, 'deployed', web(NEW_IMAGE), { age: 120 }),
      record(7, 'superseded', web(template()), { age: DAY }),
      ...rollout(NEW_IMAGE, { metadata: { managedFields: [write(manager, 120)] } }),
    );
    expect(change).toMatchObject({ revision, previousServes: true });
    expect(steps.filter(({ text }) => text.startsWith('Or ')).map((step) => step.command)).toEqual([command]);
  });
});
