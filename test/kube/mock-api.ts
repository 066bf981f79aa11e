import { once } from 'node:events';
import https from 'node:https';
import { join } from 'node:path';
import { base64, makeCertificate } from '../support/certificate.ts';
import { scratch } from '../support/process.ts';

/** Starts a server on loopback, to be closed when the test ends, and gives its port. */
export async function listen(server, { onTestFinished }) {
  const sockets = [];
  server.on('connection', (socket) => sockets.push(socket.on('error', () => {})));
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return server.address().port;
}

/** Records what each request says about its sender, which a real API server does not show. */
export async function startMockApi(test, answer = () => [200, { apiVersion: 'v1', kind: 'ConfigMap' }]) {
  const certificate = await makeCertificate();
  const seen = [];
  const tls = { ...certificate, requestCert: true, rejectUnauthorized: false };
  const server = https.createServer(tls, (request, response) => {
    const identifying = Object.entries(request.headers).filter(([name]) => /^(authorization|impersonate)/.test(name));
    seen.push({
      path: request.url.split('?')[0],
      serverName: request.socket.servername,
      client: request.socket.getPeerCertificate().subject?.CN,
      ...Object.fromEntries(identifying),
    });
    const [status, body] = answer(request);
    response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
  });
  const port = await listen(server, test);
  const address = `https://127.0.0.1:${port}`;
  const config = ({ cluster = {}, user = { token: 'secret' }, context = {} } = {}) =>
    JSON.stringify({
      'current-context': 'main',
      contexts: [{ name: 'main', context: { cluster: 'c', user: 'u', ...context } }],
      clusters: [
        { name: 'c', cluster: { server: address, 'certificate-authority-data': base64(certificate.cert), ...cluster } },
      ],
      users: [{ name: 'u', user }],
    });
  const configFile = (parts, files) => join(scratch({ config: config(parts), ...files }), 'config');
  return { server, port, address, ca: certificate.cert, seen, config, configFile };
}

/** A credential plugin that prints `status`, an expression that may use `run`, its count, and `info`. */
export function plugin(status, fields = {}) {
  const counter = JSON.stringify(join(scratch(), 'runs'));
  const script = `const fs = require('fs'), info = JSON.parse(process.env.KUBERNETES_EXEC_INFO);
    fs.appendFileSync(${counter}, 'x');
    const run = fs.statSync(${counter}).size;
    console.log(JSON.stringify({ kind: 'ExecCredential', apiVersion: info.apiVersion, status: ${status} }));`;
  const apiVersion = 'client.authentication.k8s.io/v1beta1';
  return { exec: { apiVersion, command: process.execPath, args: ['-e', script], ...fields } };
}
