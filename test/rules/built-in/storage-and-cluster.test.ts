import { describe, expect, test } from 'vitest';
import { ago, judge } from '../../support/judging.ts';
import {
  condition,
  crashLooping,
  endpointSlice,
  event,
  object,
  pod,
  service,
  unscheduledPod,
} from '../../support/objects.ts';

describe('claims', () => {
  const claim = (storageClassName, status = { phase: 'Pending' }, metadata = {}) =>
    object('v1', 'PersistentVolumeClaim', 'data-db-0', { metadata, spec: { storageClassName }, status });
  const storageClass = (name, volumeBindingMode) =>
    object('storage.k8s.io/v1', 'StorageClass', name, { provisioner: 'disks.example.io', volumeBindingMode });
  const notFound = event(claim(), 'ProvisioningFailed', 'storageclass.storage.k8s.io "standrad" not found');
  const user = (age, metadata) =>
    unscheduledPod('db-0', 'pod has unbound immediate PersistentVolumeClaims', {
      age,
      metadata,
      spec: { volumes: [{ persistentVolumeClaim: { claimName: 'data-db-0' } }] },
    });

  test('a misspelt class gets a near match', () => {
    const { cause } = judge([user(3000), claim('standrad'), notFound, storageClass('standard')]);
    expect(cause).toMatchObject({
      name: 'data-db-0',
      message: 'StorageClass standrad does not exist; did you mean standard?',
    });
  });

  test('a file that lacks the class does not prove it missing', () => {
    expect(judge([claim('standrad'), storageClass('standard')]).reason).toBe('NotSeen');
  });

  test('the complaint is over once the class exists', () => {
    expect(judge([claim('standrad'), notFound, storageClass('standrad')]).reason).toBe('Provisioning');
  });

  test('a claim that binds on first use is idle, and its clock starts with its first pod', () => {
    const objects = [claim('local'), storageClass('local', 'WaitForFirstConsumer')];
    expect(judge(objects)).toMatchObject({ status: 'Healthy', reason: 'Idle' });
    expect(judge([...objects, user(30)])).toMatchObject({ status: 'Progressing', deadline: ago(-570) });
  });

  test("a claim takes its pod's deadline", () => {
    expect(judge([claim('standard'), user(3600, { annotations: { 'kube-verdict/deadline': '2h' } })]).deadline).toBe(
      ago(-3600),
    );
  });

  test('a claim that cannot be deleted names the pod that holds it', () => {
    const deleted = claim(
      'standard',
      { phase: 'Bound' },
      { deletionTimestamp: ago(900), finalizers: ['kubernetes.io/pvc-protection'] },
    );
    expect(judge([deleted, user(30)]).cause.fix).toMatch(/warning.*kubectl delete pod\/db-0/);
  });

  test.each([
    [{ phase: 'Lost' }, 'Degraded', 'VolumeLost'],
    [{ phase: 'Bound', conditions: [condition('Resizing', 'True', 5)] }, 'Progressing', 'Resizing'],
    [{ phase: 'Bound', conditions: [condition('ControllerResizeError', 'True', 90)] }, 'Degraded', 'ResizeFailed'],
  ])('%j', (claimStatus, status, reason) => {
    expect(judge(claim('standard', claimStatus))).toMatchObject({ status, reason });
  });
});

const volume = (phase, persistentVolumeReclaimPolicy) =>
  object('v1', 'PersistentVolume', 'v', { spec: { persistentVolumeReclaimPolicy }, status: { phase } });
const node = (conditions, { age = 3600, spec } = {}) =>
  object('v1', 'Node', 'n', { metadata: { creationTimestamp: ago(age) }, spec, status: { conditions } });
const definition = (...conditions) =>
  object('apiextensions.k8s.io/v1', 'CustomResourceDefinition', 'a.example.io', {
    metadata: { creationTimestamp: ago(30) },
    status: { conditions },
  });
const reference = { namespace: 'shop', name: 'web' };
const apiService = (status, reason) =>
  object('apiregistration.k8s.io/v1', 'APIService', 'v1.example.io', {
    spec: { service: reference },
    status: { conditions: [condition('Available', status, 30, { reason })] },
  });
const webhooks = (caBundle) =>
  object('admissionregistration.k8s.io/v1', 'MutatingWebhookConfiguration', 'w', {
    webhooks: [{ name: 'w.example.io', clientConfig: { caBundle, service: reference } }],
  });
const ready = condition('Ready', 'True', 3000);

test.each([
  ['a retained volume', volume('Released', 'Retain'), 'Healthy', 'Idle'],
  ['a volume that is not reclaimed', volume('Released', 'Delete'), 'Degraded', 'Terminating'],
  ['a failed volume', volume('Failed'), 'Degraded', 'VolumeFailed'],
  ['a joining node', node([condition('Ready', 'False', 200)], { age: 200 }), 'Progressing', 'NodeNotReady'],
  ['a node that went down', node([condition('Ready', 'False', 200)]), 'Degraded', 'NodeNotReady'],
  ['a node short of disk', node([ready, condition('DiskPressure', 'True', 200)]), 'Degraded', 'NodePressure'],
  ['a cordoned node', node([ready], { spec: { unschedulable: true } }), 'Suspended', 'Paused'],
  ['a new definition', definition(), 'Progressing', 'NotEstablished'],
  ['a definition whose names clash', definition(condition('NamesAccepted', 'False', 30)), 'Degraded', 'NamesRejected'],
  ['an established definition', definition(condition('Established', 'True', 30)), 'Healthy', 'Ready'],
  ['an API whose backend is starting', apiService('False', 'MissingEndpoints'), 'Progressing', 'ApiUnavailable'],
  ['an API whose backend is gone', apiService('False', 'ServiceNotFound'), 'Degraded', 'ApiUnavailable'],
  ['a webhook with no caBundle', webhooks(), 'Degraded', 'CaBundleMissing'],
  ['a webhook with a caBundle', webhooks('Y2E='), 'Healthy', 'Ready'],
])('%s', (_, subject, status, reason) => {
  expect(judge(subject)).toMatchObject({ status, reason });
});

test.each([[webhooks('Y2E=')], [apiService('False', 'MissingEndpoints')]])(
  'an extension blames the pod behind it',
  (extension) => {
    expect(judge([extension, service(), endpointSlice({ a: false }), pod('a', crashLooping())]).cause.name).toBe('a');
  },
);

describe('finalizers', () => {
  const held = (apiVersion, kind, age) =>
    object(apiVersion, kind, 'held', { metadata: { deletionTimestamp: ago(age), finalizers: ['example.io/cleanup'] } });

  test.each([
    ['v1', 'ConfigMap'],
    ['apps/v1', 'Deployment'],
    ['example.io/v1', 'Thing'],
  ])('a %s %s is stuck at the deadline, and the fix warns', (apiVersion, kind) => {
    expect(judge(held(apiVersion, kind, 30))).toMatchObject({
      status: 'Progressing',
      message: 'Its deletion is held by finalizer example.io/cleanup',
    });
    expect(judge(held(apiVersion, kind, 700)).cause.fix).toMatch(/warning.*kubectl patch/);
  });

  test('a terminating namespace blames what is left in it', () => {
    const remaining = condition('NamespaceContentRemaining', 'True', 700, {
      message: 'Some resources are remaining: configmaps. has 1 resource instances',
    });
    const namespace = object('v1', 'Namespace', 'shop', {
      metadata: { deletionTimestamp: ago(700) },
      status: { conditions: [remaining] },
    });
    expect(judge([namespace, held('v1', 'ConfigMap', 700)]).cause).toMatchObject({
      kind: 'ConfigMap',
      reason: 'FinalizerPending',
    });
  });
});

describe('claims that no provisioner holds up', () => {
  const claim = (spec) => object('v1', 'PersistentVolumeClaim', 'data', { spec, status: { phase: 'Pending' } });
  const local = object('storage.k8s.io/v1', 'StorageClass', 'local', {
    provisioner: 'kubernetes.io/no-provisioner',
    volumeBindingMode: 'WaitForFirstConsumer',
  });
  const spec = { volumes: [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }] };

  test.each([
    ['3 Insufficient cpu', 'Pod', 'Unschedulable'],
    ["3 node(s) didn't find available persistent volumes to bind", 'PersistentVolumeClaim', 'NoMatchingVolume'],
  ])('a bind-on-first-use claim whose pod finds %s', (why, kind, reason) => {
    const user = unscheduledPod('p', why, { age: 700, spec });
    expect(judge([claim({ storageClassName: 'local' }), local, user]).cause).toMatchObject({ kind, reason });
  });

  test('with neither its class nor events in the file, an unused claim is Unknown and a used one names the class', () => {
    const unexplained = claim({ storageClassName: 'fast' });
    expect(judge(unexplained)).toMatchObject({ status: 'Unknown', reason: 'NotSeen' });
    const user = unscheduledPod('p', 'pod has unbound immediate PersistentVolumeClaims', { age: 700, spec });
    expect(judge([user, unexplained]).cause.fix).toContain('kubectl get storageclass fast');
  });

  test('a pod that waits only for a waived claim is waived with it', () => {
    const user = unscheduledPod('p', 'pod has unbound immediate PersistentVolumeClaims', { age: 700, spec });
    const overrides = [{ match: { kind: 'pvc' }, ignore: true }];
    expect(judge([user, claim({ storageClassName: 'local' }), local], { overrides }).ignored).toBe(true);
  });

  test('a claim for a released volume is told to free it', () => {
    const released = object('v1', 'PersistentVolume', 'disk', { status: { phase: 'Released' } });
    expect(judge([claim({ volumeName: 'disk' }), released]).cause.fix).toContain('{"spec":{"claimRef":null}}');
  });
});

describe('CertificateSigningRequest', () => {
  const request = (conditions, certificate) =>
    object('certificates.k8s.io/v1', 'CertificateSigningRequest', 'ada', {
      metadata: { namespace: undefined },
      spec: { signerName: 'example.com/signer' },
      status: { conditions, certificate },
    });
  const approved = (age) => condition('Approved', 'True', age);

  test.each([
    ['an issued one', request([approved(900)], 'LS0t'), { status: 'Healthy', reason: 'Completed' }],
    ['one that was just approved', request([approved(5)]), { status: 'Progressing', reason: 'NotIssued' }],
    [
      'one that its signer never takes up',
      request([approved(900)]),
      { status: 'Degraded', cause: { reason: 'NotIssued', fix: expect.stringContaining('example.com/signer') } },
    ],
    [
      'one that nobody approves',
      request(),
      { status: 'Degraded', cause: { reason: 'NotApproved', fix: expect.stringContaining('certificate approve ada') } },
    ],
    [
      'one that its signer has refused',
      request([approved(5), condition('Failed', 'True', 5, { message: 'invalid usage' })]),
      { status: 'Degraded', cause: { reason: 'SigningRefused', evidence: ['Failed=True: invalid usage'] } },
    ],
    ['a denied one from before v1, with no status', request([{ type: 'Denied' }]), { reason: 'SigningRefused' }],
  ])('%s', (_, signingRequest, wanted) => expect(judge(signingRequest)).toMatchObject(wanted));
});
