import { expect, test } from 'vitest';
import { BUILT_IN_KINDS } from '../../src/graph/built-in-kinds.ts';
import { builtIn, derived } from '../../src/graph/kind.ts';
import { publishedBody } from '../../src/snapshot/published.ts';

const container = { name: 'text', args: ['text'], env: [{ name: 'text', value: 'text' }] };
const hostsIn = ({ spec }) =>
  spec.containers.flatMap(({ env }) => env.flatMap(({ value }) => value?.split('@')[1] ?? []));
const WIDER_POD = builtIn(
  'v1',
  'Pod',
  { spec: { containers: [container] } },
  { derive: { hosts: derived(['text'], hostsIn) } },
);

const app = { name: 'app', args: ['hunter2'], env: [{ name: 'DB', value: 'shop:hunter2@db:5432' }] };
const pod = { apiVersion: 'v1', kind: 'Pod', spec: { containers: [app] } };
const saved = (body) => JSON.parse(JSON.stringify({ apiVersion: 'v1', kind: 'Pod', ...publishedBody(body) }));

test('adding env and args to a projection publishes no value', () => {
  const body = WIDER_POD.project(pod, {});
  expect(body.spec.containers).toEqual([app]);
  expect(saved(body).spec.containers).toEqual([{ name: 'app', args: [], env: [{ name: 'DB' }] }]);
});

test('a derived result is stored and replayed without its source', () => {
  const object = saved(WIDER_POD.project(pod, {}));
  expect(JSON.stringify(object)).not.toContain('hunter2');
  expect(WIDER_POD.project(object, {}).derived).toEqual({ hosts: ['db:5432'] });
});

test('a stored result of the wrong type is not seen', () => {
  expect(WIDER_POD.project({ ...pod, derived: { hosts: 7 } }, {}).derived).toEqual({});
});

const SAMPLES = { text: 'x', scalar: 'x', number: 1, flag: true, map: { a: 'x' }, keys: { a: '' } };

function filled(projection) {
  if (typeof projection === 'string') return SAMPLES[projection];
  if (Array.isArray(projection)) return [filled(projection[0])];
  return Object.fromEntries(Object.entries(projection).map(([key, inner]) => [key, filled(inner)]));
}

// If this fails, a verdict would not replay. List a harmless field in src/snapshot/published.ts; derive from any other.
test.each(BUILT_IN_KINDS)('every field that rules read of a $kind replays', ({ projection }) => {
  expect(publishedBody(filled(projection))).toEqual(filled(projection));
});
