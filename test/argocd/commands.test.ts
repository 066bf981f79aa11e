import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, it } from 'vitest';
import { applicationOf, treeOf } from '../support/argo-cd/controller.ts';
import { madeUpDestination, refusal } from '../support/argo-cd/destinations.ts';
import { jwt, startArgoCd, TOKEN } from '../support/argo-cd/server.ts';
import { makeCertificate } from '../support/certificate.ts';
import { ago, NOW } from '../support/judging.ts';
import { crashLooping, deployment, running, waiting } from '../support/objects.ts';
import { scratch, startVerdict, verdict } from '../support/process.ts';

const WORKING = deployment([running(3000)]);

async function argoWith(test, items, options) {
  const shop = { cluster: madeUpDestination(items, 'fatal: no database\n') };
  const argo = await startArgoCd(test, { shop }, { now: NOW, ...options });
  const start = (command, flags = [], env = {}) =>
    startVerdict([command, 'application/shop', '--argocd', ...flags], { env: { ...argo.env, ...env } });
  return { argo, shop, start, run: (...args) => start(...args).done };
}

const configFor = ({ address }, token, server = 'plain-text: true') => `current-context: a
contexts: [{name: a, server: "${address}", user: a}]
servers: [{server: "${address}", ${server}}]
users: [{name: a, auth-token: ${token}}]`;

const savedLogin = (folder) => ({
  ARGOCD_CONFIG_DIR: folder,
  ARGOCD_SERVER: '',
  ARGOCD_AUTH_TOKEN: '',
  ARGOCD_OPTS: '',
});

describe.concurrent('--argocd', () => {
  it('uses the saved login, with a root path, a private CA and a header', async (test) => {
    const { expect } = test;
    const tls = await makeCertificate();
    const { argo, run } = await argoWith(test, WORKING, { tls, rootPath: '/argo' });
    const folder = scratch({ config: configFor(argo, TOKEN, 'grpc-web-root-path: argo'), 'ca.pem': tls.cert });
    const untrusted = await run('check', [], savedLogin(folder));
    expect(untrusted.stderr).toMatch(/Cannot reach Argo CD at .*not signed.*--server-crt FILE/);
    expect([untrusted.code, argo.requests]).toEqual([4, []]);

    const ARGOCD_OPTS = `--server-crt ${join(folder, 'ca.pem')} --header "X-Team: shop"`;
    const { code, stdout } = await run('check', ['-n', 'argocd'], { ...savedLogin(folder), ARGOCD_OPTS });
    expect([code, stdout]).toEqual([0, expect.stringContaining('Is in sync, with 1 resource')]);
    expect(argo.requests.at(-1)).toMatchObject({ headers: { 'x-team': 'shop' }, query: { appNamespace: 'argocd' } });
  });

  const EXPIRED = jwt({ exp: Date.parse('2026-09-14T08:00:00Z') / 1000 });
  const answering = (status, body) => (request, response) => response.writeHead(status).end(body?.(request));
  it.for([
    [
      'an expired token',
      { ARGOCD_AUTH_TOKEN: EXPIRED },
      undefined,
      /ARGOCD_AUTH_TOKEN expired at 2026-09-14T08:00:00Z/,
    ],
    ['no token', { ARGOCD_AUTH_TOKEN: '' }, undefined, /Found no token for it: run argocd login 127/],
    ['a wrong root path', { ARGOCD_OPTS: '--plaintext --grpc-web-root-path x' }, undefined, /404.*root path/],
    ["a proxy's login page", {}, answering(302), /redirects, perhaps to a login page/],
    ['a page that is not the API', {}, answering(200, () => '<html>'), /its answer is no Application/],
    [
      'a proxy that repeats the token',
      { ARGOCD_AUTH_TOKEN: 'opaquevalue' },
      answering(403, ({ headers }) => `Blocked ${headers.authorization.slice(7)}`),
      /answered 403.*Blocked \*\*\*/,
    ],
  ])('explains %s, and never prints the token', async ([, env, intercept, message], test) => {
    const { argo, run } = await argoWith(test, WORKING);
    argo.intercept = intercept;
    const { code, stdout, stderr } = await run('check', [], env);
    test.expect({ code, stdout, stderr }).toEqual({ code: 4, stdout: '', stderr: test.expect.stringMatching(message) });
    test.expect(stderr).not.toContain(env.ARGOCD_AUTH_TOKEN || TOKEN);
  });

  it('does not take a refusal for an Application that is absent', async (test) => {
    const { code, stderr } = await (await argoWith(test, WORKING)).run('wait', ['-n', 'team']);
    test.expect(stderr).toContain('has no Application shop in namespace team, or this login may not see it');
    test.expect(code).toBe(4);
  });

  it.for([
    [['check'], /one Application by name/],
    [['check', 'deploy/web'], /one Application by name/],
    [['snapshot', 'app/a', 'app/b'], /one Application by name/],
    [['check', 'app/..'], /not the name of an Application/],
    [['check', 'app/shop', '--from', 'x'], /cannot be used with/],
    [['check', 'app/shop', '--probe'], /--probe needs a cluster/],
    [['wait', 'app/shop', '--for', 'delete'], /--for delete cannot/],
    [['wait', 'app/shop', '--revision', ' '], /revision is empty/],
  ])('refuses %j before it sends anything', async ([words, message], test) => {
    const { argo } = await argoWith(test, WORKING);
    const { code, stderr } = await verdict([...words, '--argocd'], { env: argo.env });
    test.expect([code, stderr, argo.requests]).toEqual([2, test.expect.stringMatching(message), []]);
  });

  it("is what Verdict suggests for the output of argocd app get, which has only Argo CD's word", async (test) => {
    const { argo, shop } = await argoWith(test, deployment([crashLooping()]));
    const status = { health: { status: 'Degraded' } };
    const input = JSON.stringify(applicationOf('shop', { status }, treeOf(shop.cluster.objects()), ago(600)));
    const firstCause = async (words, options) =>
      JSON.parse((await verdict([...words, '-o', 'json'], options)).stdout).causes[0];
    const { message, steps } = await firstCause(['check', '--from', '-'], { input });
    test.expect(message).toContain('unverified: it deploys to prod');
    const suggested = steps[0].command.split(' ').slice(1);
    test.expect(await firstCause(suggested, { env: argo.env })).toMatchObject({ kind: 'Pod', reason: 'CrashLoop' });
  });

  it('reads logs for a check, and for a snapshot only when asked', async (test) => {
    const { argo, run } = await argoWith(test, deployment([crashLooping()]));
    await Promise.all([run('snapshot'), run('check', ['--no-logs'])]);
    test.expect(argo.read('/logs')).toEqual([]);
    const { stdout: input } = await run('snapshot', ['--logs']);
    const [live, replayed] = await Promise.all([run('check'), verdict(['check', '--from', '-'], { input })]);
    test.expect(live.stdout).toContain('fatal: no database');
    test.expect([replayed.code, replayed.stdout]).toEqual([1, live.stdout]);
  });

  it('waits for the revision, through an outage of Argo CD and a new login', async (test) => {
    const { expect } = test;
    const { argo, shop, start } = await argoWith(test, WORKING);
    const folder = scratch({ config: configFor(argo, TOKEN) });
    const waiting = start('wait', ['--revision', 'abcdef1'], savedLogin(folder));
    await expect.poll(() => waiting.output.stderr).toContain('and not at abcdef1');
    argo.intercept = answering(503);
    await expect.poll(() => waiting.output.stderr).toContain('Disconnected from Argo CD');
    writeFileSync(join(folder, 'config'), configFor(argo, 'renewed'));
    Object.assign(argo, { intercept: undefined, token: 'renewed' });
    shop.revision = 'abcdef1234';
    expect((await waiting.done).code).toBe(0);
  });

  it('does not pass on a tree that has fallen behind the cluster', async (test) => {
    const { shop, run } = await argoWith(test, WORKING);
    shop.tree = treeOf(shop.cluster.objects());
    const { object } = shop.cluster;
    // The pod breaks right after it was first read.
    shop.cluster.object = (node) => {
      const found = object(node);
      if (node.kind === 'Pod') shop.cluster.items = deployment([waiting('InvalidImageName', 'bad name')]);
      return found;
    };
    test.expect((await run('wait')).code).toBe(1);
  });

  it("does not pass on Argo CD's word while the destination cannot be read", async (test) => {
    const { argo, shop, start } = await argoWith(test, WORKING);
    shop.cluster.object = () => Promise.reject(refusal(401, 'Unauthorized'));
    const { child, done } = start('wait', ['-o', 'json']);
    // Two looks would have been enough to pass.
    await test.expect.poll(() => argo.read('').length).toBeGreaterThan(2);
    child.kill('SIGINT');
    const { code, stdout } = await done;
    test.expect([code, JSON.parse(stdout).status]).toEqual([4, 'Unknown']);
  });

  it('ends a wait at its timeout when Argo CD says nothing', async (test) => {
    const { argo, run } = await argoWith(test, WORKING);
    argo.intercept = () => true;
    const { code, stderr } = await run('wait', ['--timeout', '1s']);
    test.expect([code, stderr]).toEqual([4, test.expect.stringContaining('within 5s')]);
  });

  it('prints what it has when a wait is interrupted', async (test) => {
    const { child, output, done } = (await argoWith(test, WORKING)).start('wait', ['--revision', 'abcdef1']);
    await test.expect.poll(() => output.stderr).toContain('and not at abcdef1');
    child.kill('SIGINT');
    test.expect(await done).toMatchObject({ code: 3, stdout: test.expect.stringContaining('Application/shop') });
  });
});
