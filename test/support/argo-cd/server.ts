// A stand-in for argocd-server, which cannot run here: the five routes that Verdict reads, with their refusals.
// https://github.com/argoproj/argo-cd/blob/37ee0097cf/server/application/application.go
import { once } from 'node:events';
import http from 'node:http';
import https from 'node:https';
import { applicationOf, treeOf } from './controller.ts';
import { refusal } from './destinations.ts';
import { departuresFromSwagger } from './swagger.ts';

const GRPC_CODES = { 400: 3, 401: 16, 403: 7, 404: 5, 500: 2, 503: 14 };

export const jwt = (claims) =>
  [{ alg: 'HS256' }, claims, 'signature']
    .map((part) => Buffer.from(JSON.stringify(part)).toString('base64url'))
    .join('.');

export const TOKEN = jwt({ sub: 'admin:login' });

async function resource({ app, name, tree }, { group, kind, namespace, resourceName }) {
  const node = (await tree()).nodes.find(
    (one) =>
      (one.group ?? '') === group && one.kind === kind && one.namespace === namespace && one.name === resourceName,
  );
  if (!node?.uid) throw refusal(400, `${kind} ${group} ${resourceName} not found as part of application ${name}`);
  try {
    return { manifest: JSON.stringify(await app.cluster.object(node)) };
  } catch (error) {
    throw refusal(error.code ?? 500, `error getting resource: ${error.message}`);
  }
}

async function events({ app, name, tree }, { resourceName, resourceNamespace, resourceUID }) {
  if (!resourceName && !resourceUID) return { metadata: {}, items: [] };
  const isIt = (one) => one.uid === resourceUID && one.name === resourceName && one.namespace === resourceNamespace;
  if (!(await tree()).nodes.some(isIt)) throw refusal(400, `${resourceName} not found as part of application ${name}`);
  const items = (await app.cluster.events(resourceUID)).map(({ apiVersion, kind, ...event }) => event);
  return { metadata: {}, items };
}

async function logs({ app, tree }, { namespace, podName, container, previous, tailLines, sinceSeconds }) {
  if (app.hidesLogs) throw refusal(403, 'permission denied: logs, get, default/shop');
  if (!(await tree()).nodes.some((one) => one.kind === 'Pod' && one.name === podName && one.namespace === namespace))
    return [];
  const entry = (content, timeStampStr, podName, last = false) => ({
    result: { content, timeStamp: timeStampStr, last, timeStampStr, podName },
  });
  const last = entry('', new Date().toISOString(), '', true);
  let text = '';
  try {
    text = await app.cluster.log(podName, { container, previous, tailLines, sinceSeconds });
  } catch (error) {
    return [entry(error.message, '0001-01-01T00:00:00Z', ''), last];
  }
  const lines = text
    .split('\n')
    .filter(Boolean)
    .map((line) => line.trim().split(' '));
  const [unreadable] = lines.find(([time]) => Number.isNaN(Date.parse(time))) ?? [];
  if (unreadable) throw refusal(500, `parsing time "${unreadable}" as "2006-01-02T15:04:05.999999999Z07:00"`);
  return [...lines.map(([time, ...words]) => entry(words.join(' '), time, podName)), last];
}

const ROUTES = {
  '': async ({ app, name, tree, started }) => applicationOf(name, app, await tree(), started),
  '/resource-tree': ({ app, tree }) => (app.treeError ? Promise.reject(app.treeError) : tree()),
  '/resource': resource,
  '/events': events,
  '/logs': logs,
};

function errorBody({ code, message }, isStream) {
  if (!isStream) return { error: message, code: GRPC_CODES[code], message };
  return { error: { grpc_code: GRPC_CODES[code], http_code: code, http_status: http.STATUS_CODES[code], message } };
}

/**
 * Serves Applications in the namespace `argocd` until the test ends. Each is `{ cluster }`, and may have `destination`,
 * `revision`, `status`, `missing`, a `tree` that has fallen behind, a `treeError` or `hidesLogs`.
 * With `now`, its clock stands still. `files` are served by path, with no login. A test may replace `token`, and set `intercept` to answer in a proxy's place.
 */
export async function startArgoCd({ onTestFinished, expect }, apps, { rootPath = '', tls, files = {}, now } = {}) {
  const departures = [];
  const argo = { token: TOKEN, requests: [], mostAtOnce: 0, intercept: undefined };
  const trees = new Map();
  const started = (now ?? new Date()).toISOString();
  let atOnce = 0;

  async function answer(name, route, query, headers) {
    const token = headers.authorization?.replace('Bearer ', '') ?? /argocd\.token=([^;]+)/.exec(headers.cookie)?.[1];
    if (token !== argo.token)
      throw refusal(401, token ? 'invalid session: token is invalid' : 'no session information');
    const app = (query.appNamespace ?? 'argocd') === 'argocd' ? apps[name] : undefined;
    if (!app) throw refusal(403, 'permission denied');
    // The tree is a cache. Here it is filled whenever the Application is read.
    if (route === '' || !trees.has(name)) trees.set(name, app.tree ?? treeOf(await app.cluster.objects(), app.missing));
    return ROUTES[route]({ app, name, started, tree: async () => trees.get(name) }, query);
  }

  async function serve(request, response) {
    const url = new URL(request.url, 'http://stand-in');
    const path = url.pathname.startsWith(`${rootPath}/`) ? url.pathname.slice(rootPath.length) : '';
    if (now) response.setHeader('date', now.toUTCString());
    if (argo.intercept?.(request, response)) return;
    if (files[path]) return response.writeHead(200, { 'content-type': files[path].type }).end(files[path].text);
    const [, name, route = ''] = /^\/api\/v1\/applications\/([^/]+)(\/.*)?$/.exec(path) ?? [];
    if (!name || !ROUTES[route] || request.method !== 'GET') return response.writeHead(404).end('Not Found\n');

    const query = Object.fromEntries(url.searchParams);
    argo.requests.push({ name, route, query, headers: request.headers });
    argo.mostAtOnce = Math.max(argo.mostAtOnce, ++atOnce);
    const [status, body] = await answer(name, route, query, request.headers).then(
      (result) => [200, result],
      ({ code, message }) => {
        // A request to the cluster that was cut off by the end of the test has no HTTP status.
        const status = code in GRPC_CODES ? code : 500;
        return [status, errorBody({ code: status, message }, route === '/logs')];
      },
    );
    atOnce -= 1;
    departures.push(...departuresFromSwagger(route, query, status, [body].flat()));
    const lines = [body].flat().map((value) => `${JSON.stringify(value)}\n`);
    response.writeHead(status, { 'content-type': 'application/json' }).end(lines.join(''));
  }

  const server = (tls ? https.createServer(tls, serve) : http.createServer(serve)).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => {
    server.close().closeAllConnections();
    expect([...new Set(departures)]).toEqual([]);
  });
  const address = `127.0.0.1:${server.address().port}`;
  return Object.assign(argo, {
    address,
    url: `${tls ? 'https' : 'http'}://${address}${rootPath}`,
    /** The login of a pipeline, with no kubeconfig. */
    env: { ARGOCD_SERVER: address, ARGOCD_AUTH_TOKEN: TOKEN, ARGOCD_OPTS: '--plaintext', KUBECONFIG: '/no/such/file' },
    read: (route) => argo.requests.filter((request) => request.route === route).map(({ query }) => query),
  });
}
