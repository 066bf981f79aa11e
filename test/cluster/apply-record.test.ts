import { randomBytes } from 'node:crypto';
import { buffer } from 'node:stream/consumers';
import { describe, it } from 'vitest';
import { cluster, hasCluster } from '../support/cluster.ts';
import { asText, broken, configMap, exited, idle, manifest, site, UNTIL_OPEN, wave } from '../support/deploying.ts';
import { faults, startFaultProxy } from '../support/fault-proxy.ts';

const hook = (phase, more) => ({ 'argocd.argoproj.io/hook': phase, ...more });

/** Runs a command again and again, and kills it each time that the server has taken one more write from it. */
async function killedAtEveryWrite(start) {
  const proxy = await startFaultProxy(cluster.kubeconfig);
  const seen = new Set();
  let running = { child: null, done: null };
  proxy.inject(
    ({ method, path, query }) => method !== 'GET' && !query.dryRun && !path.includes('/leases'),
    async ({ request, response, forward }) => {
      const { child } = running;
      const answer = await forward({ 'accept-encoding': 'identity' });
      const body = await buffer(answer);
      const { metadata, details } = JSON.parse(body.toString());
      // Until a record exists, each run stores a render of its own, and those count as one write.
      const isRender = request.method === 'PATCH' && /\.v\d+-/.test(request.path);
      const write = isRender
        ? 'render'
        : `${request.method} ${request.path} ${metadata?.resourceVersion ?? details?.uid}`;
      if (!seen.has(write)) child.kill('SIGKILL');
      else response.writeHead(answer.statusCode, answer.headers).end(body);
      seen.add(write);
    },
  );
  try {
    for (let kills = 0; kills < 100; kills++) {
      running = start({ KUBECONFIG: proxy.kubeconfig });
      const result = await running.done;
      if (result.signal !== 'SIGKILL') return { kills, result };
    }
    throw new Error('It makes no progress between kills');
  } finally {
    proxy.close();
  }
}

/** Runs a command, and kills it at one certain write, once `handle` has dealt with that. */
const killing = (handle) => async (verb, ending, start) => {
  const proxy = await startFaultProxy(cluster.kubeconfig);
  const { child, done } = start({ KUBECONFIG: proxy.kubeconfig });
  proxy.inject(
    ({ method, path, query }) => verb.test(method) && path.endsWith(ending) && !query.dryRun,
    async (call) => {
      await handle(call);
      child.kill('SIGKILL');
    },
  );
  const { signal, stderr } = await done.finally(() => proxy.close());
  if (signal !== 'SIGKILL') throw new Error(`It never wrote ${ending}:\n${stderr}`);
};
const killedBefore = killing(() => {});
const killedAfter = killing(async ({ forward }) => buffer(await forward()));

describe.skipIf(!hasCluster).concurrent('the record', () => {
  it('holds a release beyond 1 MiB, in Secrets alone, and rolls back to it', async ({ expect }) => {
    const { apply, verdict, find, names, history } = await site();
    const big = ['a', 'b', 'c'].map((name) =>
      manifest('v1', 'Secret', name, { data: { blob: randomBytes(600_000).toString('base64') } }),
    );
    exited(await apply(big));
    exited(await apply([configMap('small')], '--prune'));
    expect(await find('secret/b')).toBeUndefined();
    exited(await verdict(['rollback', 'release/app']));
    expect((await find('secret/b')).data.blob === big[1].data.blob).toBe(true);
    expect(await names('configmaps')).toEqual([]);
    expect(await history()).toMatchObject([
      { status: 'superseded', event: 'install' },
      { status: 'superseded', event: 'upgrade' },
      { status: 'deployed', rolledBackTo: 1 },
    ]);
    expect(exited(await verdict(['rollback', 'app', '9']), 2)).toContain('no revision 9; it has 1, 2, 3');
    expect(exited(await verdict(['history', 'apq']), 2)).toContain('did you mean app?');
  });

  it('rolls back on failure, and still exits 1 with the cause', async ({ expect }) => {
    const { apply, find, verdict } = await site();
    expect(exited(await apply([configMap('one'), broken('web')], '--rollback-on-failure'), 1)).toContain(
      'nothing was rolled back',
    );
    exited(await apply([configMap('one')], '--prune'));
    const said = exited(await apply([configMap('one', { a: '2' }), broken('web')], '--rollback-on-failure'), 1);
    expect(said).toContain('Rolled back to revision 2. Cause of the failed deploy: Pod/web-');
    expect(said).toMatch(/Cause +Pod\/web-/);
    expect([(await find('cm/one')).data, await find('deploy/web')]).toEqual([{ a: '1' }, undefined]);
    expect(exited(await verdict(['history', 'app']))).toMatch(
      /\n3 .* failed +upgrade .*\n4 .* deployed +rollback to 2/,
    );
  });
});

describe.skipIf(!hasCluster).concurrent('interruptions', { timeout: 480_000 }, () => {
  it('carries on after a kill at every write of an install, from one render and with each hook run once', async ({
    expect,
  }) => {
    const { writeChart, startApply, job, runs, names, history, find, verdict } = await site();
    const random = '{{ $drawn }}';
    writeChart(
      `{{ $drawn := randAlphaNum 12 }}\n${asText([
        job('before', hook('PreSync', { 'argocd.argoproj.io/hook-delete-policy': 'HookSucceeded' })),
        configMap('one', { random }),
        configMap('two', { random }, wave(1)),
        job('after', hook('PostSync'), 'true', { ttlSecondsAfterFinished: 0 }),
      ])}`,
    );

    const { kills, result } = await killedAtEveryWrite((env) => startApply([], env));
    exited(result);
    expect(kills).toBeGreaterThan(12);
    expect(runs()).toEqual(['before', 'after']);
    expect((await find('cm/two')).data).toEqual((await find('cm/one')).data);
    expect(await history()).toMatchObject([{ revision: 1, status: 'deployed' }]);
    await expect.poll(() => names('jobs,leases')).toEqual([]);
    expect(await names('secrets')).toHaveLength(2);
    exited(await verdict(['delete', 'app']));
    expect(await names('configmaps,secrets')).toEqual([]);
  });

  it('leaves no orphan after a kill at every write of a recreate, a prune and a delete', async ({ expect }) => {
    const { apply, write, startApply, startVerdict, names } = await site();
    exited(await apply([configMap('old'), idle('web')]));
    write([configMap('new'), { ...idle('other'), metadata: { name: 'web' } }]);
    exited((await killedAtEveryWrite((env) => startApply(['--prune', '--recreate'], env))).result);
    expect(await names('configmaps,deployments')).toEqual(['configmap/new', 'deployment.apps/web']);
    exited((await killedAtEveryWrite((env) => startVerdict(['delete', 'app'], { env }))).result);
    expect(await names('configmaps,deployments,secrets,leases')).toEqual([]);
  });

  it('runs a post-delete hook once, though killed just as it was made', async ({ expect }) => {
    const { apply, job, runs, startVerdict, verdict } = await site();
    exited(await apply([configMap('one'), job('last', hook('PostDelete'))]));
    await killedAfter(/PATCH/, '/jobs/last', (env) => startVerdict(['delete', 'app'], { env }));
    await expect.poll(runs).toEqual(['last']);
    exited(await verdict(['delete', 'app']));
    expect(runs()).toEqual(['last']);
  });

  it('carries on with a rollback that was killed in its prune or at its very end, rather than undoing it', async ({
    expect,
  }) => {
    const { apply, startVerdict, verdict, names, history } = await site();
    exited(await apply([configMap('lying')]));
    exited(await apply([configMap('good')]));
    exited(await apply([configMap('good'), configMap('bad')]));
    await killedAfter(/DELETE/, '/configmaps/bad', (env) => startVerdict(['rollback', 'app'], { env }));
    // The Lease is given up last of all, so this kill comes after the last write to the record.
    await killedBefore(/DELETE/, '/leases/kube-verdict.app', (env) => startVerdict(['rollback', 'app'], { env }));
    exited(await verdict(['rollback', 'app']));
    expect(await names('configmaps')).toEqual(['configmap/good', 'configmap/lying']);
    expect((await history()).slice(3)).toMatchObject([{ status: 'deployed', rolledBackTo: 2 }]);
    // Once it is over, it is a revision like any other.
    exited(await apply([configMap('good')], '--prune'));
    expect(await names('configmaps')).toEqual(['configmap/good']);
  });

  it('does not run a Job again that deleted itself while its step went on', async ({ expect }) => {
    const { write, startApply, apply, job, held, open, runs, find } = await site();
    write([held('web'), job('once', undefined, 'true', { ttlSecondsAfterFinished: 0 })]);
    const first = startApply();
    await expect.poll(runs).toEqual(['once']);
    await expect.poll(() => find('job/once')).toBeUndefined();
    first.child.kill('SIGKILL');
    await first.done;
    open();
    exited(await apply(null));
    expect(runs()).toEqual(['once']);
  });

  it("takes over a killed deploy's Lease from another machine within 30 s, and waits for its running hook", async ({
    expect,
  }) => {
    const { write, startApply, job, runs, open, kubectl, find } = await site();
    write([job('slow', hook('PreSync'), UNTIL_OPEN), configMap('one')]);
    const first = startApply();
    await expect.poll(runs).toEqual(['slow']);
    first.child.kill('SIGKILL');
    await first.done;
    const { leaseDurationSeconds, renewTime } = (await find('lease/kube-verdict.app')).spec;
    expect(leaseDurationSeconds).toBeLessThan(25);
    const patchLease = (patch) =>
      kubectl(['patch', 'lease/kube-verdict.app', '--type=merge', '-p', JSON.stringify(patch)]);
    // It must not expire before the second deploy has seen it, however late that starts.
    await patchLease({
      metadata: { annotations: { 'kube-verdict/process': null } },
      spec: { renewTime: '2100-01-01T00:00:00.000000Z' },
    });
    const second = startApply();
    await expect.poll(() => second.output.stderr).toContain('Waiting for another deploy');
    await patchLease({ spec: { renewTime } });
    await expect.poll(() => second.output.stderr).toMatch(/Waiting for another deploy.*Resuming release app/s);
    open();
    exited(await second.done);
    expect(runs()).toEqual(['slow']);
  });

  it('records an interrupt, and gives up the Lease', async ({ expect }) => {
    const { write, startApply, held, history, names } = await site();
    write([held('web')]);
    const { child, output, done } = startApply();
    await expect.poll(() => output.stderr).toContain('waiting: Deployment/web');
    child.kill('SIGINT');
    expect(exited(await done, 130)).toContain('Run the same command to continue');
    expect(await history()).toMatchObject([{ status: 'interrupted' }]);
    expect(await names('leases')).toEqual([]);
  });
});

describe.skipIf(!hasCluster).concurrent('two deploys at once', () => {
  it('run one after the other, with each hook run once', async ({ expect }) => {
    const { write, startApply, apply, job, runs, open, history } = await site();
    write([job('slow', hook('PreSync'), UNTIL_OPEN), configMap('one')]);
    const both = [startApply(), startApply()];
    await expect.poll(() => both.map(({ output }) => output.stderr).join()).toContain('Waiting for another deploy');
    expect(exited(await apply(null, '--timeout', '2s'), 3)).toContain("waiting for the release's Lease");
    open();
    for (const { done } of both) exited(await done);
    expect(runs()).toEqual(['slow']);
    expect(await history()).toHaveLength(1);
  });

  it('writes nothing while it cannot renew the Lease, and carries on when it can', async ({
    expect,
    onTestFinished,
  }) => {
    const { write, startApply, held, open, find } = await site();
    const proxy = await startFaultProxy(cluster.kubeconfig);
    onTestFinished(() => proxy.close());
    write([held('web'), configMap('after', undefined, wave(1))]);
    const { output, done } = startApply([], { KUBECONFIG: proxy.kubeconfig });
    await expect.poll(() => output.stderr).toContain('waiting: Deployment/web');
    const outage = proxy.inject(({ path }) => path.includes('/leases'), faults.status(403));
    // Renewals are 2 s apart, so by the ninth the Lease is in doubt.
    await expect.poll(() => outage.hits).toBeGreaterThan(8);
    const since = proxy.requests.length;
    open();
    await expect.poll(() => output.stderr).toContain('✓ Sync/wave 0');
    const { hits } = outage;
    await expect.poll(() => outage.hits).toBeGreaterThan(hits + 4);
    const isWrite = ({ method, path, query }) => method !== 'GET' && !query.dryRun && !path.includes('/leases');
    expect(proxy.requests.slice(since).filter(isWrite)).toEqual([]);
    outage.remove();
    exited(await done);
    expect(await find('cm/after')).toBeDefined();
  });

  it('stops writing once it has lost the Lease', async ({ expect }) => {
    const { write, startApply, held, open, kubectl, find } = await site();
    write([held('web'), configMap('after', undefined, wave(1))]);
    const { output, done } = startApply();
    await expect.poll(() => output.stderr).toContain('waiting: Deployment/web');
    await kubectl(['patch', 'lease/kube-verdict.app', '--type=merge', '-p', '{"spec":{"holderIdentity":"rival"}}']);
    open();
    expect(exited(await done, 1)).toContain('Lost the Lease of release app, and stopped writing: rival has taken it');
    expect(await find('cm/after')).toBeUndefined();
    expect((await find('lease/kube-verdict.app')).spec.holderIdentity).toBe('rival');
  });
});
