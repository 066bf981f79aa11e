import { describe, expect, test } from 'vitest';
import { inventoryFor, isEmpty, leftovers } from '../../src/deploy/prune/inventory.ts';

const ref = (name, kind = 'ConfigMap', apiVersion = 'v1') => ({ apiVersion, kind, namespace: 'shop', name });
const manifest = ({ apiVersion, kind, ...metadata }, annotations = {}, spec = undefined) => ({
  apiVersion,
  kind,
  metadata: { ...metadata, annotations },
  spec,
});
const apply = (object, options = {}) => ({ kind: 'apply', objects: [{ manifest: object, ...options }] });
const hook = (object, deletePolicies = []) => ({
  kind: 'hook',
  object: { manifest: object },
  events: [],
  deletePolicies,
});
/** One step for each task. */
const plan = (...tasks) => ({ phases: [{ steps: tasks.map((task) => ({ tasks: [task] })) }] });
const rendering = (deploy, others = {}) => ({ plans: { deploy, ...others } });

const [a, b, job] = [ref('a'), ref('b'), ref('migrate', 'Job', 'batch/v1')];

describe('the inventory', () => {
  test.each([
    ['an ordinary object', apply(manifest(a)), { expected: true }],
    ["Helm's keep mark", apply(manifest(a, { 'helm.sh/resource-policy': ' Keep' })), { expected: true, keep: true }],
    [
      "Argo CD's Prune=false",
      apply(manifest(a, { 'argocd.argoproj.io/sync-options': 'Replace=true, Prune=false' })),
      { expected: true, noPrune: true },
    ],
    ['a Job that deletes itself', apply(manifest(job, {}, { ttlSecondsAfterFinished: 0 })), job],
    ['a hook Job', hook(manifest(job)), { ...job, hook: true }],
    ['a hook that stays', hook(manifest(a)), { expected: true, hook: true }],
    ['a hook that is deleted on success', hook(manifest(a), ['succeeded']), { hook: true }],
  ])('records %s', (_, task, marks) => {
    expect(inventoryFor(rendering(plan(task)), plan(task), [])).toEqual([{ ...a, order: 0, step: 0, ...marks }]);
  });

  test('leaves out an object that is only created if absent', () => {
    const deploy = plan(apply(manifest(a), { createOnly: true }));
    expect(inventoryFor(rendering(deploy), deploy, [])).toEqual([]);
  });

  test('does not expect an object that a later step deletes', () => {
    const deploy = plan(apply(manifest(a)), { kind: 'delete', objects: [a] });
    expect(inventoryFor(rendering(deploy), deploy, [])).toEqual([{ ...a, order: 0, step: 0 }]);
  });

  test('carries over the uid and the takeover, and keeps what has left the source', () => {
    const deploy = plan(apply(manifest(a)));
    const before = [a, b].map((each) => ({
      ...each,
      uid: each.name,
      order: 3,
      step: 3,
      expected: true,
      predates: true,
    }));
    expect(inventoryFor(rendering(deploy), deploy, before)).toEqual([
      { ...a, uid: 'a', order: 0, step: 0, expected: true, predates: true },
      { ...b, uid: 'b', order: 3, predates: true },
    ]);
  });

  test('takes the order of deletion from the deploy plan when another plan runs', () => {
    const update = plan(apply(manifest(b)));
    const whole = rendering(plan(apply(manifest(a)), apply(manifest(b))), { update });
    expect(inventoryFor(whole, update, [])).toMatchObject([{ name: 'b', order: 1, step: 0 }]);
  });
});

test.each([
  ['an object that no plan writes', rendering(plan(apply(manifest(b)))), a, true],
  ['an object of another plan', rendering(plan(), { backup: plan(apply(manifest(a))) }), a, false],
  [
    'an object that changed its version',
    rendering(plan(apply(manifest({ ...job, apiVersion: 'batch/v2' })))),
    job,
    false,
  ],
  ['an object that changed its namespace', rendering(plan(apply(manifest({ ...a, namespace: 'new' })))), a, true],
  ['a hook', rendering(plan()), { ...a, hook: true }, false],
])('whether %s is a leftover', (_, given, owned, isLeftover) => {
  expect(leftovers(given, [owned])).toEqual(isLeftover ? [owned] : []);
});

test.each([
  ['only hooks', [hook(manifest(job))], true],
  ['only a namespace to create', [apply(manifest(a), { createOnly: true })], true],
  ['an object', [apply(manifest(a))], false],
  ['a child release', [{ kind: 'child', name: 'db' }], false],
])('whether a source with %s is empty', (_, tasks, expected) => {
  expect(isEmpty(rendering(plan(...tasks)))).toBe(expected);
});
