import { describe, expect, test } from 'vitest';
import { causesOf, diagnose, logOf } from '../../support/diagnosing.ts';
import { ago } from '../../support/judging.ts';
import { condition, crashLooping, ended, event, object, pod, running } from '../../support/objects.ts';

const REFUSED = 'Get "http://10.0.0.4:8081/": dial tcp 10.0.0.4:8081: connect: connection refused';
const ports = [{ containerPort: 8080 }];
const httpGet = (port, more) => ({ httpGet: { port, path: '/healthz', ...more } });

describe('a readiness probe that fails is explained at once, as the suspect', () => {
  test.each([
    ['ProbePortWrong', httpGet(8081), REFUSED, [], 'asks port 8081, but the container declares 8080'],
    ['ProbePathWrong', httpGet(8080), 'HTTP probe failed with statuscode: 404', [], 'asks /healthz, and gets 404'],
    [
      'ProbeProtocolWrong',
      httpGet(8080, { scheme: 'HTTPS' }),
      'http: server gave HTTP response to HTTPS client',
      [],
      'speaks plain HTTP',
    ],
    ['ProbeProtocolWrong', httpGet(8080), 'malformed HTTP response "\\x00\\x00\\x06\\x04"', [], 'speaks gRPC'],
    ['ProbeCommandMissing', { exec: {} }, 'exec: "curl": executable file not found in $PATH', [], 'runs curl'],
    ['ProbeCommandMissing', { exec: {} }, '/bin/sh: 1: pg_isready: not found', [], 'runs pg_isready'],
    ['ListensOnLoopback', httpGet(8080), REFUSED, ['listening on 127.0.0.1:8080'], 'loopback only'],
  ])('%s: %j', (diagnosis, readinessProbe, said, lines, message) => {
    const unready = pod('p', running(20, { ready: false }), { age: 25, container: { ports, readinessProbe } });
    const failure = event(unready, 'Unhealthy', `Readiness probe failed: ${said}`, { first: 15 });
    const report = diagnose(unready, failure, logOf('p', lines, { running: true }));
    expect(report.status).toBe('Progressing');
    expect(report.causes).toMatchObject([
      { severity: 'suspect', diagnosis, message: expect.stringContaining(message) },
    ]);
  });

  test.each([
    [20, undefined],
    [50, 'ProbeProtocolWrong'],
  ])('a gRPC probe that gets no answer for %i s, beside an HTTP probe that does not fail', (age, diagnosis) => {
    const container = { ports, readinessProbe: { grpc: { port: 8080 } }, livenessProbe: httpGet(8080) };
    const unready = pod('p', running(age, { ready: false }), { age, container });
    const said = 'Readiness probe failed: timeout: failed to connect service "10.0.0.4:8080" within 1s';
    expect(diagnose(unready, event(unready, 'Unhealthy', said, { first: 15 })).resources[0].suspect.diagnosis).toBe(
      diagnosis,
    );
  });

  test.each([
    [20, []],
    [90, ['suspect Pod/p NotReady']],
  ])('a start with nothing known against it, after %i s', (age, causes) => {
    const starting = pod('p', running(age, { ready: false }), {
      age,
      container: { ports, readinessProbe: httpGet(8080) },
    });
    expect(causesOf(diagnose(starting))).toEqual(causes);
  });
});

describe('a container that its liveness probe keeps killing', () => {
  const killed = (livenessProbe, age = 300) =>
    pod('p', running(5, { restartCount: 4, lastState: ended(137, 6, 30) }), {
      age,
      container: { ports, livenessProbe },
    });
  const kills = (victim, said, last = 7) => [
    event(victim, 'Unhealthy', `Liveness probe failed: ${said}`, { first: last + 200, last }),
    event(victim, 'Killing', 'Container app failed liveness probe, will be restarted', {
      first: last + 190,
      last,
      type: 'Normal',
    }),
  ];

  test.each([
    ['ProbePortWrong', 8081, REFUSED],
    ['ProbeTooEarly', 8080, REFUSED],
    ['ProbeTimesOut', 8080, 'context deadline exceeded (Client.Timeout exceeded while awaiting headers)'],
    ['KilledByProbe', 8080, 'HTTP probe failed with statuscode: 500'],
  ])('is Degraded between the kills: %s', (diagnosis, port, said) => {
    const victim = killed(httpGet(port));
    expect(causesOf(diagnose(victim, kills(victim, said)))).toEqual([`failure Pod/p ${diagnosis}`]);
  });

  test('keeps its cause when the kubelet stops repeating its events, and when they have expired', () => {
    const victim = killed(httpGet(8081), 2000);
    expect(causesOf(diagnose(victim, kills(victim, REFUSED, 900)))).toEqual(['failure Pod/p ProbePortWrong']);
    expect(causesOf(diagnose(victim))).toEqual(['failure Pod/p ProbePortWrong']);
  });
});

test.each([
  ['died after it was Ready', 45, 'Degraded'],
  ['never got as far as Ready', 3, 'Healthy'],
])('a Ready container whose last run %s', (_, length, status) => {
  const restarted = pod('p', running(20, { restartCount: 3, lastState: ended(1, 40, length) }), {
    age: 200,
    container: { readinessProbe: httpGet(8080) },
    status: { conditions: [condition('Ready', 'True', 10)] },
  });
  expect(diagnose(restarted).status).toBe(status);
});

test.each([
  ['after', 2, 'suspect Pod/p AwaitingRestart'],
  ['before', 100, 'failure Pod/p CrashLoop'],
])('a crash loop whose ConfigMap changed %s its last run began', (_, age, cause) => {
  const looping = pod('p', crashLooping(), { container: { envFrom: [{ configMapRef: { name: 'web' } }] } });
  const managedFields = [{ manager: 'kubectl', operation: 'Update', time: ago(age), fieldsV1: { 'f:data': {} } }];
  expect(causesOf(diagnose(looping, object('v1', 'ConfigMap', 'web', { metadata: { managedFields } })))).toEqual([
    cause,
  ]);
});

test.each([
  [20, 'Progressing', undefined],
  [40, 'Degraded', 'ProbeTooEarly'],
])('a startup probe of 30 s that is still refused after %i s', (age, status, diagnosis) => {
  const starting = pod('p', running(age, { ready: false, started: false }), {
    age,
    container: { ports, startupProbe: httpGet(8080) },
  });
  const [verdict] = diagnose(starting, event(starting, 'Unhealthy', `Startup probe failed: ${REFUSED}`)).resources;
  expect([verdict.status, (verdict.cause ?? verdict.suspect).diagnosis]).toEqual([status, diagnosis]);
});
