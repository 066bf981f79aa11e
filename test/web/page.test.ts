import { describe, it } from 'vitest';
import { configMap, MARKUP, OBJECTS, saved } from '../server/samples.ts';
import { hasBrowser, openPage, serve } from '../support/serving.ts';

describe.skipIf(!hasBrowser).concurrent('the page', () => {
  it('is used by keyboard, keeps its place in the URL, and shows foreign text as text', async (test) => {
    const { expect } = test;
    const { url } = await serve(test, saved());
    const { page, faults } = await openPage(test, url);
    await page.getByRole('heading', { name: '2 root causes block 2 objects' }).waitFor();
    expect(await page.locator('.row').innerText()).toMatch(/Pod\/new.*8m left/s);

    await page.keyboard.press('/');
    await page.keyboard.type('recent');
    await page.getByRole('heading', { name: '1 root cause blocks 1 object' }).waitFor();
    for (const key of ['Escape', 'j', 'Enter']) await page.keyboard.press(key);
    expect(new URL(page.url()).search).toBe('?q=recent&object=Job.batch/lab/recent');
    await page.reload();
    const details = page.getByRole('complementary');
    await details.getByText(MARKUP.slice(0, 40)).first().waitFor();
    expect(await page.getByRole('searchbox').inputValue()).toBe('recent');
    await details.getByRole('button', { name: 'Copy' }).click();
    await details.getByText('Copied').waitFor();
    expect(await page.evaluate(() => navigator.clipboard.readText())).toMatch(/^kubectl .*recent.* -n lab$/);
    await page.keyboard.press('Escape');
    await details.waitFor({ state: 'detached' });

    await page.getByText('Clear filters').click();
    await page.keyboard.press('2');
    await page.getByRole('link', { name: /billing shop Helm release/ }).click();
    await expect.poll(() => page.locator('.row .name').allInnerTexts()).toEqual(['Job/old']);
    await page.goBack();
    await page.getByRole('link', { name: /front Argo CD Application/ }).waitFor();

    const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    const light = await background();
    await page.getByRole('button', { name: /light and dark/ }).click();
    await expect.poll(background).not.toBe(light);
    expect(await page.locator('main img, aside img').count()).toBe(0);
    expect(faults).toEqual([]);
  });

  it('asks for the token, shows nothing as Healthy without its server, and recovers', async (test) => {
    const { expect } = test;
    const env = { VERDICT_SERVE_TOKEN: '0123456789abcdef0123' };
    const first = await serve(test, saved([configMap('fine')]), { env });
    const { page } = await openPage(test, `${first.url}?view=objects`);
    for (const [token, answer] of [
      ['wrong', 'refused that token'],
      [env.VERDICT_SERVE_TOKEN, 'Everything works'],
    ]) {
      await page.getByLabel('Token').fill(token);
      await page.keyboard.press('Enter');
      await page.getByText(answer).waitFor();
    }
    first.child.kill();
    await page.getByRole('alert').getByText('connection to the Verdict server is lost').waitFor();
    await page.getByText('Last seen Healthy').waitFor();
    expect(await page.locator('.Healthy').count()).toBe(0);
    await serve(test, [...saved([configMap('other')]), '--port', first.port], { env });
    await expect.poll(() => page.locator('.row .name').allInnerTexts()).toEqual(['ConfigMap/other']);
    expect(await page.getByRole('alert').count()).toBe(0);
  });

  it('draws few of 15,000 objects, finds any, and fits a phone', async (test) => {
    const many = Array.from({ length: 15_000 }, (_, index) => configMap(`item-${index}`));
    const { url } = await serve(test, saved([...many, ...OBJECTS]));
    const { page } = await openPage(test, `${url}?view=objects`, { viewport: { width: 360, height: 700 } });
    await page.getByText('Show 100 of 14,905 more').waitFor();
    test.expect(await page.locator('.row').count()).toBe(100);
    test.expect(await page.locator('main').evaluate((main) => main.scrollWidth)).toBeLessThanOrEqual(360);
    await page.getByRole('searchbox').fill('item-14999');
    await test.expect.poll(() => page.locator('.row .name').allInnerTexts()).toEqual(['ConfigMap/item-14999']);
    await page.goto(`${url}?object=Job.batch/shop/old`);
    const widthOf = async (part) => (await page.locator(`.is-cause ${part}`).boundingBox()).width;
    test.expect(await widthOf('.who')).toBe(await widthOf('.saying'));
  });
});
