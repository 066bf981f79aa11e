import { expect, test } from 'vitest';
import { podUsage, pvcUsage, quotaExcesses } from '../../src/fit/quota.ts';
import { podResources } from '../../src/fit/requests.ts';
import { formatQuantity } from '../../src/model/quantity.ts';

const cpu = (amount, more = {}) => ({ resources: { requests: { cpu: amount } }, ...more });
const sidecar = (amount) => cpu(amount, { restartPolicy: 'Always' });

test.each([
  ['containers add up', { containers: [cpu('100m'), cpu('200m')] }, 0.3],
  ['an init container runs alone', { initContainers: [cpu('2')], containers: [cpu('1')] }, 2],
  ['a sidecar runs beside the containers', { initContainers: [sidecar('1')], containers: [cpu('1')] }, 2],
  ['and beside later init containers only', { initContainers: [cpu('3'), sidecar('1'), cpu('2500m')] }, 3.5],
  ['a limit stands in for a request', { containers: [{ resources: { limits: { cpu: '2' } } }] }, 2],
  ['the pod level wins, with overhead', { ...cpu('4'), containers: [cpu('1')], overhead: { cpu: '250m' } }, 4.25],
])('requests: %s', (_, spec, cores) => {
  expect(podResources(spec, 'requests').get('cpu')).toBe(cores);
});

const quota = (hard, used, more = {}) => ({ spec: { hard, ...more }, status: { used } });
const exceeded = (...args) => quotaExcesses(...args).map(({ resource }) => resource);

test('a quota admits a pod that exactly fills it, and no larger one', () => {
  const team = quota(
    { cpu: '0.7', 'requests.cpu': '700m', pods: '2' },
    { cpu: '600m', 'requests.cpu': '600m', pods: '1' },
  );
  expect(exceeded(team, podUsage({ containers: [cpu('100m')] }))).toEqual([]);
  expect(exceeded(team, podUsage({ containers: [cpu('101m')] }))).toEqual(['cpu', 'requests.cpu']);
});

test('a quota with scopes is not claimed to refuse', () => {
  expect(exceeded(quota({ pods: '0' }, {}), podUsage({}))).toEqual(['pods']);
  expect(exceeded(quota({ pods: '0' }, {}, { scopes: ['BestEffort'] }), podUsage({}))).toEqual([]);
});

test("a PVC counts against its own class's quota", () => {
  const team = quota({ 'ssd.storageclass.storage.k8s.io/requests.storage': '1Gi' }, {});
  const usage = (storageClassName) => pvcUsage({ storageClassName, resources: { requests: { storage: '2Gi' } } });
  expect(exceeded(team, usage('ssd'))).toHaveLength(1);
  expect(exceeded(team, usage('hdd'))).toEqual([]);
});

test.each([
  ['cpu', 0.25, '250m'],
  ['requests.memory', 15671356 * 1024, '14.9Gi'],
  ['requests.storage', 0, '0'],
  ['pods', 2048, '2048'],
])('%s of %d reads as %s', (resource, amount, text) => {
  expect(formatQuantity(resource, amount)).toBe(text);
});
