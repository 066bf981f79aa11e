import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { assess } from '../../src/index.ts';
import { parseYaml } from '../../src/syntax/yaml.ts';
import { ROOT } from '../support/process.ts';
import { argoHealth } from './sandbox.ts';

const CASES = join(ROOT, 'test/fixtures/cases');
const cases = readdirSync(CASES, { recursive: true })
  .filter((path) => path.endsWith('case.json'))
  .map((path) => path.slice(0, -'/case.json'.length));

function verdictsOn(objects, now) {
  const verdicts = assess(objects, { now }).resources;
  for (const { children } of verdicts) verdicts.push(...children);
  return ({ kind, metadata }) => verdicts.find((verdict) => verdict.kind === kind && verdict.name === metadata.name);
}

function comparisonsIn(name) {
  const now = new Date(JSON.parse(readFileSync(join(CASES, name, 'case.json'), 'utf8')).now);
  const documents = parseYaml(readFileSync(join(CASES, name, 'objects.yaml'), 'utf8'), name);
  const objects = documents.flatMap((document) => document.items ?? document);
  const classes = objects.filter(({ volumeBindingMode }) => volumeBindingMode === 'WaitForFirstConsumer');
  const firstConsumerClasses = classes.map(({ metadata }) => metadata.name);
  const together = verdictsOn(objects, now);
  // Argo CD runs no script on an object that is being deleted.
  return objects
    .filter(({ apiVersion, metadata }) => apiVersion && metadata && !metadata.deletionTimestamp)
    .flatMap((object) => {
      const argo = argoHealth(object, { now, firstConsumerClasses })?.status;
      if (argo === undefined) return [];
      const alone = verdictsOn([object, ...classes], now)(object).status;
      const label = `${name}: ${object.kind}/${object.metadata.name}`;
      return { label, kind: object.kind, argo, alone, ours: together(object)?.status ?? alone };
    });
}

const comparisons = cases.flatMap(comparisonsIn);
const labelsWhere = (predicate) => comparisons.filter(predicate).map(({ label }) => label);

test('every exported check meets some of the cases, and most agree exactly', () => {
  expect(new Set(comparisons.map(({ kind }) => kind)).size).toBe(6);
  expect(labelsWhere(({ argo, ours }) => argo === ours).length / comparisons.length).toBeGreaterThan(0.8);
});

test('no check raises a false alarm', () => {
  expect(labelsWhere(({ argo, ours }) => argo === 'Degraded' && ours !== 'Degraded')).toEqual([]);
});

test('no check is Healthy where the object itself shows otherwise', () => {
  expect(labelsWhere(({ argo, ours, alone }) => argo === 'Healthy' && ours !== argo && alone !== argo)).toEqual([
    // Its annotation holds JSON, and Argo CD's sandbox cannot search a string.
    'reported/gke-ingress-backend-unhealthy: Ingress/login',
  ]);
});

test('no check holds up what works', () => {
  expect(labelsWhere(({ argo, ours }) => argo === 'Progressing' && ours === 'Healthy')).toEqual([]);
});
