import { once } from 'node:events';
import { get } from 'node:http';
import { join } from 'node:path';
import Ajv from 'ajv';
import { describe, it } from 'vitest';
import { run, scratch, verdict } from '../support/process.ts';
import { promtool, serve } from '../support/serving.ts';
import { configMap, job, MARKUP, saved } from './samples.ts';

const TOKEN = '0123456789abcdef0123';
const names = ({ resources }) => resources.map(({ name }) => name);

describe.concurrent('the API', () => {
  it('gives the report of check, with filters and pages', async (test) => {
    const { expect } = test;
    const [{ json, ask }, checked] = await Promise.all([
      serve(test, saved()),
      verdict(['check', ...saved(), '-o', 'json']),
    ]);
    expect(await json('report')).toMatchObject(JSON.parse(checked.stdout));
    expect(names(await json('report?namespace=lab'))).toEqual(['recent']);
    expect(names(await json('report?kind=po,jobs&namespace=shop'))).toEqual(['old', 'new']);
    expect(names(await json('report?status=degraded&for=10m'))).toEqual(['old']);
    expect(await json('report?status=Healthy&limit=1')).toMatchObject({ status: 'Degraded', total: 2 });
    expect(await json('report?kind=cm&status=Degraded')).toMatchObject({ status: 'Healthy', total: 0 });
    expect(await json('report?namespace=typo')).toMatchObject({
      status: 'Unknown',
      total: 0,
      warnings: [expect.stringContaining('Nothing to judge')],
    });

    const pages = [await json('report?limit=2')];
    while (pages.at(-1).continue) pages.push(await json(`report?limit=2&continue=${pages.at(-1).continue}`));
    expect(pages.map(names)).toEqual([['copied', 'tracked'], ['recent', 'old'], ['new']]);
    expect((await json('report')).resources.map(({ release }) => release)).toEqual([
      undefined,
      { tool: 'argocd', name: 'front' },
      undefined,
      { tool: 'helm', namespace: 'shop', name: 'billing' },
      undefined,
    ]);

    for (const [path, code, words] of [
      ['report?namespce=x', 400, 'did you mean namespace'],
      ['report?status=Broken', 400, 'not one of Healthy'],
      ['report?kind=jbo', 400, 'no kind "jbo"'],
      ['report?for=soon', 400, 'not a duration'],
      ['report?limit=-1', 400, 'whole number'],
      ['report?continue=zzz', 400, 'page before'],
      ['report?context=other', 400, 'not watched'],
      ['objects/job/gone?namespace=shop', 404, 'No job/gone'],
      ['nothing', 404, 'openapi.json'],
    ]) {
      const response = await ask(`api/v1/${path}`);
      expect([response.status, (await response.json()).error]).toEqual([code, expect.stringContaining(words)]);
    }
  });

  it('answers as its OpenAPI description says', async (test) => {
    const { expect } = test;
    const { json, stream, ask } = await serve(test, saved());
    const description = await json('openapi.json');
    const ajv = new Ajv({ strict: false, validateFormats: false });
    ajv.addSchema(description, 'openapi.json').addSchema(await json('report.schema.json'), 'report.schema.json');
    const faultsOf = (name, value) =>
      ajv.validate(`openapi.json#/components/schemas/${name}`, value) ? [] : ajv.errors;
    const { events } = await stream();
    await expect.poll(() => events.at(-1)?.name).toBe('synced');
    for (const { name, data } of events) expect(faultsOf('StreamEvents', { [name]: data })).toEqual([]);
    expect(faultsOf('Report', await json('report?limit=4'))).toEqual([]);
    expect(faultsOf('Detail', await json('objects/Job.batch/old?namespace=shop'))).toEqual([]);
    expect(faultsOf('Detail', await json('report'))).not.toEqual([]);
    for (const path of Object.keys(description.paths)) {
      const filled = path.slice(1).replace('{kind}/{name}', 'po/new?namespace=shop');
      expect([path, (await ask(filled, { method: 'HEAD' })).status]).toEqual([path, 200]);
    }
  });

  it('warns of objects without a status, as check does', async (test) => {
    const lamp = { apiVersion: 'home.example/v1', kind: 'Lamp', metadata: job('desk').metadata };
    const { json } = await serve(test, saved([configMap('fine'), lamp]));
    test
      .expect(await json('report'))
      .toMatchObject({ status: 'Healthy', warnings: [test.expect.stringMatching(/without a status.*Lamp\/desk/)] });
  });

  it('never calls manifests that were not applied Healthy', async (test) => {
    const manifest = {
      apiVersion: 'networking.k8s.io/v1',
      kind: 'NetworkPolicy',
      metadata: { name: 'deny' },
      spec: {},
    };
    const { json } = await serve(test, saved([manifest]));
    test
      .expect(await json('report'))
      .toMatchObject({ status: 'Unknown', warnings: [test.expect.stringContaining('never applied')] });
  });
});

describe.concurrent('metrics', () => {
  it('give the worst objects series of their own, and count the rest', async (test) => {
    const many = Array.from({ length: 5004 }, (_, index) => configMap(`a-${index}`));
    const waived = job('waived', { annotations: { 'kube-verdict/ignore': 'true' } });
    const text = await (await serve(test, saved([...many, job('old'), waived]))).text('metrics');
    test
      .expect(text)
      .toContain('_seconds{context="",namespace="shop",kind="Job.batch",name="old",status="Degraded"} 1800\n');
    test.expect(text).toContain('verdict_objects{context="",status="Healthy"} 5004\n');
    test.expect(text).toContain('verdict_objects_omitted{context=""} 5\n');
    test.expect(text.match(/^verdict_object_status\{/gm)).toHaveLength(5000);
    test.expect(text).not.toContain('waived');
  });

  it.skipIf(!promtool)('pass promtool whatever an object is called, as do the alert rules', async (test) => {
    const input = await (await serve(test, saved([job(`${MARKUP}\nup 1`)]))).text('metrics');
    test.expect(await run(promtool, ['check', 'metrics'], { input })).toMatchObject({ code: 0, stderr: '' });
    test
      .expect(await run(promtool, ['test', 'rules', 'deploy/alerts.test.yaml']))
      .toMatchObject({ code: 0, stderr: '' });
  });
});

describe.concurrent('access', () => {
  it('without a token is for loopback names only, and only to read', async (test) => {
    const { expect } = test;
    const { url, port, ask, output, child, done } = await serve(test, saved());
    const codeAs = async (host) =>
      (await once(get(`${url}api/v1/report`, { headers: { host } }), 'response'))[0].resume().statusCode;
    expect(output.stdout).toBe(`Serving at ${url}\n`);
    for (const host of ['localhost:9000', `127.0.0.1:${port}`, '[::1]:80']) expect(await codeAs(host)).toBe(200);
    for (const host of ['other.example', 'localhost.other.example', '127.0.0.1.example:80'])
      expect(await codeAs(host)).toBe(403);
    expect((await ask('api/v1/report', { method: 'POST' })).status).toBe(405);
    expect((await ask('')).headers.get('content-security-policy')).toMatch(/^default-src 'none'; script-src 'self';/);
    expect(await verdict(['serve', ...saved(), '--port', port])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('in use'),
    });
    child.kill('SIGTERM');
    expect(await done).toMatchObject({ code: 0, stderr: '' });
  });

  it('with a token, here saved by PowerShell, guards all but the probes and the page', async (test) => {
    const file = join(scratch({ token: Buffer.from(`\ufeff${TOKEN}\r\n`, 'utf16le') }), 'token');
    const { ask } = await serve(test, [...saved(), '--token-file', file]);
    const codeOf = async (path, token) =>
      (await ask(path, { method: 'HEAD', headers: token && { authorization: `Bearer ${token}` } })).status;
    for (const path of ['api/v1/report', 'api/v1/changes', 'api/v1/objects/job/old?namespace=shop', 'metrics'])
      test
        .expect([await codeOf(path), await codeOf(path, `${TOKEN}x`), await codeOf(path, TOKEN)])
        .toEqual([401, 401, 200]);
    for (const path of ['', 'healthz', 'readyz']) test.expect(await codeOf(path)).toBe(200);
  });

  it.for([
    [['--address', '0.0.0.0'], {}, 'needs a token'],
    [['--address', ''], { VERDICT_SERVE_TOKEN: ' ' }, 'needs a token'],
    [[], { VERDICT_SERVE_TOKEN: 'short' }, 'at least 16'],
    [['--token-file', 'absent'], {}, 'Cannot read the token file'],
  ])('refuses to start with %j and %j', async ([args, env, words], { expect }) => {
    expect(await verdict(['serve', ...saved(), ...args], { env })).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(words),
    });
  });
});
