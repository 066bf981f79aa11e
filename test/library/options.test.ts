import { expect, test } from 'vitest';
import { assess, InputError } from '../../src/index.ts';
import { parseQuery } from '../../src/library/cluster-options.ts';
import { buildSelection } from '../../src/observe/targets.ts';
import { crashLooping, pod } from '../support/objects.ts';

const overriding = (override) => () => assess([pod('a', crashLooping())], { overrides: [override] });

test.each([
  [overriding({ match: { label: { app: 'other' } }, ignore: true }), 'did you mean labels?'],
  [overriding({ kind: 'Pod', ignore: true }), 'overrides[0] needs a match'],
  [overriding({ match: {}, deadline: '5m' }), 'overrides[0].deadline must be a number of milliseconds'],
  [() => assess(pod('a')), 'takes an array'],
  [() => assess('kind: Pod'), 'takes an array'],
  [() => parseQuery({ targets: 'deploy/web' }), 'targets must be an array'],
])('a slip that plain JavaScript allows is refused: %#', (call, message) => {
  expect(call).toThrow(InputError);
  expect(call).toThrow(message);
});

test("an empty namespace is the context's, as on the command line", () => {
  expect(buildSelection(parseQuery({ namespace: '' }), 'shop').namespace).toBe('shop');
});

test("an override's deadline may be null, as when it comes from JSON", () => {
  expect(overriding({ match: { kind: 'Pod' }, deadline: null })().status).toBe('Degraded');
});
