import { it, vi } from 'vitest';
import { hasAlertmanager, startAlertmanager } from '../support/alertmanager.ts';
import { cluster, hasCluster, scenario } from '../support/cluster.ts';
import { faults, startFaultProxy } from '../support/fault-proxy.ts';
import { serve } from '../support/serving.ts';

const SERVICE = {
  apiVersion: 'v1',
  kind: 'Service',
  metadata: { name: 'web' },
  spec: { selector: { app: 'web' }, ports: [{ port: 80 }] },
};

it.skipIf(!hasCluster || !hasAlertmanager)(
  'one cause notifies once, through new pods and an outage of the API, and resolves when it is fixed',
  async (test) => {
    const { expect } = test;
    const { apply, kubectl, get, namespace } = await cluster.newNamespace('alerts');
    const [proxy, { url, notified, firing }] = await Promise.all([
      startFaultProxy(cluster.kubeconfig),
      startAlertmanager(test),
    ]);
    test.onTestFinished(() => proxy.close());
    const web = scenario('missing-secret-env');
    await Promise.all([web, web.replaceAll('web', 'api'), SERVICE].map(apply));
    const flags = ['--kubeconfig', proxy.kubeconfig, '-n', namespace, '--grace', '8s', '--alertmanager', url];
    const server = await serve(test, flags);
    const annotations = async () => (await firing()).map((alert) => alert.annotations);
    await expect.poll(annotations).toMatchObject([{ blocks: 'Deployment/api, Deployment/web and Service/web' }]);
    const [{ labels, annotations: first, generatorURL }] = await firing();
    expect(labels).toMatchObject({ context: 'proxied', namespace, kind: 'Secret', name: 'db-login' });
    expect(first.fix).toContain('kubectl create secret generic db-login');
    expect(generatorURL).toContain(`${server.url}?object=Deployment.apps`);

    await kubectl(['delete', 'pods', '--all']);
    const newPod = async () => (await get('pods', '-l', 'app=api')).items[0];
    const { metadata } = await vi.waitUntil(newPod, { timeout: 120_000, interval: 1000 });
    await expect.poll(annotations).toMatchObject([{ description: expect.stringContaining(metadata.name) }]);

    const outage = proxy.inject(() => true, faults.reset());
    proxy.dropWatches();
    await kubectl(['create', 'secret', 'generic', 'db-login', '--from-literal=user=shop']);
    await expect.poll(annotations).toMatchObject([{ stale: expect.stringContaining('lost sight') }]);
    await kubectl(['wait', '--for=condition=Available', 'deploy', '--all', '--timeout=120s']);
    expect(notified).toMatchObject([{ status: 'firing', labels }]);

    outage.remove();
    await expect.poll(() => notified.at(-1).status).toBe('resolved');
    expect(notified.map((alert) => alert.labels)).toEqual([labels, labels]);
    expect(await firing()).toEqual([]);
  },
);
