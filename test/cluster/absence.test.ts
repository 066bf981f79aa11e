import { json as bodyOf } from 'node:stream/consumers';
import { describe, it } from 'vitest';
import { connect } from '../../src/kube/client.ts';
import { cluster, hasCluster } from '../support/cluster.ts';
import { configMap, exited, idle, provider, site } from '../support/deploying.ts';
import { faults, startFaultProxy } from '../support/fault-proxy.ts';
import { deployment, exits, grant, podSpec, says, until } from './wait/objects.ts';

const GROUP = 'lab.example';
const FAILED = { apiVersion: `${GROUP}/v1`, kind: 'Provider', metadata: { name: 'core' }, status: { phase: 'Failed' } };
const NO_ROUTE = faults.status(404, { text: 'default backend - 404' });
const STARTING = faults.status(500, {
  text: '[+]ping ok\n[-]poststarthook/crd-informer-synced failed: reason withheld\n',
});

const at = (wanted) => (request) => request.path === wanted;
const lists = (plural) => (request) => !request.watch && request.path.endsWith(`/${plural}`);
/** Other tests define a Provider too, and an error names only the first list that fails. */
const listsProviders = (request) => lists('providers')(request) && request.path.startsWith(`/apis/${GROUP}/`);

async function withoutGroup({ forward, response }) {
  const body = await bodyOf(await forward({ 'accept-encoding': 'identity' }));
  body.items = body.items.filter(({ metadata }) => metadata.name !== GROUP);
  response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(body));
}

async function proxied({ onTestFinished }) {
  const [here, proxy] = await Promise.all([site('absence'), startFaultProxy(cluster.kubeconfig)]);
  onTestFinished(() => proxy.close());
  const start = (...args) => here.startVerdict([...args, '--kubeconfig', proxy.kubeconfig]);
  /** The next `times` discoveries are those of a server that has just started. */
  const restart = (times) => [
    proxy.inject(at('/readyz'), STARTING, { times }),
    proxy.inject(at('/apis'), withoutGroup, { times }),
  ];
  return { ...here, proxy, start, restart, run: (...args) => start(...args).done };
}

describe.skipIf(!hasCluster).concurrent('a server that is starting', () => {
  it('hides no failed custom resource from check, snapshot or wait', async (test) => {
    const { create, write, folder, restart, run, start } = await proxied(test);
    for (const object of [configMap('fine'), FAILED]) await create(object);
    write([FAILED]);
    for (const [code, ...args] of [
      [1, 'check', '--grace', '0s'],
      [1, 'wait', '--grace', '0s'],
      [0, 'snapshot'],
    ]) {
      const [, partial] = restart(2);
      test.expect(exited(await run(...args), code)).toContain('Provider');
      test.expect(partial.hits).toBe(2);
    }
    restart(2);
    const going = start('wait', '-f', folder, '--for', 'delete');
    await says(going, 'Still exists');
    going.child.kill('SIGINT');
    await exits(going, 3);
  });

  it('makes neither a prune nor a delete leave a custom resource behind', async (test) => {
    const { apply, write, folder, restart, run, names, proxy } = await proxied(test);
    exited(await apply([configMap('one'), provider(GROUP)]));
    write([configMap('one')]);
    restart(2);
    exited(await run('apply', folder, '--prune'));
    test.expect(await names(`providers.${GROUP}`)).toEqual([]);

    exited(await run('rollback', 'app'));
    test.expect(await names(`providers.${GROUP}`)).toHaveLength(1);
    // One of several servers may be behind, while another answers /readyz.
    proxy.inject(at('/apis'), withoutGroup);
    exited(await run('delete', 'app'));
    test.expect(await names(`providers.${GROUP}`)).toEqual([]);
  });

  it.for([
    ['it never finishes', STARTING, true, 'still starting'],
    ['a gateway gives 500, and a CRD is left out', faults.status(500), true, 'still starting'],
    ['a gateway gives 500, and nothing is left out', faults.status(500), false, undefined],
    ['it is only shutting down', faults.status(500, { text: '[-]shutdown failed: reason withheld' }), true, undefined],
    ['a gateway forbids /readyz', faults.status(403), false, undefined],
    ['a gateway hides /readyz', NO_ROUTE, false, undefined],
  ])('discovery, when %s', async ([, readyz, isPartial, error], { expect, onTestFinished }) => {
    const proxy = await startFaultProxy(cluster.kubeconfig);
    const client = await connect({ kubeconfig: proxy.kubeconfig, timing: { startup: error ? 300 : 60_000 } });
    onTestFinished(() => [client, proxy].forEach((each) => void each.close()));
    proxy.inject(at('/readyz'), readyz);
    if (isPartial) proxy.inject(at('/apis'), withoutGroup);
    if (error) await expect(client.discover()).rejects.toThrow(error);
    else expect((await client.discover()).byKind({ group: '', kind: 'Pod' })).toBeDefined();
  });
});

describe.skipIf(!hasCluster).concurrent('a refused list', () => {
  it('does not hide a custom kind behind a 404', async (test) => {
    const { create, proxy, run, start } = await proxied(test);
    for (const object of [configMap('fine'), FAILED]) await create(object);
    for (const command of ['check', 'wait']) {
      proxy.inject(listsProviders, NO_ROUTE, { times: 1 });
      exited(await run(command, '--grace', '0s'), 1);
    }
    const lasting = proxy.inject(listsProviders, NO_ROUTE);
    const waiting = start('wait', '--grace', '0s');
    const going = start('wait', `providers.${GROUP}`, '--for', 'delete');
    test.expect(exited(await run('check'), 4)).toContain('Could not list Provider.lab.example');
    for (const each of [waiting, going]) await says(each, 'Could not list Provider');
    lasting.remove();
    await exits(waiting, 1);
    await says(going, 'Still exists');
    going.child.kill('SIGINT');
    await exits(going, 3);
  });

  it('does not leave a Deployment to be judged without its pods', async (test) => {
    const { create, kubectl, proxy, run, start } = await proxied(test);
    await create(deployment('web', podSpec('exec sleep 999')));
    await kubectl(['rollout', 'status', 'deploy/web']);
    const pods = (result) => JSON.parse(result.stdout).resources[0].children[0].children.length;
    for (const fault of [faults.status(403), faults.status(404), NO_ROUTE]) {
      for (const command of [['check'], ['wait', '--settle', '0s']]) {
        proxy.inject(lists('pods'), fault, { times: 2 });
        test.expect(pods(await run(...command, 'deploy/web', '-o', 'json'))).toBe(1);
      }
    }
    proxy.inject(lists('pods'), NO_ROUTE);
    exited(await run('check', 'deploy/web'), 4);
    const waiting = start('wait', 'deploy/web', '--settle', '0s');
    await says(waiting, 'Disconnected');
    waiting.child.kill('SIGINT');
    await exits(waiting, 4);
  });

  it("does not take a gateway's 404 for the end of a deletion", async (test) => {
    const { apply, kubectl, proxy, start, history } = await proxied(test);
    exited(await apply([provider(GROUP)]));
    const finalizers = (list) =>
      kubectl([
        'patch',
        `providers.${GROUP}/core`,
        '--type=merge',
        '-p',
        JSON.stringify({ metadata: { finalizers: list } }),
      ]);
    await finalizers(['lab.example/hold']);
    const isPoll = ({ path, headers }) => path.endsWith('/providers/core') && headers.accept.includes('Metadata');
    const rule = proxy.inject(isPoll, NO_ROUTE);
    const deleting = start('delete', 'app');
    await until(() => rule.hits > 4 || deleting.child.exitCode !== null);
    test.expect([deleting.child.exitCode, (await history()).length]).toEqual([null, 1]);
    rule.remove();
    await finalizers(null);
    await exits(deleting, 0);
  });

  it('costs a narrow role one more request for each refused kind', async (test) => {
    const { create, proxy, run, verdict } = await proxied(test);
    await create(idle('web'));
    const rules = [{ apiGroups: ['', 'apps'], resources: ['deployments', 'pods'], verbs: ['list'] }];
    const as = await grant({ apply: create }, 'narrow', rules);
    await test.expect.poll(async () => (await verdict(['check', 'deploy/web', ...as])).code).toBe(0);
    test.expect(exited(await run('check', 'deploy/web', ...as))).toContain('Not allowed to see ReplicaSet');
    test
      .expect(['deployments', 'replicasets'].map((plural) => proxy.requests.filter(lists(plural)).length))
      .toEqual([1, 2]);
  });
});
