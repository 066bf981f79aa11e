import { expect, test } from 'vitest';
import { judge } from '../../support/judging.ts';
import { endpointSlice, object, pod, service } from '../../support/objects.ts';

const SCHEDULER = { component: 'kube-scheduler' };
const REFERENCE = { namespace: 'shop', name: 'web' };

const labelled = (labels) => pod('other', undefined, { metadata: { labels } });
const workload = (kind, name, spec = {}) =>
  object('apps/v1', kind, name, { spec: { template: { metadata: { labels: { app: 'db' } } }, ...spec } });
const route = (backend) =>
  object('gateway.networking.k8s.io/v1', 'HTTPRoute', 'shop', { spec: { rules: [{ backendRefs: [backend] }] } });
const unscoped = (apiVersion, kind, rest) =>
  object(apiVersion, kind, 'x', { metadata: { namespace: undefined }, ...rest });

test.each([
  ['alone', SCHEDULER, [], 'Healthy'],
  ['beside other parts of the control plane', SCHEDULER, [labelled({ component: 'kube-apiserver' })], 'Healthy'],
  [
    'where the cluster labels its proxy in another way',
    { 'k8s-app': 'kube-proxy' },
    [labelled({ component: 'kube-proxy' })],
    'Healthy',
  ],
  ['beside a route to its name in another namespace', SCHEDULER, [route({ name: 'web', namespace: 'x' })], 'Healthy'],
  ['with a typo in a value', { app: 'postgers' }, [labelled({ app: 'postgres' })], 'Degraded'],
  ['with a typo in a key', { componnet: 'db' }, [labelled({ component: 'db' })], 'Degraded'],
  ['with a synonym for a key', { app: 'db' }, [labelled({ 'app.kubernetes.io/name': 'db' })], 'Degraded'],
  ['with one label too many', { app: 'db', tier: 'data' }, [workload('Deployment', 'db')], 'Degraded'],
  ['named like a workload', SCHEDULER, [workload('Deployment', 'web')], 'Degraded'],
  ['that a StatefulSet names', SCHEDULER, [workload('StatefulSet', 'db', { serviceName: 'web' })], 'Degraded'],
  [
    'behind an Ingress',
    SCHEDULER,
    [object('networking.k8s.io/v1', 'Ingress', 'shop', { spec: { defaultBackend: { service: { name: 'web' } } } })],
    'Degraded',
  ],
  ['behind a route', SCHEDULER, [route({ name: 'web' })], 'Degraded'],
  [
    'behind an APIService',
    SCHEDULER,
    [unscoped('apiregistration.k8s.io/v1', 'APIService', { spec: { service: REFERENCE } })],
    'Degraded',
  ],
  [
    'behind a webhook',
    SCHEDULER,
    [
      unscoped('admissionregistration.k8s.io/v1', 'MutatingWebhookConfiguration', {
        webhooks: [{ clientConfig: { service: REFERENCE } }],
      }),
    ],
    'Degraded',
  ],
])('a headless Service that selects no pod, %s', (_, selector, others, status) => {
  const verdict = judge([service({ clusterIP: 'None', selector }), endpointSlice({}), ...others]);
  expect(verdict).toMatchObject({ status, reason: status === 'Healthy' ? 'Idle' : 'SelectorMatchesNothing' });
});

test('a Service with an address that selects no pod fails even alone', () => {
  expect(judge([service({ clusterIP: '10.0.0.1', selector: SCHEDULER }), endpointSlice({})]).status).toBe('Degraded');
});
