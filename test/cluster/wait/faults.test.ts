import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { cluster, hasCluster } from '../../support/cluster.ts';
import { faults, startFaultProxy } from '../../support/fault-proxy.ts';
import { scratch } from '../../support/process.ts';
import { configMap, deployment, exits, grant, list, passesOnceSettled, podSpec, says, until } from './objects.ts';

const any = () => true;
const isWatch = ({ watch }) => watch;

async function behindProxy(onTestFinished) {
  const [space, proxy] = await Promise.all([cluster.newNamespace('fault'), startFaultProxy(cluster.kubeconfig)]);
  onTestFinished(() => proxy.close());
  const start = (args, kubeconfig = proxy.kubeconfig) =>
    space.startVerdict(['wait', ...args, '--kubeconfig', kubeconfig]);
  return { space, proxy, start };
}

describe.skipIf(!hasCluster).concurrent('wait through faults', () => {
  test('a failure behind silent watches does not pass', async ({ onTestFinished }) => {
    const { space, proxy, start } = await behindProxy(onTestFinished);
    await space.apply(deployment('web'));
    const waiting = start(['deploy/web', 'cm/last']);
    await says(waiting, 'Deployment/web Healthy');
    // These watches end on time and in silence, so that nothing but a fresh list shows the gap.
    const mute = proxy.inject(
      ({ watch, path }) => watch && !path.endsWith('/configmaps'),
      ({ request, response }) => {
        response.writeHead(200, { 'content-type': 'application/json' }).flushHeaders();
        setTimeout(() => response.end(), request.query.timeoutSeconds * 1000);
      },
    );
    proxy.dropWatches();
    await says(waiting, 'Disconnected');
    await space.apply(list(deployment('web', podSpec('true', { image: 'Not An Image' })), configMap('last')));
    const isConfirming = ({ watch, path, headers }) =>
      !watch && path.endsWith('/deployments') && headers.accept.includes('Metadata');
    await until(() => waiting.child.exitCode !== null || proxy.requests.filter(isConfirming).length > 1);
    mute.remove();
    proxy.dropWatches();
    await exits(waiting, 1);
  });

  test.for([
    ['resets', any, faults.reset()],
    ['stalls', isWatch, faults.stall()],
    ['truncated bodies', ({ watch }) => !watch, faults.truncate()],
    ['429', any, faults.status(429, { headers: { 'retry-after': '1' } })],
    ['503', any, faults.status(503, { text: 'upstream connect error' })],
    ['410 Gone', isWatch, faults.expiredWatch()],
  ] as const)('sees an object that comes during %s', async ([, matches, fault], { onTestFinished }) => {
    const { space, proxy, start } = await behindProxy(onTestFinished);
    const early = proxy.inject(matches, fault, { times: 1 });
    const waiting = start(['cm/late']);
    await says(waiting, 'Missing');
    await until(() => early.hits);
    proxy.inject(matches, fault, { times: 1 });
    proxy.dropWatches();
    await space.apply(configMap('late'));
    expect((await exits(waiting, 0)).stderr).not.toMatch(/\n\s+at /);
  });

  test('a custom kind that fails to list for a while holds the wait', async ({ onTestFinished }) => {
    const { space, proxy, start } = await behindProxy(onTestFinished);
    await space.apply(configMap('fine'));
    await space.apply({
      apiVersion: 'lab.example/v1',
      kind: 'Provider',
      metadata: { name: 'core' },
      status: { phase: 'Failed' },
    });
    const broken = proxy.inject(({ path }) => path.endsWith('/providers'), faults.status(500));
    const waiting = start(['cm,providers.lab.example', '--grace', '0s']);
    await says(waiting, 'Could not list Provider');
    broken.remove();
    await exits(waiting, 1);
  });

  test('a permission that is withdrawn midway exits 4', async ({ onTestFinished }) => {
    const { space, proxy, start } = await behindProxy(onTestFinished);
    await space.apply(deployment('web', podSpec('exec sleep 999')));
    const waiting = start(['deploy/web', '--settle', '1h']);
    await says(waiting, 'must stay up');
    proxy.inject(({ path }) => path.endsWith('/pods'), faults.status(403, { message: 'pods is forbidden' }));
    proxy.dropWatches();
    expect((await exits(waiting, 4)).stderr).toContain('pods is forbidden');
  });

  test('a timeout while disconnected exits 4, as does a server that never answers', async ({ onTestFinished }) => {
    const { proxy, start } = await behindProxy(onTestFinished);
    proxy.inject(isWatch, faults.reset());
    const waiting = start(['cm/late', '--timeout', '15s']);
    await says(waiting, 'Missing');
    proxy.inject(any, faults.stall());
    expect((await exits(waiting, 4)).stderr).toContain('disconnected');
    expect((await exits(start(['cm/late', '--timeout', '1s']), 4)).stderr).toContain('did not answer');
  });

  test('credentials that expire are read again', async ({ onTestFinished }) => {
    const { space, proxy, start } = await behindProxy(onTestFinished);
    await space.kubectl([
      'create',
      'rolebinding',
      'view',
      '--clusterrole=view',
      `--serviceaccount=${space.namespace}:default`,
    ]);
    const [first, second] = await Promise.all(
      ['1h', '2h'].map(async (life) =>
        (await space.kubectl(['create', 'token', 'default', '--duration', life])).trim(),
      ),
    );
    const tokenFile = join(scratch({ token: first }), 'token');
    const waiting = start(['cm/late'], proxy.kubeconfigFor({ tokenFile }));
    await says(waiting, 'Missing');
    writeFileSync(tokenFile, second);
    proxy.inject(({ headers }) => headers.authorization === `Bearer ${first}`, faults.status(401));
    proxy.dropWatches();
    await space.apply(configMap('late'));
    await exits(waiting, 0);
  });

  test.each([-10, 10])(
    'a clock that is %i minutes off neither skips nor stretches the settle time',
    async (minutes) => {
      const space = await cluster.newNamespace('fault');
      const preload = join(
        scratch({ 'clock.cjs': `const now = Date.now; Date.now = () => now() + ${minutes * 60_000};` }),
        'clock.cjs',
      );
      const waiting = space.startVerdict(['wait', 'deploy/web', '--timeout', '150s'], {
        env: { NODE_OPTIONS: `--require ${preload}` },
      });
      await says(waiting, 'Missing');
      await space.apply(deployment('web', podSpec('exec sleep 999')));
      await passesOnceSettled(space, waiting);
    },
  );

  test.each([['list'], ['get']])('a role that may only %s still sees an object come and go', async (verb) => {
    const space = await cluster.newNamespace('fault');
    const as = await grant(space, 'narrow', [{ apiGroups: [''], resources: ['configmaps'], verbs: [verb] }]);
    const coming = space.startVerdict(['wait', 'cm/late', ...as]);
    await says(coming, 'Missing');
    await space.apply(configMap('late'));
    await exits(coming, 0);
    const going = space.startVerdict(['wait', 'cm/late', '--for', 'delete', ...as]);
    await says(going, 'Still exists');
    await space.kubectl(['delete', 'cm/late']);
    await exits(going, 0);
    expect((await exits(space.verdict(['wait', 'deploy/web', ...as]), 4)).stderr).toContain('Not allowed');
  });
});
