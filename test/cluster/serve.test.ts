import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { json as bodyOf } from 'node:stream/consumers';
import { describe, it } from 'vitest';
import { cluster, hasCluster, scenario, uniqueName } from '../support/cluster.ts';
import { faults, startFaultProxy } from '../support/fault-proxy.ts';
import { scratch } from '../support/process.ts';
import { hasBrowser, openPage, serve } from '../support/serving.ts';

/** Other tests' broken APIs may be a blind spot on the shared cluster. */
const ALL_WELL = /^Everything( visible)? works$/;
const configMap = (name) => ({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name } });
const statusesIn = ({ resources }) =>
  Object.fromEntries(resources.map(({ kind, name, status }) => [`${kind}/${name}`, status]));

async function proxied(test) {
  const [inside, proxy] = await Promise.all([cluster.newNamespace('serve'), startFaultProxy(cluster.kubeconfig)]);
  test.onTestFinished(() => proxy.close());
  const start = (...args) => serve(test, ['--kubeconfig', proxy.kubeconfig, '-n', inside.namespace, ...args]);
  return { ...inside, proxy, start };
}

describe.skipIf(!hasCluster || !hasBrowser).concurrent('the page, live', () => {
  it('shows the cause when a workload breaks, and clears when it is fixed, reading no Secret or log', async (test) => {
    const { expect } = test;
    const { apply, kubectl, start, proxy } = await proxied(test);
    await apply(scenario('healthy'));
    const { url } = await start('--grace', '1s');
    const { page, faults } = await openPage(test, url);
    let loads = 0;
    page.on('request', (request) => request.isNavigationRequest() && loads++);
    await page.getByRole('heading', { name: ALL_WELL }).waitFor();

    const edit = (change) =>
      kubectl([
        'patch',
        'deploy/web',
        '--type=json',
        '-p',
        JSON.stringify([{ path: '/spec/template/spec/containers/0/envFrom', ...change }]),
      ]);
    await edit({ op: 'add', value: [{ secretRef: { name: 'db-login' } }] });
    const card = page.getByRole('article').filter({ hasText: 'Secret db-login does not exist' });
    await card.getByRole('link', { name: 'Deployment/web' }).click();
    const details = page.getByRole('complementary');
    await expect
      .poll(() => details.locator('.chain').innerText())
      .toMatch(/Deployment\/web.*ReplicaSet\/.*Pod\/web-\S+\s+Root cause/s);
    await details.getByRole('region', { name: 'Events' }).getByText('Created pod: web-').first().waitFor();
    await details.getByText('kubectl create secret generic db-login').waitFor();

    await edit({ op: 'remove' });
    await page.getByRole('heading', { name: ALL_WELL }).waitFor();
    expect(await card.count()).toBe(0);
    await expect
      .poll(() => details.getByRole('region', { name: 'Timeline' }).innerText())
      .toMatch(/Healthy.*Degraded SecretMissing/s);
    expect({ loads, faults }).toEqual({ loads: 0, faults: [] });
    expect(proxy.requests.filter(({ method, path }) => method !== 'GET' || /\/(secrets|log)(\/|$)/.test(path))).toEqual(
      [],
    );
  });

  it('shows nothing as Healthy while the cluster is away, and loses no change', async (test) => {
    const { expect } = test;
    const { apply, kubectl, start, proxy } = await proxied(test);
    await apply(configMap('before'));
    const podless = proxy.inject(({ path }) => path.endsWith('/pods'), faults.status(503));
    const { url, ask, json, text, stream, output } = await start();
    await expect.poll(() => podless.hits).toBeGreaterThan(1);
    expect([(await ask('readyz')).status, (await ask('healthz')).status, (await json('report')).status]).toEqual([
      503,
      200,
      'Unknown',
    ]);
    podless.remove();
    await expect.poll(async () => (await json('report')).status).toBe('Healthy');
    expect((await ask('readyz')).status).toBe(200);
    const { events } = await stream();
    const { page } = await openPage(test, url);
    await page.getByText(ALL_WELL).waitFor();

    const outage = proxy.inject(() => true, faults.reset());
    proxy.dropWatches();
    await page.getByRole('alert').getByText('Disconnected from proxied').waitFor();
    expect(await page.locator('.Healthy').count()).toBe(0);
    const stale = { status: 'Unknown', reason: 'Stale', lastKnown: 'Healthy' };
    expect(await json('report')).toMatchObject({ status: 'Unknown', resources: [stale] });
    const { verdict, timeline } = await json('objects/cm/before');
    expect(verdict).toMatchObject(stale);
    // A watch that a busy server ended late has left earlier entries.
    expect(timeline.slice(0, 2)).toMatchObject([{ status: 'Unknown', reason: 'Stale' }, { status: 'Healthy' }]);
    expect((await ask('api/v1/objects/cm/after')).status).toBe(503);
    await expect.poll(() => events.findLast(({ name }) => name === 'objects').data).toMatchObject([stale]);
    expect(await text('metrics')).toContain('verdict_cluster_up{context="proxied"} 0');
    expect(await text('metrics')).not.toMatch(/status="Healthy".*\} [1-9]/);
    expect(output.stderr).toContain('warning: proxied: Disconnected');

    await Promise.all([kubectl(['delete', 'cm/before']), apply(configMap('after'))]);
    proxy.inject(({ watch, path }) => watch && path.endsWith('/configmaps'), faults.expiredWatch(), { times: 1 });
    outage.remove();
    await page.getByText(ALL_WELL).waitFor();
    await expect.poll(async () => statusesIn(await json('report'))).toEqual({ 'ConfigMap/after': 'Healthy' });
  });

  it('is not ready while it may list nothing, and owns up to what stays forbidden', async (test) => {
    const { expect } = test;
    const { apply, start, proxy, namespace } = await proxied(test);
    await apply(configMap('one'));
    proxy.inject(({ path }) => path.endsWith('/cronjobs'), faults.status(403));
    const ban = proxy.inject(({ path }) => path.includes(`/namespaces/${namespace}/`), faults.status(403));
    const { url, ask, json, text } = await start();
    await expect
      .poll(async () => (await json('report')).sources)
      .toMatchObject([{ state: 'loading', trouble: `Not allowed to list Pod in namespace ${namespace}` }]);
    expect((await ask('readyz')).status).toBe(503);
    expect(await text('metrics')).toContain('verdict_cluster_up{context="proxied"} 0');
    ban.remove();
    const { page } = await openPage(test, url);
    await page.getByRole('heading', { name: 'Everything visible works' }).waitFor();
    expect((await ask('readyz')).status).toBe(200);
  });

  it('shows a release with its plan, while that can be followed and the release exists', async (test) => {
    const { start, verdict, kubectl, proxy } = await proxied(test);
    const { page } = await openPage(test, `${(await start()).url}?view=releases`);
    const folder = scratch({ 'app.yaml': scenario('missing-secret-env') });
    test.expect((await verdict(['apply', folder, '--name', 'app', '--grace', '1s'])).code).toBe(1);
    await page.getByText('Revision 1, plan deploy: failed').waitFor();
    await page.locator('.plan').getByRole('img', { name: 'Degraded' }).waitFor();
    await page.getByRole('link', { name: /Deployment\/web/ }).waitFor();
    const outage = proxy.inject(({ path }) => path.endsWith('/leases'), faults.status(503));
    proxy.dropWatches(({ path }) => path.endsWith('/leases'));
    await page.locator('.plan').waitFor({ state: 'detached' });
    outage.remove();
    await page.getByText('Revision 1, plan deploy: failed').waitFor();
    test.expect((await verdict(['delete', 'app'])).code).toBe(0);
    await page.getByText('No object here is marked').waitFor();
    test.expect(await kubectl(['get', 'leases', '-o', 'name'])).toBe('');
  });
});

describe.skipIf(!hasCluster).concurrent('the API, live', () => {
  it('doubts everything once a permission is withdrawn, with a clock ten minutes off', async (test) => {
    const { apply, start, proxy } = await proxied(test);
    await apply(configMap('one'));
    const skew = proxy.inject(() => true, faults.skewDate(600_000));
    const { json } = await start();
    await test.expect.poll(async () => (await json('report')).status).toBe('Healthy');
    test.expect(Date.parse((await json('report')).now) - Date.now()).toBeGreaterThan(500_000);
    skew.remove();
    const isAboutPods = ({ path }) => path.endsWith('/pods');
    proxy.inject(isAboutPods, faults.status(403, { message: 'pods is forbidden' }));
    proxy.dropWatches(isAboutPods);
    await test.expect
      .poll(() => json('report'))
      .toMatchObject({
        status: 'Unknown',
        sources: [{ state: 'stale', trouble: test.expect.stringContaining('pods is forbidden') }],
      });
  });

  it('loses nothing to cut, throttled and stalled answers, and doubts a silent watch', async (test) => {
    const { expect } = test;
    const { apply, start, proxy } = await proxied(test);
    await apply(configMap('one'));
    const isList = ({ path, watch }) => !watch && path.endsWith('/configmaps');
    const mishaps = [faults.truncate({ cleanly: true }), faults.truncate(), faults.status(429), faults.stall()].map(
      (fault) => proxy.inject(isList, fault, { times: 1 }),
    );
    const { json, ask } = await start();
    await expect.poll(async () => (await ask('readyz')).status).toBe(200);
    expect(mishaps.map(({ hits }) => hits)).toEqual([1, 1, 1, 1]);
    expect((await json('report')).resources).toMatchObject([{ name: 'one' }]);

    const isAboutMaps = ({ path }) => path.endsWith('/configmaps');
    const silence = proxy.inject(isAboutMaps, faults.silence());
    proxy.dropWatches(isAboutMaps);
    await apply(configMap('two'));
    await expect.poll(async () => (await json('report')).sources[0].state).toBe('stale');
    silence.remove();
    await expect
      .poll(async () => statusesIn(await json('report')))
      .toEqual({ 'ConfigMap/one': 'Healthy', 'ConfigMap/two': 'Healthy' });
  });

  it('takes in an API that did not answer at its start', async (test) => {
    const { expect } = test;
    const { kubectl, start, proxy } = await proxied(test);
    await kubectl(['create', 'role', 'reader', '--verb=get', '--resource=pods']);
    const group = 'rbac.authorization.k8s.io';
    const outage = proxy.inject(
      ({ path }) => path === '/apis',
      async ({ forward, response }) => {
        const body = await bodyOf(await forward({ 'accept-encoding': 'identity' }));
        body.items.find(({ metadata }) => metadata.name === group).versions = [{ version: 'v1', freshness: 'Stale' }];
        response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(body));
      },
    );
    const { json } = await start();
    await expect.poll(async () => (await json('report')).warnings.join()).toContain(`${group}/v1 does not answer`);
    // Past those that follow the first list of definitions.
    await expect.poll(() => outage.hits).toBeGreaterThan(4);
    outage.remove();
    await expect.poll(async () => statusesIn(await json('report'))).toEqual({ 'Role/reader': 'Healthy' });
    await expect.poll(async () => (await json('report')).warnings.join()).not.toContain(group);
  });

  it('takes in a new kind, follows it to a new version, and doubts only that kind when its API fails', async (test) => {
    const { expect } = test;
    const { apply, start, proxy } = await proxied(test);
    await apply(configMap('one'));
    const { json } = await start();
    await expect.poll(async () => (await json('report')).status).toBe('Healthy');
    const group = `${uniqueName('serve')}.example`;
    const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
    const define = (served) =>
      apply({
        apiVersion: 'apiextensions.k8s.io/v1',
        kind: 'CustomResourceDefinition',
        metadata: { name: `lamps.${group}` },
        spec: {
          group,
          scope: 'Namespaced',
          names: { kind: 'Lamp', plural: 'lamps' },
          versions: ['v1', 'v2'].map((name) => ({ name, served: name === served, storage: name === 'v1', schema })),
        },
      });
    await define('v1');
    test.onTestFinished(() => cluster.kubectl(['delete', '--wait=false', `crd/lamps.${group}`]));
    const lamp = {
      apiVersion: `${group}/v1`,
      kind: 'Lamp',
      metadata: { name: 'desk' },
      status: { conditions: [{ type: 'Ready', status: 'True' }] },
    };
    await expect.poll(() => apply(lamp)).toContain('desk');
    await expect
      .poll(async () => statusesIn(await json('report')))
      .toEqual({ 'ConfigMap/one': 'Healthy', 'Lamp/desk': 'Healthy' });
    await define('v2');
    await expect
      .poll(async () => (await json('report?kind=lamp')).resources)
      .toMatchObject([{ apiVersion: `${group}/v2` }]);
    const isAboutLamps = ({ path }) => path.endsWith('/lamps');
    proxy.inject(isAboutLamps, faults.status(500));
    proxy.dropWatches(isAboutLamps);
    await expect
      .poll(async () => statusesIn(await json('report')))
      .toEqual({ 'ConfigMap/one': 'Healthy', 'Lamp/desk': 'Unknown' });
    expect((await json('report')).status).toBe('Unknown');
  });

  it('watches several contexts, outlasts one that is down, and quotes logs when asked', async (test) => {
    const { expect } = test;
    const { apply, namespace, proxy } = await proxied(test);
    const down = await startFaultProxy(cluster.kubeconfig);
    test.onTestFinished(() => down.close());
    const outage = down.inject(() => true, faults.status(503));
    const configs = Object.entries({ east: proxy, west: down }).map(([name, { kubeconfig }]) => {
      const text = readFileSync(kubeconfig, 'utf8').replace(/"prox(ied|y)"/g, `"${name}"`);
      return join(scratch({ config: text }), 'config');
    });
    const containers = [
      { name: 'app', image: 'localhost/busybox:lab', command: ['sh', '-c', 'echo out of cheese; exit 1'] },
    ];
    await apply({
      apiVersion: 'v1',
      kind: 'Pod',
      metadata: { name: 'once' },
      spec: { restartPolicy: 'Never', containers },
    });
    const args = ['--context', 'east', '--context', 'west', '-n', namespace, '--logs'];
    const { json, ask } = await serve(test, args, { env: { KUBECONFIG: configs.join(':') } });
    await expect
      .poll(async () => (await json('objects/po/once?context=east')).verdict?.cause?.evidence)
      .toContain('Log: out of cheese');
    expect([(await ask('readyz')).status, (await json('report?context=west')).status]).toEqual([503, 'Unknown']);
    outage.remove();
    await expect
      .poll(async () => (await json('report')).resources.map(({ context }) => context))
      .toEqual(['east', 'west']);
    expect((await json('objects/po/once')).error).toContain('give "context"');
  });
});
