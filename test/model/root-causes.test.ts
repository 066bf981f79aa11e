import { expect, test } from 'vitest';
import { above, broken, crashing, reportOf, verdict, waiting } from '../report/samples.ts';

function delayed(name, diagnosis) {
  const suspect = { ...broken(`Pod/${name}`, 'NotReady', 'Has not passed its readiness probe').cause, diagnosis };
  return waiting(`Pod/${name}`, suspect.message, { suspect, since: '2026-01-02T03:00:00Z' });
}

const causesOf = (target) => reportOf([target]).causes.map(({ severity, name }) => `${severity} ${name}`);

test('a suspect with a diagnosis is listed beside the failure of the same release', () => {
  const release = above('Helm/shop', 'Is deployed', crashing('db-1'), delayed('web-1', 'ProbePathWrong'));
  expect(causesOf(release)).toEqual(['failure db-1', 'suspect web-1']);
});

test('a bare delay beside a failure is not, as it may follow from it', () => {
  expect(causesOf(above('Helm/shop', 'Is deployed', crashing('db-1'), delayed('web-1')))).toEqual(['failure db-1']);
});

test('nor is a pod of the workload that has failed', () => {
  const pvc = broken('PersistentVolumeClaim/data', 'StorageClassMissing', 'Its class does not exist');
  const children = [pvc, delayed('web-1', 'ProbePathWrong')];
  expect(causesOf(verdict('Deployment/web', 'Degraded', 'Is down', { children, cause: pvc.cause }))).toEqual([
    'failure data',
  ]);
});
