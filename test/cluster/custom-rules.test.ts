import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { healthKeys } from '../../src/export/health-keys.ts';
import { argoHealth } from '../export/sandbox.ts';
import { argocdCm } from '../scripts/samples.ts';
import { cluster, hasCluster, IMAGE } from '../support/cluster.ts';
import { scratch, verdict } from '../support/process.ts';

const saved = (text) => join(scratch({ 'file.yaml': text }), 'file.yaml');

describe.skipIf(!hasCluster).concurrent('on a real cluster', () => {
  test('kubectl patches argocd-cm with the export, whose checks then judge live pods by role', async () => {
    const space = await cluster.newNamespace('export');
    await space.apply(argocdCm({ url: 'https://argocd.example.com' }));
    const patch = saved((await verdict(['export', 'argocd'])).stdout);
    await expect(space.kubectl(['apply', '-f', patch])).rejects.toThrow(/kind/i);
    await space.kubectl(['patch', 'configmap', 'argocd-cm', '--patch-file', patch]);
    expect((await space.get('configmap/argocd-cm')).data).toEqual({
      url: 'https://argocd.example.com',
      ...healthKeys(),
    });

    for (const [name, annotations] of Object.entries({ hook: { 'argocd.argoproj.io/hook': 'PreSync' }, server: {} })) {
      const containers = [{ name: 'main', image: IMAGE, command: ['sleep', '3600'] }];
      const spec = { restartPolicy: 'Never', terminationGracePeriodSeconds: 0, containers };
      await space.apply({ apiVersion: 'v1', kind: 'Pod', metadata: { name, annotations }, spec });
    }
    await space.kubectl(['wait', '--for=condition=Ready', 'pod', '--all', '--timeout=180s']);
    const rules = saved(await space.kubectl(['get', 'configmap/argocd-cm', '-o', 'yaml']));
    const { stdout } = await space.verdict(['check', 'pod/hook', 'pod/server', '--rules', rules, '-o', 'json']);
    expect(JSON.parse(stdout).resources).toMatchObject([
      { status: 'Progressing', deadline: null, rule: 'lua:Pod' },
      { status: 'Healthy', rule: 'lua:Pod' },
    ]);
  });

  test("the claim check knows a StatefulSet's claim from one that may wait for its first pod", async () => {
    const space = await cluster.newNamespace('export');
    const spec = {
      accessModes: ['ReadWriteOnce'],
      storageClassName: 'absent',
      resources: { requests: { storage: '1Mi' } },
    };
    const labels = { app: 'db' };
    await space.apply({ apiVersion: 'v1', kind: 'PersistentVolumeClaim', metadata: { name: 'spare' }, spec });
    await space.apply({
      apiVersion: 'apps/v1',
      kind: 'StatefulSet',
      metadata: { name: 'db' },
      spec: {
        selector: { matchLabels: labels },
        template: { metadata: { labels }, spec: { containers: [{ name: 'db', image: IMAGE }] } },
        volumeClaimTemplates: [{ metadata: { name: 'data' }, spec }],
      },
    });
    await space.kubectl(['wait', '--for=create', 'pvc/data-db-0', '--timeout=180s']);
    const { items } = await space.get('pvc/data-db-0', 'pvc/spare', '--show-managed-fields');
    const now = new Date(Date.now() + 3_600_000);
    expect(items.map((claim) => argoHealth(claim, { now }).status)).toEqual(['Degraded', 'Progressing']);
  });

  test('a rule reads fields of a live object that Verdict itself does not keep', async () => {
    const space = await cluster.newNamespace('rules');
    await space.apply({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'flags' }, data: { mode: 'off' } });
    const entry = { apiVersion: 'v1', kind: 'ConfigMap', failed: "data.mode == 'off'", current: 'true' };
    const rules = saved(JSON.stringify({ healthCheckExprs: [entry] }));
    const { stdout } = await space.verdict(['check', 'cm/flags', '--rules', rules, '-o', 'json']);
    expect(JSON.parse(stdout).resources).toMatchObject([{ status: 'Degraded', rule: 'cel:ConfigMap' }]);
  });
});
