import { describe, expect, test } from 'vitest';
import { assess, loadRules } from '../../src/index.ts';
import { rationed } from '../../src/scripts/time-limits.ts';
import { judge } from '../support/judging.ts';
import { argocdCm, says, widget } from './samples.ts';

const HEALTH = 'resource.customizations.health.';
const older = (entries) => ({ 'resource.customizations': JSON.stringify(entries) });
const script = (message) => ({ 'health.lua': says('Suspended', message) });
const split = { [`${HEALTH}example.io_Widget`]: says('Suspended') };
const exprs = [{ apiVersion: 'example.io/v2', kind: 'Widget', current: 'true' }];
const configMap = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'c' }, data: { mode: 'fast' } };
const verdictBy = async (documents, object = widget()) => judge(object, { rules: await loadRules(documents) });

describe('finds rules in', () => {
  test.each([
    ['a split key', argocdCm(split), 'lua:example.io/Widget'],
    ['the key for all kinds', argocdCm({ [`${HEALTH}all`]: says('Suspended') }), 'lua:*/*'],
    ['the older key', argocdCm(older({ 'example.io/Widget': script('a') })), 'lua:example.io/Widget'],
    ['a glob', argocdCm(older({ '*.io/W*': script('a') })), 'lua:*.io/W*'],
    ['a patch', { data: split }, 'lua:example.io/Widget'],
    ['Helm values', { configs: { cm: split } }, 'lua:example.io/Widget'],
    ['older Helm values', { server: { config: split } }, 'lua:example.io/Widget'],
    ['a List', { kind: 'List', items: [configMap, argocdCm(split)] }, 'lua:example.io/Widget'],
    ['a Kustomization', { kind: 'Kustomization', spec: { healthCheckExprs: exprs } }, 'cel:example.io/Widget'],
    ['an entry for a group', { healthCheckExprs: [{ ...exprs[0], kind: undefined }] }, 'cel:example.io/*'],
  ])('%s', async (_, document, rule) => expect((await verdictBy([document])).rule).toBe(rule));
});

describe('which rule applies', () => {
  test('a core kind has no group in its key, and its script sees the whole object', async () => {
    const data = { [`${HEALTH}ConfigMap`]: 'return { status = "Healthy", message = obj.data.mode }' };
    expect(await verdictBy([{ data }], configMap)).toMatchObject({ rule: 'lua:ConfigMap', message: 'fast' });
    for (const suffix of ['all', '_ConfigMap', 'core_ConfigMap']) {
      expect((await verdictBy([{ data: { [HEALTH + suffix]: says('Degraded') } }], configMap)).status).toBe('Healthy');
    }
  });

  test('an entry for the core group covers no other', async () => {
    const documents = [{ healthCheckExprs: [{ apiVersion: 'v1', current: 'true' }] }];
    expect((await verdictBy(documents, configMap)).rule).toMatch(/^cel:/);
    expect((await verdictBy(documents)).rule).not.toMatch(/^cel:/);
  });

  test('an exact kind, then the most precise glob, then the later source', async () => {
    const globs = { 'example.io/*': script('group'), '*': script('any') };
    expect((await verdictBy([{ data: older(globs) }])).message).toBe('group');
    expect((await verdictBy([{ data: split }, { data: older(globs) }])).rule).toBe('lua:example.io/Widget');
    expect((await verdictBy([{ data: split }, { healthCheckExprs: exprs }])).rule).toBe('cel:example.io/Widget');
  });

  test('a split key overwrites only its own field of the older form', async () => {
    const data = {
      [`${HEALTH}example.io_Widget`]: 'return { status = "Healthy", message = string.upper("split") }',
      ...older({ 'example.io/Widget': { ...script('older'), 'health.lua.useOpenLibs': true } }),
    };
    expect((await verdictBy([{ data }])).message).toBe('SPLIT');
  });

  test('an entry with no script hides no glob', async () => {
    const data = older({ 'example.io/Widget': { ignoreDifferences: 'x' }, '*/*': script('glob') });
    expect((await verdictBy([{ data }])).message).toBe('glob');
  });
});

describe('refuses', () => {
  test.each([
    [configMap, 'no health rules found'],
    [{ data: { [`${HEALTH}a_b_C`]: 'x' } }, 'a_b_C must end in group_Kind'],
    [{ data: { [`${HEALTH}Pod`]: { status: 1 } } }, 'the health script for Pod must be text'],
    [{ data: { ...split, 'resource.customizations.useOpenLibs.example.io_Widget': 'sure' } }, 'must be true or false'],
    [{ data: { 'resource.customizations': 'a: [' } }, 'not valid YAML'],
    [{ data: { 'resource.customizations': '- a' } }, 'must be a map'],
    [{ healthCheckExprs: exprs[0] }, 'healthCheckExprs must be a list'],
    [{ healthCheckExprs: [{ apiVersion: 'a.io/v1' }] }, 'healthCheckExprs[0] needs a "current" expression'],
    [{ healthCheckExprs: [{ current: 'true' }] }, 'needs an apiVersion'],
    [{ healthCheckExprs: [{ apiVersion: 'a.io', current: 'true' }] }, 'needs a version, as in a.io/v1'],
    [{ healthCheckExprs: [{ ...exprs[0], faild: 'true' }] }, 'unknown field faild; did you mean failed?'],
    [{ healthCheckExprs: [{ ...exprs[0], kind: 'widgets' }] }, 'kind must be written as in a manifest'],
    [{ healthCheckExprs: [...exprs, ...exprs] }, 'two entries for example.io/Widget'],
  ])('%j', async (document, message) => {
    await expect(loadRules([document])).rejects.toMatchObject({
      name: 'InputError',
      message: expect.stringContaining(message),
    });
  });

  test('rules that were not awaited', () => {
    expect(() => assess([], { rules: loadRules([]) })).toThrow('await loadRules');
  });
});

describe('rationing', () => {
  function clockAt(now) {
    const clock = { now, wakes: [] };
    return Object.assign(clock, { hasPassed: (time) => clock.wakes.push(time) && time <= now });
  }

  test('a script that reads the clock is looked at again', () => {
    const [reading, other] = [clockAt(0), clockAt(0)];
    rationed(() => ({ outcome: 'nothing', readsClock: true }))({}, reading);
    rationed(() => ({ outcome: 'nothing' }))({}, other);
    expect([reading.wakes, other.wakes]).toEqual([[10_000], []]);
  });

  test('a stopped script still judges other objects, rests after ten stops, and comes back', () => {
    const limits = [];
    const check = rationed(({ loops }, { timeLimit }) => {
      limits.push(timeLimit);
      return loops ? { outcome: 'stopped', error: 'slow' } : { outcome: 'nothing' };
    });
    check({ loops: true }, clockAt(0));
    expect(check({}, clockAt(0)).outcome).toBe('nothing');
    expect([limits[0], limits.at(-1)]).toEqual([1000, 50]);
    for (let stop = 1; stop < 10; stop++) check({ loops: true }, clockAt(0));
    const resting = clockAt(1);
    expect(check({}, resting).error).toMatch('it was not run');
    expect(resting.wakes).toEqual([60_000]);
    expect(check({}, clockAt(60_000)).outcome).toBe('nothing');
  });

  test('a run that was starved of the processor gets another', () => {
    const answers = [{ outcome: 'stopped', error: 'slow' }, { outcome: 'nothing' }];
    expect(rationed(() => answers.shift())({}, clockAt(0)).outcome).toBe('nothing');
  });
});
