import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { stepsOf, tasksOf } from '../../src/plan/plan.ts';
import { orderObjects } from '../../src/sources/order/order-objects.ts';
import { fuzzing } from '../support/fuzzing.ts';
import { annotated, configMap, inWave, labels, object } from './support.ts';

const manifestsIn = (task) => (task.kind === 'hook' ? [task.object] : task.objects).map(({ manifest }) => manifest);
const outline = (plan) => stepsOf(plan).map((step) => labels(step.tasks.flatMap(manifestsIn)).join(' '));

async function order(manifests, dialect) {
  const warnings = [];
  const context = { release: { name: 'r', namespace: 'home' }, event: 'install', warn: (it) => warnings.push(it) };
  const objects = manifests.map((manifest) => ({ manifest }));
  const rendering = await orderObjects(objects, context, { dialect });
  const { deploy } = rendering.plans;
  return { ...rendering, warnings, steps: outline(deploy), tasks: tasksOf(deploy) };
}
const stepsFor = async (...manifests) => (await order(manifests)).steps;

const template = (name, spec) => ({ metadata: { labels: { app: name } }, spec: { containers: [{}], ...spec } });
const deployment = (name, spec, metadata) =>
  object('apps/v1', 'Deployment', name, { spec: { template: template(name, spec) } }, metadata);
const job = (name, spec) => object('batch/v1', 'Job', name, { spec: { template: template(name, spec) } });
const service = (name, metadata) => object('v1', 'Service', name, { spec: { selector: { app: name } } }, metadata);
const namespace = (name, labels) => object('v1', 'Namespace', name, {}, { labels });
const crd = (kind, group, spec) =>
  object('apiextensions.k8s.io/v1', 'CustomResourceDefinition', kind.toLowerCase(), {
    spec: { group, scope: 'Namespaced', names: { kind, plural: `${kind.toLowerCase()}s` }, ...spec },
  });
const CACTUS = crd('Cactus', 'x.io', { names: { kind: 'Cactus', plural: 'cacti' } });
const cactus = (name) => object('x.io/v1', 'Cactus', name);
const webhook = (name, group, resource, fields) =>
  object('admissionregistration.k8s.io/v1', 'ValidatingWebhookConfiguration', name, {
    webhooks: [
      {
        rules: [{ apiGroups: [group], resources: [resource], operations: ['CREATE'] }],
        clientConfig: { service: { name, namespace: 'home' } },
        ...fields,
      },
    ],
  });
const W = 'ValidatingWebhookConfiguration';
const RBAC = 'rbac.authorization.k8s.io/v1';
const mayWrite = (account, group, resource) => [
  object(RBAC, 'ClusterRole', account, { rules: [{ apiGroups: [group], resources: [resource], verbs: ['update'] }] }),
  object(RBAC, 'ClusterRoleBinding', account, {
    roleRef: { kind: 'ClusterRole', name: account },
    subjects: [{ kind: 'ServiceAccount', name: account, namespace: 'home' }],
  }),
];
const mounting = (secretName) => ({ volumes: [{ secret: { secretName } }] });
const helmHook = (item, hook, weight) => annotated(item, { 'helm.sh/hook': hook, 'helm.sh/hook-weight': weight });
const argoHook = (item, hook, others) => annotated(item, { 'argocd.argoproj.io/hook': hook, ...others });

describe('with no annotations', () => {
  test('what need not wait is one step, with configuration before its users', async () => {
    expect(
      await stepsFor(deployment('web'), service('web'), configMap('b'), configMap('a'), namespace('unused')),
    ).toEqual(['Namespace/unused ConfigMap/a ConfigMap/b Service/web Deployment/web']);
  });

  test('namespaces and CRDs come first, and a workload is not gated before the resources that it may rest on', async () => {
    const elsewhere = configMap('c', {}, { namespace: 'other' });
    expect(await stepsFor(cactus('db'), deployment('app'), elsewhere, CACTUS, namespace('other'))).toEqual([
      'Namespace/other CustomResourceDefinition/cactus',
      'ConfigMap/c Deployment/app Cactus/db',
    ]);
  });

  test('an intercepted object waits for its webhook, and is marked so', async () => {
    const all = [cactus('a'), webhook('op', 'x.io', 'cacti'), service('op'), deployment('op'), CACTUS];
    const { steps, tasks } = await order(all);
    expect(steps).toEqual([`CustomResourceDefinition/cactus Service/op Deployment/op ${W}/op`, 'Cactus/a']);
    expect(tasks.flatMap(({ objects }) => objects).filter((it) => it.awaitsWebhook)).toEqual([
      { manifest: cactus('a'), awaitsWebhook: true },
    ]);
  });

  test('a webhook that sees everything does not wait for itself', async () => {
    const pod = { serviceAccountName: 'op', containers: [{ args: ['--db=db.home.svc:5432'] }], ...mounting('tls') };
    const own = [object('v1', 'ServiceAccount', 'op'), object('v1', 'Secret', 'tls'), ...mayWrite('op', 'y', 'z')];
    const others = [configMap('op'), deployment('web'), namespace('late')];
    const backend = [service('op'), deployment('op', pod), service('db'), deployment('db')];
    expect(await stepsFor(webhook('op', '*', '*'), ...own, ...others, ...backend)).toEqual([
      'ServiceAccount/op Secret/tls ClusterRole/op ClusterRoleBinding/op Service/db Service/op Deployment/db Deployment/op',
      `${W}/op`,
      'Namespace/late ConfigMap/op Deployment/web',
    ]);
  });

  test.each([
    ['its failures are ignored', { failurePolicy: 'Ignore' }],
    [
      'its selector spares them',
      { objectSelector: { matchExpressions: [{ key: 'app', operator: 'NotIn', values: ['op'] }] } },
    ],
  ])('a pod webhook goes with its own pods when %s', async (_, fields) => {
    expect(
      await stepsFor(webhook('op', '', 'pods', fields), service('op'), deployment('op'), deployment('web')),
    ).toEqual([`Service/op Deployment/op ${W}/op`, 'Deployment/web']);
  });

  test.each([
    [{ namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': 'other' } } }, 1],
    [{ namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': 'home' } } }, 2],
    [{ namespaceSelector: { matchLabels: { unknown: 'yes' } } }, 2],
    [{ objectSelector: { matchLabels: { guarded: 'yes' } } }, 1],
    [{ rules: [{ apiGroups: [''], resources: ['configmaps'], operations: ['DELETE'] }] }, 1],
    [{ rules: [{ apiGroups: [''], resources: ['configmaps/status'], operations: ['*'] }] }, 1],
    [{ rules: [{ apiGroups: ['*'], resources: ['*/*'], operations: ['*'], scope: 'Cluster' }] }, 1],
  ])('only what a webhook may see waits: %j', async (fields, count) => {
    expect(await stepsFor(webhook('op', '', 'configmaps', fields), configMap('c'))).toHaveLength(count);
  });

  test('cert-manager, an operator with a Certificate, and its resource go in that order', async () => {
    const CM = 'cert-manager.io';
    const certManager = [
      ...[crd('Certificate', CM), crd('Issuer', CM), webhook('cm', CM, '*'), service('cm'), deployment('cm')],
      deployment('injector', { serviceAccountName: 'injector' }),
      ...mayWrite('injector', 'admissionregistration.k8s.io', 'validatingwebhookconfigurations'),
      deployment('issuer', { serviceAccountName: 'issuer' }),
      ...mayWrite('issuer', CM, 'certificates'),
    ];
    const operator = [
      ...[
        CACTUS,
        webhook('op', '*', '*', { failurePolicy: 'Ignore' }),
        service('op'),
        deployment('op', mounting('tls')),
      ],
      object(`${CM}/v1`, 'Certificate', 'serving', { spec: { secretName: 'tls', issuerRef: { name: 'self' } } }),
      object(`${CM}/v1`, 'Issuer', 'self'),
    ];
    const steps = await stepsFor(cactus('a'), ...operator, ...certManager);
    const stepOf = (label) => steps.findIndex((step) => step.split(' ').includes(label));
    expect(['Deployment/cm', 'Deployment/injector', `${W}/cm`].map(stepOf)).toEqual([0, 0, 0]);
    const second = ['Deployment/issuer', 'Issuer/self', 'Certificate/serving', 'Deployment/op', `${W}/op`];
    expect(second.map(stepOf)).toEqual([1, 1, 1, 1, 1]);
    expect(steps[2]).toBe('Cactus/a');
  });

  test("a Job that makes the webhook's Secret is not held back", async () => {
    const certs = [job('certs', { serviceAccountName: 'certs' }), ...mayWrite('certs', '', 'secrets')];
    const all = [
      webhook('op', 'batch', 'jobs'),
      service('op'),
      deployment('op', mounting('tls')),
      job('other'),
      ...certs,
    ];
    expect(await stepsFor(...all)).toEqual([
      `ClusterRole/certs ClusterRoleBinding/certs Service/op Deployment/op Job/certs ${W}/op`,
      'Job/other',
    ]);
  });

  test('a converted resource waits for the conversion webhook, and an aggregated one for its APIService', async () => {
    const conversion = {
      strategy: 'Webhook',
      webhook: { clientConfig: { service: { name: 'op', namespace: 'home' } } },
    };
    const api = object('apiregistration.k8s.io/v1', 'APIService', 'v1.y.io', {
      spec: { group: 'y.io', service: { name: 'op', namespace: 'home' } },
    });
    const all = [cactus('a'), object('y.io/v1', 'Y', 'b'), crd('Cactus', 'x.io', { conversion }), api];
    expect(await stepsFor(...all, service('op'), deployment('op'), namespace('home'))).toEqual([
      'Namespace/home',
      'CustomResourceDefinition/cactus Service/op Deployment/op APIService/v1.y.io',
      'Cactus/a Y/b',
    ]);
  });

  test('any mix of webhooks, references and hooks gives a plan that has each object once', async () => {
    const name = fc.constantFrom('a', 'b', 'c');
    const conversion = (it) => ({
      strategy: 'Webhook',
      webhook: { clientConfig: { service: { name: it, namespace: 'home' } } },
    });
    const pod = fc.tuple(name, name).map(([account, word]) => ({
      ...mounting(word),
      serviceAccountName: account,
      containers: [{ args: ['patch', word] }],
    }));
    const one = fc.oneof(
      fc.tuple(name, fc.constantFrom('*', 'pods', 'cacti')).map(([it, resource]) => [webhook(it, '*', resource)]),
      fc.tuple(name, pod).map(([it, spec]) => [service(it), deployment(it, spec)]),
      fc.tuple(name, pod).map(([it, spec]) => [job(it, spec)]),
      name.map((it) => [cactus(it), crd('Cactus', 'x.io', { conversion: conversion(it) })]),
      name.map((it) => [object('x.io/v1', 'Certificate', it, { spec: { secretName: it } }), namespace('home')]),
      name.map((it) => mayWrite(it, '*', '*')),
    );
    const mark = fc.constantFrom(
      (it) => it,
      (it) => it,
      (it) => inWave(it, 1),
      (it) => helmHook(it, 'post-install'),
    );
    await fc.assert(
      fc.asyncProperty(fc.array(fc.tuple(one, mark), { maxLength: 14, size: 'max' }), async (parts) => {
        const all = parts.flatMap(([objects, marked]) => objects.map(marked));
        const unique = [...new Map(all.map((it) => [labels([it])[0], it])).values()];
        const planned = (await stepsFor(...unique)).flatMap((step) => step.split(' '));
        expect(planned.sort()).toEqual(labels(unique).sort());
      }),
      fuzzing(300),
    );
  });
});

describe('waves and hooks', () => {
  test('phases come before waves, which are numbers', async () => {
    const waves = [10, -1, 2].map((wave) => inWave(configMap(`w${wave}`), wave));
    const late = argoHook(job('pre'), 'PreSync', { 'argocd.argoproj.io/sync-wave': '99' });
    const hooks = [argoHook(job('post'), 'PostSync'), argoHook(job('sync'), 'Sync'), argoHook(job('no'), 'Skip'), late];
    expect(await stepsFor(...waves, configMap('none'), ...hooks)).toEqual([
      ...['Job/pre', 'ConfigMap/w-1', 'ConfigMap/none Job/sync', 'ConfigMap/w2', 'ConfigMap/w10', 'Job/post'],
    ]);
  });

  test('a Service stays a wave ahead of its pods, and a Namespace or CRD moves up to its first user', async () => {
    const early = argoHook(cactus('a'), 'PreSync');
    expect(
      await stepsFor(service('web'), inWave(deployment('web'), 1), inWave(namespace('home'), 5), CACTUS, early),
    ).toEqual(['Namespace/home CustomResourceDefinition/cactus', 'Cactus/a', 'Service/web', 'Deployment/web']);
  });

  test("Helm's hooks tell install from upgrade, except in an Application", async () => {
    const hooks = [
      helmHook(job('a'), 'pre-install,post-upgrade'),
      helmHook(job('b'), 'post-rollback', '1'),
      helmHook(job('t'), 'test'),
    ];
    const events = async (dialect) => (await order(hooks, dialect)).tasks.map((task) => task.events.join());
    expect(await events('helm')).toEqual(['install', 'upgrade', 'rollback']);
    expect(await events('argocd')).toEqual(['install,upgrade,rollback', 'install,upgrade,rollback']);
  });

  test("Helm's Jobs of one weight take turns, and Argo CD's run together", async () => {
    const hooks = [job('b'), job('a'), configMap('z')].map((it) => helmHook(it, 'pre-install', '5'));
    hooks.push(helmHook(job('c'), 'pre-install', '-5'));
    expect((await order(hooks, 'helm')).steps).toEqual(['Job/c', 'ConfigMap/z Job/a', 'Job/b']);
    expect((await order(hooks, 'argocd')).steps).toEqual(['Job/c', 'ConfigMap/z Job/a Job/b']);
  });

  test('a weight orders an ordinary object, except in a chart', async () => {
    const all = [configMap('a'), annotated(configMap('b'), { 'helm.sh/hook-weight': '-1' })];
    expect((await order(all, 'plain')).steps).toEqual(['ConfigMap/b', 'ConfigMap/a']);
    expect((await order(all, 'helm')).steps).toEqual(['ConfigMap/a ConfigMap/b']);
  });

  test("Argo CD's hook wins over Helm's, and the delete policies of both add up", async () => {
    const both = argoHook(job('a'), 'PostSync', {
      'helm.sh/hook': 'pre-install',
      'helm.sh/hook-delete-policy': 'hook-failed',
      'argocd.argoproj.io/hook-delete-policy': 'HookSucceeded',
    });
    const { plans, tasks } = await order([both, argoHook(job('b'), 'PostSync')]);
    expect(plans.deploy.phases.map(({ name }) => name)).toEqual(['PostSync']);
    expect(tasks.map((task) => task.deletePolicies)).toEqual([['succeeded', 'failed'], ['before-creation']]);
  });

  test("as in Argo CD, Skip counts only alone, and Helm's hook stands in for an unknown one", async () => {
    const helm = { 'helm.sh/hook': 'post-install' };
    const all = [
      argoHook(job('a'), 'Skip,PreSync'),
      argoHook(job('b'), 'Later', helm),
      argoHook(job('c'), 'Skip', helm),
    ];
    expect((await order(all, 'argocd')).steps).toEqual(['Job/a', 'Job/b']);
  });

  test('failure and delete hooks are plans of their own', async () => {
    const all = [argoHook(job('a'), 'SyncFail'), helmHook(job('b'), 'pre-delete'), argoHook(job('c'), 'PostDelete')];
    const { steps, onFailure, beforeDelete, afterDelete } = await order(all);
    expect([steps, ...[onFailure, beforeDelete, afterDelete].map(outline)]).toEqual([
      [],
      ['Job/a'],
      ['Job/b'],
      ['Job/c'],
    ]);
  });

  test('a webhook whose CA a post-install Job fills in is gated with that Job', async () => {
    const patch = helmHook(job('patch', { containers: [{ args: ['patch', '--webhook-name=op'] }] }), 'post-install');
    expect(await stepsFor(webhook('op', 'x.io', 'cacti'), service('op'), deployment('op'), patch)).toEqual([
      'Service/op Deployment/op',
      `Job/patch ${W}/op`,
    ]);
  });

  test('sync options reach the object', async () => {
    const options = 'Prune=false, Delete=confirm,Validate=false,Replace=true,SkipDryRunOnMissingResource=true';
    const { tasks } = await order([annotated(configMap('a'), { 'argocd.argoproj.io/sync-options': options })]);
    expect(tasks[0].objects).toMatchObject([
      { noPrune: true, keep: true, skipValidation: true, replace: 'update', kindComesLater: true },
    ]);
  });

  test('mistakes are named', async () => {
    const typos = [argoHook(job('a'), 'Presync'), inWave(job('b'), 'one'), configMap('c'), configMap('c', { a: 'b' })];
    expect((await order(typos)).warnings).toEqual([
      expect.stringMatching(/^Job\/a: "Presync".*did you mean PreSync/),
      'Job/a is a hook for no known event, so it is never applied',
      expect.stringMatching(/^Job\/b: .*"one" is not a whole number/),
      expect.stringMatching(/^ConfigMap\/c is in the source more than once/),
    ]);
    await expect(order([annotated(job('a'), { 'argocd.argoproj.io/sync-wave': 1 })])).rejects.toThrow('in quotes');
    await expect(order([{ ...job('a'), metadata: { generateName: 'a-' } }])).rejects.toThrow(
      'Job/a- has only a generateName',
    );
  });
});
