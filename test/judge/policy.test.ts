import { describe, expect, test } from 'vitest';
import { assess } from '../../src/index.ts';
import { ago, judge, NOW } from '../support/judging.ts';
import { crashLooping, deployment, object, ownedBy, pod, running, waiting } from '../support/objects.ts';

const annotated = (annotations) => ({ metadata: { annotations } });

describe('deadlines', () => {
  const slow = (options) =>
    deployment([running(100, { ready: false })], { age: 100, spec: { progressDeadlineSeconds: 300 }, ...options });

  test("come from the annotation, then an override, then the option, then the object's field", () => {
    const overrides = [{ match: { kind: 'deploy', name: 'w*' }, deadline: 500_000 }];
    const everything = { overrides, deadline: 400_000 };
    expect(judge(slow(annotated({ 'kube-verdict/deadline': '1h' })), everything).deadline).toBe(ago(-3500));
    expect(judge(slow(), everything).deadline).toBe(ago(-400));
    expect(judge(slow(), { deadline: 400_000 }).deadline).toBe(ago(-300));
    expect(judge(slow()).deadline).toBe(ago(-200));
  });

  test('can be switched off', () => {
    expect(judge(slow(annotated({ 'kube-verdict/deadline': 'none' }))).deadline).toBeNull();
    expect(judge(slow(), { deadline: Infinity }).deadline).toBeNull();
  });

  test('an annotation that is no duration is pointed out', () => {
    expect(judge(slow(annotated({ 'kube-verdict/deadline': 'soon' }))).notes[0]).toContain(
      '"soon" is neither a duration',
    );
  });

  test('a parent takes the latest of its children', () => {
    const [parent, set, first] = deployment([running(500, { ready: false }), running(500, { ready: false })], {
      age: 500,
    });
    const younger = pod('young', running(10, { ready: false }), { age: 10, metadata: ownedBy(set) });
    expect(judge([parent, set, first, younger]).deadline).toBe(ago(-590));
  });

  test('the grace can be set', () => {
    const blocked = pod('p', waiting('CreateContainerConfigError', 'secret "a" not found'), { age: 30 });
    expect(judge(blocked).status).toBe('Degraded');
    expect(judge(blocked, { grace: 60_000 })).toMatchObject({
      status: 'Progressing',
      patience: 'blocked',
      deadline: ago(-30),
    });
  });
});

describe('what counts', () => {
  const statusOf = (objects, options) => assess(objects, { now: NOW, ...options }).status;
  const silent = object('example.io/v1', 'Thing', 'quiet');

  test.each(['kube-verdict/ignore', 'argocd.argoproj.io/ignore-healthcheck'])(
    '%s shows an object without counting it',
    (key) => {
      const report = assess([pod('good'), pod('bad', crashLooping(), annotated({ [key]: 'true' }))], { now: NOW });
      expect(report.status).toBe('Healthy');
      expect(report.resources[0]).toMatchObject({ name: 'bad', status: 'Degraded', ignored: true });
    },
  );

  test('a parent that waits only for an ignored child is ignored too', () => {
    expect(
      statusOf(deployment([crashLooping()]), { overrides: [{ match: { reason: 'CrashLoop' }, ignore: true }] }),
    ).toBe('Healthy');
    expect(
      statusOf(deployment([crashLooping()]), { overrides: [{ match: { reason: 'OOMKilled' }, ignore: true }] }),
    ).toBe('Degraded');
  });

  test('an object with no status decides only alone, or when strict', () => {
    expect(assess([silent, pod('p')], { now: NOW })).toMatchObject({
      status: 'Healthy',
      warnings: [expect.stringContaining('Thing/quiet')],
    });
    expect(statusOf([silent])).toBe('Unknown');
    expect(statusOf([silent, pod('p')], { strict: true })).toBe('Unknown');
  });

  test.each(['Node', 'ConfigMap', 'Pod'])('a failing pod is not hidden behind the %s that owns it', (kind) => {
    const owner = kind === 'Pod' ? pod('owner') : object('v1', kind, 'owner');
    const { resources } = assess([owner, pod('p', crashLooping(), { metadata: ownedBy(owner) })], { now: NOW });
    expect(resources).toContainEqual(expect.objectContaining({ name: 'p', status: 'Degraded' }));
  });

  test('judging nothing is not success', () => {
    expect(assess([42, { kind: 'Pod' }])).toMatchObject({
      status: 'Unknown',
      warnings: ['Left out 2 values with no kind or no name'],
    });
  });

  test.each([['oops'], [{ conditions: 'oops' }], [{ containerStatuses: [{ restartCount: {} }] }]])(
    'the status %j is Unknown',
    (status) => {
      expect(judge({ ...pod('p'), status })).toMatchObject({ status: 'Unknown', reason: 'MalformedStatus' });
    },
  );

  test('typed lists and Date fields are read', () => {
    const { kind: _, apiVersion: __, ...item } = pod('p', running(1, { ready: false }), { age: 700 });
    const dated = JSON.parse(JSON.stringify(item), (_key, value) => (/^\d{4}-/.test(value) ? new Date(value) : value));
    expect(assess([{ apiVersion: 'v1', kind: 'PodList', items: [dated] }], { now: NOW }).resources[0].reason).toBe(
      'NotReady',
    );
  });
});

describe('fixes', () => {
  const fixFor = (metadata) => judge(deployment([waiting('InvalidImageName', 'bad')], { metadata })).cause.fix;

  test.each([
    [{}, 'in Deployment/web: kubectl edit deployment/web -n shop'],
    [{ annotations: { 'meta.helm.sh/release-name': 'shop' } }, 'in the chart or values of Helm release shop'],
    [
      { annotations: { 'argocd.argoproj.io/tracking-id': 'store:apps/Deployment:shop/web' } },
      'in the source of Argo CD Application store',
    ],
    [ownedBy(object('example.io/v1', 'Shop', 'main')), 'kubectl edit shop.example.io/main -n shop'],
  ])('name the thing to edit for %j', (metadata, where) => {
    expect(fixFor(metadata)).toContain(where);
  });

  test('quote a hostile name', () => {
    expect(judge(pod("a'; rm -rf $HOME", crashLooping())).cause.fix).toContain(
      `kubectl logs 'pod/a'\\''; rm -rf $HOME' -c app`,
    );
  });
});
