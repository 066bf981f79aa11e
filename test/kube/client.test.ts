import { writeFileSync } from 'node:fs';
import http from 'node:http';
import net from 'node:net';
import { dirname, join } from 'node:path';
import { inspect } from 'node:util';
import { describe, it } from 'vitest';
import { connect } from '../../src/kube/client.ts';
import { proxyFor } from '../../src/kube/config/proxy.ts';
import { base64, makeCertificate } from '../support/certificate.ts';
import { scratch } from '../support/process.ts';
import { listen, plugin, startMockApi } from './mock-api.ts';

async function open(test, options) {
  const client = await connect(options);
  test.onTestFinished(client.close);
  return Object.assign(client, { get: (more) => client.request({ path: '/version', ...more }) });
}
const failureOf = (test, options) =>
  open(test, options)
    .then((client) => client.get())
    .catch((error) => error);
const tokens = (api) => api.seen.map(({ authorization }) => authorization.slice('Bearer '.length));
const accepting = (token) => (request) => [request.headers.authorization === `Bearer ${token}` ? 200 : 401, {}];

describe.concurrent('configuration', () => {
  it('says so when there is none', async (test) => {
    await test.expect(connect({ env: { HOME: scratch() } })).rejects.toThrow(/^No cluster is configured/);
    await test.expect(connect({ kubeconfig: join(scratch(), 'none') })).rejects.toThrow('no such file');
  });

  it('suggests a context', async (test) => {
    const kubeconfig = (await startMockApi(test)).configFile();
    await test.expect(connect({ kubeconfig, context: 'mian' })).rejects.toThrow(/"mian".*did you mean main\?/);
  });

  it('reads ~/.kube/config as PowerShell saves it', async (test) => {
    const api = await startMockApi(test);
    const HOME = scratch({ '.kube/config': Buffer.from(`\ufeff${api.config()}\r\n`, 'utf16le') });
    await (await open(test, { env: { HOME } })).get();
    test.expect(tokens(api)).toEqual(['secret']);
  });

  it("uses a pod's service account only where no context names a cluster", async (test) => {
    const api = await startMockApi(test);
    const serviceAccountFolder = scratch({ token: 'pod', 'ca.crt': api.ca, namespace: 'ci\n' });
    const env = { HOME: scratch(), KUBERNETES_SERVICE_HOST: '127.0.0.1', KUBERNETES_SERVICE_PORT: String(api.port) };
    const client = await open(test, { env, serviceAccountFolder });
    await client.get();
    await (await open(test, { env, serviceAccountFolder, kubeconfig: api.configFile() })).get();
    const kubeconfig = api.configFile({ context: { cluster: '', user: '', namespace: 'shop' } });
    const moved = await open(test, { env, serviceAccountFolder, kubeconfig });
    await moved.get();
    test.expect([client.namespace, moved.namespace, tokens(api)]).toEqual(['ci', 'shop', ['pod', 'secret', 'pod']]);
  });

  it('takes a KubeConfig of @kubernetes/client-node', async (test) => {
    const api = await startMockApi(test);
    const tokenFile = join(scratch({ token: 'mounted' }), 'token');
    const kubeconfig = {
      clusters: [{ name: 'c', server: api.address, caData: base64(api.ca), tlsServerName: 'api.test' }],
      users: [
        { name: 'u', exec: null, impersonateUser: 'bob', authProvider: { name: 'tokenFile', config: { tokenFile } } },
      ],
      contexts: [{ name: 'x', cluster: 'c', user: 'u', namespace: 'shop' }],
      currentContext: 'x',
    };
    const client = await open(test, { kubeconfig });
    await client.get();
    test.expect(client).toMatchObject({ context: 'x', namespace: 'shop', server: api.address });
    test
      .expect(api.seen)
      .toMatchObject([{ authorization: 'Bearer mounted', 'impersonate-user': 'bob', serverName: 'api.test' }]);
  });

  it('puts no credential in an error', async (test) => {
    const api = await startMockApi(test);
    const [one, two] = await Promise.all([makeCertificate(), makeCertificate()]);
    const written = (text) => join(scratch({ config: text }), 'config');
    const mismatched = { 'client-certificate-data': base64(one.cert), 'client-key-data': base64(two.key) };
    const cases = [
      [written('users:\n- user:\n    token: hunter2\n   x: [\n'), /config:4: not valid YAML/],
      [written('token: *hunter2\n'), /not valid YAML/],
      [written('hunter2'), /decode it first/],
      [written('```yaml\ntoken: hunter2\n```'), /remove the Markdown fences/],
      [written('me@host:~$ cat config\ntoken: hunter2'), /remove the shell's prompt/],
      ['/dev/zero', /larger than 32 MiB/],
      ['users:\n- user: {token: hunter2}', /holds the text of a kubeconfig/],
      [api.config({ user: { token: 'hunter2' } }), /holds the text of a kubeconfig/],
      ['hunter2'.repeat(40), /holds the text of a kubeconfig/],
      [api.configFile({ cluster: { 'certificate-authority-data': 'DATA+OMITTED' } }), /config view --raw/],
      [api.configFile({ user: { token: 'hunter2\nmore' } }), /line break/],
      [api.configFile({ user: { tokenFile: 'hunter2'.repeat(30) } }), /tokenFile/],
      [api.configFile({ user: mismatched }), /do not belong together/],
      [api.configFile({ cluster: { 'proxy-url': 'ftp://a:hunter2@proxy.test' } }), /proxy-url must be/],
      [api.configFile({ user: plugin('console.log("hunter2")') }), /did not print an ExecCredential/],
      [api.configFile({ user: plugin('process.exit(3) + "hunter2"') }), /exit code 3/],
      [api.configFile({ user: plugin('', { command: 'no-such-login', installHint: 'Get it.' }) }), /PATH\. Get it\./],
    ];
    for (const [kubeconfig, message] of cases) {
      const error = await failureOf(test, { kubeconfig });
      test.expect(error.message).toMatch(message);
      test.expect(inspect(error)).not.toContain('hunter2');
    }
  });

  it('sends no credential over plain HTTP, and needs no user there', async (test) => {
    const plain = http.createServer((request, response) => response.end(request.headers.authorization ?? 'none'));
    const cluster = { server: `http://127.0.0.1:${await listen(plain, test)}` };
    const client = await open(test, { kubeconfig: (await startMockApi(test)).configFile({ cluster }) });
    test.expect((await client.get()).body).toBe('none');
    const api = await startMockApi(test);
    const context = { user: 'gone' };
    await (await open(test, { kubeconfig: api.configFile({ cluster, context }) })).get();
    await test.expect(connect({ kubeconfig: api.configFile({ context }) })).rejects.toThrow('names the user "gone"');
  });

  it.for([
    ['https://a.corp.test', 'corp.test', false],
    ['https://corp.test', 'x, CORP.test', false],
    ['https://corp.test', '.corp.test', true],
    ['https://a.corp.test', '*.corp.test', false],
    ['https://notcorp.test', 'corp.test', true],
    ['https://corp.test:6443', 'corp.test:443', true],
    ['https://corp.test', 'corp.test:443', false],
    ['https://192.0.2.3', '192.0.2.0/24', false],
    ['https://192.0.2.3', '192.0.2.0/31,2.3,bad/99', true],
    ['https://[2001:db8::1]', '2001:db8:0::1', false],
    ['https://127.0.0.1', '', false],
    ['https://corp.test', '*', false],
  ])('%s with NO_PROXY=%s is proxied: %s', ([server, NO_PROXY, proxied], { expect }) => {
    const proxy = proxyFor(new URL(server), undefined, { https_proxy: 'proxy.test:3128', NO_PROXY });
    expect(proxy?.href).toBe(proxied ? 'http://proxy.test:3128/' : undefined);
  });
});

describe.concurrent('credentials', () => {
  it("keeps a plugin's token whose expiry is Go's zero time", async (test) => {
    const api = await startMockApi(test);
    const user = plugin('{token:"t"+run,expirationTimestamp:"0001-01-01T00:00:00Z"}');
    const client = await open(test, { kubeconfig: api.configFile({ user }) });
    await client.get();
    await client.get();
    test.expect(tokens(api)).toEqual(['t1', 't1']);
  });

  it('runs a plugin once for many requests, and once more when they are all turned down', async (test) => {
    const api = await startMockApi(test, accepting('t2'));
    const client = await open(test, { kubeconfig: api.configFile({ user: plugin('{token:"t"+run}') }) });
    await Promise.all([client.get(), client.get(), client.get()]);
    await client.get();
    test.expect(tokens(api).sort()).toEqual(['t1', 't1', 't1', 't2', 't2', 't2', 't2']);
  });

  it('runs it again after the expiry, and gives up after one refresh', async (test) => {
    const api = await startMockApi(test, accepting('t1'));
    const user = plugin('{token:"t"+run, expirationTimestamp: run == 1 ? "2001-01-01T00:00:00Z" : null}');
    const client = await open(test, { kubeconfig: api.configFile({ user }) });
    await client.get();
    await test.expect(client.get()).rejects.toMatchObject({ code: 401 });
    test.expect(tokens(api)).toEqual(['t1', 't2', 't3']);
  });

  it("does not reuse the old certificate's connection for a new one", async (test) => {
    const pairs = await Promise.all(['old', 'new'].map((name) => makeCertificate(name)));
    const statuses = pairs.map(({ cert, key }) => ({ clientCertificateData: cert, clientKeyData: key }));
    const api = await startMockApi(test, ({ socket }) => [
      socket.getPeerCertificate().subject.CN === 'new' ? 200 : 401,
      {},
    ]);
    await (
      await open(test, { kubeconfig: api.configFile({ user: plugin(`${JSON.stringify(statuses)}[run-1]`) }) })
    ).get();
    test.expect(api.seen.map(({ client }) => client)).toEqual(['old', 'new']);
  });

  it('reads a rotated token file', async (test) => {
    const api = await startMockApi(test, accepting('new'));
    const kubeconfig = api.configFile({ user: { tokenFile: 'token' } }, { token: 'old' });
    const client = await open(test, { kubeconfig });
    await test.expect(client.get()).rejects.toThrow('did not accept the credentials');
    writeFileSync(join(dirname(kubeconfig), 'token'), 'new');
    await client.get();
    test.expect(tokens(api)).toEqual(['old', 'old', 'new']);
  });

  it('stops waiting for a plugin when aborted', async (test) => {
    const user = plugin('setInterval(() => {}, 1000) && {}');
    const client = await open(test, { kubeconfig: (await startMockApi(test)).configFile({ user }) });
    await test.expect(client.get({ signal: AbortSignal.timeout(50) })).rejects.toMatchObject({ name: 'TimeoutError' });
  });
});

describe.concurrent('connections', () => {
  it('keeps one connection for requests in a row', async (test) => {
    const api = await startMockApi(test);
    let connections = 0;
    api.server.on('connection', () => connections++);
    const client = await open(test, { kubeconfig: api.configFile() });
    for (let n = 0; n < 5; n++) await client.get();
    test.expect(connections).toBe(1);
  });

  it('waits its turn with a server that takes one connection after another', async (test) => {
    const api = await startMockApi(test);
    const queue = [];
    const door = net.createServer({ pauseOnConnect: true }, (socket) => queue.push(socket));
    const admit = () =>
      queue.splice(0, 1).map((socket) => socket.pipe(net.connect(api.port, '127.0.0.1')).pipe(socket));
    const timer = setInterval(admit, 250);
    test.onTestFinished(() => clearInterval(timer));
    const cluster = { server: `https://127.0.0.1:${await listen(door, test)}` };
    const client = await open(test, { kubeconfig: api.configFile({ cluster }), timing: { connect: 3000 } });
    const answers = await Promise.all(Array.from({ length: 16 }, () => client.get({ retry: false })));
    test.expect(answers.map(({ status }) => status)).toEqual(Array(16).fill(200));
  });

  it('names a server that is down', async (test) => {
    const api = await startMockApi(test);
    api.server.close();
    const error = await failureOf(test, { kubeconfig: api.configFile() });
    test.expect(error.message).toBe(`Cannot reach the cluster at ${api.address}: the connection was refused`);
  });

  it.for(['server', 'proxy-url'])('gives up on a silent %s, and lets go of it', async (field, test) => {
    const silent = net.createServer((socket) => socket.resume());
    const cluster = {
      [field]: `${field === 'server' ? 'https' : 'http'}://a:hunter2@127.0.0.1:${await listen(silent, test)}`,
    };
    const kubeconfig = (await startMockApi(test)).configFile({ cluster });
    const client = await open(test, { kubeconfig, timing: { connect: 1000 } });
    await test.expect(client.get()).rejects.toThrow(/^Cannot reach [^@]*: no connection within 1s$/);
    client.close();
    await new Promise((closed) => silent.close(closed));
  });

  it("gives a proxy's refusal as the proxy's", async (test) => {
    const proxy = http.createServer().on('connect', (_, socket) => socket.end('HTTP/1.1 403 Forbidden\r\n\r\n'));
    const cluster = { 'proxy-url': `http://127.0.0.1:${await listen(proxy, test)}` };
    const error = await failureOf(test, { kubeconfig: (await startMockApi(test)).configFile({ cluster }) });
    test.expect(error.message).toMatch(/through the proxy .*: the proxy answered 403$/);
  });

  it('reports a stale group of aggregated discovery, and keeps the others', async (test) => {
    const resources = [{ resource: 'things', responseKind: { kind: 'Thing' }, scope: 'Cluster' }];
    const items = [
      { metadata: { name: 'dead.test' }, versions: [{ version: 'v1', freshness: 'Stale' }] },
      { metadata: { name: 'live.test' }, versions: [{ version: 'v1', resources }] },
    ];
    const api = await startMockApi(test, ({ url }) => [
      200,
      { kind: 'APIGroupDiscoveryList', items: url === '/apis' ? items : [] },
    ]);
    const types = await (await open(test, { kubeconfig: api.configFile() })).discover();
    test.expect(types.failed).toMatchObject([{ apiVersion: 'dead.test/v1' }]);
    test
      .expect(types.all.filter(({ kind }) => kind === 'Thing'))
      .toMatchObject([{ apiVersion: 'live.test/v1', namespaced: false }]);
  });
});
