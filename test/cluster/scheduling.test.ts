import { describe, expect, test } from 'vitest';
import { cluster, hasCluster, scenario, uniqueName } from '../support/cluster.ts';
import { deployment, diagnosed, exits, list, PROBE, podSpec, reportIn, runFix, SERVE } from './wait/objects.ts';

describe.skipIf(!hasCluster).concurrent('what does not fit', () => {
  test.each([
    ['nodeselector-typo', 'NodeSelectorUnmatched', 'did you mean linux?'],
    ['antiaffinity-one-node', 'AntiAffinityConflict', 'it needs 2 nodes and can use 1'],
    ['unschedulable-cpu', 'RequestExceedsNodes', 'the largest node has'],
  ])('%s fails a wait long before the deadline', async (name, diagnosis, words) => {
    const space = await cluster.newNamespace('fit');
    await space.apply(scenario(name));
    const result = await exits(space.verdict(['wait', 'deploy/web', '-o', 'json', '--timeout', '200s']), 1);
    expect(result.stderr).not.toContain('Timed out');
    expect(reportIn(result).causes[0]).toMatchObject({ diagnosis, message: expect.stringContaining(words) });
  });

  test("a quota's fix, and then a missing Secret's, work as copied", async () => {
    const space = await cluster.newNamespace('fit');
    const spec = { hard: { 'requests.memory': '8Mi' } };
    await space.apply({ apiVersion: 'v1', kind: 'ResourceQuota', metadata: { name: 'team' }, spec });
    await space.kubectl(['wait', 'quota/team', '--for=jsonpath={.status.used}', '--timeout=120s']);
    const env = ['user', 'password'].map((key) => ({ name: key, valueFrom: { secretKeyRef: { name: 'db', key } } }));
    await space.apply(
      deployment('web', podSpec(SERVE, { ...PROBE, env, resources: { requests: { memory: '16Mi' } } })),
    );

    const full = await diagnosed(space, 'deploy/web', { diagnosis: 'QuotaExhausted' });
    expect(full.message).toContain('requests.memory has 0 of 8Mi in use, and each needs 16Mi more');
    await runFix(space, full.steps[0]);
    await runFix(space, (await diagnosed(space, 'deploy/web', { reason: 'SecretMissing' })).steps[0]);
    await exits(space.verdict(['wait', 'deploy/web', '--grace', '2m']), 0);
  });

  test('a PVC is told why the volume of its class does not fit', async ({ onTestFinished }) => {
    const space = await cluster.newNamespace('fit');
    const name = uniqueName('static');
    onTestFinished(() => cluster.kubectl(['delete', `pv/${name}`, `sc/${name}`, '--wait=false']));
    const metadata = { name };
    const shared = { storageClassName: name, accessModes: ['ReadWriteOnce'] };
    await space.apply(
      list(
        {
          apiVersion: 'storage.k8s.io/v1',
          kind: 'StorageClass',
          metadata,
          provisioner: 'kubernetes.io/no-provisioner',
        },
        {
          apiVersion: 'v1',
          kind: 'PersistentVolume',
          metadata,
          spec: { ...shared, capacity: { storage: '1Gi' }, hostPath: { path: '/tmp/unused' } },
        },
        {
          apiVersion: 'v1',
          kind: 'PersistentVolumeClaim',
          metadata,
          spec: { ...shared, resources: { requests: { storage: '3Gi' } } },
        },
      ),
    );
    const { message } = await diagnosed(space, `pvc/${name}`, { diagnosis: 'VolumeTooSmall' });
    expect(message).toContain(`${name} is too small: it has 1Gi, and the PVC asks for 3Gi`);
  });

  test("a pod's ResourceClaim names a DeviceClass that does not exist", async () => {
    const space = await cluster.newNamespace('fit');
    const requests = [{ name: 'gpu', exactly: { deviceClassName: 'absent.example.com' } }];
    await space.apply(
      list(
        {
          apiVersion: 'resource.k8s.io/v1',
          kind: 'ResourceClaimTemplate',
          metadata: { name: 'gpu' },
          spec: { spec: { devices: { requests } } },
        },
        deployment('web', podSpec(SERVE, {}, { resourceClaims: [{ name: 'gpu', resourceClaimTemplateName: 'gpu' }] })),
      ),
    );
    expect((await diagnosed(space, 'deploy/web', { diagnosis: 'DeviceClassMissing' })).kind).toBe('ResourceClaim');
  });
});
