import { expect, test } from 'vitest';
import { object } from '../support/objects.ts';
import { fails, outcome, PASSES, problemsOf, unplaced, warns, workload } from './support.ts';

const reading = (ref, more) =>
  workload({}, { container: { env: [{ name: 'A', valueFrom: { secretKeyRef: ref } }] }, ...more });
const web = reading({ name: 'db-login', key: 'password' });
const secret = (name, data = { password: 'eA==' }, metadata = {}) => object('v1', 'Secret', name, { data, metadata });
const writtenBy = (manager) => ({ managedFields: [{ manager, fieldsV1: { 'f:data': { 'f:password': {} } } }] });
const certificate = (name, secretName) => object('cert-manager.io/v1', 'Certificate', name, { spec: { secretName } });
const role = (verbs) =>
  object('rbac.authorization.k8s.io/v1', 'Role', 'maker', { rules: [{ resources: ['secrets'], verbs }] });
const job = (script) => workload({}, { kind: 'Job', name: 'setup', container: { command: ['sh', '-c', script] } });
const custom = (kind, name, spec) => object('example.io/v1', kind, name, { spec });

test.each([
  ['is nowhere', [web], [], fails('has Secret/db-login')],
  ['is in the cluster', [web], [secret('db-login')], PASSES],
  ['is in the source', [web, secret('db-login')], [], PASSES],
  ['is in another namespace', [web], [secret('db-login', undefined, { namespace: 'other' })], fails('db-login')],
  ['is optional', [reading({ name: 'db-login', key: 'a', optional: true })], [], PASSES],
  ['is only for pulls', [workload({ imagePullSecrets: [{ name: 'pull' }] })], [], warns('Secret/pull')],
  ['is read by no replica', [reading({ name: 'db-login', key: 'a' }, { replicas: 0 })], [], warns('db-login')],
  ['a Certificate makes', [web, certificate('a', 'db-login')], [], PASSES],
  ['a live Certificate should make', [web], [certificate('a', 'db-login')], warns('db-login')],
  ["only shares a Certificate's name", [web, certificate('db-login', 'other')], [], fails('db-login')],
  ['a Job creates', [web, job('kubectl create secret generic db-login')], [], warns('db-login')],
  ['a Job names as a host', [web, job('psql -h db-login')], [], fails('db-login')],
  ['a role may create', [web, role(['create'])], [], warns('db-login')],
  ['a role may only read', [web, role(['get'])], [], fails('db-login')],
  ['is a typo, whatever a role may', [web, role(['create']), secret('db-logni')], [], fails('mean db-logni')],
  ['a custom resource names', [web, custom('Vault', 'v', { into: 'db-login' })], [], warns('db-login')],
  ['is named after a custom resource', [web, custom('Cluster', 'db', {})], [], warns('db-login')],
  ['is named after a monitor', [web, custom('ServiceMonitor', 'db', {})], [], fails('db-login')],
  ['lacks the key', [web], [secret('db-login', { pasword: '' })], fails('no key password; did you mean pasword')],
  [
    'loses the key in this deploy',
    [web, secret('db-login', { user: '' })],
    [secret('db-login', undefined, writtenBy('helm'))],
    fails('no key'),
  ],
  [
    "keeps a controller's key",
    [web, secret('db-login', { user: '' })],
    [secret('db-login', undefined, writtenBy('rotator'))],
    PASSES,
  ],
  ['is an empty placeholder', [web, secret('db-login', {})], [], warns('no key')],
])('a Secret that %s', async (_, source, live, expected) => {
  expect(await outcome(source, live)).toMatch(expected);
});

const standard = unplaced('storage.k8s.io/v1', 'StorageClass', 'standard');
const claim = (storageClassName) => ({ metadata: { name: 'data' }, spec: { storageClassName, resources: {} } });
const pvc = (name) => object('v1', 'PersistentVolumeClaim', 'data', claim(name));
const set = (name, pod) => workload(pod, { kind: 'StatefulSet', name: 'db', volumeClaimTemplates: [claim(name)] });
const mounting = (claimName) => ({ volumes: [{ name: 'data', persistentVolumeClaim: { claimName } }] });

test.each([
  ['a PVC', [pvc('standrad')], fails('StorageClass/standrad; did you mean standard')],
  ['a StatefulSet', [set('standrad')], fails('StorageClass/standrad')],
  [
    "a custom resource's claim template",
    [custom('Store', 's', { storage: { volumeClaimTemplate: claim('standrad') } })],
    fails('standrad'),
  ],
  [
    'a class beside a size',
    [custom('Cluster', 's', { storage: { size: '1Gi', storageClass: 'standrad' } })],
    fails('standrad'),
  ],
  ["an object store's class", [custom('Backup', 's', { s3: { storageClass: 'GLACIER' } })], PASSES],
  ['Helm values for another cluster', [custom('Application', 's', { helm: { valuesObject: claim('gp3') } })], PASSES],
  [
    'a class of volumes made by hand',
    [pvc('manual'), unplaced('v1', 'PersistentVolume', 'a', claim('manual'))],
    PASSES,
  ],
  ['no class, and no default', [pvc(undefined)], warns('no default')],
  ['the empty class', [pvc('')], PASSES],
  [
    "a custom resource's pod template",
    [custom('RunnerSet', 's', { template: { spec: { serviceAccountName: 'ci' } } })],
    fails('ServiceAccount/ci'),
  ],
  ["a policy's pattern", [custom('ClusterPolicy', 's', { pattern: { spec: { serviceAccountName: 'ci' } } })], PASSES],
  ['a variable', [custom('Task', 's', { volumes: [{ secret: { secretName: '$(params.name)' } }] })], PASSES],
  ['a PriorityClass', [workload({ priorityClassName: 'high' })], fails('PriorityClass/high')],
  ['a PVC that is absent', [workload(mounting('data-db-0'))], fails('PersistentVolumeClaim/data-db-0')],
  ['a PVC of a StatefulSet', [workload(mounting('data-db-0')), set('standard')], PASSES],
  ['a volume that a claim template replaces', [set('standard', mounting('placeholder'))], PASSES],
  [
    'another namespace',
    [object('v1', 'ConfigMap', 'a', { metadata: { namespace: 'shpo' } })],
    fails('Namespace/shpo; did you mean shop'),
  ],
])('%s', async (_, source, expected) => {
  expect(await outcome(source, [standard])).toMatch(expected);
});

test('what may not be read is not called missing, and that is said', async () => {
  expect(await problemsOf(web, [], { forbidden: ['secrets'] })).toEqual({
    problems: [],
    sawNothing: false,
    blindSpots: ['Could not read secrets, so what depends on them was not checked'],
  });
});

test('a problem can be ignored by its reason', async () => {
  const overrides = [{ match: { reason: 'SecretMissing' }, ignore: true }];
  expect(await outcome([web, pvc('standrad')], [], { overrides })).toMatch(fails('standrad'));
});

test('what a hook makes is not to be made by hand', async () => {
  const { problems } = await problemsOf([web, job('kubectl create secret generic db-login')]);
  expect(problems[0].fix).toContain('check what should make it');
});
