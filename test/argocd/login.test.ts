import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readLogin } from '../../src/argocd/login.ts';
import { scratch } from '../support/process.ts';

const CONFIG = `contexts:
- {name: prod, server: argocd.prod.test, user: prod}
- {name: 2024, server: "localhost:8080", user: 2024}
- {name: core, server: kubernetes, user: core}
current-context: prod
servers:
- {server: argocd.prod.test, grpc-web-root-path: /argo/}
- {server: "localhost:8080", grpc-web-root-path: "", plain-text: true}
- {server: kubernetes, core: true}
users:
- {name: prod, auth-token: prod-token}
- {name: 2024, auth-token: local-token}
`;
const HOME = scratch({ '.config/argocd/config': CONFIG, 'not.pem': 'hello' });
const PROD = 'https://argocd.prod.test/argo prod-token';

async function loginOf(env, context) {
  const { url, token } = await readLogin({ HOME, ...env }, context);
  return `${url} ${token}`;
}

test.each([
  [{}, undefined, PROD],
  [{}, '2024', 'http://localhost:8080/ local-token'],
  [{ ARGOCD_SERVER: '', ARGOCD_AUTH_TOKEN: '' }, undefined, PROD],
  [{ ARGOCD_AUTH_TOKEN: 'ci-token\n' }, undefined, 'https://argocd.prod.test/argo ci-token'],
  [{ ARGOCD_SERVER: 'argocd.prod.test:443' }, undefined, PROD],
  [{ ARGOCD_SERVER: 'localhost:8080' }, undefined, 'http://localhost:8080/ local-token'],
  // A token never goes to another server than its own.
  [{ ARGOCD_SERVER: 'other.test' }, undefined, 'https://other.test/ undefined'],
  [{ ARGOCD_SERVER: 'other.test', ARGOCD_AUTH_TOKEN: 'other-token' }, 'prod', PROD],
  [{ ARGOCD_SERVER: 'https://other.test/cd/', ARGOCD_AUTH_TOKEN: 't' }, undefined, 'https://other.test/cd t'],
  [
    { ARGOCD_OPTS: `--grpc-web --server=a.test --plaintext --auth-token "t" --grpc-web-root-path 'x'/y` },
    undefined,
    'http://a.test/x/y t',
  ],
])('%j with the context %s logs in as %s', async (env, context, login) => {
  expect(await loginOf(env, context)).toBe(login);
});

test.each([
  ['.argocd/config', () => ({})],
  ['xdg/argocd/config', (home) => ({ XDG_CONFIG_HOME: join(home, 'xdg') })],
  ['own/config', (home) => ({ ARGOCD_CONFIG_DIR: join(home, 'own') })],
  ['my file', (home) => ({ ARGOCD_OPTS: `--config "${join(home, 'my file')}"` })],
])('the config file may be %s', async (path, envFor) => {
  const home = scratch({ [path]: CONFIG, '.config/argocd/config': '' });
  expect(await loginOf({ HOME: home, ...envFor(home) })).toBe(PROD);
});

test.each([
  ['a byte-order mark and CRLF', `\ufeff${CONFIG.replaceAll('\n', '\r\n')}`],
  ['UTF-16', Buffer.from(`\ufeff${CONFIG}`, 'utf16le')],
])('the config file may have %s', async (_, content) => {
  expect(await loginOf({ ARGOCD_CONFIG_DIR: scratch({ config: content }) })).toBe(PROD);
});

test.each([
  [{ HOME: scratch() }, undefined, /Found no Argo CD login .* Run argocd login/],
  [{}, 'prd', /no Argo CD context "prd"; did you mean prod/],
  [{}, 'core', /core mode/],
  [{ ARGOCD_OPTS: '--port-forward-namespace argocd' }, undefined, /--port-forward .* not supported/],
  [{ ARGOCD_OPTS: '--auth-token "hunter2' }, undefined, /quote that is not closed/],
  [{ ARGOCD_OPTS: 'hunter2' }, undefined, /only long flags/],
  [{ ARGOCD_OPTS: '--header hunter2' }, undefined, /NAME: VALUE/],
  [{ ARGOCD_OPTS: `--server-crt ${join(HOME, 'not.pem')}` }, undefined, /--server-crt is not PEM/],
  [{ ARGOCD_OPTS: '--server-crt hunter2' }, undefined, /--server-crt in ARGOCD_OPTS: no such file/],
  [{ ARGOCD_SERVER: 'admin:hunter2@a.test' }, undefined, /must be an address/],
  [{ ARGOCD_AUTH_TOKEN: 'hunter2\nx' }, undefined, /line break/],
  [{ ARGOCD_CONFIG_DIR: scratch({ config: 'users:\n- auth-token: hunter2: [' }) }, undefined, /config:2/],
  [{ ARGOCD_CONFIG_DIR: scratch({ config: 'hunter2' }) }, undefined, /not a config file/],
])('%j with the context %s is refused, and no secret is quoted', async (env, context, message) => {
  const error = await loginOf(env, context).catch((thrown) => thrown);
  expect(error).toMatchObject({ name: 'InputError', message: expect.stringMatching(message) });
  expect(error.message).not.toContain('hunter2');
});
