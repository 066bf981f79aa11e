import { expect, test } from 'vitest';
import { loadJudging } from '../../src/cli/judging.ts';
import { Graph } from '../../src/graph/graph.ts';
import { Judge } from '../../src/judge/judge.ts';
import { GraphWriter } from '../../src/observe/graph-writer.ts';
import { judge, NOW } from '../support/judging.ts';
import { crashLooping, deployment, endpointSlice, object, pod, running, service } from '../support/objects.ts';

const { rules, settings } = await loadJudging({});
const labelled = (name, labels, state = running(600)) => pod(name, state, { metadata: { labels } });
const workload = (name, labels, more = {}) =>
  object('apps/v1', 'Deployment', name, { spec: { replicas: 1, template: { metadata: { labels } } }, ...more });

function following(...objects) {
  const graph = new Graph();
  const writer = new GraphWriter(graph, rules);
  const follower = new Judge({ graph, rules, settings, now: NOW.getTime(), onDemand() {} });
  const [key] = objects.map((each) => writer.replace(each));
  return { writer, judgement: () => follower.of(graph.resource(key)) };
}

test.each([{}, { clusterIP: 'None' }])('no status and no replaced pod re-judges a Service %j with no pod', (spec) => {
  const other = { app: 'billing' };
  const { writer, judgement } = following(service(spec), endpointSlice({}), labelled('a', other), workload('b', other));
  const before = judgement();
  writer.replace(labelled('a', other, crashLooping()));
  writer.replace(workload('b', other, { status: { readyReplicas: 1 } }));
  writer.replace(labelled('c', other));
  writer.remove(labelled('a', other));
  expect(judgement()).toBe(before);
});

test('a Service with no pod follows the labels that come, change and go', () => {
  const { writer, judgement } = following(service(), endpointSlice({}));
  const after = (verb, each) => writer[verb](each) !== null && judgement().message;
  const plain = 'No pod matches its selector app=web';
  expect(judgement().message).toBe(plain);
  expect(after('replace', labelled('a', { app: 'wbe' }))).toBe(`${plain}; did you mean app=wbe?`);
  expect(after('replace', labelled('a', { app: 'wen' }))).toBe(`${plain}; did you mean app=wen?`);
  expect(after('remove', labelled('a', {}))).toBe(plain);
  expect(after('replace', workload('b', { app: 'billing' }))).toBe(plain);
  expect(after('replace', workload('b', { app: 'web' }))).toContain('Has no pods yet');
  const idle = { replicas: 0, template: { metadata: { labels: { app: 'web' } } } };
  expect(after('replace', workload('b', {}, { spec: idle }))).toContain('meant to run no pods');
  expect(after('remove', workload('b', {}))).toBe(plain);
});

test.each(['apq-777-api', 'app-777-apj', 'App-777-api'])('%s is found among a thousand alike values', (app) => {
  const pods = Array.from({ length: 1000 }, (_, index) => labelled(`pod-${index}`, { app: `app-${index}-api` }));
  expect(judge([service({ selector: { app } }), endpointSlice({}), ...pods]).message).toContain(
    'mean app=app-777-api?',
  );
});

test.each([
  [{ app: 'web', tier: 'front' }, 'no label tier'],
  [{ name: 'web' }, 'app=web but no label name'],
  [{ app: 'storefront' }, 'app=web'],
])('the selector %j is compared with the workload of the same name', (selector, difference) => {
  const { message, cause } = judge([service({ selector }), endpointSlice({}), ...deployment([running(600)])]);
  expect(message).toContain(`; the pods of Deployment/web have ${difference}`);
  expect(cause.fix).toMatch(/^Correct the selector in Service\/web/);
});
