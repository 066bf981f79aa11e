import { describe, expect, test } from 'vitest';
import { isCustomGroup } from '../../src/objects/api-groups.ts';
import { unwrapList } from '../../src/objects/lists.ts';
import { managersOf } from '../../src/objects/managed-by.ts';
import { configurationOf, referencesOf } from '../../src/objects/references.ts';
import { isPlaceholderCa, matchesRules } from '../../src/objects/webhooks.ts';
import { secretsMadeFrom } from '../../src/rules/producers.ts';
import { judge } from '../support/judging.ts';
import { object, pod, waiting } from '../support/objects.ts';

describe('references', () => {
  const spec = {
    imagePullSecrets: [{ name: 'pull' }],
    containers: [
      { name: 'app', envFrom: [{ secretRef: { name: 'env' } }, { configMapRef: { name: 'extra', optional: true } }] },
    ],
    volumes: [{ name: 'v', csi: { driver: 'd', nodePublishSecretRef: { name: 'csi' } } }],
  };
  const template = { spec };
  const rollout = object('argoproj.io/v1alpha1', 'Rollout', 'web', { spec: { template } });

  test.each([
    object('v1', 'Pod', 'web', { spec }),
    object('v1', 'ReplicationController', 'web', { spec: { template } }),
    object('batch/v1', 'CronJob', 'web', { spec: { jobTemplate: { spec: { template } } } }),
    rollout,
  ])('of a $kind are all found', (workload) => {
    const found = referencesOf(workload).map(({ name, optional }) => (optional ? `${name}?` : name));
    expect(found).toEqual(['pull?', 'csi', 'env', 'extra?']);
    expect(configurationOf(workload).map(({ name }) => name)).toEqual(['env', 'extra']);
  });
});

test.each([
  [object('external-secrets.io/v1', 'ExternalSecret', 'a', { spec: { target: { name: 'b' } } }), ['b']],
  [object('bitnami.com/v1alpha1', 'SealedSecret', 'a'), ['a']],
  [object('acm.services.k8s.aws/v1alpha1', 'Certificate', 'a', { spec: { secretName: 'b' } }), undefined],
])("the Secret of a $kind is what its operator's rule says", (manifest, names) => {
  expect(secretsMadeFrom(manifest)).toEqual(names);
});

describe('the manager', () => {
  const secret = { apiVersion: 'v1', kind: 'Secret', namespace: 'shop', name: 'tls' };
  const role = { apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'ClusterRole', name: 'system:shop' };
  const tracked = (id) => ({ annotations: { 'argocd.argoproj.io/tracking-id': id } });

  test.each([
    [secret, 'app:/Secret:shop/tls', { name: 'app' }],
    [secret, 'team_app:/Secret:shop/tls', { name: 'app', namespace: 'team' }],
    [secret, 'app:/Secret:other/tls', undefined],
    [secret, 'app:cert-manager.io/Certificate:shop/tls', undefined],
    [role, 'app:rbac.authorization.k8s.io/ClusterRole:shop/system:shop', { name: 'app' }],
  ])('is Argo CD only if the tracking id describes the object: %#', (ref, id, application) => {
    expect(managersOf({ ...ref, metadata: tracked(id) })[0]).toEqual(application && { tool: 'argocd', ...application });
  });

  test('is Argo CD for a Helm release that moved to it', () => {
    const annotations = { ...tracked('app:/Secret:shop/tls').annotations, 'meta.helm.sh/release-name': 'old' };
    expect(managersOf({ ...secret, metadata: { annotations } }).map(({ tool }) => tool)).toEqual(['argocd', 'helm']);
  });

  test('in a fix is not taken from a copied tracking id', () => {
    const metadata = tracked('other:apps/Deployment:elsewhere/web');
    expect(judge(pod('web', waiting('InvalidImageName', 'bad'), { metadata })).cause.fix).toContain(
      'manifest of Pod/web',
    );
  });
});

test.each([
  ['', false],
  ['apps', false],
  ['rbac.authorization.k8s.io', false],
  ['networking.k8s.io', false],
  ['gateway.networking.k8s.io', true],
  ['snapshot.storage.k8s.io', true],
  ['autoscaling.k8s.io', true],
  ['metrics.k8s.io', true],
])('the group "%s" is custom: %s', (group, isCustom) => {
  expect(isCustomGroup(group)).toBe(isCustom);
});

test.each([
  [undefined, true],
  ['Cg==', true],
  ['XG4=', true],
  [btoa('placeholder'), true],
  [btoa('-----BEGIN CERTIFICATE-----'), false],
  ['REDACTED', false],
])('the caBundle %s is a placeholder: %s', (caBundle, isPlaceholder) => {
  expect(isPlaceholderCa(caBundle)).toBe(isPlaceholder);
});

test.each([
  [{}, true],
  [{ version: 'v1' }, true],
  [{ version: 'v2' }, false],
  [{ namespaced: false }, false],
  [{ plural: 'statefulsets' }, false],
])('a webhook rule takes a type with %j: %s', (change, matches) => {
  const rule = {
    operations: ['*'],
    apiGroups: ['apps'],
    apiVersions: ['v1'],
    resources: ['deployments'],
    scope: 'Namespaced',
  };
  const type = { group: 'apps', plural: 'deployments', namespaced: true, ...change };
  expect(matchesRules({ rules: [rule] }, type, 'CREATE')).toBe(matches);
});

test('lists are unwrapped at any depth, but an object whose kind ends in List is not', () => {
  const named = object('example.io/v1', 'AccessList', 'staff', { items: ['ann'] });
  const pods = { apiVersion: 'v1', kind: 'PodList', items: [{ metadata: { name: 'a' } }] };
  expect(unwrapList({ kind: 'List', items: [named, pods] })).toEqual([
    named,
    { apiVersion: 'v1', kind: 'Pod', metadata: { name: 'a' } },
  ]);
});
