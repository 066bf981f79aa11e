import { expect, test } from 'vitest';
import { made, saying, stated } from '../../support/objects.ts';
import { BLOCKED, BUSY, judge, reads } from './readings.ts';

const PROXY = 'HTTPProxy.projectcontour.io';
const invalid = stated('Valid=False/ErrorPresent: see errors', 5, { errors: [{ message: 'no Secret tls' }] });
reads(PROXY, [
  [BLOCKED, 'no Secret tls', { currentStatus: 'invalid', conditions: [invalid] }],
  [BUSY, 'NotReconciled', { currentStatus: 'NotReconciled' }],
]);

test.each([
  [0, 0, 'Degraded'],
  [undefined, undefined, 'Degraded'],
  [100, undefined, 'Healthy'],
  [100, 0, 'Healthy'],
  [90, 10, 'Degraded'],
])('a proxy with weights of %s on a good Service and %s on an empty one is %s', (good, empty, expected) => {
  const services = [
    { name: 'good', weight: good },
    { name: 'empty', weight: empty },
  ];
  const objects = [
    made(PROXY, { spec: { routes: [{ services }] }, status: saying('Valid=True') }),
    made('Service', { name: 'good', spec: { type: 'ExternalName' } }),
    made('Service', { name: 'empty', spec: { selector: { app: 'web' } } }),
    made('EndpointSlice.discovery.k8s.io', { metadata: { labels: { 'kubernetes.io/service-name': 'empty' } } }),
  ];
  expect(judge(objects).status).toBe(expected);
});
