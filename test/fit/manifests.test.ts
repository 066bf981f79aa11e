import { expect, test } from 'vitest';
import { podUsage, pvcUsage } from '../../src/fit/quota.ts';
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

test('a pod counts under each name that a quota may use', () => {
  const usage = podUsage({ containers: [{ resources: { requests: { cpu: '100m' }, limits: { cpu: '1' } } }] });
  expect(Object.fromEntries(usage)).toEqual({
    pods: 1,
    'count/pods': 1,
    cpu: 0.1,
    'requests.cpu': 0.1,
    'limits.cpu': 1,
  });
});

test("a PVC counts against its own class's quota", () => {
  const ofSsd = (storageClassName) =>
    pvcUsage({ storageClassName, resources: { requests: { storage: '2Gi' } } }).get(
      'ssd.storageclass.storage.k8s.io/requests.storage',
    );
  expect([ofSsd('ssd'), ofSsd('hdd')]).toEqual([2 * 1024 ** 3, undefined]);
});

test.each([
  ['cpu', 0.25, '250m'],
  ['requests.memory', 15671356 * 1024, '14.9Gi'],
  ['requests.storage', 0, '0'],
  ['pods', 2048, '2048'],
])('%s of %d reads as %s', (resource, amount, text) => {
  expect(formatQuantity(resource, amount)).toBe(text);
});
