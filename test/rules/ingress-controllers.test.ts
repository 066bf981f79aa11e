import { describe, expect, test } from 'vitest';
import { ago, blamed, judge, outcome } from '../support/judging.ts';
import { crashLooping, deployment, ended, made, object, running, saying } from '../support/objects.ts';
import { judgeProbed } from '../support/probing.ts';

const INGRESS = '--providers.kubernetesingress';
const PUBLISHED = `${INGRESS}.ingressendpoint.publishedservice`;
const ADDRESS = { loadBalancer: { ingress: [{ ip: '192.0.2.1' }] } };
const TRAEFIK = 'traefik.io/ingress-controller';

const ingress = (status, metadata = {}) =>
  object('networking.k8s.io/v1', 'Ingress', 'site', { metadata, spec: { ingressClassName: 'edge' }, status });
const ingressClass = (controller) =>
  made('IngressClass.networking.k8s.io', { name: 'edge', namespace: null, spec: { controller } });

/** Deployment web in namespace `namespace`, with a pod for each state. */
function controller(states, container, { labels, namespace = 'edge', metadata, age } = {}) {
  const template = {
    metadata: { labels: { app: 'web', ...labels } },
    spec: { containers: [{ name: 'app', ...container }] },
  };
  const objects = deployment(states, { age, metadata, spec: { selector: { matchLabels: { app: 'web' } }, template } });
  for (const one of objects) one.metadata.namespace = namespace;
  return objects;
}
const traefik = (states, args = [INGRESS], options = {}) =>
  controller(states, { image: 'traefik:v3.7', args }, options);
const UP = [running(3000)];
const DOWN = [crashLooping()];
const live = (objects, options) => judgeProbed(objects, () => undefined, options);

describe('an Ingress with an address', () => {
  test.each([
    ['is up', traefik(UP), undefined],
    ['crashes', traefik(DOWN), 'Pod/web-1-0'],
    ['is ready between crashes', traefik([running(2, { restartCount: 5, lastState: ended(1, 3, 5) })]), 'Pod/web-1-0'],
    ['has one pod of two', traefik([crashLooping(), running(3000)]), undefined],
    ['is scaled to zero', traefik([]), 'Deployment/web'],
    [
      'crashes beside another that is up',
      [...traefik(DOWN), ...traefik(UP, [INGRESS], { namespace: 'other' })],
      undefined,
    ],
    [
      'crashes, and another serves another class',
      [...traefik(DOWN), ...traefik(UP, [`${INGRESS}.ingressClass=in`], { namespace: 'other' })],
      'Pod/web-1-0',
    ],
    ['crashes, but watches other namespaces', traefik(DOWN, [`${INGRESS}.namespaces=a,b`]), undefined],
    ['crashes, but serves no Ingress', traefik(DOWN, ['--providers.file.directory', '/rules']), undefined],
    ['crashes, and has its settings in a file', traefik(DOWN, ['--configFile=/etc/t.yaml']), 'Pod/web-1-0'],
    ['is only like it by name', controller(DOWN, { image: 'traefik/whoami' }), undefined],
  ])('whose Traefik %s', (_title, objects, cause) => {
    expect(blamed(judge([ingress(ADDRESS), ingressClass(TRAEFIK), ...objects]))).toBe(cause);
  });

  const named = (name, more) => controller(DOWN, {}, { labels: { 'app.kubernetes.io/name': name, ...more } });
  test.each([
    ['k8s.io/ingress-nginx', named('ingress-nginx', { 'app.kubernetes.io/component': 'controller' }), 'Degraded'],
    ['k8s.io/ingress-nginx', named('ingress-nginx', { 'app.kubernetes.io/component': 'default-backend' }), 'Healthy'],
    ['k8s.io/internal-nginx', named('ingress-nginx'), 'Healthy'],
    [
      'k8s.io/ingress-nginx',
      [...named('ingress-nginx'), ...traefik(UP, [`${INGRESS}nginx`], { namespace: 'new' })],
      'Healthy',
    ],
    ['nginx.org/ingress-controller', named('nginx-ingress'), 'Degraded'],
    ['haproxy-ingress.github.io/controller', named('haproxy-ingress'), 'Degraded'],
    ['ingress.k8s.aws/alb', named('aws-load-balancer-controller'), 'Healthy'],
    ['example.com/other', traefik(DOWN), 'Healthy'],
  ])('of class %s, beside a workload that crashes (%#)', (name, objects, status) => {
    expect(judge([ingress(ADDRESS), ingressClass(name), ...objects]).status).toBe(status);
  });

  test("Traefik's annotations count only for Traefik, and only where absence is proven", () => {
    const annotated = ingress(ADDRESS, {
      annotations: { 'traefik.ingress.kubernetes.io/router.middlewares': 'sso@file, team-a-auth@kubernetescrd' },
    });
    const middleware = made('Middleware.traefik.io', { name: 'auth', namespace: 'team-a' });
    expect(live([annotated, ingressClass(TRAEFIK)]).message).toContain('team-a-auth@kubernetescrd does not exist');
    expect(live([annotated, ingressClass(TRAEFIK), middleware]).status).toBe('Healthy');
    expect(live([annotated, ingressClass(TRAEFIK)], { forbidden: ['Middleware'] }).status).toBe('Healthy');
    expect(live([annotated, ingressClass('k8s.io/ingress-nginx')]).status).toBe('Healthy');
  });
});

describe('an Ingress with no address', () => {
  const own = (spec, status) =>
    made('Service', {
      name: 'lb',
      namespace: 'edge',
      spec: { selector: { app: 'web' }, clusterIP: '10.96.0.9', ...spec },
      status,
    });
  const young = ingress({}, { creationTimestamp: ago(60) });
  const publishing = traefik(UP, [`${PUBLISHED}=edge/lb`]);
  const chart = {
    metadata: {
      labels: { 'helm.sh/chart': 'traefik-37.0.0' },
      annotations: { 'meta.helm.sh/release-name': 'traefik' },
    },
  };
  const fromEnv = controller(UP, {
    image: 'traefik',
    env: [{ name: 'TRAEFIK_PROVIDERS_KUBERNETESINGRESS', value: 'true' }],
  });

  test.each([
    ['publishes nothing', [...traefik(UP), own({})], 'Degraded', 'Deployment', 'ingressendpoint.ip=10.96.0.9'],
    ['publishes nothing, by its env', fromEnv, 'Degraded', 'Deployment', 'ingressendpoint.ip=ADDRESS'],
    [
      'could publish its Service',
      [...traefik(UP), own({ type: 'LoadBalancer' }, ADDRESS)],
      'Degraded',
      'Deployment',
      'publishedservice=edge/lb',
    ],
    ['names a Service that is absent', publishing, 'Degraded', 'Deployment', 'in place of publishedservice'],
    ['publishes a ClusterIP', [...publishing, own({})], 'Degraded', 'Service', '"op":"replace"'],
    [
      'publishes a pending load balancer',
      [...publishing, own({ type: 'LoadBalancer' })],
      'Progressing slow',
      'Service',
      'MetalLB',
    ],
    [
      'publishes a NodePort',
      [...publishing, own({ type: 'NodePort' })],
      'Progressing slow',
      'Service',
      'ingressendpoint.ip',
    ],
    [
      'comes from the chart',
      [...traefik(UP, [`${PUBLISHED}=edge/lb`], chart), own({})],
      'Degraded',
      'Service',
      'publishedService.enabled=false and',
    ],
    [
      'is set up rightly',
      [...publishing, own({ type: 'LoadBalancer' }, ADDRESS)],
      'Progressing slow',
      'Ingress',
      'kubectl logs',
    ],
    [
      'has a fixed address',
      traefik(UP, [`${INGRESS}.ingressEndpoint.hostname=a.test`]),
      'Progressing slow',
      'Ingress',
      'kubectl logs',
    ],
    [
      'has its settings in a file',
      traefik(UP, ['--configfile', '/t.yaml', INGRESS]),
      'Progressing slow',
      'Ingress',
      'its own Service',
    ],
    ['cannot be found', [], 'Progressing slow', 'Ingress', 'its own Service'],
    ['crashes', traefik(DOWN), 'Degraded', 'Pod', 'logs'],
  ])('whose Traefik %s', (_title, objects, expected, kind, fix) => {
    const verdict = live([young, ingressClass(TRAEFIK), ...objects]);
    expect(outcome(verdict)).toBe(expected);
    expect(verdict.cause ?? verdict.suspect).toMatchObject({ kind, fix: expect.stringContaining(fix) });
  });

  test('a Traefik that was just corrected gets time, however old the Ingress is', () => {
    const corrected = traefik([running(5)], [`${INGRESS}.ingressendpoint.ip=192.0.2.1`], { age: 5 });
    expect(live([ingress({}), ingressClass(TRAEFIK), ...corrected]).status).toBe('Progressing');
  });

  test('a Traefik that serves the nginx class gets advice of its own', () => {
    const { suspect } = live([young, ingressClass('k8s.io/ingress-nginx'), ...traefik(UP, [`${INGRESS}nginx`])]);
    expect(suspect.fix).toContain('kubernetesIngressNGINX.publishService.enabled=true');
  });

  test('ingress-nginx waits for its own Service too', () => {
    const nginx = controller(UP, { args: ['/nginx-ingress-controller', '--publish-service=$(POD_NAMESPACE)/lb'] });
    const objects = [ingress({}), ingressClass('k8s.io/ingress-nginx'), ...nginx, own({ type: 'LoadBalancer' })];
    expect(blamed(live(objects))).toBe('Service/lb');
  });
});

test('a route needs the pods that were made for its Gateway', () => {
  const accepted = saying('Accepted=True', 'Programmed=True');
  const gateway = made('Gateway.gateway.networking.k8s.io', { name: 'edge', status: accepted });
  const parentRef = { name: 'edge' };
  const route = made('HTTPRoute.gateway.networking.k8s.io', {
    spec: { parentRefs: [parentRef] },
    status: { parents: [{ parentRef, ...accepted }] },
  });
  const proxy = (name) =>
    controller(DOWN, {}, { namespace: 'shop', labels: { 'gateway.networking.k8s.io/gateway-name': name } });
  expect(judge([route, gateway, ...proxy('edge')])).toMatchObject({ status: 'Degraded', cause: { kind: 'Pod' } });
  expect(judge([route, gateway, ...proxy('other')]).status).toBe('Healthy');
});
