import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, test } from 'vitest';
import { parseYaml } from '../../src/syntax/yaml.ts';
import { madeUpDestination } from '../support/argo-cd/destinations.ts';
import { EXTENSION, openArgoCd } from '../support/argo-cd/page.ts';
import { NOW } from '../support/judging.ts';
import { crashLooping, deployment, object, running, service } from '../support/objects.ts';
import { ROOT } from '../support/process.ts';
import { hasBrowser } from '../support/serving.ts';

const MARKUP = 'fatal: <img src=x onerror=alert(1)>';

test('the extension fits in a ConfigMap', () => {
  expect(readFileSync(EXTENSION).length).toBeLessThan(2 ** 20);
});

test('the Helm values mount the built file where Argo CD looks for it', () => {
  const [{ server }] = parseYaml(readFileSync(join(ROOT, 'integrations/argocd/values.yaml'), 'utf8'), 'values');
  const [{ name, mountPath, subPath }] = server.volumeMounts;
  expect(name).toBe(server.volumes[0].name);
  expect(mountPath).toMatch(/^\/tmp\/extensions\/(.*\/)?extension[^/]*\.js$/);
  expect(join(ROOT, 'dist/argocd', subPath)).toBe(EXTENSION);
});

describe.skipIf(!hasBrowser).concurrent.for([16, 19])("Argo CD's page, under React %s", (react) => {
  const open = async (test, items, more) => {
    const shop = { cluster: madeUpDestination(items, `${MARKUP}\n`), ...more };
    return { shop, ...(await openArgoCd(test, { shop }, { react, now: NOW })) };
  };

  it('explains the Application and each resource, shows a log as text, and follows the fix', async (test) => {
    const { expect } = test;
    const items = [...deployment([crashLooping()]), service(), object('v1', 'Secret', 'login')];
    const { shop, page, item, panel, faults, ...argo } = await open(test, items, {
      missing: [object('v1', 'ConfigMap', 'settings')],
    });
    await item.getByText('Degraded').waitFor();
    await item.press('Enter');
    await panel.getByRole('heading', { name: 'Application/shop is Degraded' }).waitFor();
    await panel.getByText(MARKUP).first().waitFor();
    expect(await panel.locator('img').count()).toBe(0);
    expect(await panel.locator('.chain .name').allInnerTexts()).toContain('ReplicaSet/web-1');

    await argo.open('Service web');
    await panel.getByRole('heading', { name: 'Service/web is Degraded' }).waitFor();
    await panel.getByText('Argo CD shows Healthy').waitFor();
    expect(await panel.getByRole('tab').innerText()).toBe('Why?');
    await argo.open('Secret login');
    await panel.getByRole('heading', { name: 'Secret/login is Healthy' }).waitFor();
    await argo.open('ConfigMap settings');
    await panel.getByText('no live object').waitFor();

    await argo.open('Details');
    Object.assign(shop, { missing: [] }).cluster.items = deployment([running(3000)]);
    await panel.getByRole('button', { name: 'Check again' }).click();
    await panel.getByRole('heading', { name: 'Application/shop is Healthy' }).waitFor();
    await item.getByText('Healthy').waitFor();
    expect(faults).toEqual([]);
  });

  it('shows no old verdict as the present one after the session ends, and stops with its page', async (test) => {
    const { expect } = test;
    const { argo, page, item, panel, faults } = await open(test, deployment([running(3000)]));
    await item.getByText('It works').click();
    await page.clock.install();
    argo.token = 'another';
    await panel.getByRole('button', { name: 'Check again' }).click();
    await expect
      .poll(() => panel.getByRole('alert').innerText())
      .toMatch(/Reload the page to log in again.*out of date/);
    await item.getByText('Unknown').waitFor();

    await page.evaluate(() => {
      window.fetches = 0;
      window.fetch = () => Promise.reject(new Error(`fetch ${++window.fetches}`));
    });
    await page.clock.runFor('01:00');
    await item.getByText('Argo CD does not answer').waitFor();
    await page.evaluate('leaveApplication()');
    await item.waitFor({ state: 'detached' });
    await page.clock.runFor('00:01');
    const before = await page.evaluate('fetches');
    await page.clock.runFor('05:00');
    expect(await page.evaluate('fetches')).toBe(before);
    expect(faults).toEqual([]);
  });
});
