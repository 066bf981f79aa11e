import { expect, test } from 'vitest';
import { blamed, brokenPod, condition, made, saying, workingPod } from '../generic/objects.ts';
import { BLOCKED, BUSY, ERROR, EXISTS, freshly, judge, labelled, READY, reads, UNREPORTED } from './readings.ts';

const ROUTE = 'Route.route.openshift.io';
const taken = freshly('Admitted=False/HostAlreadyClaimed: an older route has it');
reads(ROUTE, [
  [READY, 'Admitted=True', { ingress: [taken, freshly('Admitted=True')] }],
  [BLOCKED, 'an older route has it', { ingress: [taken] }],
  [UNREPORTED, 'not said', { ingress: [] }],
]);

const VIRTUAL_SERVICE = 'VirtualService.networking.istio.io';
const analysed = (level) => ({
  validationMessages: [{ level, type: { code: 'IST0101', name: 'ReferencedResourceNotFound' } }],
});
reads(VIRTUAL_SERVICE, [
  [BLOCKED, 'ReferencedResourceNotFound (IST0101)', analysed('ERROR')],
  [EXISTS, 'configuration', { ...analysed('WARNING'), observedGeneration: '1' }, { metadata: { generation: 4 } }],
]);
reads('IstioOperator.install.istio.io', [
  [ERROR, 'no istiod', { status: 'ERROR', componentStatus: { Base: {}, Pilot: { error: 'no istiod' } } }],
  [BLOCKED, 'ACTION_REQUIRED', { status: 'ACTION_REQUIRED' }],
]);

const PROXY = 'HTTPProxy.projectcontour.io';
const invalid = condition('Valid=False/ErrorPresent: see errors', 5, { errors: [{ message: 'no Secret tls' }] });
reads(PROXY, [
  [BLOCKED, 'no Secret tls', { currentStatus: 'invalid', conditions: [invalid] }],
  [BUSY, 'NotReconciled', { currentStatus: 'NotReconciled' }],
]);

reads('VirtualService.gateway.solo.io', [
  [READY, 'state: 1', { state: 1 }],
  [BLOCKED, 'domain is taken', { statuses: { gloo: { state: 2, reason: 'domain is taken' } } }],
  [
    ERROR,
    'no upstream',
    { state: 'Accepted', subresourceStatuses: { proxy: { state: 'Warning', reason: 'no upstream' } } },
  ],
  [BUSY, 'Pending', { reportedBy: 'gloo' }],
]);

test.each([
  [ROUTE, { to: { kind: 'Service', name: 'web' } }, { ingress: [saying('Admitted=True')] }],
  [VIRTUAL_SERVICE, { http: [{ route: [{ destination: { host: 'web.shop.svc.cluster.local' } }] }] }, undefined],
  [PROXY, { routes: [{ services: [{ name: 'web' }] }] }, { currentStatus: 'valid' }],
  ['IngressRoute.traefik.io', { routes: [{ services: [{ name: 'web' }, { name: 'api@internal' }] }] }, undefined],
])('%s needs the pods behind its Service', (type, spec, status) => {
  const service = made('Service', { name: 'web', spec: { selector: { app: 'web' } } });
  const before = (pod) => judge([made(type, { spec, status }), service, pod(labelled({ app: 'web' }))]);
  expect(before(workingPod).status).toBe('Healthy');
  expect(blamed(before(brokenPod))).toBe('Pod/broken');
});

test('an accepted route is not served by a listener that is not programmed', () => {
  const listeners = [
    { name: 'http', ...saying('Programmed=True') },
    { name: 'https', ...saying('Programmed=False/Invalid', 'ResolvedRefs=False/InvalidCertificateRef') },
  ];
  const gateway = made('Gateway.gateway.networking.k8s.io', { status: { ...saying('Programmed=True'), listeners } });
  const through = (sectionName) => {
    const parentRef = { name: 'one', sectionName };
    const status = { parents: [{ parentRef, ...saying('Accepted=True') }] };
    return judge([made('HTTPRoute.gateway.networking.k8s.io', { spec: { parentRefs: [parentRef] }, status }), gateway]);
  };
  expect(blamed(through('https'))).toBe('Gateway/one');
  expect([through('http').status, through(undefined).status]).toEqual(['Healthy', 'Healthy']);
});
