import { describe, expect, test } from 'vitest';
import { judge } from '../support/judging.ts';
import { made, saying } from '../support/objects.ts';

const metadata = { labels: { 'kueue.x-k8s.io/queue-name': 'research' } };
const workload = (owner, status, spec) => made('Workload.kueue.x-k8s.io', { name: 'queued', owner, status, spec });
const pending = (why) => saying(`QuotaReserved=False/Pending: couldn't assign flavors to pod set main: ${why}`);
const SHORT = 'insufficient unused quota for cpu in flavor small, 2 more needed';
const TAINT = 'untolerated taint {gpu true NoSchedule <nil>} in flavor big';

describe.each([
  ['Job.batch', { suspend: true }],
  ['RayJob.ray.io', { suspend: true }],
  ['PyTorchJob.kubeflow.org', { runPolicy: { suspend: true } }],
  ['Pod', { schedulingGates: [{ name: 'kueue.x-k8s.io/admission' }] }, { phase: 'Pending' }],
])('a queued %s', (type, spec, status) => {
  const held = made(type, { metadata, spec, status });
  const checks = (state) => ({ admissionChecks: [{ name: 'capacity', state, message: 'no GPUs in the zone' }] });

  test.each([
    ['Progressing', '2 more needed', pending(SHORT)],
    ['Progressing', '2 more needed', pending(`${SHORT}, ${TAINT}`)],
    ['Progressing', 'capacity: no GPUs', { ...saying('QuotaReserved=True'), ...checks('Pending') }],
    ['Degraded', 'untolerated taint', pending(TAINT)],
    [
      'Degraded',
      'maximum capacity',
      pending('insufficient quota for cpu in flavor small, request > maximum capacity (9 > 4)'),
    ],
    ['Degraded', 'LocalQueue research', saying("QuotaReserved=False/Inadmissible: LocalQueue research doesn't exist")],
    ['Degraded', 'no GPUs', checks('Rejected'), { active: false }],
    ['Suspended', 'deactivated', saying('Evicted=True/Deactivated'), { active: false }],
  ])('is %s: %s', (wanted, words, workloadStatus, workloadSpec) => {
    const verdict = judge([held, workload(held, workloadStatus, workloadSpec)]);
    expect(verdict.status).toBe(wanted);
    expect(verdict.message).toContain(words);
  });

  test('is not paused where its Workload cannot be seen', () => {
    const verdict = judge(made(type, { age: 5, metadata, spec, status }));
    expect(verdict).toMatchObject({ status: 'Progressing', reason: 'SchedulingGated' });
  });
});

test('what Kueue has admitted is read as usual', () => {
  const job = made('RayJob.ray.io', { metadata, status: { jobStatus: 'FAILED' } });
  expect(judge([job, workload(job, saying('QuotaReserved=True', 'Admitted=True'))]).reason).toBe('Failed');
});

test('a Workload that waits for quota has no deadline', () => {
  expect(judge(workload(undefined, pending(SHORT)))).toMatchObject({ status: 'Progressing', deadline: null });
});
