import { describe, expect, test } from 'vitest';
import { ago, judge } from '../support/judging.ts';
import { byLua, luaRules, says, widget } from './samples.ts';

const pod = (container, metadata = {}) => ({
  apiVersion: 'v1',
  kind: 'Pod',
  metadata: { name: 'p', namespace: 'shop', creationTimestamp: ago(9000), ...metadata },
  spec: { nodeName: 'n', containers: [{ name: 'app', image: 'Bad Image' }] },
  status: { phase: 'Running', containerStatuses: [{ name: 'app', ...container }] },
});
const BROKEN = { state: { waiting: { reason: 'InvalidImageName' } } };
const ownerReferences = [{ apiVersion: 'example.io/v1', kind: 'Widget', name: 'w', uid: 'w-1', controller: true }];
const withBrokenPod = [widget(), pod(BROKEN, { ownerReferences })];

describe("a script's status", () => {
  test.each([
    ['Healthy', 'Healthy'],
    ['Suspended', 'Suspended'],
    ['Progressing', 'Progressing'],
    ['Missing', 'Progressing'],
    ['Degraded', 'Degraded'],
    ['Unknown', 'Unknown'],
  ])('%s is %s', async (word, status) => {
    expect(await byLua(says(word, 'so it says'))).toMatchObject({
      status,
      message: 'so it says',
      rule: 'lua:example.io/Widget',
    });
  });

  test('goes ahead of ours, which is noted', async () => {
    const failed = widget({ status: { phase: 'Failed' } });
    expect(judge(failed).status).toBe('Degraded');
    expect((await byLua(says('Progressing'), failed)).status).toBe('Progressing');
    expect(await byLua(says('Healthy'), failed)).toMatchObject({
      status: 'Healthy',
      notes: [expect.stringContaining("Verdict's own rule finds otherwise")],
    });
  });

  test.each(['return nil', '', 'return {}', 'return { status = "" }'])('is left to us by "%s"', async (script) => {
    expect(await byLua(`local a ${script}`, widget({ status: { phase: 'Failed' } }))).toMatchObject({
      status: 'Degraded',
      notes: [expect.stringContaining('gave no status')],
    });
  });

  test('is not asked for an object that is being deleted, or a Secret', async () => {
    const deleted = widget({}, { deletionTimestamp: ago(5), finalizers: ['example.io/drain'] });
    expect(await byLua(says('Healthy'), deleted)).toMatchObject({ status: 'Progressing', reason: 'FinalizerPending' });
    const secret = { apiVersion: 'v1', kind: 'Secret', metadata: { name: 's' }, data: { key: 'c2VjcmV0' } };
    const verdict = await byLua('return { status = "Degraded", message = obj.data.key }', secret, { key: 'Secret' });
    expect(verdict).toMatchObject({ status: 'Healthy', notes: [expect.stringContaining('was not run')] });
  });
});

describe('gets our deadline', () => {
  test('which the option and the annotation move', async () => {
    const rules = await luaRules(says('Progressing'));
    expect(judge(widget(), { rules }).deadline).toBe(ago(-540));
    expect(judge(widget({}, { annotations: { 'kube-verdict/deadline': '2m' } }), { rules }).deadline).toBe(ago(-60));
    expect(judge(widget(), { rules, deadline: 30_000 })).toMatchObject({
      status: 'Degraded',
      cause: { kind: 'Widget', message: 'Progressing', fix: expect.stringContaining('kubectl') },
    });
  });

  test('which runs from the last change of a condition', async () => {
    const conditions = [{ type: 'Ready', status: 'True', lastTransitionTime: ago(100) }];
    const old = widget({ status: { conditions } }, { creationTimestamp: ago(9000) });
    expect(await byLua(says('Progressing'), old)).toMatchObject({ status: 'Progressing', deadline: ago(-500) });
  });

  test('which a running task does not have', async () => {
    const hook = pod({ ready: true, state: { running: {} } }, { annotations: { 'helm.sh/hook': 'test' } });
    expect(await byLua(says('Progressing'), hook, { key: 'Pod' })).toMatchObject({
      status: 'Progressing',
      deadline: null,
    });
  });
});

describe('gets our root cause', () => {
  test.each(['Progressing', 'Degraded'])('from what the object owns, when %s', async (word) => {
    expect(await byLua(says(word), withBrokenPod)).toMatchObject({
      status: 'Degraded',
      cause: { kind: 'Pod', reason: 'InvalidImageName' },
    });
  });

  test('from the object itself', async () => {
    expect((await byLua(says('Degraded'), pod(BROKEN), { key: 'Pod' })).cause).toMatchObject({
      reason: 'InvalidImageName',
      evidence: expect.arrayContaining(['"Bad Image" is not a valid image name']),
      fix: expect.stringContaining('Correct the image name'),
    });
  });

  test('but a Healthy object only shows what it owns', async () => {
    expect(await byLua(says('Healthy'), withBrokenPod)).toMatchObject({
      status: 'Healthy',
      children: [{ status: 'Degraded', ignored: true }],
    });
  });
});
