import { expect, test } from 'vitest';
import { loadJudging } from '../../src/cli/judging.ts';
import { Graph } from '../../src/graph/graph.ts';
import { SERVICE } from '../../src/graph/kinds/network.ts';
import { POD } from '../../src/graph/kinds/pods.ts';
import { RecordingContext } from '../../src/judge/recording-context.ts';
import { GraphWriter } from '../../src/observe/graph-writer.ts';
import { indexOf, nameHint } from '../../src/rules/look-ups.ts';
import { NOW } from '../support/judging.ts';
import { object, pod, running } from '../support/objects.ts';

const { rules, settings } = await loadJudging({});
const service = (name, clusterIP) => object('v1', 'Service', name, { spec: { clusterIP } });
const names = (found) => found.map(({ name }) => name);

function holding(objects) {
  const graph = new Graph();
  const writer = new GraphWriter(graph, rules);
  const keys = objects.map((each) => writer.replace(each));
  const inputs = { graph, rules, settings, now: NOW.getTime() };
  return { graph, writer, keys, context: new RecordingContext(inputs, graph.resource(keys[0])) };
}

test('an index follows its objects as they change', () => {
  const servicesAt = indexOf(SERVICE, 'address', ({ body }) => [body.spec?.clusterIP]);
  const { writer, context } = holding([service('b', 'None'), service('a', 'None'), service('c', '10.0.0.1')]);
  expect(names(servicesAt('None', context))).toEqual(['a', 'b']);
  writer.replace(service('a', '10.0.0.1'));
  expect(names(servicesAt('10.0.0.1', context))).toEqual(['a', 'c']);
  expect(servicesAt('None', context, 'elsewhere')).toEqual([]);
});

test.each(['dayments', 'paymnets', 'payment'])('%s is taken for payments, among a thousand names', (slip) => {
  const others = Array.from({ length: 1000 }, (_, index) => service(`${index.toString(36)}-app-${index}`));
  const { writer, context } = holding(others);
  expect(nameHint(SERVICE, slip, context)).toBe('');
  writer.replace(service('payments'));
  expect(nameHint(SERVICE, slip, context)).toBe('; did you mean payments?');
});

test('a selector with In finds each pod once, in order, and meets its other requirements', () => {
  const labelled = (name, labels) => pod(name, running(600), { metadata: { labels } });
  const { context } = holding([
    labelled('a', { app: 'web' }),
    labelled('b', { app: 'api' }),
    labelled('c', { app: 'api', canary: 'yes' }),
    labelled('d', { app: 'db' }),
  ]);
  const matchExpressions = [
    { key: 'canary', operator: 'DoesNotExist' },
    { key: 'app', operator: 'In', values: ['api', 'web', 'api'] },
  ];
  expect(names(context.select(POD, { matchExpressions }))).toEqual(['a', 'b']);
});

test('logs are found by the host that they complain of, as they come and change', () => {
  const { graph, keys, context } = holding([pod('a'), pod('b')]);
  const log = (subject, line) => graph.putFact({ fact: 'log', subject, container: 'app', lines: [line] });
  const complaining = (...hosts) => names(context.logsComplainingOf(hosts).map((found) => found.pod));
  log(keys[1], 'dial tcp db.shop.svc:5432: connect: connection refused');
  expect(complaining('db')).toEqual(['b']);
  log(keys[0], 'dial tcp 10.0.0.1:5432: connect: connection refused');
  expect(complaining('db', '10.0.0.1')).toEqual(['a', 'b']);
  log(keys[1], 'connected to db');
  expect(complaining('db')).toEqual([]);
});
