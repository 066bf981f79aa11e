import { describe, expect, test } from 'vitest';
import { ago, judge } from '../../support/judging.ts';
import { condition, event, listed, object, pod, unscheduledPod, waiting } from '../../support/objects.ts';

function explain(...objects) {
  const { status, cause, suspect } = judge(objects);
  return { status, ...(cause ?? suspect) };
}

describe('an unbound PVC says why each volume does not fit', () => {
  const accessModes = ['ReadWriteOnce'];
  const pvc = (spec) =>
    object('v1', 'PersistentVolumeClaim', 'data', {
      spec: { storageClassName: '', accessModes, resources: { requests: { storage: '3Gi' } }, ...spec },
    });
  const volume = (name, spec, phase = 'Available') =>
    object('v1', 'PersistentVolume', name, {
      metadata: { labels: { disk: 'hdd' } },
      spec: { capacity: { storage: '3Gi' }, accessModes, ...spec },
      status: { phase },
    });
  const claimRef = { namespace: 'shop', name: 'other' };

  test.each([
    [{}, volume('a', { capacity: { storage: '1Gi' } }), 'VolumeTooSmall', 'it has 1Gi, and the PVC asks for 3Gi'],
    [
      { accessModes: ['ReadWriteMany'] },
      volume('a'),
      'VolumeModeMismatch',
      'ReadWriteOnce, and the PVC asks for ReadWriteMany',
    ],
    [{ volumeMode: 'Block' }, volume('a'), 'VolumeModeMismatch', 'Filesystem, and the PVC asks for Block'],
    [{}, volume('a', { storageClassName: 'slow' }), 'VolumeClassMismatch', 'class slow, and the PVC asks for no class'],
    [{ selector: { matchLabels: { disk: 'ssd' } } }, volume('a'), 'VolumeSelectorMismatch', 'disk=hdd'],
    [{}, volume('a', { claimRef }, 'Bound'), 'VolumeTaken', 'is bound to PVC shop/other'],
    [{}, volume('a', { claimRef }, 'Released'), 'VolumeTaken', 'still reserved for a deleted PVC'],
    [{ volumeName: 'a' }, volume('a', { capacity: { storage: '1Gi' } }), 'VolumeTooSmall', 'a is too small'],
  ])('%#: %j', (spec, offered, diagnosis, words) => {
    expect(explain(pvc(spec), offered)).toMatchObject({
      status: 'Degraded',
      reason: 'NoMatchingVolume',
      diagnosis,
      message: expect.stringContaining(words),
    });
  });

  test('a free volume leads, and one that is in use and differs too is left out', () => {
    const small = { capacity: { storage: '1Gi' } };
    const volumes = [
      volume('a', { claimRef }, 'Bound'),
      volume('b', small),
      volume('c', { ...small, claimRef }, 'Bound'),
    ];
    expect(explain(pvc(), ...volumes)).toMatchObject({
      message: expect.stringContaining('PersistentVolume b is too small'),
      evidence: ['PersistentVolume a is bound to PVC shop/other'],
    });
  });

  test('a volume that is reserved for this PVC fits it', () => {
    const reserved = volume('a', { claimRef: { namespace: 'shop', name: 'data' } });
    const young = { ...pvc(), metadata: { ...pvc().metadata, creationTimestamp: ago(90) } };
    expect(judge([young, reserved])).toMatchObject({ status: 'Progressing', message: expect.stringContaining('fits') });
  });
});

describe('a change to a bound volume', () => {
  const bound = (status, spec = {}) =>
    object('v1', 'PersistentVolumeClaim', 'data', {
      spec: { resources: { requests: { storage: '90Ti' } }, ...spec },
      status: { phase: 'Bound', capacity: { storage: '1Gi' }, ...status },
    });

  test('that is refused for good is edited in place, which keeps the data', () => {
    expect(explain(bound({ allocatedResourceStatuses: { storage: 'ControllerResizeInfeasible' } }))).toMatchObject({
      message: 'Its volume cannot grow from 1Gi to 90Ti',
      steps: [{ command: 'kubectl edit persistentvolumeclaim/data -n shop' }],
    });
  });

  test('to a class that does not exist names a near one', () => {
    const moving = bound(
      { modifyVolumeStatus: { status: 'Pending', targetVolumeAttributesClassName: 'glod' } },
      { volumeAttributesClassName: 'glod' },
    );
    const gold = object('storage.k8s.io/v1', 'VolumeAttributesClass', 'gold');
    expect(explain(moving, gold, listed('VolumeAttributesClass.storage.k8s.io')).message).toContain('mean gold?');
  });
});

describe('a quota', () => {
  const EXCEEDED =
    'pods "web-x" is forbidden: exceeded quota: team, requested: requests.memory=300Mi, used: requests.memory=3000Mi, limited: requests.memory=3Gi';
  const refused = (message) =>
    object('apps/v1', 'ReplicaSet', 'web', {
      spec: { replicas: 2 },
      status: { observedGeneration: 1, conditions: [condition('ReplicaFailure', 'True', 90, { message })] },
    });
  const quota = (hard, used, resource = 'requests.memory') =>
    object('v1', 'ResourceQuota', 'team', {
      metadata: { managedFields: [{ time: ago(5) }] },
      spec: { hard: { [resource]: hard } },
      status: { used: { [resource]: used } },
    });

  test('names the resource, and the fix makes room for every missing replica', () => {
    const { message, steps } = explain(refused(EXCEEDED), quota('3Gi', '3000Mi'));
    expect(message).toContain('requests.memory has 2.9Gi of 3Gi in use, and each needs 300Mi more');
    expect(steps[0].command).toContain('{"spec":{"hard":{"requests.memory":"3.6Gi"}}}');
  });

  test('in which other pods have made room is no longer blamed', () => {
    expect(judge([refused(EXCEEDED), quota('3Gi', '2000Mi')]).reason).toBe('Starting');
  });

  test('that was raised is no longer blamed', () => {
    expect(judge([refused(EXCEEDED), quota('8Gi', '3000Mi')])).toMatchObject({
      status: 'Progressing',
      reason: 'Starting',
    });
  });

  test('names what the containers must set', () => {
    const set = refused('failed quota: team: must specify limits.cpu for: app,proxy; requests.memory for: app');
    expect(explain(set).fix).toContain('Set limits.cpu and requests.memory for every container');
  });

  test('is found behind a condition that still tells of an older refusal', () => {
    const set = refused('serviceaccount "web" not found');
    const account = object('v1', 'ServiceAccount', 'web', { metadata: { creationTimestamp: ago(89) } });
    expect(explain(set, account, event(set, 'FailedCreate', `Error creating: ${EXCEEDED}`))).toMatchObject({
      status: 'Degraded',
      diagnosis: 'QuotaExhausted',
    });
  });

  test('on storage is named where a PVC is missing', () => {
    const stuck = unscheduledPod('db', '0/1 nodes are available: persistentvolumeclaim "data" not found.');
    expect(explain(stuck, quota('1Gi', '0', 'requests.storage')).message).toContain('only 1Gi more requests.storage');
    expect(explain(stuck, quota('1Gi', '1Gi')).message).toBe('PersistentVolumeClaim data does not exist');
  });
});

describe('an image pull', () => {
  const pulling = (image, message, spec) =>
    pod('web', waiting('ErrImagePull', message), { container: { image }, spec });

  test.each([
    [
      'a.example/web:1',
      'dial tcp: lookup a.example on 10.0.0.2:53: no such host',
      'RegistryNameUnknown',
      'registry a.example',
    ],
    ['a.example:5000/web:1', 'connect: connection refused', 'RegistryUnreachable', 'registry a.example:5000'],
    ['shop/web:1', '429 Too Many Requests', 'RegistryRateLimit', 'registry docker.io'],
    ['redis:alpinee', '403 Forbidden', 'ImageNameWrong', 'Correct the image name or tag'],
    [
      'ghcr.io/shop/web:1',
      'failed to fetch anonymous token: 403 Forbidden',
      'PullSecretMissing',
      '--docker-server=ghcr.io',
    ],
    ['shop/web:1', 'no match for platform in manifest: not found', 'ImagePlatformMissing', 'kubernetes.io/arch'],
  ])('of %s that fails with %s', (image, error, diagnosis, words) => {
    const found = explain(pulling(image, error));
    expect(found.diagnosis).toBe(diagnosis);
    expect(`${found.message} ${found.fix}`).toContain(words);
  });

  test('with a pull secret blames its login', () => {
    const found = explain(pulling('ghcr.io/shop/web:1', '401 Unauthorized', { imagePullSecrets: [{ name: 'ghcr' }] }));
    expect(found.fix).toContain('Give ghcr a valid login for ghcr.io');
  });
});

describe('a missing Secret', () => {
  const reading = (spec, container) =>
    pod('web', waiting('CreateContainerConfigError', 'secret "db" not found'), { spec, container });
  const fromKey = (name, key, optional) => ({ name: key, valueFrom: { secretKeyRef: { name, key, optional } } });
  const csi = { driver: 'secrets-store.csi.k8s.io', volumeAttributes: { secretProviderClass: 'vault' } };
  const providerClass = object('secrets-store.csi.x-k8s.io/v1', 'SecretProviderClass', 'vault', {
    spec: { secretObjects: [{ secretName: 'db' }] },
  });

  test('is created with the keys that the pod reads', () => {
    const env = [fromKey('db', 'user'), fromKey('db', 'extra', true), fromKey('other', 'token')];
    const volumes = [
      { name: 'a', secret: { secretName: 'db', items: [{ key: 'ca.crt' }] } },
      { name: 'b', secret: { secretName: 'db' } },
    ];
    const volumeMounts = [{ name: 'b', subPath: 'my.cnf' }];
    expect(explain(reading({ volumes }, { env, volumeMounts })).steps[0].command).toBe(
      'kubectl create secret generic db --from-literal=user=VALUE --from-literal=ca.crt=VALUE --from-literal=my.cnf=VALUE -n shop',
    );
  });

  test.each([
    [{}, 'mounts SecretProviderClass/vault'],
    [{ volumes: [{ name: 'secrets', csi }] }, 'syncSecret.enabled=true'],
  ])('that the secrets driver should make is not made by hand: %#', (spec, words) => {
    const { fix } = explain(reading(spec), providerClass);
    expect(fix).toContain(words);
    expect(fix).not.toContain('kubectl create');
  });

  const starting = pod('web', waiting('ContainerCreating'), { spec: { volumes: [{ name: 'secrets', csi }] } });
  const mountFailure = (why, more) =>
    event(starting, 'FailedMount', `MountVolume.SetUp failed for volume "secrets" : ${why}`, more);

  test("is only the effect of the driver's own failure", () => {
    const denied =
      'rpc error: code = Unknown desc = failed to mount secrets store objects for pod shop/web, err: 403 permission denied';
    expect(explain(starting, mountFailure(denied, { first: 70 }), mountFailure('secret "db" not found')).message).toBe(
      'The secrets driver cannot fetch the secrets of SecretProviderClass vault: 403 permission denied',
    );
  });

  test('or of a driver that does not run', () => {
    const absent = mountFailure('driver name secrets-store.csi.k8s.io not found in the list of registered CSI drivers');
    expect(explain(starting, absent).diagnosis).toBe('CsiDriverMissing');
  });
});

describe('a VolumeAttachment', () => {
  const attachment = (status, metadata) =>
    object('storage.k8s.io/v1', 'VolumeAttachment', 'csi-1', {
      metadata,
      spec: { attacher: 'disks.example', nodeName: 'old', source: { persistentVolumeName: 'pv-1' } },
      status,
    });
  const stuck = attachment(
    { attached: true, detachError: { message: 'rpc error: code = Internal desc = the disk is busy' } },
    { deletionTimestamp: ago(400), finalizers: ['external-attacher/disks-example'] },
  );

  test('is Healthy once attached, and not before', () => {
    expect(judge(attachment({ attached: true })).status).toBe('Healthy');
    expect(explain(attachment({ attachError: { message: 'no slot' } })).diagnosis).toBe('AttachFailed');
  });

  test('that cannot be detached is why a pod waits for its volume', () => {
    const volumes = [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }];
    const moved = pod('db', waiting('ContainerCreating'), { age: 300, spec: { volumes } });
    const pvc = object('v1', 'PersistentVolumeClaim', 'data', {
      spec: { volumeName: 'pv-1' },
      status: { phase: 'Bound' },
    });
    const failure = event(
      moved,
      'FailedAttachVolume',
      'Multi-Attach error for volume "pv-1" Volume is already exclusively attached',
    );
    expect(explain(moved, pvc, failure, stuck)).toMatchObject({
      kind: 'VolumeAttachment',
      message: 'Volume pv-1 cannot be detached from node old: the disk is busy',
    });
  });
});
