import { beforeAll, describe, expect, test, vi } from 'vitest';
import { makeCertificate } from '../../support/certificate.ts';
import { cluster, hasCluster, IMAGE, NODE_PREFIX } from '../../support/cluster.ts';
import { scratch } from '../../support/process.ts';
import { startClient } from '../../support/traffic.ts';
import {
  deployment,
  exits,
  grant,
  held,
  list,
  podSpec,
  release,
  reportIn,
  SERVE,
  says,
  service,
  until,
} from '../wait/objects.ts';

const DECLARED = { ports: [{ name: 'http', containerPort: 8080 }] };
const probeOf = (action) => ({ readinessProbe: { ...action, periodSeconds: 2, timeoutSeconds: 10 } });
const PROBED = { ...DECLARED, ...probeOf({ httpGet: { path: '/', port: 8080 } }) };
const LOOPBACK = 'echo ok > /tmp/index.html; exec httpd -f -p 127.0.0.1:8080 -h /tmp';
const SAYS_LOOPBACK = `echo listening on 127.0.0.1:8080; ${LOOPBACK}`;
const ASKS_ITSELF = { ...DECLARED, ...probeOf({ exec: { command: ['wget', '-qO-', 'http://127.0.0.1:8080/'] } }) };

const withSpec = (object, spec) => ({ ...object, spec: { ...object.spec, ...spec } });
const app = (name, script, container, more) => deployment(name, podSpec(script, container, more));

function sharingLabel(name, group, script, container) {
  const made = app(name, script, container);
  made.spec.template.metadata.labels.group = group;
  return made;
}

/** Logs `request` for each one that reaches the application. */
function nodeServers({ cert, key }) {
  const code = `const answer = (request, response) => { console.log('request', request.url); response.end('ok'); };
    require('http').createServer(answer).listen(9000);
    require('https').createServer(${JSON.stringify({ cert, key })}, answer).listen(9001);
    require('net').createServer((socket) => socket.on('error', () => {})).listen(9002, () => console.log('up'));`;
  const mounts = { node: [NODE_PREFIX, '/host'], lib: ['/usr/lib', '/lib'], lib64: ['/usr/lib64', '/lib64'] };
  const container = {
    command: ['/host/bin/node', '-e', code],
    volumeMounts: Object.entries(mounts).map(([name, [, mountPath]]) => ({ name, mountPath, readOnly: true })),
  };
  const volumes = Object.entries(mounts).map(([name, [path]]) => ({ name, hostPath: { path } }));
  return app('node', '', container, { volumes });
}

const sidecar = {
  name: 'proxy',
  image: IMAGE,
  restartPolicy: 'Always',
  command: ['nc', '-ll', '-p', '8081', '-e', 'nc', '127.0.0.1', '8080'],
  ports: [{ name: 'proxy', containerPort: 8081 }],
};
const WITH_SIDE_PORT = [
  { name: 'http', port: 80, targetPort: 8080 },
  { name: 'admin', port: 81, targetPort: 8081 },
];

const WORKLOADS = [
  sharingLabel('web', 'shop', SERVE, PROBED),
  sharingLabel('worker', 'shop', 'exec sleep 86400'),
  app('loopback', SAYS_LOOPBACK, ASKS_ITSELF),
  app('quiet-loopback', LOOPBACK, ASKS_ITSELF),
  app('sidecar', SAYS_LOOPBACK, {}, { initContainers: [sidecar] }),
  app('undeclared', `httpd -p 9090 -h /tmp; ${SERVE}`, {
    ports: [{ name: 'metrics', containerPort: 9090 }],
    ...probeOf({ tcpSocket: { port: 9090 } }),
  }),
  app('late', held(), DECLARED),
];

const toWeb = (name, spec) => withSpec(service(name), { selector: { app: 'web' }, ...spec });
const SERVICES = [
  ...['web', 'loopback', 'quiet-loopback', 'undeclared', 'late'].map((name) => service(name, 80, 8080)),
  service('sidecar', 80, 'proxy'),
  toWeb('wrong', { ports: [{ port: 80, targetPort: 80 }] }),
  toWeb('side', { ports: WITH_SIDE_PORT }),
  toWeb('routed', { ports: WITH_SIDE_PORT }),
  toWeb('scraped', { ports: [{ name: 'metrics', port: 80, targetPort: 9100 }] }),
  toWeb('headless', { clusterIP: 'None', ports: [{ port: 80 }] }),
  withSpec(service('wide', 80, 8080), { selector: { group: 'shop' } }),
  withSpec(service('named', 80, 'http'), { selector: { group: 'shop' } }),
  withSpec(service('node'), {
    ports: [
      { name: 'plain', port: 9000 },
      { name: 'https', port: 9001 },
    ],
  }),
  withSpec(service('silent', 9002), { selector: { app: 'node' } }),
  {
    apiVersion: 'networking.k8s.io/v1',
    kind: 'Ingress',
    metadata: { name: 'admin' },
    spec: { defaultBackend: { service: { name: 'routed', port: { name: 'admin' } } } },
  },
];

describe.skipIf(!hasCluster).concurrent('the verdict on a Service agrees with a real request', () => {
  let space: Awaited<ReturnType<typeof cluster.newNamespace>>;
  let get: Awaited<ReturnType<typeof startClient>>;
  beforeAll(async () => {
    space = await cluster.newNamespace();
    await space.apply(list(...WORKLOADS, nodeServers(await makeCertificate()), ...SERVICES));
    get = await startClient(space);
    await space.kubectl(['wait', '--for=condition=Available', 'deployment', '--all', '--timeout=180s']);
    await until(async () => (await space.kubectl(['logs', 'deploy/node'])).includes('up'), 1000);
  });

  const QUICK = ['--grace', '2s', '--settle', '0s', '-o', 'json'];
  const wait = async (target, code, ...flags) =>
    reportIn(await exits(space.verdict(['wait', target, ...QUICK, ...flags]), code)).resources[0];
  const answers = (url, expected) => until(async () => (await get(url)) === expected, 500);

  test.each([
    [
      'wrong',
      'TargetPortWrong',
      'Nothing listens on targetPort 80; did you mean 8080?',
      'Change targetPort 80 to 8080',
    ],
    ['loopback', 'ListensOnLoopback', 'listens on loopback only', 'listen on 0.0.0.0:8080'],
    ['wide', 'SelectorTooWide', 'also takes the pods of Deployment/worker', 'Add app=web to the selector'],
  ])('%s refuses, and fails as %s', async (name, diagnosis, message, fix) => {
    await answers(`http://${name}/`, 'refused');
    const { cause } = await wait(`service/${name}`, 1);
    expect(cause.diagnosis ?? cause.reason).toBe(diagnosis);
    expect(cause).toMatchObject({
      kind: 'Service',
      confirmed: true,
      message: expect.stringContaining(message),
      fix: expect.stringContaining(fix),
    });
  });

  test('a loopback bind that logs nothing never passes', async () => {
    await answers('http://quiet-loopback/', 'refused');
    const waiting = space.startVerdict(['wait', 'service/quiet-loopback', ...QUICK, '--no-fail-fast']);
    await says(waiting, 'Nothing listens');
    waiting.child.kill('SIGINT');
    const { code, stdout } = await waiting.done;
    expect(code).not.toBe(0);
    expect(JSON.parse(stdout).causes[0]).toMatchObject({ reason: 'PortClosed', diagnosis: 'NotListening' });
  });

  test.each(['web', 'sidecar', 'undeclared', 'named'])('%s answers, and passes with nothing to add', async (name) => {
    await answers(`http://${name}/`, 200);
    const { status, advisories, notes } = await wait(`service/${name}`, 0);
    expect({ status, advisories, notes }).toEqual({ status: 'Healthy' });
  });

  test.each([
    ['side', 81],
    ['scraped', 80],
    ['headless', 80],
  ])('the closed port of %s is an advisory', async (name, port) => {
    await answers(`http://${name}:${port}/`, 'refused');
    expect((await wait(`service/${name}`, 0)).advisories).toMatchObject([{ reason: 'PortClosed' }]);
  });

  test('a closed side port fails once an Ingress uses it', async () => {
    await answers('http://routed:81/', 'refused');
    expect((await wait('service/routed', 1)).cause.evidence).toContain('Ingress/admin uses port 81');
  });

  test('an app that is Ready before it listens is waited for, past the grace', async () => {
    await answers('http://late/', 'refused');
    const waiting = space.startVerdict(['wait', 'service/late', '--grace', '0s', '--settle', '0s']);
    await says(waiting, 'Nothing listens');
    await release(space, 'late');
    await exits(waiting, 0);
    expect(await get('http://late/')).toBe(200);
  });

  test('no request reaches a plain or a TLS server', async () => {
    expect((await wait('service/node', 0)).notes).toBeUndefined();
    await answers('http://node:9000/real', 200);
    // A request that timed out has been sent twice, and the log follows the answer by a moment.
    const requests = async () => (await space.kubectl(['logs', 'deploy/node'])).match(/^request.*/gm);
    const logged = await vi.waitUntil(requests, { timeout: 120_000, interval: 1000 });
    expect(new Set(logged)).toEqual(new Set(['request /real']));
  });

  test('a server that stays silent is unproven', async () => {
    expect((await wait('service/silent', 0)).notes).toEqual([expect.stringMatching(/^Unproven: .*9002.*no answer/)]);
  });

  test('without the permission a port is unproven, unless the kubelet vouches for it', async () => {
    const rules = [{ apiGroups: ['*'], resources: ['*'], verbs: ['list', 'watch'] }];
    const as = await grant(space, 'reader', rules);
    expect(await wait('service/wrong', 0, ...as)).toMatchObject({
      notes: [expect.stringContaining('pods/proxy')],
      advisories: [{ diagnosis: 'TargetPortWrong' }],
    });
    expect((await wait('service/web', 0, ...as)).notes).toBeUndefined();
  });

  test('check probes only when it is asked to, and wait unless it is told not to', async () => {
    const check = async (...flags) =>
      reportIn(await space.verdict(['check', 'service/wrong', '--grace', '0s', '-o', 'json', ...flags])).status;
    expect([await check(), await check('--probe')]).toEqual(['Healthy', 'Degraded']);
    await wait('service/wrong', 0, '--no-probe');
  });

  test('apply stops at a Service that refuses, and passes once it is corrected', async () => {
    const deploy = (targetPort) => {
      const folder = scratch({
        'service.json': JSON.stringify(toWeb('applied', { ports: [{ port: 80, targetPort }] })),
      });
      return space.verdict(['apply', folder, '--name', 'ports', '--grace', '2s', '--settle', '0s']);
    };
    expect((await exits(deploy(80), 1)).stdout).toContain('did you mean 8080?');
    await exits(deploy(8080), 0);
    await answers('http://applied/', 200);
  });

  test('a refusal that a NetworkPolicy may explain is unproven', async () => {
    const guarded = await cluster.newNamespace();
    const spec = { podSelector: {}, ingress: [{ from: [{ podSelector: {} }] }] };
    const policy = { apiVersion: 'networking.k8s.io/v1', kind: 'NetworkPolicy', metadata: { name: 'inside' }, spec };
    await guarded.apply(list(app('web', SERVE, PROBED), service('web', 80, 80), policy));
    const { resources } = reportIn(await exits(guarded.verdict(['wait', 'service/web', ...QUICK]), 0));
    expect(resources[0].notes).toEqual([expect.stringContaining('NetworkPolicy inside')]);
  });

  test("a readiness probe on the wrong port fails once the container's own port answers", async () => {
    const other = await cluster.newNamespace();
    await other.apply(app('web', SERVE, { ...DECLARED, ...probeOf({ httpGet: { path: '/', port: 8081 } }) }));
    const { causes } = reportIn(await exits(other.verdict(['wait', 'deploy/web', ...QUICK, '--timeout', '3m']), 1));
    expect(causes[0]).toMatchObject({ diagnosis: 'ProbePortWrong', confirmed: true });
    const [pod] = (await other.get('pods')).items;
    const urls = [8080, 8081].map((port) => `http://${pod.status.podIP}:${port}/`);
    expect(await Promise.all(urls.map((url) => get(url)))).toEqual([200, 'refused']);
  });
});
