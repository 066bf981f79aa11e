import { describe, it } from 'vitest';
import { cluster, hasCluster, uniqueName } from '../support/cluster.ts';
import { broken, configMap, discard, exited, KEEP, manifest, site, wave } from '../support/deploying.ts';
import { faults, startFaultProxy } from '../support/fault-proxy.ts';

async function proxied(onTestFinished) {
  const [here, proxy] = await Promise.all([site('faults'), startFaultProxy(cluster.kubeconfig)]);
  onTestFinished(() => proxy.close());
  return { ...here, proxy, startProxied: (...flags) => here.startApply(flags, { KUBECONFIG: proxy.kubeconfig }) };
}

const reads = (plural) => (request) => request.method === 'GET' && !request.watch && request.path.includes(plural);
const writes = (part) => (request) => request.method !== 'GET' && !request.query.dryRun && request.path.includes(part);

const clockOff = (minutes) => {
  const code = `const now = Date.now; Date.now = () => now() + ${minutes} * 60_000;`;
  return { NODE_OPTIONS: `--import=data:text/javascript,${encodeURIComponent(code)}` };
};

describe.skipIf(!hasCluster).concurrent('apply under faults', () => {
  it('upgrades and prunes through truncated answers and a stall', async ({ expect, onTestFinished }) => {
    const { apply, write, startProxied, proxy, names, history } = await proxied(onTestFinished);
    exited(await apply([configMap('stays'), configMap('goes')]));
    const rules = [reads('/secrets'), reads('/configmaps'), writes('/secrets'), writes('/configmaps')].flatMap((some) =>
      [faults.truncate(), faults.truncate({ cleanly: true })].map((fault) => proxy.inject(some, fault, { times: 1 })),
    );
    rules.push(proxy.inject(reads('/configmaps/goes'), faults.stall(), { times: 1 }));
    rules.push(proxy.inject(writes('/configmaps/goes'), faults.loseAnswer(), { times: 1 }));
    write([configMap('stays'), configMap('new')]);
    exited(await startProxied('--prune').done);
    expect(rules.map(({ hits }) => hits)).not.toContain(0);
    expect(await names('configmaps,leases')).toEqual(['configmap/new', 'configmap/stays']);
    expect(await history()).toMatchObject([{ status: 'superseded' }, { status: 'deployed' }]);
  });

  it.for([
    ['a dry run', ({ query }) => query.dryRun],
    ['discovery', ({ path }) => path === '/apis'],
  ])('times out before any write when %s stalls', async ([, matches], { expect, onTestFinished }) => {
    const { write, startProxied, proxy, names } = await proxied(onTestFinished);
    proxy.inject(matches, faults.stall());
    write([configMap('one')]);
    // Taking the Lease and reading the record come first, and must not run out of the same time.
    expect(exited(await startProxied('--timeout', '25s').done, 3)).toContain('Timed out after 25s checking the source');
    expect(await names('configmaps,secrets')).toEqual([]);
  });

  it('succeeds though old revisions cannot be deleted', async ({ expect, onTestFinished }) => {
    const { write, startProxied, proxy, create } = await proxied(onTestFinished);
    const labels = { 'kube-verdict/record-of': 'app' };
    await create({ apiVersion: 'v1', kind: 'Secret', metadata: { name: 'kube-verdict.app.v1-stray-0', labels } });
    proxy.inject(({ method, path }) => method === 'DELETE' && path.includes('/secrets/'), faults.status(400));
    write([configMap('one')]);
    expect(exited(await startProxied().done)).toContain('Old revisions could not be deleted');
  });

  it('does not pass a broken workload while its watches are cut', async ({ expect, onTestFinished }) => {
    const { write, startProxied, proxy, find } = await proxied(onTestFinished);
    const rules = [faults.reset(), faults.expiredWatch(), faults.status(503)].map((fault) =>
      proxy.inject(({ watch }) => watch, fault, { times: 2 }),
    );
    write([broken('web'), configMap('after', undefined, wave(1))]);
    expect(exited(await startProxied().done, 1)).toContain('Deployment/web is Degraded');
    expect(rules[0].hits).toBeGreaterThan(0);
    expect(await find('cm/after')).toBeUndefined();
  });

  it('exits 4 when a permission is withdrawn midway, prunes nothing, and carries on later', async ({
    expect,
    onTestFinished,
  }) => {
    const { apply, write, startProxied, proxy, names } = await proxied(onTestFinished);
    exited(await apply([configMap('old')]));
    const message = 'configmaps is forbidden: User "ci" cannot write resource "configmaps"';
    proxy.inject(writes('/configmaps/second'), faults.status(403, { message, reason: 'Forbidden' }));
    write([configMap('first'), configMap('second', undefined, wave(1))]);
    expect(exited(await startProxied('--prune').done, 4)).toContain(`ConfigMap/second: ${message}`);
    expect(await names('configmaps')).toEqual(['configmap/first', 'configmap/old']);
    expect(exited(await startProxied('--prune', '--rollback-on-failure').done, 4)).toContain('Rolled back');
    expect(await names('configmaps')).toEqual(['configmap/old']);
    exited(await apply(null, '--prune'));
    expect(await names('configmaps')).toEqual(['configmap/first', 'configmap/second']);
  });

  it('spares the Namespace of a kept object when a delete that was cut short carries on', async ({
    expect,
    onTestFinished,
  }) => {
    const { apply, verdict, proxy, find } = await proxied(onTestFinished);
    const namespace = uniqueName('made');
    onTestFinished(() => discard(`ns/${namespace}`));
    const kept = manifest('v1', 'ConfigMap', 'kept', { namespace, annotations: KEEP });
    exited(await apply([manifest('v1', 'Namespace', namespace), kept]));
    proxy.inject(({ method, path }) => method === 'PATCH' && path.endsWith(`/${namespace}`), faults.status(403));
    const command = ['delete', 'app', '--delete-namespaces'];
    exited(await verdict(command, { env: { KUBECONFIG: proxy.kubeconfig } }), 4);
    exited(await verdict(command));
    expect((await find(`ns/${namespace}`)).status.phase).toBe('Active');
  });

  it('keeps two deploys apart whose clocks are ten minutes off', async ({ expect }) => {
    const { write, startApply, held, open } = await site('faults');
    write([held('web')]);
    const slow = startApply([], clockOff(-10));
    await expect.poll(() => slow.output.stderr).toContain('waiting: Deployment/web');
    const fast = startApply([], clockOff(10));
    await expect.poll(() => fast.output.stderr).toContain('Waiting for another deploy');
    open();
    for (const { done } of [slow, fast]) exited(await done);
  });

  it('renews its Lease while writes are stuck', async ({ expect, onTestFinished }) => {
    const { write, startProxied, proxy } = await proxied(onTestFinished);
    const stuck = proxy.inject(writes('/configmaps/'), faults.stall());
    write(Array.from({ length: 40 }, (_, index) => configMap(`item-${index}`)));
    const { child } = startProxied();
    onTestFinished(() => void child.kill('SIGKILL'));
    await expect.poll(() => stuck.hits).toBe(32);
    const renewals = () => proxy.requests.filter(writes('/leases/kube-verdict.app')).length;
    const before = renewals();
    await expect.poll(renewals).toBeGreaterThan(before + 1);
    expect(stuck.hits).toBe(32);
  });

  it('does not send a write again once its Lease may have passed to another', async ({ expect, onTestFinished }) => {
    const { write, startProxied, proxy, kubectl, find } = await proxied(onTestFinished);
    const first = new Promise((resolve) => proxy.inject(writes('/configmaps/late'), resolve, { times: 1 }));
    write([configMap('late')]);
    const { done } = startProxied();
    const call = await first;
    const outage = proxy.inject(writes('/leases/kube-verdict.app'), faults.status(403));
    // Renewals are 2 s apart, so by the ninth the Lease is in doubt.
    await expect.poll(() => outage.hits).toBeGreaterThan(8);
    await kubectl(['patch', 'lease/kube-verdict.app', '--type=merge', '-p', '{"spec":{"holderIdentity":"rival"}}']);
    faults.status(503)(call);
    const { hits } = outage;
    await expect.poll(() => outage.hits).toBeGreaterThan(hits + 1);
    outage.remove();
    expect(exited(await done, 1)).toContain('Lost the Lease');
    expect(await find('cm/late')).toBeUndefined();
  });
});
