import { once } from 'node:events';
import https from 'node:https';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { connect } from '../../src/kube/client.ts';
import { base64, makeCertificate } from './certificate.ts';
import { scratch } from './process.ts';

/** Each fault is given `{ incoming, response, forward }`, where `forward(edit)` asks the real server. */
export const faults = {
  /** Cuts the connection; the server never sees the request. */
  reset: () => (call) => call.response.destroy(),
  /** Lets the server act, then cuts the connection before its answer. */
  loseAnswer: () => async (call) => {
    await buffer(await call.forward());
    call.response.destroy();
  },
  /** Never answers. */
  stall: () => () => {},
  /** Answers 200, then sends nothing. */
  silence: () => (call) => call.response.writeHead(200, { 'content-type': 'application/json' }).flushHeaders(),
  /** Sends half of the real body, then cuts the connection, or with `cleanly` ends as if that were all. */
  truncate:
    ({ cleanly = false } = {}) =>
    async ({ response, forward }) => {
      const answer = await forward();
      const body = await buffer(answer);
      const { 'content-length': _, ...headers } = answer.headers;
      response.writeHead(answer.statusCode, headers);
      response.write(body.subarray(0, body.length >> 1), () => (cleanly ? response.end() : response.destroy()));
    },
  /** Answers with a Status object, or with `text` as a load balancer would. */
  status:
    (code, { message = `injected ${code}`, reason = undefined, headers = {}, text = undefined } = {}) =>
    ({ response }) => {
      response.writeHead(code, { 'content-type': text ? 'text/plain' : 'application/json', ...headers });
      response.end(text ?? JSON.stringify({ kind: 'Status', status: 'Failure', code, reason, message }));
    },
  /** Ends a watch as the server does when its version is too old: 200, then an error event. */
  expiredWatch: () => (call) => {
    const object = { kind: 'Status', code: 410, reason: 'Expired', message: 'too old resource version' };
    call.response.writeHead(200, { 'content-type': 'application/json' });
    call.response.end(`${JSON.stringify({ type: 'ERROR', object })}\n`);
  },
  delay: (ms) => async (call) => {
    await sleep(ms);
    relay(await call.forward(), call.response);
  },
  /** Passes the request on with these headers in place of its own. */
  requestHeaders: (headers) => async (call) => relay(await call.forward(headers), call.response),
  /** Asks the server for pages of this size. */
  pageSize: (size) => async (call) => {
    call.incoming.url = call.incoming.url.replace(/\blimit=\d+/, `limit=${size}`);
    relay(await call.forward(), call.response);
  },
  /** Dates the answer as a server would whose clock is `ms` ahead. */
  skewDate: (ms) => async (call) => {
    const answer = await call.forward();
    answer.headers.date = new Date(Date.now() + ms).toUTCString();
    relay(answer, call.response);
  },
};

function relay(answer, response) {
  response.writeHead(answer.statusCode, answer.headers).flushHeaders();
  answer.on('error', () => response.destroy()).pipe(response);
}

function describeRequest({ method, url, headers }) {
  const { pathname, searchParams } = new URL(url, 'https://proxy');
  const query = Object.fromEntries(searchParams);
  return { method, path: pathname, query, headers, watch: query.watch === 'true', at: performance.now() };
}

/**
 * A TLS proxy on loopback in front of the API server of `upstream`, a kubeconfig. A request with a token of its own
 * keeps it, and any other acts as the user of `upstream`. Predicates are given the entries of `requests`:
 * `{ method, path, query, headers, watch, at }`.
 */
export async function startFaultProxy(upstream) {
  const client = await connect({ kubeconfig: upstream });
  const identity = await client.transport.authenticated({ path: '' }, async (options) => options);
  const anonymous = { ca: client.transport.endpoint.ca, host: identity.host, port: identity.port };
  const requests = [];
  const rules = new Set();
  const open = new Set();
  const sockets = new Set();

  const ask = (incoming, headers) => {
    const { host: _, ...own } = { ...incoming.headers, ...headers };
    const base = own.authorization ? anonymous : identity;
    return https.request({
      ...base,
      method: incoming.method,
      path: incoming.url,
      headers: { ...base.headers, ...own },
    });
  };

  const certificate = await makeCertificate();
  const server = https.createServer({ ...certificate, keepAliveTimeout: 0 }, async (incoming, response) => {
    const request = describeRequest(incoming);
    const call = { request, incoming, response, answer: null, forward: null };
    call.forward = async (headers) => {
      const outgoing = incoming.pipe(ask(incoming, headers)).on('error', () => response.destroy());
      response.on('close', () => call.answer?.complete || outgoing.destroy());
      [call.answer] = await once(outgoing, 'response');
      return call.answer;
    };
    requests.push(request);
    open.add(call);
    response.on('close', () => open.delete(call));
    const rule = [...rules].find(({ matches, hits, times }) => hits < times && matches(request));
    if (rule) rule.hits++;
    try {
      await (rule ? rule.fault(call) : relay(await call.forward(), response));
    } catch {
      response.destroy();
    }
  });
  server.on('upgrade', (incoming, socket) => {
    requests.push(describeRequest(incoming));
    tunnel(ask(incoming), socket);
  });
  server.on('connection', (socket) => sockets.add(socket.on('close', () => sockets.delete(socket))));
  await once(server.listen(0, '127.0.0.1'), 'listening');

  const cluster = {
    server: `https://127.0.0.1:${server.address().port}`,
    'certificate-authority-data': base64(certificate.cert),
  };
  const kubeconfigFor = (user) => {
    const config = {
      'current-context': 'proxied',
      contexts: [{ name: 'proxied', context: { cluster: 'proxy', user: 'user', namespace: client.namespace } }],
      clusters: [{ name: 'proxy', cluster }],
      users: [{ name: 'user', user }],
    };
    return join(scratch({ config: JSON.stringify({ apiVersion: 'v1', kind: 'Config', ...config }) }), 'config');
  };
  const watches = () => [...open].filter((call) => call.request.watch && call.answer);
  return {
    // With no credential at all, kubectl and Helm would prompt for one.
    kubeconfig: kubeconfigFor({
      'client-certificate-data': base64(certificate.cert),
      'client-key-data': base64(certificate.key),
    }),
    /** A kubeconfig with these `user` fields, such as a token or a credential plugin. */
    kubeconfigFor,
    requests,
    /** Applies a fault to matching requests from now on. The rule counts its `hits`, and has `remove()`. */
    inject(matches, fault, { times = Number.POSITIVE_INFINITY } = {}) {
      const rule = { matches, fault, times, hits: 0, remove: () => rules.delete(rule) };
      rules.add(rule);
      return rule;
    },
    openWatches: () => watches().length,
    /** Cuts the watches that are open now, or those of them that match. */
    dropWatches(matches = (_request) => true) {
      for (const { request, response } of watches()) if (matches(request)) response.destroy();
    },
    /** Leaves the watches that are open now connected, but passes nothing more. */
    silenceWatches() {
      for (const { answer, response } of watches()) answer.unpipe(response);
    },
    close() {
      server.close();
      for (const socket of sockets) socket.destroy();
      client.close();
    },
  };
}

/** Carries a WebSocket, as for exec. */
function tunnel(outgoing, socket) {
  const cut = () => socket.destroy();
  socket.on('error', cut);
  outgoing.on('error', cut).on('response', cut);
  outgoing.on('upgrade', (answer, upstream, head) => {
    const lines = Object.entries(answer.headers).map(([name, value]) => `${name}: ${value}\r\n`);
    socket.write(`HTTP/1.1 101 Switching Protocols\r\n${lines.join('')}\r\n`);
    socket.write(head);
    socket.on('close', () => upstream.destroy());
    socket.pipe(upstream.on('error', cut)).pipe(socket);
  });
  outgoing.end();
}
