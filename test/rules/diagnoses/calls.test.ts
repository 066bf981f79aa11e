import { describe, expect, test } from 'vitest';
import { causesOf, crashing, diagnose, serviceFor, serving, workload } from '../../support/diagnosing.ts';
import { object, pod, running } from '../../support/objects.ts';

const DB_HOST = { env: { DB_HOST: 'db' } };
const REFUSED = 'dial tcp 10.96.0.7:5432: connect: connection refused';
const UNRESOLVED = (host) => `dial tcp: lookup ${host} on 10.96.0.10:53: no such host`;
const dbDown = [crashing('db', 'PANIC: no checkpoint'), serviceFor('db', false)];
const dbUp = [serving('db', [], { container: { ports: [{ containerPort: 5432 }] } }), serviceFor('db', true)];
const thrice = (line) => [line, line, line];

describe('one outage is one cause', () => {
  test.each([
    ['its env and the IP in its log', crashing('api', REFUSED, DB_HOST)],
    ['its log alone', crashing('api', 'fatal: cannot connect to db:5432')],
    ['its arguments', crashing('api', 'Error: connection refused', { container: { args: ['--db-addr=db:5432'] } })],
    [
      'a ConfigMap that it reads',
      [
        crashing('api', 'Error: connection refused', { container: { envFrom: [{ configMapRef: { name: 'api' } }] } }),
        object('v1', 'ConfigMap', 'api', { data: { DATABASE_URL: 'postgres://shop:hunter2@db/shop' } }),
      ],
    ],
  ])('a database is found by %s', (_, caller) => {
    const report = diagnose(caller, dbDown);
    expect(causesOf(report)).toEqual(['failure Pod/db-1-0 CrashLoop']);
    expect(report.causes[0].blocks.map(({ kind, name }) => `${kind}/${name}`)).toContain('Deployment/api');
    expect(JSON.stringify(report)).not.toContain('hunter2');
  });

  test('a chain of callers ends at the last', () => {
    const web = crashing('web', 'cannot connect to api:80', { env: { API_URL: 'http://api' } });
    const api = [crashing('api', REFUSED, DB_HOST), serviceFor('api', false, { port: 80, clusterIP: '10.96.0.8' })];
    expect(causesOf(diagnose(web, api, dbDown))).toEqual(['failure Pod/db-1-0 CrashLoop']);
  });

  test('a caller with a fault of its own is a second cause', () => {
    expect(causesOf(diagnose(crashing('api', 'panic: nil map', DB_HOST), dbDown))).toHaveLength(2);
  });

  test('a caller that crashes without a word is a second cause, with the outage as a lead', () => {
    const { causes } = diagnose(crashing('api', [], DB_HOST), dbDown);
    expect(causes.map(({ name }) => name)).toEqual(['db-1-0', 'api-1-0']);
    expect(causes[1].steps[1].text).toContain('DB_HOST names Service db, which has no ready pod');
  });

  test('so is one that never gets ready', () => {
    const { causes } = diagnose(workload('api', running(90, { ready: false }), DB_HOST), dbDown);
    expect(causes[1].steps[1].text).toContain('Service db, which has no ready pod');
  });

  test('two workloads that wait for each other still have a cause', () => {
    const each = (name, other) => [
      crashing(name, `cannot connect to ${other}:5432`),
      serviceFor(name, false, { clusterIP: 'None' }),
    ];
    expect(causesOf(diagnose(each('a', 'b'), each('b', 'a')))[0]).toMatch(/^failure Pod\/[ab]-1-0 /);
  });

  test('a dependency that is scaled to zero', () => {
    const report = diagnose(crashing('api', REFUSED, DB_HOST), workload('db'), serviceFor('db'));
    expect(causesOf(report)).toEqual(['failure Deployment/db ScaledToZero']);
    expect(report.causes[0].steps[0].command).toBe('kubectl scale deployment/db --replicas=1 -n shop');
  });

  test('a server that turns its clients away', () => {
    const clients = ['a', 'b'].map((name) => crashing(name, 'FATAL: sorry, too many clients already', DB_HOST));
    expect(causesOf(diagnose(clients, dbUp))).toEqual(['failure Service/db TooManyConnections']);
  });
});

describe('names', () => {
  const quota = object('v1', 'ResourceQuota', 'few', { status: { hard: { services: '1' }, used: { services: '1' } } });

  test('a host that names no Service gets a near match', () => {
    const report = diagnose(crashing('api', UNRESOLVED('dbb'), { env: { DB_HOST: 'dbb' } }), dbUp, quota);
    expect(causesOf(report)).toEqual(['failure Pod/api-1-0 ServiceNotFound']);
    expect(report.causes[0].message).toContain('DB_HOST names Service dbb, which does not exist; did you mean db?');
  });

  test('a Service that a full quota kept from being made is no typo', () => {
    const report = diagnose(
      crashing('api', UNRESOLVED('db2'), { env: { DB_HOST: 'db2' } }),
      serving('db2'),
      dbUp,
      quota,
    );
    expect(causesOf(report)).toEqual(['failure ResourceQuota/few ServiceQuotaFull']);
  });

  test.each([
    ['until nc -z -w 1 dbb 5432; do sleep 1; done', 'ServiceNotFound'],
    ['until nslookup dbb.shop.svc.cluster.local; do sleep 1; done', 'ServiceNotFound'],
    ['wait-for-it.sh db:5433', 'ServicePortWrong'],
    ['until pg_isready -h db; do sleep 1; done', undefined],
    ['until nslookup dbb.$NAMESPACE.svc; do sleep 1; done', undefined],
  ])('an init container that waits in silence: %s', (script, diagnosis) => {
    const waiting = pod(
      'api',
      { state: { waiting: { reason: 'PodInitializing' } } },
      {
        spec: { initContainers: [{ name: 'wait', command: ['sh', '-c', script] }] },
        status: { phase: 'Pending', initContainerStatuses: [{ name: 'wait', ...running(20, { ready: false }) }] },
        age: 25,
      },
    );
    const { suspect } = diagnose(waiting, dbUp).resources.find(({ name }) => name === 'api');
    expect([suspect.reason, suspect.diagnosis]).toEqual(['Initializing', diagnosis]);
  });

  test('a port that the Service does not have', () => {
    const caller = crashing('api', 'dial tcp 10.96.0.7:5433: i/o timeout', { env: { DB_HOST: 'db', DB_PORT: '5433' } });
    expect(diagnose(caller, dbUp).causes).toMatchObject([
      { diagnosis: 'ServicePortWrong', fix: expect.stringContaining('5433 to 5432 in DB_PORT') },
    ]);
  });

  test("the cluster's DNS is down", () => {
    const namespace = 'kube-system';
    const dns = [crashing('kube-dns', [], { namespace })[0], serviceFor('kube-dns', false, { namespace, port: 53 })];
    expect(causesOf(diagnose(crashing('api', UNRESOLVED('db')), dbUp, dns))).toEqual([
      'failure Pod/kube-dns-1-0 CrashLoop',
    ]);
  });

  const OWN_DNS = { dnsPolicy: 'None', dnsConfig: { nameservers: ['192.0.2.53'] } };

  test.each([
    [{ dnsPolicy: 'Default' }, UNRESOLVED('db'), 'to ClusterFirst '],
    [{ hostNetwork: true }, UNRESOLVED('db'), 'to ClusterFirstWithHostNet '],
    [OWN_DNS, UNRESOLVED('db'), 'to ClusterFirst '],
    [OWN_DNS, 'ERROR could not register at db.shop.svc:5432', 'to ClusterFirst '],
  ])('%j bypasses it: %s', (spec, line, fix) => {
    expect(diagnose(crashing('api', line, { spec }), dbUp).causes).toMatchObject([
      { diagnosis: 'DnsBypassed', fix: expect.stringContaining(fix) },
    ]);
  });

  test('with no word of it in the log, DNS settings are only one more thing to check', () => {
    const [cause] = diagnose(crashing('api', 'panic: nil map', { spec: OWN_DNS })).causes;
    expect(cause.diagnosis).toBeUndefined();
    expect(cause.steps[1].text).toContain('192.0.2.53');
  });
});

describe('while all is Ready', () => {
  const wrongPort = [dbUp[0], serviceFor('db', true, { targetPort: 5433 })];
  const TYPO = { env: { DB_ADDR: 'dbb:5432' } };

  test.each([
    ['a wrong address alone', [serving('api', [], TYPO), dbUp], 'advisory Pod/api-1-0 ServiceNotFound'],
    [
      'a wrong address that its log keeps naming',
      [serving('api', thrice(UNRESOLVED('dbb')), TYPO), dbUp],
      'failure Pod/api-1-0 ServiceNotFound',
    ],
    [
      'one that it does without',
      [serving('api', thrice(`${UNRESOLVED('dbb')}; falling back`), TYPO), dbUp],
      'advisory Pod/api-1-0 ServiceNotFound',
    ],
    [
      'one that it does without, by its next line',
      [serving('api', thrice([UNRESOLVED('dbb'), 'using default flags']).flat(), TYPO), dbUp],
      'advisory Pod/api-1-0 ServiceNotFound',
    ],
    [
      'warnings of what was never installed',
      [serving('api', thrice(`WARN ${UNRESOLVED('cache')}`), { env: { CACHE_ADDR: 'cache:6379' } }), dbUp],
      'advisory Pod/api-1-0 ServiceNotFound',
    ],
    [
      'warnings of a mistyped name',
      [serving('api', thrice(`WARN ${UNRESOLVED('dbb')}`), TYPO), dbUp],
      'failure Pod/api-1-0 ServiceNotFound',
    ],
    ['a wrong targetPort alone', wrongPort, 'advisory Service/db TargetPortWrong'],
    [
      'a wrong targetPort that refuses a caller',
      [serving('api', thrice(REFUSED), DB_HOST), wrongPort],
      'failure Service/db TargetPortWrong',
    ],
    [
      'a wrong protocol',
      [dbUp[0], serviceFor('db', true, { protocol: 'UDP' })],
      'advisory Service/db ServiceProtocolWrong',
    ],
    [
      'a dependency that is scaled to zero',
      [serving('api', [], DB_HOST), workload('db'), serviceFor('db')],
      'advisory Deployment/db ScaledToZero',
    ],
  ])('%s', (_, objects, cause) => {
    const report = diagnose(objects);
    expect(causesOf(report)).toEqual([cause]);
    expect(report.status).toBe(cause.startsWith('failure') ? 'Degraded' : 'Healthy');
  });

  test('a dependency that is down fails no caller', () => {
    const { resources } = diagnose(serving('api', thrice(REFUSED), DB_HOST), dbDown);
    expect(resources.find(({ name }) => name === 'api').status).toBe('Healthy');
  });
});

test('an alias that does not resolve is not blamed on the DNS pods', () => {
  const alias = object('v1', 'Service', 'db', { spec: { type: 'ExternalName', externalName: 'db.example.con' } });
  expect(diagnose(crashing('api', UNRESOLVED('db'), DB_HOST), alias).causes).toMatchObject([
    { message: expect.stringContaining('alias for db.example.con'), fix: expect.stringContaining('externalName') },
  ]);
});
