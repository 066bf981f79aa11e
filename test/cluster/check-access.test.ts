import { describe, test } from 'vitest';
import { cluster, hasCluster, scenario } from '../support/cluster.ts';
import { faults, startFaultProxy } from '../support/fault-proxy.ts';
import { verdict } from '../support/process.ts';
import { deployment, podSpec } from './wait/objects.ts';

const idle = (name) => scenario('healthy').replaceAll('web', name).replace('replicas: 1', 'replicas: 0');
const lists =
  (plural) =>
  ({ path }) =>
    new RegExp(`/${plural}(\\?|$)`).test(path);

async function proxied(space, onTestFinished) {
  const proxy = await startFaultProxy(cluster.kubeconfig);
  onTestFinished(() => proxy.close());
  return { proxy, run: (...args) => space.verdict([...args, '--kubeconfig', proxy.kubeconfig]) };
}

describe.skipIf(!hasCluster).concurrent('what check can and cannot see', () => {
  test.for([['check'], ['wait', '--timeout', '0']])('%s suggests what was meant', async (words, { expect }) => {
    const { namespace, kubectl } = await cluster.newNamespace('access');
    await kubectl(['create', 'configmap', 'settings']);
    const said = async (...args) => (await cluster.verdict([...words, ...args])).stderr;
    expect(await said('cm/setitngs', '-n', namespace)).toContain('did you mean settings?');
    expect(await said('cm/settings', '-n', namespace, '--ignore', 'ingres')).toContain('did you mean ingress?');
    expect(await said('cm/settings', '-n', `${namespace}x`)).toContain(`did you mean ${namespace}?`);
  });

  test('an absent object is Missing, also in its snapshot; an empty namespace is undecided', async ({ expect }) => {
    const space = await cluster.newNamespace('access');
    expect(await space.verdict(['check', 'deploy/web'])).toMatchObject({
      code: 1,
      stdout: expect.stringContaining('Missing'),
    });
    const { stdout: input } = await space.verdict(['snapshot', 'deploy/web']);
    expect(await verdict(['check', 'deploy/web', '--from', '-'], { input })).toMatchObject({
      code: 1,
      stdout: expect.stringContaining('Missing'),
    });
    expect(await space.verdict(['check'])).toMatchObject({
      code: 3,
      stderr: expect.stringContaining('Nothing to judge'),
    });
    expect(await space.verdict(['check', 'deploymnet/web'])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('did you mean deployment?'),
    });
  });

  test('-f looks up what manifests name, even of a kind that is not installed', async ({ expect }) => {
    const space = await cluster.newNamespace('access');
    await space.apply(idle('web'));
    const input = `${idle('web')}\n---\n{apiVersion: absent.example/v1, kind: Thing, metadata: {name: x}}`;
    const statuses = async () =>
      JSON.parse((await space.verdict(['check', '-f', '-', '-o', 'json'], { input })).stdout).resources.map(
        ({ status }) => status,
      );
    await expect.poll(statuses).toEqual(['Healthy', 'Healthy', 'Missing']);
  });

  test('a refusal is exit 4 and never Missing; get on one name is enough', async ({ expect }) => {
    const space = await cluster.newNamespace('access');
    await space.apply(idle('web'));
    for (const targets of [[], ['deploy'], ['deploy/web']]) {
      expect(await space.verdict(['check', ...targets, '--as', 'nobody'])).toMatchObject({
        code: 4,
        stdout: '',
        stderr: expect.stringContaining('Not allowed'),
      });
    }
    await space.kubectl(['create', 'role', 'one', '--verb=get', '--resource=deployments', '--resource-name=web']);
    await space.kubectl(['create', 'rolebinding', 'one', '--role=one', '--user=nobody']);
    await expect
      .poll(() => space.verdict(['check', 'deploy/web', '--as', 'nobody']))
      .toMatchObject({ code: 0, stderr: expect.stringContaining('ReplicaSet') });
  });

  test('it only reads, asks for no Secret values, and its requests do not grow with objects', async ({
    expect,
    onTestFinished,
  }) => {
    const space = await cluster.newNamespace('access');
    await space.kubectl(['create', 'secret', 'generic', 'db-logon', '--from-literal=password=hunter2']);
    await space.apply(scenario('missing-secret-env'));
    await space.apply(Array.from({ length: 20 }, (_, index) => idle(`idle${index}`)).join('\n---\n'));
    const { proxy, run } = await proxied(space, onTestFinished);
    await expect
      .poll(async () => (await space.verdict(['check', 'deploy/web', '--grace', '0s'])).stdout, { interval: 2000 })
      .toContain('did you mean db-logon?');

    // Other tests delete their CRDs at any time. Such a 404 repeats discovery and that one list, and nothing else.
    proxy.inject(({ path }) => path.startsWith('/apis/lab.example/'), faults.status(404, { text: 'not found' }), {
      times: 1,
    });
    const { stdout } = await run('snapshot');
    expect(stdout).toContain('db-logon');
    expect(stdout).not.toMatch(new RegExp(`hunter2|${btoa('hunter2')}`));
    const paths = proxy.requests.map(({ path }) => path);
    expect(new Set(proxy.requests.map(({ method }) => method))).toEqual(new Set(['GET']));
    expect(paths.filter((path) => /idle\d/.test(path))).toEqual([]);
    const builtIn = paths.filter((path) => /^\/(api|apis\/(\w+|[\w.]+\.k8s\.io))\/v1\/namespaces\//.test(path));
    expect(builtIn.length).toBeGreaterThan(15);
    expect(builtIn).toEqual([...new Set(builtIn)]);
    expect(proxy.requests.filter(lists('secrets')).map(({ headers }) => headers.accept)).toEqual([
      expect.stringContaining('PartialObjectMetadata'),
    ]);
  });

  test('a name that does not resolve costs a list of all Services, and not of all pods', async (context) => {
    const space = await cluster.newNamespace('access');
    await space.apply(deployment('api', podSpec('echo "fatal: dial tcp: lookup absent: no such host"; exit 1')));
    const { proxy, run } = await proxied(space, context.onTestFinished);
    const pathsAfterCheck = async () => (await run('check', 'deploy/api')) && proxy.requests.map(({ path }) => path);
    await context.expect.poll(pathsAfterCheck, { interval: 2000 }).toContain('/api/v1/services');
    context.expect(proxy.requests.map(({ path }) => path)).not.toContain('/api/v1/pods');
  });

  test('a healthy check asks for nothing that only a diagnosis needs', async ({ expect, onTestFinished }) => {
    const space = await cluster.newNamespace('access');
    await space.apply(scenario('healthy'));
    await space.kubectl(['rollout', 'status', 'deploy/web']);
    await expect.poll(async () => (await space.verdict(['check'])).code, { interval: 1000 }).toBe(0);
    const { proxy, run } = await proxied(space, onTestFinished);
    const asked = async (...targets) => {
      const before = proxy.requests.length;
      expect(await run('check', ...targets)).toMatchObject({ code: 0 });
      return proxy.requests.slice(before).map(({ path }) => path.split('/').at(-1));
    };
    const listed = (await asked('deploy/web')).sort();
    expect(listed).toEqual(['api', 'apis', 'deployments', 'pods', 'readyz', 'replicasets']);
    // The kinds of a whole namespace depend on the CRDs that other tests install.
    const evidence = /^(?:log|events|secrets|nodes|controllerrevisions|storageclasses|customresourcedefinitions)$/;
    expect((await asked()).filter((last) => evidence.test(last) || last.startsWith('web'))).toEqual([]);
  });

  test('faults give the true verdict or exit 4, never a false Healthy', async ({ expect, onTestFinished }) => {
    const space = await cluster.newNamespace('access');
    await space.apply(scenario('job-failed'));
    await expect.poll(async () => (await space.verdict(['check'])).code, { interval: 3000 }).toBe(1);
    const { proxy, run } = await proxied(space, onTestFinished);
    // A busy kubelet would add a warning about the log.
    const check = () => run('check', '--no-logs');
    for (const fault of [faults.reset(), faults.truncate(), faults.status(429), faults.status(503)]) {
      proxy.inject(lists('pods'), fault, { times: 2 });
      expect(await check()).toMatchObject({
        code: 1,
        stdout: expect.stringContaining('exited with code 3'),
        stderr: '',
      });
    }
    proxy.inject(lists('pods'), faults.stall(), { times: 1 });
    expect(await check()).toMatchObject({ code: 1, stderr: '' });
    proxy.inject(lists('jobs'), faults.status(500));
    const { code, stdout, stderr } = await check();
    expect({ code, stdout }).toEqual({ code: 4, stdout: '' });
    expect(stderr).toMatch(/^error: [^\n]*\n$/);
  });

  test("deadlines run on the server's clock", async ({ expect, onTestFinished }) => {
    const space = await cluster.newNamespace('access');
    await space.apply(scenario('unschedulable-cpu'));
    const { proxy, run } = await proxied(space, onTestFinished);
    expect((await run('check', 'deploy/web')).code).toBe(3);
    proxy.inject(() => true, faults.skewDate(3_600_000));
    expect((await run('check', 'deploy/web')).code).toBe(1);
  });
});
