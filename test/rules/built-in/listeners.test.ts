import { describe, expect, test } from 'vitest';
import { ago, outcome } from '../../support/judging.ts';
import { endpointSlice, made, object, pod, running, service } from '../../support/objects.ts';
import { judgeProbed } from '../../support/probing.ts';

const declaring = (...ports) => ({ ports: ports.map((port) => (port.containerPort ? port : { containerPort: port })) });
const probing = (port, kind = 'readinessProbe', more = {}) => ({ [kind]: { httpGet: { port, ...more } } });
const EXEC = { readinessProbe: { exec: { command: ['true'] } } };

const web = (container, { age = 30, name = 'a', ...more } = {}) =>
  pod(name, running(age, { started: true }), { age, container, ...more });
const revision = (name, hash, age, more = {}) =>
  web(declaring(8080), {
    name,
    age,
    metadata: {
      labels: { app: 'web', 'pod-template-hash': hash },
      ownerReferences: [{ kind: 'ReplicaSet', name: `web-${hash}` }],
    },
    ...more,
  });

/** `open` lists what listens, as `port` or `pod:port`. */
function probed(spec, pods, open, { beside = [], ...options } = {}) {
  const ready = Object.fromEntries([pods].flat().map(({ metadata }) => [metadata.name, true]));
  const objects = [
    service({ ports: [{ port: 80, targetPort: 8080 }], ...spec }),
    endpointSlice(ready),
    ...[pods].flat(),
    ...beside,
  ];
  const answer = ({ pod, port }) => ({
    outcome: open.includes(port) || open.includes(`${pod.name}:${port}`) ? 'listening' : 'refused',
  });
  return judgeProbed(objects, answer, options);
}
const diagnosisOf = ({ cause, suspect }) => (cause ?? suspect)?.diagnosis;
const portsAsked = ({ asked }) => asked.map(({ pod, port }) => `${pod.name}:${port}`);

describe('what is probed', () => {
  test.each([
    ['a readiness probe', web(probing(8080)), []],
    ['a readiness probe by name', web({ ...declaring({ name: 'http', containerPort: 8080 }), ...probing('http') }), []],
    ['a startup probe', web(probing(8080, 'startupProbe')), []],
    ['a liveness probe that would have killed it by now', web(probing(8080, 'livenessProbe'), { age: 600 }), []],
    ['a liveness probe that has had no time', web(probing(8080, 'livenessProbe')), ['a:8080']],
    ['a probe of another host', web(probing(8080, 'readinessProbe', { host: '127.0.0.1' })), ['a:8080']],
    ['a probe of another port', web(probing(9090)), ['a:8080']],
    ['an exec probe', web(EXEC), ['a:8080']],
    ['a Job', web({}, { metadata: { labels: { app: 'web', 'job-name': 'migrate' } } }), []],
  ])('with %s', (_title, one, expected) => {
    expect(portsAsked(probed({}, one, [8080]))).toEqual(expected);
  });

  test('one pod of the newest revision, and no UDP port', () => {
    const pods = [revision('old', 'v1', 900), revision('first', 'v2', 60), revision('second', 'v2', 40)];
    const ports = [{ port: 8080 }, { port: 53, protocol: 'UDP' }];
    expect(portsAsked(probed({ ports }, pods, [8080]))).toEqual(['first:8080']);
  });

  test.each([
    [{ port: 443, name: 'https', targetPort: 8080 }, {}, false],
    [{ port: 443, targetPort: 10250 }, {}, true],
    [{ port: 80, targetPort: 9443 }, {}, true],
    [{ port: 5432 }, {}, false],
    [{ port: 9200, appProtocol: 'https' }, {}, true],
    [{ port: 9000, name: 'insecure' }, {}, false],
    [{ port: 80, targetPort: 8080 }, declaring({ name: 'https', containerPort: 8080 }), true],
    [{ port: 9000 }, probing(9000, 'livenessProbe', { scheme: 'HTTPS' }), true],
  ])('whether %j speaks TLS, with %j', (port, container, expected) => {
    expect(probed({ ports: [port] }, web(container), []).asked[0].speaksTls).toBe(expected);
  });

  test("a webhook's Service is left to the webhook's own probe", () => {
    const webhooks = [{ name: 'a.example.com', clientConfig: { service: { namespace: 'shop', name: 'web' } } }];
    const beside = [made('ValidatingWebhookConfiguration.admissionregistration.k8s.io', { namespace: null, webhooks })];
    expect(probed({}, web(probing(8081)), [], { beside })).toMatchObject({ status: 'Healthy', asked: [] });
  });

  test('it is Progressing until the answer is in', () => {
    expect(judgeProbed([service(), endpointSlice({ a: true }), web()], () => undefined).status).toBe('Progressing');
  });
});

describe('a refusal of the only port', () => {
  test.each([
    ['it answers on the port that it declares', web(declaring(3000)), [3000], 'Degraded', 'TargetPortWrong'],
    ['the same, within the grace', web(declaring(3000), { age: 5 }), [3000], 'Progressing blocked', 'TargetPortWrong'],
    ['it passes a probe on another port', web(probing(3000)), [], 'Degraded', 'TargetPortWrong'],
    [
      'only its port for metrics answers',
      web(declaring({ name: 'metrics', containerPort: 9090 })),
      [9090],
      'Progressing slow',
      undefined,
    ],
    ['it refuses the port that it declares too', web(declaring(3000)), [], 'Progressing slow', undefined],
    [
      'it declares the port as UDP',
      web(declaring({ containerPort: 8080, protocol: 'UDP' })),
      [],
      'Degraded',
      'ServiceProtocolWrong',
    ],
    [
      'it declares the port, and has no probe',
      web(declaring(8080, 9090), { age: 300 }),
      [9090],
      'Progressing slow',
      undefined,
    ],
    ['the same, past the deadline', web(declaring(8080), { age: 700 }), [], 'Degraded', undefined],
    [
      'it is ready by another port',
      web({ ...declaring(8080, 9090), ...probing(9090) }),
      [],
      'Progressing struggling',
      'NotListening',
    ],
    ['it is ready by a command', web({ ...declaring(8080), ...EXEC }), [], 'Progressing struggling', 'NotListening'],
    ['the same, after a minute', web({ ...declaring(8080), ...EXEC }, { age: 70 }), [], 'Degraded', 'NotListening'],
  ])('%s', (_title, one, open, expected, diagnosis) => {
    const verdict = probed({}, one, open);
    expect([outcome(verdict), diagnosisOf(verdict)]).toEqual([expected, diagnosis]);
  });

  test.each([
    ['listening on 127.0.0.1:8080', 'ListensOnLoopback'],
    ['listening on 127.0.0.1:6060', undefined],
    ['listening on 0.0.0.0:3000', 'TargetPortWrong'],
  ])('with the log line "%s"', (line, diagnosis) => {
    expect(diagnosisOf(probed({}, web(), [3000], { logs: { a: [line] } }))).toBe(diagnosis);
  });

  test('an old revision may refuse the port of the new one while that starts', () => {
    const old = revision('old', 'v1', 300, { container: probing(3000) });
    const starting = revision('new', 'v2', 100, { status: { conditions: [] } });
    const edited = service({ ports: [{ port: 8080 }] }, { metadata: { creationTimestamp: ago(100) } });
    const judgeWith = (...pods) =>
      judgeProbed([edited, endpointSlice({ old: true }), ...pods], () => ({ outcome: 'refused' }));
    expect([outcome(judgeWith(old, starting)), outcome(judgeWith(old))]).toEqual(['Progressing slow', 'Degraded']);
  });

  test('a canary that declares the port is given time, and a worker that does not is not', () => {
    const beside = (container) => probed({}, [web(declaring(8080)), web(container, { name: 'b' })], ['a:8080']);
    expect(outcome(beside(declaring(8080)))).toBe('Progressing slow');
    expect(beside({}).cause.reason).toBe('SelectorTooWide');
  });

  const policy = (spec) => object('networking.k8s.io/v1', 'NetworkPolicy', 'guard', { spec });
  test.each([
    ['a policy isolates the pod', { beside: [policy({ podSelector: {} })] }, 'Healthy'],
    ['policies cannot be listed', { forbidden: ['NetworkPolicy'] }, 'Healthy'],
    ['a policy selects other pods', { beside: [policy({ podSelector: { matchLabels: { app: 'db' } } })] }, 'Degraded'],
    ['a policy admits everything', { beside: [policy({ podSelector: {}, ingress: [{}] })] }, 'Degraded'],
    ['a policy is for egress', { beside: [policy({ podSelector: {}, policyTypes: ['Egress'] })] }, 'Degraded'],
  ])('where %s', (_title, options, status) => {
    const verdict = probed({}, web(probing(3000)), [], options);
    expect([verdict.status, verdict.notes?.[0].startsWith('Unproven')]).toEqual([
      status,
      status === 'Healthy' || undefined,
    ]);
  });

  test('a pod in a mesh is not asked', () => {
    const meshed = web({}, { metadata: { annotations: { 'ambient.istio.io/redirection': 'enabled' } } });
    expect(probed({}, meshed, [])).toMatchObject({
      status: 'Healthy',
      asked: [],
      notes: [expect.stringContaining('mesh')],
    });
  });
});

describe('which port matters', () => {
  const server = web({ ...declaring(8080, 8081), ...probing(9000) }, { age: 70 });
  const two = {
    ports: [
      { name: 'http', port: 80, targetPort: 8080 },
      { name: 'admin', port: 81, targetPort: 8081 },
    ],
  };
  const route = (port) =>
    made('HTTPRoute.gateway.networking.k8s.io', { spec: { rules: [{ backendRefs: [{ name: 'web', port }] }] } });
  const caller = (value) =>
    pod('caller', running(60), { metadata: { labels: {} }, container: { env: [{ name: 'WEB_URL', value }] } });

  test.each([
    ['a side port', two, [8080], [], 'Healthy'],
    ['all ports', two, [], [], 'Degraded'],
    ['all but a scraped one', { ports: [two.ports[0], { name: 'metrics', port: 8081 }] }, [8081], [], 'Degraded'],
    ['a scraped one, though it is the only one', { ports: [{ name: 'http-metrics', port: 8081 }] }, [], [], 'Healthy'],
    ['that of a headless Service', { clusterIP: 'None' }, [], [], 'Healthy'],
    ['that of a headless Service behind a route', { clusterIP: 'None' }, [], [route(80)], 'Degraded'],
    ['a side port that a route uses', two, [8080], [route(81)], 'Degraded'],
    ['a side port beside one that a route uses', two, [8080], [route(80)], 'Healthy'],
    ['a side port that a pod calls', two, [8080], [caller('http://web:81')], 'Degraded'],
    ['a side port beside one that a pod calls', two, [8080], [caller('http://web:80')], 'Healthy'],
  ])('closed: %s', (_title, spec, open, beside, status) => {
    const verdict = probed(spec, server, open, { beside });
    expect(verdict.status).toBe(status);
    if (status === 'Healthy') expect(verdict.advisories).toMatchObject([{ reason: 'PortClosed' }]);
  });

  test('a port that answers needs no declaration', () => {
    expect(probed({}, web(declaring(9090)), [8080]).advisories).toBeUndefined();
  });
});
