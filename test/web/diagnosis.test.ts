import { describe, it } from 'vitest';
import { behindIngress, lacksSecret, renamed, saved } from '../server/samples.ts';
import { ago } from '../support/judging.ts';
import { crashLooping, deployment, endpointSlice, object, pod, running, service, waiting } from '../support/objects.ts';
import { hasBrowser, openPage, serve } from '../support/serving.ts';

/** The stops and links of a map, in the order in which they are read. */
const stopsOf = (card) =>
  card
    .getByRole('figure')
    .locator('.hop, .is-broken')
    .evaluateAll((stops) => stops.map((stop) => stop.ariaLabel ?? stop.textContent));

describe.skipIf(!hasBrowser).concurrent('the diagnosis on the page', () => {
  it('keeps two crashes apart that end with the same exit code', async (test) => {
    const objects = ['billing', 'search'].flatMap((name) =>
      renamed(deployment([crashLooping(), crashLooping()]), name),
    );
    const { page } = await openPage(test, (await serve(test, saved(objects))).url);
    await page.getByRole('heading', { name: '2 root causes block 2 objects' }).waitFor();
    test
      .expect(await page.locator('article .blocked').allInnerTexts())
      .toEqual(['Deployment/billing', 'Deployment/search']);
  });

  it('draws the ways from the Ingresses to one cause, whole under a filter and on a phone', async (test) => {
    const { expect } = test;
    const { url } = await serve(test, saved(['api', 'web'].flatMap((name) => behindIngress(name, lacksSecret('db')))));
    const { page, faults } = await openPage(test, `${url}?kind=Service`);
    const card = page.getByRole('article');
    const way = (name) => [`Ingress/${name}`, `Service/${name}`, `Deployment/${name}`];
    await expect.poll(() => stopsOf(card)).toEqual([...way('api'), ...way('web'), 'Broken link', 'Pod/api-1-0']);
    const boxOf = (name) => card.getByRole('link', { name }).boundingBox();
    expect((await boxOf('Pod/api-1-0')).x).toBeGreaterThan((await boxOf('Deployment/web')).x + 100);
    await page.setViewportSize({ width: 360, height: 700 });
    await expect.poll(async () => (await boxOf('Pod/api-1-0')).y - (await boxOf('Ingress/web')).y).toBeGreaterThan(150);
    expect(await page.locator('main').evaluate((main) => main.scrollWidth)).toBeLessThanOrEqual(360);
    await card.getByRole('link', { name: 'Service/web' }).click();
    await page.getByRole('complementary').getByRole('heading', { name: 'Service/web' }).waitFor();
    expect(faults).toEqual([]);
  });

  it('names the cause in a row, unless it is in the workload of that row', async (test) => {
    const { url } = await serve(test, saved(behindIngress('web', crashLooping())));
    const { page } = await openPage(test, `${url}?view=objects`);
    const said = (name) =>
      page
        .locator('.row', { has: page.getByTitle(name, { exact: true }) })
        .locator('.saying')
        .innerText();
    test.expect(await said('Deployment/web')).toMatch(/^Container app keeps crashing/);
    test.expect(await said('Ingress/web')).toMatch(/^Deployment\/web: Container app keeps crashing/);
  });

  it('marks the link behind a Service that selects nothing', async (test) => {
    const objects = behindIngress('web', running(600)).filter(({ kind }) => kind !== 'EndpointSlice');
    objects.find(({ kind }) => kind === 'Service').spec.selector = { app: 'wbe' };
    const { page } = await openPage(test, (await serve(test, saved([...objects, endpointSlice({})]))).url);
    await test.expect.poll(() => stopsOf(page)).toEqual(['Ingress/web', 'Service/web', 'Broken link', 'No pod']);
  });

  it('shows the suspect under a countdown', async (test) => {
    const pulling = waiting('ImagePullBackOff', 'Back-off pulling image "shop/web:1"');
    const { page } = await openPage(test, (await serve(test, saved(deployment([pulling], { age: 5 })))).url);
    const row = page.getByRole('region', { name: 'In progress' }).getByRole('link');
    test.expect(await row.innerText()).toMatch(/Deployment\/web.*s left\s+Suspect Pod\/web-1-0 .*shop\/web:1/s);
    await row.click();
    const suspect = page.getByRole('complementary').getByRole('region', { name: 'Suspect' });
    await suspect.getByRole('button', { name: 'Copy' }).first().waitFor();
  });

  // The pages of one browser share a clipboard.
  it.sequential('shows what changed, with its rollback', async (test) => {
    const template = (image) => ({
      metadata: { labels: { app: 'web' } },
      spec: { containers: [{ name: 'app', image }] },
    });
    const [parent, set, failing] = deployment([crashLooping()], {
      age: 200,
      spec: { template: template('shop/web:2') },
    });
    const revision = (number, age, readyReplicas) => ({
      ...set,
      metadata: {
        ...set.metadata,
        name: number === 2 ? set.metadata.name : 'web-old',
        creationTimestamp: ago(age),
        annotations: { 'deployment.kubernetes.io/revision': String(number) },
      },
      spec: { replicas: 1, template: template(`shop/web:${number}`) },
      status: { ...set.status, readyReplicas, availableReplicas: readyReplicas },
    });
    const objects = [parent, revision(1, 86_400, 1), revision(2, 200, 0), failing];
    const { page } = await openPage(test, `${(await serve(test, saved(objects))).url}?object=Deployment.apps/shop/web`);
    for (const change of [page.locator('article .change'), page.getByRole('region', { name: 'What changed' })]) {
      test.expect(await change.innerText()).toMatch(/Revision 1 still serves.*image shop\/web:1 → shop\/web:2/s);
      await change.getByRole('button', { name: 'Copy' }).click();
      await change.getByText('Copied').waitFor();
      const copied = await page.evaluate(() => navigator.clipboard.readText());
      test.expect(copied).toBe('kubectl rollout undo deployment/web --to-revision=1 -n shop');
    }
  });

  it('shows an advisory apart, and counts it as no failure', async (test) => {
    const listening = pod('web', running(600), { container: { ports: [{ containerPort: 8080 }] } });
    const objects = [listening, service({ ports: [{ port: 80, targetPort: 8081 }] }), endpointSlice({ web: true })];
    const { page } = await openPage(test, (await serve(test, saved(objects))).url);
    const advisories = page.getByRole('region', { name: 'Advisories' });
    await advisories.getByRole('heading', { name: /targetPort 8081/ }).waitFor();
    test.expect(await page.locator('.overview h1').innerText()).toBe('Everything works, with 1 advisory');
    test.expect(await page.locator('.Degraded').count()).toBe(0);
    await advisories.getByRole('link', { name: 'Service/web' }).click();
    await page
      .getByRole('complementary')
      .getByRole('region', { name: 'Advisories' })
      .getByText('kubectl edit')
      .waitFor();
  });

  it.sequential('gives each step its own button, and warns of the one that destroys', async (test) => {
    const { expect } = test;
    const set = object('apps/v1', 'StatefulSet', 'db', {
      spec: { volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: { storageClassName: 'fsat' } }] },
    });
    const claim = object('v1', 'PersistentVolumeClaim', 'data-db-0', {
      spec: { storageClassName: 'fsat' },
      status: { phase: 'Pending' },
    });
    const refusal = object('v1', 'Event', 'refusal', {
      involvedObject: { kind: claim.kind, ...claim.metadata },
      ...{ type: 'Warning', reason: 'ProvisioningFailed', lastTimestamp: ago(1) },
      message: 'storageclass.storage.k8s.io "fsat" not found',
    });
    const { url, json } = await serve(test, saved([set, claim, refusal]));
    const { steps } = (await json('objects/pvc/data-db-0?namespace=shop')).verdict.cause;
    expect(steps.map(({ destructive }) => destructive)).toEqual([undefined, true]);
    const { page } = await openPage(test, `${url}?object=PersistentVolumeClaim/shop/data-db-0`);
    for (const [index, { text, command, destructive }] of steps.entries()) {
      const step = page.getByRole('region', { name: 'Fix' }).getByRole('listitem').nth(index);
      await step.getByRole('button', { name: 'Copy' }).click();
      await step.getByText('Copied').waitFor();
      expect(await page.evaluate(() => navigator.clipboard.readText())).toBe(command ?? text);
      expect(await step.getByText('cannot be brought back').count()).toBe(destructive ? 1 : 0);
    }
  });
});
