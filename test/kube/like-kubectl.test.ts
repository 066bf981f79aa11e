import { chmodSync } from 'node:fs';
import http from 'node:http';
import net from 'node:net';
import { delimiter, dirname, join } from 'node:path';
import { describe, it } from 'vitest';
import { connect } from '../../src/kube/client.ts';
import { ClusterError, InputError } from '../../src/model/errors.ts';
import { base64, makeCertificate } from '../support/certificate.ts';
import { hasTools, tool } from '../support/cluster.ts';
import { run, scratch } from '../support/process.ts';
import { listen, plugin, startMockApi } from './mock-api.ts';

const alice = await makeCertificate('alice');
const NO_INLINE_CA = { 'certificate-authority-data': undefined };
const INLINE_ALICE = { 'client-certificate-data': base64(alice.cert), 'client-key-data': base64(alice.key) };
const ALICE_FILES = { 'client-certificate': 'pki/cert', 'client-key': 'pki/key' };
const FILES = { 'pki/cert': alice.cert, 'pki/key': alice.key, token: 'from-file\n' };
const YAML_ANSWER = 'apiVersion: client.authentication.k8s.io/v1beta1\nkind: ExecCredential\nstatus: {token: p}';
const bearer = (token) => ({ authorization: `Bearer ${token}` });

/** Sends the same request with kubectl and with our client. Gives what the server saw of each, or `refused`. */
async function both(api, env, { flags = [], ...options } = {}) {
  const { code } = await run(tool('kubectl'), ['create', 'configmap', 'x', '--validate=false', ...flags], { env });
  const theirs = code === 0 ? api.seen.pop() : 'refused';
  try {
    const client = await connect({ env: { ...process.env, ...env }, ...options });
    await client.request({ path: `/api/v1/namespaces/${client.namespace}/configmaps` }).finally(client.close);
    return { theirs, ours: api.seen.pop() };
  } catch (error) {
    if (!(error instanceof InputError || error instanceof ClusterError)) throw error;
    return { theirs, ours: 'refused' };
  }
}

function expectAlike({ expect }, { ours, theirs }, expected) {
  expect(ours).toEqual(theirs);
  if (expected === 'refused') expect(ours).toBe(expected);
  else expect(ours).toMatchObject(expected);
}

describe.skipIf(!hasTools).concurrent('a kubeconfig means what it means to kubectl', () => {
  const oidcToken = `e30.${Buffer.from('{"exp":9999999999}').toString('base64url')}.x`;
  const oidc = { 'id-token': oidcToken, 'client-id': 'x', 'idp-issuer-url': 'https://issuer.test' };
  const impersonating = { token: 't', as: 'zoë', 'as-uid': '7', 'as-groups': ['a', 'b'] };
  it.for([
    ['a namespace', { context: { namespace: 'shop' } }, { path: '/api/v1/namespaces/shop/configmaps' }],
    ['a token file', { user: { tokenFile: 'token' } }, bearer('from-file')],
    ['a token and a token file', { user: { token: 'inline', tokenFile: 'token' } }, bearer('from-file')],
    ['a missing token file', { user: { tokenFile: 'none' } }, 'refused'],
    ['basic auth', { user: { username: 'a', password: 'b' } }, { authorization: 'Basic YTpi' }],
    ['a token and basic auth', { user: { token: 't', username: 'a', password: 'b' } }, 'refused'],
    ['an inline certificate', { user: INLINE_ALICE }, { client: 'alice' }],
    ['a certificate by file', { user: { ...ALICE_FILES, token: 't' } }, { client: 'alice', ...bearer('t') }],
    ['a certificate given twice', { user: { ...INLINE_ALICE, ...ALICE_FILES } }, 'refused'],
    ['OIDC', { user: { 'auth-provider': { name: 'oidc', config: oidc } } }, bearer(oidcToken)],
    ['the gcp provider', { user: { 'auth-provider': { name: 'gcp' } } }, 'refused'],
    ['a server name', { cluster: { 'tls-server-name': 'api.test' } }, { serverName: 'api.test' }],
    ['a wrong server name', { cluster: { 'tls-server-name': 'other.test' } }, 'refused'],
    ['a wrong address for a server name', { cluster: { 'tls-server-name': '192.0.2.1' } }, 'refused'],
    ['a wrong authority', { cluster: { 'certificate-authority-data': base64(alice.cert) } }, 'refused'],
    ['no authority', { cluster: NO_INLINE_CA }, 'refused'],
    ['no verification', { cluster: { ...NO_INLINE_CA, 'insecure-skip-tls-verify': true } }, bearer('secret')],
    ['an authority and no verification', { cluster: { 'insecure-skip-tls-verify': true } }, 'refused'],
    [
      'impersonation',
      { user: { ...impersonating, 'as-user-extra': { 'acme.com/team': ['x'] } } },
      { 'impersonate-group': 'a, b', 'impersonate-extra-acme.com%2fteam': 'x' },
    ],
    ['groups without a user', { user: { token: 't', 'as-groups': ['a'] } }, 'refused'],
    ['a plugin with env', { user: plugin('{token:process.env.A}', { env: [{ name: 'A', value: 'b' }] }) }, bearer('b')],
    [
      "a plugin's certificate",
      { user: plugin(JSON.stringify({ clientCertificateData: alice.cert, clientKeyData: alice.key })) },
      { client: 'alice' },
    ],
    ['a plugin that prints YAML', { user: plugin('', { command: 'echo', args: [YAML_ANSWER] }) }, bearer('p')],
    ['a token beside a plugin', { user: { token: 't', ...plugin('{token:"p"}') } }, bearer('t')],
    ['a certificate beside a plugin', { user: { ...INLINE_ALICE, ...plugin('{token:"p"}') } }, { client: 'alice' }],
    ['a plugin that needs a terminal', { user: plugin('{token:"p"}', { interactiveMode: 'Always' }) }, 'refused'],
  ])('%s', async ([, parts, expected], test) => {
    const api = await startMockApi(test);
    expectAlike(test, await both(api, { KUBECONFIG: api.configFile(parts, FILES) }), expected);
  });

  it('a path prefix, and flags over the file', async (test) => {
    const api = await startMockApi(test);
    const KUBECONFIG = api.configFile({ cluster: { server: `${api.address}/k8s/c-1/` }, user: impersonating });
    const options = { as: 'bob', asGroups: ['c'], flags: ['--as=bob', '--as-group=c'] };
    expectAlike(test, await both(api, { KUBECONFIG }, options), {
      path: '/k8s/c-1/api/v1/namespaces/default/configmaps',
      'impersonate-user': 'bob',
      'impersonate-group': 'c',
    });
  });

  it('merged files: the first wins whole, and paths start from each file', async (test) => {
    const api = await startMockApi(test);
    const folder = scratch({
      'a/config': 'users:\n- name: u\n  user: {tokenFile: token}\n',
      'a/token': 'first',
      'b/config': api.config({ cluster: { ...NO_INLINE_CA, 'certificate-authority': 'ca' }, user: INLINE_ALICE }),
      'b/ca': api.ca,
      'c/config': 'current-context: other\n',
      empty: '',
    });
    const KUBECONFIG = ['none', 'empty', 'a/config', 'b/config', 'c/config'].map((path) => join(folder, path));
    const result = await both(api, { KUBECONFIG: KUBECONFIG.join(delimiter) });
    expectAlike(test, result, { ...bearer('first'), client: undefined });
  });

  it('what a plugin is told, and a command relative to the file', async (test) => {
    const api = await startMockApi(test);
    const extensions = [{ name: 'client.authentication.k8s.io/exec', extension: { audience: 'a' } }];
    const { exec } = plugin('{token:JSON.stringify(info)}', { provideClusterInfo: true, command: './login' });
    const login = `#!/bin/sh\nexec '${process.execPath}' "$@"\n`;
    const KUBECONFIG = api.configFile(
      { cluster: { extensions, 'tls-server-name': 'api.test' }, user: { exec } },
      { login },
    );
    chmodSync(join(dirname(KUBECONFIG), 'login'), 0o755);
    const told = Object.values(await both(api, { KUBECONFIG })).map((seen) => JSON.parse(seen.authorization.slice(7)));
    test.expect(told[1]).toEqual(told[0]);
    test.expect(told[1].spec).toMatchObject({ interactive: false, cluster: { config: { audience: 'a' } } });
  });

  const pipeTo = (socket, port) => socket.pipe(net.connect(port, '127.0.0.1').on('error', () => {})).pipe(socket);

  it.for(['proxy-url', 'HTTPS_PROXY'])('an HTTP proxy in %s', async (where, test) => {
    const api = await startMockApi(test);
    const asked = [];
    const proxy = http.createServer().on('connect', (request, socket) => {
      asked.push(`${request.url} ${request.headers['proxy-authorization']}`);
      socket.write('HTTP/1.1 200 OK\r\n\r\n');
      pipeTo(socket, api.port);
    });
    const setting = { [where]: `http://a:b@127.0.0.1:${await listen(proxy, test)}` };
    const KUBECONFIG = api.configFile({ cluster: { server: 'https://api.test', ...setting }, user: INLINE_ALICE });
    const env = { KUBECONFIG, NO_PROXY: '', no_proxy: '', ...setting };
    expectAlike(test, await both(api, env), { serverName: 'api.test', client: 'alice' });
    test.expect(asked).toEqual(['api.test:443 Basic YTpi', 'api.test:443 Basic YTpi']);
    const misnamed = api.configFile({
      cluster: { server: 'https://api.test', 'tls-server-name': '192.0.2.1', ...setting },
    });
    expectAlike(test, await both(api, { ...env, KUBECONFIG: misnamed }), 'refused');
  });

  it('a SOCKS proxy, which resolves the name', async (test) => {
    const api = await startMockApi(test);
    const asked = [];
    const proxy = net.createServer((socket) =>
      socket.once('data', () => {
        socket.write(Buffer.from([5, 0]));
        socket.once('data', (request) => {
          asked.push(request.subarray(5, -2).toString());
          socket.write(Buffer.from([5, 0, 0, 1, 0, 0, 0, 0, 0, 0]));
          pipeTo(socket, api.port);
        });
      }),
    );
    const cluster = { server: 'https://api.test', 'proxy-url': `socks5://127.0.0.1:${await listen(proxy, test)}` };
    expectAlike(test, await both(api, { KUBECONFIG: api.configFile({ cluster }) }), bearer('secret'));
    test.expect(asked).toEqual(['api.test', 'api.test']);
  });
});
