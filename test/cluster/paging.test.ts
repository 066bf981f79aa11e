import { expect, test } from 'vitest';
import { cluster, hasCluster } from '../support/cluster.ts';
import { faults, startFaultProxy } from '../support/fault-proxy.ts';
import { serve } from '../support/serving.ts';

/** More than one page of a list holds. */
const OBJECTS = 510;

test.skipIf(!hasCluster)('no command loses an object to an expired continue token', async (context) => {
  const [space, proxy] = await Promise.all([cluster.newNamespace('paging'), startFaultProxy(cluster.kubeconfig)]);
  context.onTestFinished(() => proxy.close());
  const labels = { set: 'paged' };
  const items = Array.from({ length: OBJECTS }, (_, index) => ({
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name: `item-${index}`, labels },
  }));
  const input = JSON.stringify({ apiVersion: 'v1', kind: 'List', items });
  const flags = ['--kubeconfig', proxy.kubeconfig];
  const expireOnce = () => proxy.inject(({ query }) => query.continue !== undefined, faults.status(410), { times: 1 });

  expect(await space.verdict(['apply', '-', '--name', 'paged'], { input })).toMatchObject({ code: 0 });
  for (const args of [
    ['check', 'cm', '-l', 'set=paged'],
    ['wait', '-f', '-'],
    ['apply', '-', '--name', 'paged'],
  ]) {
    const expiry = expireOnce();
    const { code, stdout, stderr } = await space.verdict([...args, ...flags, '-o', 'json'], { input });
    expect([code, expiry.hits], stderr).toEqual([0, 1]);
    expect(JSON.parse(stdout).resources).toHaveLength(OBJECTS);
  }

  const expiry = expireOnce();
  const { json } = await serve(context, [...flags, '-n', space.namespace]);
  await expect.poll(async () => (await json('report?kind=ConfigMap&limit=1000')).resources.length).toBe(OBJECTS);
  expect(expiry.hits).toBe(1);
});
