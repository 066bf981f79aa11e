import { expect, test } from 'vitest';
import { findSignature } from '../../src/logs/signatures.ts';

test.each([
  ['NameNotResolved', 'dial tcp: lookup db on 10.96.0.10:53: no such host', { host: 'db' }],
  ['NameNotResolved', 'dial tcp: lookup db.shop.svc. on [fd00::a]:53: server misbehaving', { host: 'db.shop.svc' }],
  ['NameNotResolved', 'Caused by: java.net.UnknownHostException: Orders-DB', { host: 'orders-db' }],
  ['NameNotResolved', 'Error: getaddrinfo EAI_AGAIN redis', { host: 'redis' }],
  ['NameNotResolved', 'could not translate host name "pg" to address: Name or service not known', { host: 'pg' }],
  ['NameNotResolved', 'nginx: [emerg] host not found in upstream "api" in /etc/nginx/nginx.conf:9', { host: 'api' }],
  ['NameNotResolved', "wget: bad address 'db:5432'", { host: 'db' }],
  ['NameNotResolved', 'socket.gaierror: [Errno -2] Name or service not known', {}],
  ['ConnectionRefused', 'Error: connect ECONNREFUSED 10.96.0.7:6379', {}],
  ['ConnectionRefused', 'No connection could be made because the target machine actively refused it.', {}],
  ['ConnectionTimedOut', 'dial tcp 10.96.0.7:5432: i/o timeout', {}],
  ['ConnectionTimedOut', 'java.net.SocketTimeoutException: Connect timed out', {}],
  ['ConnectionFailed', 'fatal: cannot connect to db:5432', {}],
  ['ConnectionFailed', 'waiting for redis:6379', { host: 'redis' }],
  ['LoginRefused', 'FATAL: password authentication failed for user "shop"', { user: 'shop' }],
  ['LoginRefused', "Access denied for user 'ts'@'10.0.0.4' (using password: YES)", { user: 'ts' }],
  ['LoginRefused', 'WRONGPASS invalid username-password pair or user is disabled.', {}],
  ['TooManyConnections', 'FATAL: sorry, too many clients already', {}],
  ['TooManyConnections', 'Error 1040: Too many connections', {}],
  ['DatabaseReadOnly', 'ERROR: cannot execute INSERT in a read-only transaction', {}],
  [
    'RbacForbidden',
    'leases.coordination.k8s.io "x" is forbidden: User "system:serviceaccount:ops:bot" cannot get resource "leases" in API group "coordination.k8s.io" in the namespace "ops"',
    {
      user: 'system:serviceaccount:ops:bot',
      verb: 'get',
      resource: 'leases',
      group: 'coordination.k8s.io',
      namespace: 'ops',
    },
  ],
  ['PortInUse', 'listen tcp :8080: bind: address already in use', { port: '8080' }],
  ['PortInUse', 'Error: listen EADDRINUSE: address already in use :::3000', { port: '3000' }],
  ['PortInUse', 'Web server failed to start. Port 8081 was already in use.', { port: '8081' }],
  ['PortInUse', 'nginx: [emerg] bind() to 0.0.0.0:80 failed (98: Address already in use)', { port: '80' }],
  ['ReadOnlyFileSystem', "sh: can't create /tmp/index.html: Read-only file system", { path: '/tmp/index.html' }],
  ['ReadOnlyFileSystem', '/start.sh: line 3: /var/run/app.pid: Read-only file system', { path: '/var/run/app.pid' }],
  ['DiskFull', 'could not write to file "/data/pg_wal/x": No space left on device', { path: '/data/pg_wal/x' }],
  ['PermissionDenied', "EACCES: permission denied, mkdir '/data/cache'", { path: '/data/cache' }],
  ['CertificateError', 'tls: failed to verify certificate: x509: certificate signed by unknown authority', {}],
  ['CertificateError', 'sun.security.validator.ValidatorException: PKIX path building failed', {}],
  ['WrongArchitecture', 'exec /usr/bin/app: exec format error', {}],
  ['HeapExhausted', 'java.lang.OutOfMemoryError: Java heap space', {}],
  ['SettingMissing', "KeyError: 'DATABASE_URL'", { setting: 'DATABASE_URL' }],
  ['SettingMissing', 'panic: environment variable "API_KEY" not set', { setting: 'API_KEY' }],
  ['SettingMissing', 'Missing required environment variable: SMTP_HOST', { setting: 'SMTP_HOST' }],
  ['SettingMissing', 'Could not resolve placeholder \'jwt.issuer\' in value "x"', { setting: 'jwt.issuer' }],
])('%s: %s', (code, line, details) => {
  expect(findSignature(line)).toMatchObject({ code, ...details });
});

test.each([
  'GET /healthz 200 3ms',
  'Error: ENOSPC: System limit for number of file watchers reached',
  'panic: runtime error: index out of range [3] with length 3',
  'connected to db:5432',
])('no signature: %s', (line) => {
  expect(findSignature(line)).toBeUndefined();
});
