import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, it } from 'vitest';
import { cluster, hasCluster, IMAGE, scenario } from '../support/cluster.ts';
import { faults, startFaultProxy } from '../support/fault-proxy.ts';
import { scratch } from '../support/process.ts';
import { hasBrowser, openPage, releaseStatuses, serve } from '../support/serving.ts';

const PASSWORD = 'correct-horse-battery';
const configMap = (name) => JSON.stringify({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name } });

/** It leaves nothing behind, so only the release knows that it failed. */
const failingHook = JSON.stringify({
  apiVersion: 'v1',
  kind: 'Pod',
  metadata: {
    name: 'migrate',
    annotations: { 'helm.sh/hook': 'post-install', 'helm.sh/hook-delete-policy': 'hook-failed' },
  },
  spec: { restartPolicy: 'Never', containers: [{ name: 'app', image: IMAGE, command: ['false'] }] },
});

function chart(...templates) {
  const files = templates.map((text, index) => [`templates/${index}.yaml`, text]);
  return scratch({ 'Chart.yaml': 'apiVersion: v2\nname: app\nversion: 1.0.0\n', ...Object.fromEntries(files) });
}

async function watching(test, { kubeconfig, namespace }, ...flags) {
  const server = await serve(test, ['--kubeconfig', kubeconfig, '-n', namespace, ...flags]);
  return { ...server, ...(await openPage(test, `${server.url}?view=releases`)) };
}

describe.skipIf(!hasCluster || !hasBrowser).concurrent('releases on the live page', () => {
  it('are red when Helm failed or an object is gone, and are not judged without their records', async (test) => {
    const { expect } = test;
    const space = await cluster.newNamespace('releases');
    const secret = { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'login' }, stringData: { key: PASSWORD } };
    const installs = await Promise.all([
      space.helm(3, ['install', 'hooked', chart(configMap('hooked'), failingHook)]),
      space.helm(4, ['install', 'shop', chart(configMap('shop'), JSON.stringify(secret), scenario('healthy'))]),
    ]);
    expect(installs.map(({ code }) => code)).toEqual([1, 0]);
    const [blind, seeing] = await Promise.all([
      watching(test, space),
      watching(test, space, '--releases', '--grace', '1s'),
    ]);
    await expect.poll(() => releaseStatuses(seeing.page)).toEqual({ hooked: 'Degraded', shop: 'Healthy' });
    await expect.poll(() => releaseStatuses(blind.page)).toEqual({ hooked: 'Unknown', shop: 'Unknown' });
    await blind.page.getByRole('heading', { name: 'No object is failing' }).waitFor();

    await space.kubectl(['delete', 'deploy,service', '--all']);
    await expect.poll(() => releaseStatuses(seeing.page)).toEqual({ hooked: 'Degraded', shop: 'Degraded' });
    await expect.poll(() => releaseStatuses(blind.page)).toEqual({ hooked: 'Unknown', shop: 'Unknown' });
    const report = await seeing.text('api/v1/report');
    for (const value of [PASSWORD, btoa(PASSWORD)]) expect(report).not.toContain(value);
    await space.helm(3, ['uninstall', 'hooked']);
    await expect.poll(() => releaseStatuses(seeing.page)).toEqual({ shop: 'Degraded' });
  });

  it('head the page when an apply failed, though every object works', async (test) => {
    const space = await cluster.newNamespace('releases');
    const { page } = await watching(test, space);
    const folder = scratch({ 'app.json': configMap('app'), 'hook.json': failingHook });
    test.expect((await space.verdict(['apply', folder, '--name', 'app'])).code).toBe(1);
    await page.getByRole('heading', { name: '1 release has failed' }).waitFor();
    await page.getByRole('link', { name: 'Needs attention' }).click();
    await page.getByRole('region', { name: 'Failed releases' }).getByText('Revision 1 failed').click();
    await page.getByText('Revision 1, plan deploy: failed').waitFor();
  });

  it('show no step as running once the apply was interrupted or killed', async (test) => {
    const space = await cluster.newNamespace('releases');
    const { page } = await watching(test, space);
    const stop = async (signal) => {
      const name = signal.toLowerCase();
      const folder = scratch({ 'app.yaml': scenario('missing-secret-env').replaceAll('web', name) });
      const { child } = space.startVerdict(['apply', folder, '--name', name, '--grace', '10m']);
      test.onTestFinished(() => void child.kill('SIGKILL'));
      const plan = page.getByRole('article').filter({ hasText: name }).locator('.plan');
      await plan.getByRole('img', { name: 'Progressing' }).waitFor();
      child.kill(signal);
      await plan.getByRole('listitem').getByText('interrupted').waitFor();
    };
    await Promise.all(['SIGINT', 'SIGKILL'].map(stop));
    test.expect(await releaseStatuses(page)).toEqual({ sigint: 'Degraded', sigkill: 'Degraded' });
    test.expect(await page.locator('.plan .Progressing').count()).toBe(0);
  });

  it('of one cluster stay as they are while another is stale, which keeps its cause and says why', async (test) => {
    const { expect } = test;
    const { verdict, apply, namespace } = await cluster.newNamespace('releases');
    await verdict(['apply', scratch({ 'app.json': configMap('app') }), '--name', 'app']);
    await apply(scenario('missing-secret-env'));
    const proxy = await startFaultProxy(cluster.kubeconfig);
    test.onTestFinished(() => proxy.close());
    const west = readFileSync(proxy.kubeconfig, 'utf8').replace(/"prox(ied|y)"/g, '"west"');
    const env = { KUBECONFIG: `${cluster.kubeconfig}:${join(scratch({ west }), 'west')}` };
    const east = (await cluster.kubectl(['config', 'current-context'])).trim();
    const flags = ['--context', east, '--context', 'west', '-n', namespace, '--releases', '--grace', '1s'];
    const { url } = await serve(test, flags, { env });
    const { page } = await openPage(test, `${url}?status=Degraded`);
    await page.getByRole('heading', { name: '2 root causes block 2 objects' }).waitFor();

    const isAboutMaps = ({ path }) => path.endsWith('/configmaps');
    proxy.inject((call) => isAboutMaps(call) && call.watch, faults.expiredWatch());
    proxy.inject(
      (call) => isAboutMaps(call) && !call.watch,
      faults.status(410, { message: 'too old resource version' }),
    );
    proxy.dropWatches(isAboutMaps);
    await page.getByRole('alert').getByText('Some changes were missed').waitFor();
    await page.getByRole('article').filter({ hasText: 'west' }).getByText('as last seen').waitFor();
    await page.goto(`${url}?view=releases`);
    const statusIn = (context) =>
      page
        .locator('.release-head', { hasText: `${context} /` })
        .getByRole('img')
        .getAttribute('aria-label');
    expect([await statusIn(east), await statusIn('west')]).toEqual(['Healthy', 'Unknown']);
  });
});
