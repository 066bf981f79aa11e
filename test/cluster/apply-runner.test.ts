import { describe, it } from 'vitest';
import { deploy } from '../../src/deploy/apply.ts';
import { deleteRelease } from '../../src/deploy/delete.ts';
import { connect } from '../../src/kube/client.ts';
import { RuleBook } from '../../src/rules/rule-book.ts';
import { DEFAULT_SETTINGS } from '../../src/rules/settings.ts';
import { hasCluster } from '../support/cluster.ts';
import { configMap, idle, site } from '../support/deploying.ts';

// What plain manifests cannot ask of the runner, with plans written out by hand.

const applying = (...objects) => ({
  kind: 'apply',
  objects: objects.map((each) => (each.manifest ? each : { manifest: each })),
});
const planOf = (strategy, ...tasks) => ({
  strategy: 'serial',
  phases: [{ name: 'main', strategy, steps: tasks.map((task, index) => ({ name: `step-${index}`, tasks: [task] })) }],
});
const sourceOf = (plan, more = {}) => {
  const rendering = { ...more, plans: { deploy: plan, ...more.plans } };
  return {
    kind: 'files',
    identity: 'plan',
    name: 'app',
    digest: JSON.stringify(rendering),
    compile: async () => rendering,
  };
};

const sourceWith = (...objects) => sourceOf(planOf('serial', applying(...objects)));

const child = (name) => ({ kind: 'child', name, spec: { plan: planOf('serial', applying(configMap(name))) } });

async function runner(onTestFinished) {
  const here = await site('runner');
  const client = await connect({ kubeconfig: here.kubeconfig });
  onTestFinished(() => client.close());
  const events = [];
  const options = {
    client,
    timeout: 180_000,
    judging: { rules: new RuleBook(), settings: { ...DEFAULT_SETTINGS, settle: 0 } },
    onEvent: (event) => events.push(event),
    resolver: async ({ spec }) => sourceOf(spec.plan),
  };
  const { namespace } = here;
  return { ...here, events, options, run: (source, more) => deploy(source, { namespace }, { ...options, ...more }) };
}

describe.skipIf(!hasCluster).concurrent('the runner', () => {
  it('runs parallel steps at once, and stops the others when one fails', async ({ expect, onTestFinished }) => {
    const { run, held, find, open } = await runner(onTestFinished);
    const failing = planOf('parallel', applying(held('web')), { kind: 'fail', message: 'It can never finish' });
    await expect(run(sourceOf(failing))).rejects.toThrow('It can never finish');
    const running = run(sourceOf(planOf('parallel', applying(held('web')), applying(configMap('beside')))));
    await expect.poll(() => find('cm/beside')).toBeDefined();
    open();
    expect((await running).record.steps.map(({ state }) => state)).toEqual(['done', 'done']);
  });

  it('keeps ten revisions', async ({ expect, onTestFinished }) => {
    const { run, history, names } = await runner(onTestFinished);
    for (let value = 1; value <= 11; value++) await run(sourceWith(configMap('one', { a: String(value) })));
    expect((await history()).map(({ revision }) => revision)).toEqual([2, 3, 4, 5, 6, 7, 8, 9, 10, 11]);
    expect(await names('secrets')).toHaveLength(20);
  });

  it('does not delete in a rollback what was there before the release took it', async ({ expect, onTestFinished }) => {
    const { run, create, names } = await runner(onTestFinished);
    await create(configMap('found'));
    await run(sourceWith(configMap('one')));
    const failing = planOf('serial', applying(configMap('found'), configMap('made')), { kind: 'fail', message: 'No' });
    await expect(run(sourceOf(failing), { rollbackOnFailure: true })).rejects.toThrow('Rolled back to revision 1');
    expect(await names('configmaps')).toEqual(['configmap/found', 'configmap/one']);
  });

  it('switches a workload from the default strategy to another, and back', async ({ expect, onTestFinished }) => {
    const { run, find } = await runner(onTestFinished);
    const workloads = (strategy, updateStrategy) =>
      sourceWith(idle('web', { spec: { strategy } }), {
        ...idle('db', { spec: { updateStrategy } }),
        kind: 'StatefulSet',
      });
    const strategies = async () =>
      (await find('deploy/web', 'sts/db')).items.map(({ spec }) => spec.strategy ?? spec.updateStrategy);
    await run(workloads());
    const defaults = await strategies();
    await run(workloads({ type: 'Recreate' }, { type: 'OnDelete' }));
    expect(await strategies()).toEqual([{ type: 'Recreate' }, { type: 'OnDelete' }]);
    await run(workloads());
    expect(await strategies()).toEqual(defaults);
  });

  it('does not bring back what a later step has deleted', async ({ expect, onTestFinished }) => {
    const { run, names, events } = await runner(onTestFinished);
    const removal = {
      kind: 'delete',
      objects: [
        { apiVersion: 'v1', kind: 'ConfigMap', name: 'scaffold' },
        { apiVersion: 'no.example/v1', kind: 'Unknown', name: 'x' },
      ],
    };
    const source = sourceOf(planOf('serial', applying(configMap('scaffold'), configMap('stays')), removal));
    await run(source);
    events.length = 0;
    await run(source);
    expect(events.filter(({ type }) => type === 'object')).toMatchObject([
      { ref: { name: 'stays' }, action: 'unchanged' },
    ]);
    expect(await names('configmaps')).toEqual(['configmap/stays']);
  });

  it('prunes nothing that another plan applies, and restarts pods whose configuration has changed', async ({
    expect,
    onTestFinished,
  }) => {
    const { run, find } = await runner(onTestFinished);
    const restartOn = {
      annotation: 'test/hash',
      changesOf: [{ apiVersion: 'v1', kind: 'ConfigMap', name: 'settings' }],
    };
    const source = (a, start) => {
      const update = applying(configMap('settings', { a }), { manifest: idle('web'), restartOn });
      return sourceOf(planOf('serial', applying(configMap('base')), update), {
        start,
        prune: true,
        plans: { update: planOf('serial', update) },
      });
    };
    const hash = async () => (await find('deploy/web')).spec.template.metadata.annotations['test/hash'];
    await run(source('1'));
    const first = await hash();
    await run(source('1', 'update'));
    expect(await hash()).toBe(first);
    await run(source('2', 'update'));
    expect(await hash()).not.toBe(first);
    expect(await find('cm/base')).toBeDefined();
  });

  it('leaves ignored fields as they are', async ({ expect, onTestFinished }) => {
    const { run, kubectl, find } = await runner(onTestFinished);
    const ignore = [{ paths: [['data', 'a']] }, { managers: ['tuner'] }];
    const source = (c) =>
      sourceOf(planOf('serial', applying({ manifest: configMap('one', { a: '1', b: '1', c }), ignore })));
    await run(source('1'));
    await kubectl(['patch', 'cm/one', '-p', '{"data":{"a":"edited"}}']);
    await kubectl(['patch', 'cm/one', '--field-manager=tuner', '-p', '{"data":{"b":"tuned"}}']);
    await run(source('2'));
    expect((await find('cm/one')).data).toEqual({ a: 'edited', b: 'tuned', c: '2' });
  });

  it('tries a failed plan again, as often as it may', async ({ expect, onTestFinished }) => {
    const { run, job, runs } = await runner(onTestFinished);
    const hook = {
      kind: 'hook',
      object: { manifest: job('flaky', {}, 'false') },
      events: ['install'],
      deletePolicies: [],
    };
    const retry = { limit: 1, delay: 10, factor: 2, maxDelay: 100 };
    await expect(run(sourceOf(planOf('serial', hook), { retry }))).rejects.toThrow('Job/flaky is Degraded');
    expect(runs()).toEqual(['flaky', 'flaky']);
  });

  it('deploys children as releases, and prunes and deletes them with their parent', async ({
    expect,
    onTestFinished,
  }) => {
    const { run, names, options, namespace } = await runner(onTestFinished);
    await expect(run(sourceOf(planOf('serial', child('app'))))).rejects.toThrow('Release app contains itself');
    await run(sourceOf(planOf('serial', child('one'), child('two'))));
    await run(sourceOf(planOf('serial', child('two'))), { prune: true });
    expect(await names('configmaps')).toEqual(['configmap/two']);
    await deleteRelease({ name: 'app', namespace }, options);
    expect(await names('configmaps,secrets')).toEqual([]);
  });

  it('leaves a child alone once it has moved to another parent', async ({ expect, onTestFinished }) => {
    const { run, names, options, namespace } = await runner(onTestFinished);
    await run(sourceOf(planOf('serial', child('one'), child('two'))));
    await run({ ...sourceOf(planOf('serial', child('one'))), name: 'other' });
    await run(sourceOf(planOf('serial', child('two'))), { prune: true });
    expect(await names('configmaps')).toEqual(['configmap/one', 'configmap/two']);
    await deleteRelease({ name: 'other', namespace }, options);
    expect(await names('configmaps')).toEqual(['configmap/two']);
  });
});
