import { request } from 'node:http';
import { describe, it } from 'vitest';
import { configMap, job, OBJECTS, saved } from '../server/samples.ts';
import { listenOnLoopback } from '../support/alertmanager.ts';
import { hasBrowser, openPage, serve } from '../support/serving.ts';

const MANY = Array.from({ length: 400 }, (_, index) => configMap(`item-${String(index).padStart(3, '0')}`));
const scrollOf = (page) => page.locator('main').evaluate((main) => main.scrollTop);
const names = (page) => page.locator('.row .name').allInnerTexts();
const hasFocus = (locator) => locator.evaluate((element) => element === document.activeElement);

describe.skipIf(!hasBrowser).concurrent('finding the way on the page', () => {
  it('scrolls by key at once, and keeps its place past "Show more" across Reload and Back', async (test) => {
    const { expect } = test;
    const { url } = await serve(test, saved(MANY));
    const { page } = await openPage(test, `${url}?view=objects`);
    await page.getByText('Show 100 of 300 more').waitFor();
    await page.keyboard.press('PageDown');
    await expect.poll(() => scrollOf(page)).toBeGreaterThan(300);

    await page.getByText('Show 100 of 300 more').click();
    await page.getByRole('link', { name: /item-150/ }).click();
    await page.getByRole('complementary').waitFor();
    const place = async () => [await page.locator('.row').count(), await scrollOf(page)];
    const before = await place();
    expect(before).toEqual([200, expect.toSatisfy((scroll) => scroll > 4000)]);
    await page.reload();
    await expect.poll(place).toEqual(before);
    await page.keyboard.press('2');
    await page.getByText('No object here is marked').waitFor();
    await page.goBack();
    await expect.poll(place).toEqual(before);
  });

  it('draws the row that a link selects, however far down it is', async (test) => {
    const { url } = await serve(test, saved(MANY));
    const { page } = await openPage(test, `${url}?view=objects&object=ConfigMap/shop/item-390`);
    const row = page.locator('.row[aria-current]');
    test.expect(await row.innerText()).toContain('item-390');
    test.expect((await row.boundingBox()).y).toBeLessThan(page.viewportSize().height);
    test.expect(await page.locator('.row').count()).toBe(101);
  });

  it('shows a long name to its end, with a tooltip', async (test) => {
    const name = `${'kube-prometheus-stack-'.repeat(5)}east`;
    const { url } = await serve(test, saved([configMap(name)]));
    const { page } = await openPage(test, `${url}?view=objects`);
    const shown = page.getByTitle(`ConfigMap/${name}`);
    const [own, cell] = [await shown.boundingBox(), await page.locator('.row .who').boundingBox()];
    test.expect(own.x + own.width).toBeLessThanOrEqual(cell.x + cell.width + 1);
    test.expect(own.y + own.height).toBeLessThanOrEqual(cell.y + cell.height + 1);
  });

  it('goes to the details and back, and copies the fix, with one key each', async (test) => {
    const { expect } = test;
    const { url } = await serve(test, saved(Array.from({ length: 60 }, (_, index) => job(`job-${index + 10}`))));
    const { page } = await openPage(test, `${url}?view=objects`);
    await page.getByRole('link', { name: /job-69/ }).waitFor();
    for (const key of ['j', 'j', 'Enter']) await page.keyboard.press(key);
    const details = page.getByRole('complementary');
    await details.getByRole('button', { name: 'Copy' }).waitFor();
    await page.keyboard.press('d');
    expect(await hasFocus(details)).toBe(true);
    await page.keyboard.press('d');
    expect(await hasFocus(page.getByRole('main').getByRole('link', { name: /job-11/ }))).toBe(true);
    await page.keyboard.press('c');
    await details.getByText('Copied').waitFor();
    expect(await page.evaluate(() => navigator.clipboard.readText())).toMatch(/^kubectl .*job-11/);
  });

  it('finds a status by search and in any case, and says when nothing matches', async (test) => {
    const { expect } = test;
    const { url } = await serve(test, saved());
    const { page } = await openPage(test, `${url}?view=objects&status=degraded`);
    await expect.poll(() => names(page)).toEqual(['Job/recent', 'Job/old']);
    expect(await page.getByRole('link', { name: '2 Degraded' }).getAttribute('aria-current')).toBe('true');
    await page.goto(`${url}?view=objects&q=Degraded`);
    await expect.poll(() => names(page)).toEqual(['Job/recent', 'Job/old']);
    await page.getByRole('searchbox').fill('no-such-thing');
    await page.getByText('Nothing matches these filters.').waitFor();
    await page.getByRole('link', { name: 'Releases' }).click();
    await page.getByText('No release matches these filters.').waitFor();
  });

  it('shows what a search finds in a narrow window whose details are open', async (test) => {
    const { url } = await serve(test, saved());
    const narrow = { viewport: { width: 500, height: 700 } };
    const { page } = await openPage(test, `${url}?view=objects&object=Job.batch/shop/old`, narrow);
    await page.getByRole('complementary').getByText('Root cause').waitFor();
    await page.getByRole('searchbox').pressSequentially('copied');
    await page.getByRole('link', { name: /ConfigMap\/copied/ }).waitFor();
    test.expect(await names(page)).toEqual(['ConfigMap/copied']);
  });

  it.for([
    ['strips it', '', []],
    ['keeps it', '/team/verdict', ['--external-url', 'https://ops.example/team/verdict']],
  ])(
    'works under the prefix of a proxy that %s, and asks for the token with the focus',
    async ([, kept, flags], test) => {
      const env = { VERDICT_SERVE_TOKEN: '0123456789abcdef0123' };
      const { port, ask } = await serve(test, [...saved(OBJECTS), ...flags], { env });
      const proxy = await listenOnLoopback(test, ({ url, headers }, response) => {
        if (!url.startsWith('/team/verdict')) return response.writeHead(404).end();
        const path = url.replace('/team/verdict', kept).replace(/^(?!\/)/, '/');
        request({ host: '127.0.0.1', port, path, headers }, (answer) =>
          answer.on('error', () => {}).pipe(response.writeHead(answer.statusCode, answer.headers)),
        )
          .on('error', () => response.destroy())
          .end();
      });
      const { page, faults } = await openPage(test, `${proxy}/team/verdict?object=Job.batch/shop/old`);
      await page.getByLabel('Token').waitFor();
      await page.keyboard.type(env.VERDICT_SERVE_TOKEN);
      await page.keyboard.press('Enter');
      await page.getByRole('complementary').getByText('Root cause').waitFor();
      await page.getByRole('link', { name: 'Verdict', exact: true }).click();
      await page.getByRole('heading', { name: '2 root causes block 2 objects' }).waitFor();
      test.expect([page.url(), faults]).toEqual([`${proxy}/team/verdict/`, []]);
      const codes = await Promise.all(['healthz', `${kept}/api/v1/report`.slice(1)].map((path) => ask(path)));
      test.expect(codes.map(({ status }) => status)).toEqual([200, 401]);
    },
  );
});
