import { expect, test } from 'vitest';
import { causesOf, crashing, diagnose, logOf, workload } from '../../support/diagnosing.ts';
import { crashLooping, object } from '../../support/objects.ts';

const mounted = (source, mount) => ({
  spec: { volumes: [{ name: 'data', ...source }] },
  container: { volumeMounts: [{ name: 'data', mountPath: '/data', ...mount }] },
});
const ON_PVC = mounted({ persistentVolumeClaim: { claimName: 'web-data' } });
const PASSWORD = { name: 'DB_PASSWORD', valueFrom: { secretKeyRef: { name: 'db-login', key: 'password' } } };
const referring = (name) => ({ env: { URL: `http://$(${name})`, [name]: 'db' } });
const WITH_SIDECAR = { spec: { containers: [{ name: 'app' }, { name: 'proxy', ports: [{ containerPort: 8080 }] }] } };

test.each([
  [
    'LoginRefused',
    'FATAL: password authentication failed for user "shop"',
    { container: { env: [PASSWORD] } },
    'login as shop',
    'key password of Secret db-login',
  ],
  [
    'PortInUse',
    'listen tcp :8080: bind: address already in use',
    WITH_SIDECAR,
    'port 8080 is already in use by container proxy',
    'another port',
  ],
  [
    'PortInUse',
    'listen tcp :8080: bind: address already in use',
    { spec: { hostNetwork: true } },
    'on node worker',
    'hostNetwork',
  ],
  [
    'ReadOnlyFileSystem',
    'open /tmp/a/b: read-only file system',
    { container: { securityContext: { readOnlyRootFilesystem: true } } },
    'readOnlyRootFilesystem',
    'emptyDir at /tmp ',
  ],
  [
    'ReadOnlyFileSystem',
    'open /data/a: read-only file system',
    mounted({ emptyDir: {} }, { readOnly: true }),
    'volume data at /data',
    'Remove readOnly',
  ],
  [
    'DiskFull',
    'write /data/a: no space left on device',
    ON_PVC,
    'PVC web-data, at /data, is full',
    'kubectl edit pvc/web-data -n shop',
  ],
  ['PermissionDenied', 'mkdir /data/a: permission denied', ON_PVC, 'volume data at /data', 'fsGroup'],
  [
    'PermissionDenied',
    'cannot open dump.rdb: Permission denied',
    mounted({ hostPath: { path: '/d' } }),
    'volume data',
    'fsGroup',
  ],
  ['PermissionDenied', 'listen tcp :80: bind: permission denied', {}, 'port below 1024', 'NET_BIND_SERVICE'],
  ['PermissionDenied', 'SocketException (13): Permission denied', {}, 'port below 1024', 'NET_BIND_SERVICE'],
  ['PermissionDenied', 'failed switching to "redis": operation not permitted', {}, 'securityContext', 'capabilities'],
  ['PermissionDenied', 'mkdir /var/lib/db: permission denied', {}, '/var/lib/db', 'own /var/lib/db'],
  ['ReadOnlyFileSystem', 'open /app/app.log: read-only file system', {}, '/app/app.log', 'to another folder'],
  ['ReadOnlyFileSystem', 'open /etc/nginx/nginx.pid: read-only file system', {}, 'nginx.pid', 'to another folder'],
  ['ReadOnlyFileSystem', 'mkdir /app/cache: read-only file system', {}, '/app/cache', 'emptyDir at /app/cache '],
  ['ReadOnlyFileSystem', 'open /var/lib/mysql/ibdata1: read-only file system', {}, 'ibdata1', 'PVC at /var/lib/mysql '],
  ['DiskFull', 'could not resize shared memory segment: No space left on device', {}, '/dev/shm', 'medium Memory'],
  ['LoginRefused', "Access denied for user 'app'@'%' to database 'shop'", {}, 'as app', 'Grant'],
  ['LoginRefused', 'FATAL: no pg_hba.conf entry for host "10.0.0.4"', {}, 'login', 'pg_hba.conf'],
  [
    'ServiceLinkClash',
    "invalid literal for int() with base 10: 'tcp://10.96.0.8:6379'",
    {},
    '_PORT',
    'enableServiceLinks',
  ],
  [
    'FileMissing',
    'panic: open /var/run/secrets/kubernetes.io/serviceaccount/token: no such file or directory',
    {},
    'token',
    'automountServiceAccountToken',
  ],
  ['CertificateError', 'x509: certificate has expired or is not yet valid', {}, 'expired', 'Renew'],
  ['CertificateError', 'x509: certificate signed by unknown authority', {}, 'does not trust', 'CA certificate'],
  ['WrongArchitecture', 'exec /app: exec format error', {}, 'CPU architecture', 'Build image shop/web:1'],
  ['HeapExhausted', 'java.lang.OutOfMemoryError: Java heap space', {}, 'heap', 'Raise the heap size'],
  [
    'SettingMissing',
    "KeyError: 'DATABASE_URL'",
    { env: { DATABASE_URI: 'x' } },
    'did you mean DATABASE_URI?',
    'Set DATABASE_URL',
  ],
  ['TooManyConnections', 'FATAL: sorry, too many clients already', {}, 'too many connections', 'max_connections'],
  ['DatabaseReadOnly', 'ERROR: cannot execute INSERT in a read-only transaction', {}, 'is read-only', 'primary'],
  [
    'SettingMissing',
    'dial tcp: lookup $(DB_HOST): no such host',
    referring('DB_HOST'),
    'the text $(DB_HOST)',
    'above what uses it',
  ],
  [
    'SettingMissing',
    "wget: bad address '$(API_HOST):80'",
    referring('API_HOST'),
    'the text $(API_HOST)',
    'Set API_HOST',
  ],
  ['DiskFull', '$(CC) -o /data/app: No space left on device', ON_PVC, 'is full', 'PVC web-data'],
  ['ConnectionRefused', "can't connect to remote host (127.0.0.1): Connection refused", {}, 'its own pod', 'Set the'],
  ['ConnectionRefused', 'dial tcp 127.0.0.1:5432: connection refused', {}, 'its own pod', 'Set the address'],
  ['ConnectionTimedOut', 'dial tcp 192.0.2.1:443: i/o timeout', {}, '192.0.2.1:443 times out', 'firewall'],
])('%s: %s', (diagnosis, line, options, message, fix) => {
  expect(diagnose(crashing('web', line, options)).causes).toMatchObject([
    {
      reason: 'CrashLoop',
      diagnosis,
      message: expect.stringContaining(message),
      fix: expect.stringContaining(fix),
      evidence: expect.arrayContaining([`Log: ${line}`]),
    },
  ]);
});

test.each([
  ['/data/config.yaml', 'FileMissing'],
  ['/data/config.yml', undefined],
  ['/etc/config.yaml', undefined],
])('a file that is not found, beside a mounted ConfigMap: %s', (path, diagnosis) => {
  const settings = object('v1', 'ConfigMap', 'settings', { data: { 'config.yml': 'a: 1' } });
  const line = `panic: open ${path}: no such file or directory`;
  const [cause] = diagnose(crashing('web', line, mounted({ configMap: { name: 'settings' } })), settings).causes;
  expect([cause.diagnosis, cause.message.includes('did you mean config.yml?')]).toEqual([
    diagnosis,
    Boolean(diagnosis),
  ]);
});

test.each([
  [{ exitCode: 126 }, 'sh: /data/run.sh: Permission denied'],
  [{ exitCode: 128, reason: 'StartError', message: 'exec: "/data/run.sh": permission denied: unknown' }, []],
])('a script in a ConfigMap that may not be run: %j', (terminated, lines) => {
  const state = { ...crashLooping(), lastState: { terminated } };
  const web = workload('web', state, mounted({ configMap: { name: 'scripts' } }));
  expect(diagnose(web, logOf('web-1-0', lines)).causes[0].fix).toContain('defaultMode 0555 on volume data');
});

const DENIED =
  'pods is forbidden: User "system:serviceaccount:shop:bot" cannot list resource "pods" in API group "" in the namespace "shop"';

test('a denial is blamed on the binding that misspells the account', () => {
  const binding = object('rbac.authorization.k8s.io/v1', 'RoleBinding', 'bot', {
    subjects: [{ kind: 'ServiceAccount', name: 'bott' }],
  });
  const report = diagnose(crashing('web', DENIED), binding);
  expect(causesOf(report)).toEqual(['failure RoleBinding/bot RbacForbidden']);
  expect(report.causes[0].steps[0].command).toBe(
    'kubectl set subject rolebinding/bot --serviceaccount=shop:bot -n shop',
  );
});

test('a denial with no such binding gets a role for just that verb', () => {
  expect(diagnose(crashing('web', DENIED)).causes[0].steps.map(({ command }) => command)).toEqual([
    'kubectl create role bot-list-pods --verb=list --resource=pods -n shop',
    'kubectl create rolebinding bot-list-pods --role=bot-list-pods --serviceaccount=shop:bot -n shop',
  ]);
});

test('a long line is cut around the part that matters', () => {
  const [{ evidence }] = diagnose(
    crashing('web', `ERROR ${'while starting: '.repeat(80)}no space left on device`),
  ).causes;
  expect(evidence.at(-1)).toMatch(/^Log: ….*no space left on device$/);
});

test('a secret is hidden before its line is cut', () => {
  const lines = Array.from(
    { length: 40 },
    (_, pad) => `ERROR postgres://shop:hunter2hunter2@db/shop ${'x'.repeat(300 + pad)} connection refused`,
  );
  for (const line of lines) expect(JSON.stringify(diagnose(crashing('web', line)))).not.toMatch(/r2@/);
});

test('two workloads that crash alike are two causes', () => {
  expect(causesOf(diagnose(crashing('a', 'panic: one'), crashing('b', 'panic: two')))).toEqual([
    'failure Pod/a-1-0 CrashLoop',
    'failure Pod/b-1-0 CrashLoop',
  ]);
});
