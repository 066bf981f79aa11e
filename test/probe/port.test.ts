import { expect, test } from 'vitest';
import { ApiError } from '../../src/kube/errors.ts';
import { readPortError } from '../../src/probe/port.ts';

const proxied = (text) => new ApiError(503, { kind: 'Status', message: `error trying to reach service: ${text}` });

test.each([
  ['refused', proxied('dial tcp 10.0.0.7:8080: connect: connection refused')],
  ['refused', proxied('dial tcp [fd00::7]:8080: connect: connection refused')],
  ['listening', proxied('tls: first record does not look like a TLS handshake')],
  ['listening', proxied('EOF')],
  ['listening', proxied('read tcp 10.0.0.1:5000->10.0.0.7:8080: read: connection reset by peer')],
  ['listening', new ApiError(400, 'Client sent an HTTP request to an HTTPS server.')],
  ['unproven', proxied('dial tcp 127.0.0.1:8131: connect: connection refused')],
  ['unproven', proxied('dial unix /etc/konnectivity.socket: connect: connection refused')],
  ['unproven', proxied('dial tcp 10.0.0.7:8080: connect: no route to host')],
  ['unproven', proxied('proxy error from 127.0.0.1:6443 while dialing 10.0.0.7:8080, code 502: 502 Bad Gateway')],
  ['unproven', new ApiError(404, { message: 'pods "web" not found', details: { kind: 'pods' } })],
  ['unproven', new ApiError(403, { message: 'User "a" cannot get resource "pods/proxy"' })],
  ['unproven', new ApiError(502, '<html>Bad Gateway</html>')],
])('%s: %s', (outcome, error) => {
  expect(readPortError(error, 8080).outcome).toBe(outcome);
});
