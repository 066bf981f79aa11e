import { expect, test } from 'vitest';
import { planFor } from '../../src/deploy/runner/hooks.ts';

const step = (name, ...tasks) => ({ name, tasks });
const hook = (...events) => ({ kind: 'hook', events });
const plan = {
  phases: [
    { name: 'PreSync', steps: [step('key', hook('install')), step('migrate', hook('install', 'upgrade'))] },
    { name: 'Sync', steps: [step('objects', { kind: 'apply' }, hook('install')), step('dummy')] },
  ],
};

test.each([
  ['install', { PreSync: ['key 1', 'migrate 1'], Sync: ['objects 2', 'dummy 0'] }],
  ['upgrade', { PreSync: ['migrate 1'], Sync: ['objects 1', 'dummy 0'] }],
  ['rollback', { Sync: ['objects 1', 'dummy 0'] }],
])('the steps and the number of their tasks for the event %s', (event, expected) => {
  const phases = planFor(plan, event).phases.map(({ name, steps }) => [
    name,
    steps.map((each) => `${each.name} ${each.tasks.length}`),
  ]);
  expect(Object.fromEntries(phases)).toEqual(expected);
});
