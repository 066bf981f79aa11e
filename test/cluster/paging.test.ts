import { expect, test } from 'vitest';
import { cluster, hasCluster } from '../support/cluster.ts';
import { faults, startFaultProxy } from '../support/fault-proxy.ts';
import { serve } from '../support/serving.ts';

const OBJECTS = 12;

test.skipIf(!hasCluster)('no command loses an object between the pages of a list', async (context) => {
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
  const isLaterPage = ({ query }) => query.continue !== undefined;
  const expireOnce = () => proxy.inject(isLaterPage, faults.status(410), { times: 1 });
  proxy.inject((request) => request.query.limit && !isLaterPage(request), faults.pageSize(5));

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

  proxy.inject(isLaterPage, faults.status(403));
  const refused = [['check', 'cm'], ['check'], ['wait', 'cm']].map((args) => space.verdict([...args, ...flags]));
  const partial = await serve(context, [...flags, '-n', space.namespace]);
  await expect
    .poll(() => partial.json('report'))
    .toMatchObject({ status: 'Unknown', resources: [], sources: [{ state: 'loading', trouble: 'injected 403' }] });
  expect(await Promise.all(refused)).toMatchObject(Array(3).fill({ code: 4, stdout: '' }));
});
