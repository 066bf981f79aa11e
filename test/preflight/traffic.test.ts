import { expect, test } from 'vitest';
import { object, ownedBy, pod, service } from '../support/objects.ts';
import { fails, outcome, PASSES, warns, workload } from './support.ts';

const ports = [{ name: 'http', containerPort: 8080 }];
const web = workload({}, { container: { ports } });
const HTTP = { name: 'http', port: 80, targetPort: 'http' };
const serving = (spec) => service({ ports: [HTTP], ...spec });
const ingress = (backend) =>
  object('networking.k8s.io/v1', 'Ingress', 'web', {
    spec: { rules: [{ http: { paths: [{ backend: { service: backend } }] } }] },
  });
const route = (backend) =>
  object('gateway.networking.k8s.io/v1', 'HTTPRoute', 'web', { spec: { rules: [{ backendRefs: [backend] }] } });
const traefik = (backend) =>
  object('traefik.io/v1alpha1', 'IngressRoute', 'web', { spec: { routes: [{ services: [backend] }] } });

test.each([
  [ingress({ name: 'web', port: { name: 'http' } }), PASSES],
  [ingress({ name: 'wbe', port: { number: 80 } }), fails('Service/wbe; did you mean web')],
  [ingress({ name: 'web', port: { number: 8080 } }), fails('Service web has no port 8080')],
  [ingress({ name: 'redirect', port: { name: 'use-annotation' } }), PASSES],
  [route({ name: 'web', port: 81 }), fails('no port 81')],
  [route({ name: 'bucket', kind: 'Backend', group: 'example.io' }), PASSES],
  [traefik({ name: 'web', port: 'htp' }), fails('no port htp; did you mean http')],
  [traefik({ name: 'api@internal' }), PASSES],
])('backend %#', async (router, expected) => {
  expect(await outcome(router, [serving()])).toMatch(expected);
});

const oldPod = pod('web-5d-x', undefined, {
  metadata: { labels: { app: 'old' }, ...ownedBy(object('apps/v1', 'ReplicaSet', 'web-5d')) },
});
const operated = object('example.io/v1', 'Database', 'db');

test.each([
  ['matches a template', [serving(), web], [], PASSES],
  ['matches a live workload', [serving()], [web], PASSES],
  ['matches nothing', [serving({ selector: { app: 'db' } }), web], [], fails('app=db matches no pod')],
  [
    'matches only pods that the source replaces',
    [serving({ selector: { app: 'old' } }), web],
    [oldPod],
    fails('matches no pod'),
  ],
  [
    "may match an operator's pods",
    [serving({ selector: { app: 'postgres' } }), web, operated],
    [],
    warns('matches no pod'),
  ],
  [
    'is a typo, beside an operator',
    [serving({ selector: { app: 'wbe' } }), web, operated],
    [],
    fails('matches no pod'),
  ],
  [
    'has a label that the controller adds',
    [serving({ selector: { app: 'web', 'statefulset.kubernetes.io/pod-name': 'web-0' } }), web],
    [],
    PASSES,
  ],
  [
    'names a port that no container has',
    [serving({ ports: [{ ...HTTP, targetPort: 'htp' }] }), web],
    [],
    fails('did you mean http'),
  ],
  [
    'has a dead side port',
    [serving({ ports: [HTTP, { port: 9090, targetPort: 'metrics' }] }), web],
    [],
    warns('metrics'),
  ],
  [
    'has a dead port that a route uses',
    [serving({ ports: [HTTP, { port: 90, targetPort: 'admin' }] }), web, route({ name: 'web', port: 90 })],
    [],
    fails('admin'),
  ],
  ['has a number that no container declares', [serving({ ports: [{ port: 80 }] }), web], [], warns('targetPort 80')],
])('a Service that %s', async (_, source, live, expected) => {
  expect(await outcome(source, live)).toMatch(expected);
});

test.each([
  ['readinessProbe', 'http', PASSES],
  ['readinessProbe', 'web', fails('names the port web')],
  ['livenessProbe', 'web', warns('names the port web')],
])('a %s of port %s', async (probe, port, expected) => {
  expect(await outcome(workload({}, { container: { ports, [probe]: { httpGet: { port } } } }))).toMatch(expected);
});

const denyAll = object('networking.k8s.io/v1', 'NetworkPolicy', 'deny', {
  spec: { podSelector: {}, policyTypes: ['Ingress'] },
});
const secured = object('networking.k8s.io/v1', 'Ingress', 'web', { spec: { tls: [{ secretName: 'tls' }] } });
const worker = workload({}, { name: 'worker' });
worker.spec.template.metadata.labels = { app: 'web' };

test.each([
  ['a live policy admits nothing', [serving(), web], [denyAll], warns('NetworkPolicy/deny admits no traffic')],
  ['a TLS Secret is missing', [secured], [], warns('TLS Secret tls')],
  ['the source has that Secret', [secured, object('v1', 'Secret', 'tls')], [], PASSES],
  [
    'a selector is too wide',
    [serving({ ports: [{ port: 8080 }] }), web, worker],
    [],
    warns('also takes the pods of Deployment/worker'),
  ],
])('the advisories of check: %s', async (_, source, live, expected) => {
  expect(await outcome(source, live)).toMatch(expected);
});

test("a selector that names a custom resource is for its operator's pods", async () => {
  expect(await outcome([serving({ selector: { cluster: 'db' } }), operated])).toMatch(PASSES);
});
