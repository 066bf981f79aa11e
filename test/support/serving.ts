import { once } from 'node:events';
import { get } from 'node:http';
import { chromium } from 'playwright-core';
import { afterAll } from 'vitest';
import { startVerdict } from './process.ts';

const { VERDICT_TEST_BROWSER: BROWSER, VERDICT_TEST_PROMTOOL: PROMTOOL } = process.env;

export const hasBrowser = Boolean(BROWSER);
export const promtool = PROMTOOL;

/** Starts `verdict serve` on a free port, until the test ends. */
export async function serve({ onTestFinished }, args, { start = startVerdict, env = {} } = {}) {
  const running = start(['serve', '--port', '0', ...args], { env });
  onTestFinished(() => void running.child.kill('SIGKILL'));
  await Promise.race([once(running.child.stdout, 'data'), running.done]);
  const [, port] = /:(\d+)\//.exec(running.output.stdout) ?? [];
  if (!port) throw new Error(`It did not start: ${running.output.stderr}`);
  const url = `http://127.0.0.1:${port}/`;
  const ask = (path, options) => fetch(url + path, options);
  return {
    ...running,
    port,
    url,
    ask,
    text: async (path) => (await ask(path)).text(),
    json: async (path) => (await ask(`api/v1/${path}`)).json(),
    /** Opens the stream of changes. `events` grows with each `{ name, id, data }`. */
    async stream(headers = {}) {
      const [response] = await once(get(`${url}api/v1/changes`, { headers }), 'response');
      return { events: eventsOf(response.on('error', () => {})), close: () => response.destroy() };
    },
  };
}

export function eventsOf(readable) {
  const events = [];
  let rest = '';
  readable.setEncoding('utf8').on('data', (text) => {
    const frames = (rest + text).split('\n\n');
    rest = frames.pop();
    for (const frame of frames) {
      const [, name, id, data] = /^event: (\w+)\n(?:id: (.*)\n)?data: (.*)$/s.exec(frame);
      events.push({ name, id, data: JSON.parse(data) });
    }
  });
  return events;
}

let browser = null;
afterAll(async () => (await browser)?.close());

/** Opens a page in Chromium. `faults` collects its errors, breaches of policy, and requests to anywhere else. */
export async function openPage({ onTestFinished }, url, options = {}) {
  browser ??= chromium.launch({ executablePath: BROWSER });
  const context = await (await browser).newContext({ permissions: ['clipboard-read', 'clipboard-write'], ...options });
  onTestFinished(() => context.close());
  const page = await context.newPage();
  page.setDefaultTimeout(120_000);
  const faults = [];
  page.on('pageerror', (error) => faults.push(error.message));
  page.on('console', (line) => /Content Security|Trusted/.test(line.text()) && faults.push(line.text()));
  page.on('request', (request) => request.url().startsWith(new URL(url).origin) || faults.push(request.url()));
  await page.goto(url);
  return { page, faults };
}

/** The status of each release on the page, by its name. */
export const releaseStatuses = (page) =>
  page
    .locator('.release-head')
    .evaluateAll((heads) =>
      Object.fromEntries(
        heads.map((head) => [head.querySelector('h3').textContent, head.querySelector('svg').ariaLabel]),
      ),
    );
