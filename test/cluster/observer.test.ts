import { describe, it } from 'vitest';
import { connect } from '../../src/kube/client.ts';
import { ruleBookOf, settingsOf } from '../../src/library/options.ts';
import { Observer } from '../../src/observe/observer.ts';
import { cluster, hasCluster } from '../support/cluster.ts';
import { faults, startFaultProxy } from '../support/fault-proxy.ts';

const MAPS = { group: '', kind: 'ConfigMap' };

async function observed({ onTestFinished }, options = {}) {
  const [space, proxy] = await Promise.all([cluster.newNamespace('observer'), startFaultProxy(cluster.kubeconfig)]);
  const client = await connect({ kubeconfig: proxy.kubeconfig });
  const judging = { rules: ruleBookOf({}), settings: settingsOf({}) };
  const observer = await Observer.open(client, { ...judging, watches: true, ...options });
  onTestFinished(() => {
    for (const each of [observer, client, proxy]) each.close();
  });
  const load = (...scopes) => observer.settled(() => scopes.map((scope) => observer.demand(scope)));
  return { ...space, proxy, observer, load };
}

describe.skipIf(!hasCluster).concurrent('an observer that runs for long', () => {
  it('judges anew only what a repeated list has changed', async (test) => {
    const { kubectl, namespace, proxy, observer, load } = await observed(test);
    for (const name of ['same', 'changed']) await kubectl(['create', 'configmap', name]);
    const judged = (name) => observer.judge.of({ apiVersion: 'v1', kind: 'ConfigMap', namespace, name });
    const expire = async (call) => {
      await kubectl(['label', 'configmap/changed', 'is=new']);
      faults.expiredWatch()(call);
    };
    const isMapWatch = ({ watch, path }) => watch && path.endsWith('/configmaps');
    await load({ ...MAPS, namespace });
    const before = [judged('same'), judged('changed')];
    await test.expect.poll(proxy.openWatches).toBe(1);
    proxy.inject(isMapWatch, expire, { times: 1 });
    proxy.dropWatches();
    await test.expect.poll(() => judged('changed') !== before[1] && !observer.trouble).toBe(true);
    test.expect(judged('same')).toBe(before[0]);
  });

  it('holds nothing of a custom kind whose second page fails', async (test) => {
    const { apply, namespace, proxy, observer, load } = await observed(test);
    for (const name of ['one', 'two'])
      await apply({ apiVersion: 'lab.example/v1', kind: 'Provider', metadata: { name } });
    const isList = ({ path, watch }) => !watch && path.endsWith('/providers');
    proxy.inject((request) => isList(request) && request.query.continue, faults.status(500));
    proxy.inject(isList, faults.pageSize(1));
    const scope = { group: 'lab.example', kind: 'Provider', namespace };
    await load(scope);
    test.expect([observer.graph.inScope(scope), observer.isPartlyBlind]).toEqual([[], true]);
  });

  it('stops watching a namespace that does not exist', async (test) => {
    const { namespace, proxy, observer, load } = await observed(test, { everywhere: true });
    proxy.inject(({ path }) => path === '/api/v1/configmaps', faults.status(403));
    const scopes = [namespace, `${namespace}-gone`].map((where) => ({ ...MAPS, namespace: where }));
    await load({ group: '', kind: 'Namespace' }, ...scopes);
    await test.expect.poll(proxy.openWatches).toBe(3);
    observer.forgetGoneNamespaces();
    await test.expect.poll(proxy.openWatches).toBe(2);
    test.expect(scopes.map((scope) => observer.graph.isListed(scope))).toEqual([true, false]);
    await load(scopes[1]);
    test.expect(observer.graph.isListed(scopes[1])).toBe(true);
  });
});
