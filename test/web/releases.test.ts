import { describe, it } from 'vitest';
import { configMap, helmRecord, job, ofHelm, saved } from '../server/samples.ts';
import { deployment, running } from '../support/objects.ts';
import { hasBrowser, openPage, releaseStatuses, serve } from '../support/serving.ts';

const member = (release) => configMap(release, { annotations: ofHelm(release) });
const RELEASES = [
  ...['fine', 'failed', 'emptied'].map(member),
  helmRecord('fine', 'deployed', [member('fine')]),
  helmRecord('failed', 'failed', [member('failed')]),
  helmRecord('emptied', 'deployed', [member('emptied'), deployment([running(60)])[0]]),
];

describe.skipIf(!hasBrowser).concurrent('releases on the page', () => {
  it('get no green tick without their records', async (test) => {
    const { url } = await serve(test, saved(RELEASES));
    const { page } = await openPage(test, `${url}?view=releases`);
    await page.getByRole('heading', { name: 'No object is failing' }).waitFor();
    await page.getByText('3 releases are not judged').waitFor();
    test.expect(await releaseStatuses(page)).toEqual({ emptied: 'Unknown', failed: 'Unknown', fine: 'Unknown' });
  });

  it('are judged by their records with --releases', async (test) => {
    const { url, json } = await serve(test, [...saved(RELEASES), '--releases']);
    const { page } = await openPage(test, `${url}?view=releases`);
    await page.getByRole('heading', { name: '1 root cause blocks 1 object' }).waitFor();
    // A file does not prove that the Deployment is gone.
    test.expect(await releaseStatuses(page)).toEqual({ emptied: 'Unknown', failed: 'Degraded', fine: 'Healthy' });
    await page.getByRole('link', { name: /Helm\/failed/ }).click();
    await page.getByRole('complementary').getByText('Helm: post-install failed').waitFor();
    test.expect((await json('report')).status).toBe('Degraded');
  });

  it('keep their status whatever a filter hides', async (test) => {
    const objects = [member('shop'), job('migrate', { annotations: ofHelm('shop') })];
    const { url } = await serve(test, saved(objects));
    const { page } = await openPage(test, url);
    for (const filter of ['kind=ConfigMap', 'status=Healthy', 'q=configmap']) {
      await page.goto(`${url}?view=releases&${filter}`);
      await page.getByText('The filters hide 1 failing object').waitFor();
      test.expect(await releaseStatuses(page)).toEqual({ shop: 'Degraded' });
      test.expect(await page.locator('.release .row .name').allInnerTexts()).toEqual(['Job/migrate']);
    }
  });

  it('of Argo CD are green only by their Application', async (test) => {
    const tracked = (name) =>
      configMap(name, { annotations: { 'argocd.argoproj.io/tracking-id': `${name}:/ConfigMap:shop/${name}` } });
    const application = {
      ...configMap('seen'),
      apiVersion: 'argoproj.io/v1alpha1',
      kind: 'Application',
      status: { health: { status: 'Healthy' }, sync: { status: 'Synced' } },
    };
    const { url } = await serve(test, saved([tracked('seen'), tracked('unseen'), application]));
    const { page } = await openPage(test, `${url}?view=releases`);
    await test.expect.poll(() => releaseStatuses(page)).toEqual({ seen: 'Healthy', unseen: 'Unknown' });
  });

  it('keeps the cause under a status filter when the server goes away', async (test) => {
    const { url, child } = await serve(test, saved([job('migrate')]));
    const { page } = await openPage(test, `${url}?status=Degraded`);
    await page.getByRole('article').waitFor();
    child.kill();
    await page.getByRole('article').getByText('as last seen').waitFor();
    test.expect(await page.getByText('needed attention').count()).toBe(0);
  });
});
