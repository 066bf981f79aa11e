import { join } from 'node:path';
import { json as bodyOf } from 'node:stream/consumers';
import { describe, it } from 'vitest';
import { connect } from '../../src/kube/client.ts';
import { parseJudging } from '../../src/library/options.ts';
import { Observer } from '../../src/observe/observer.ts';
import { cluster, hasCluster, uniqueName } from '../support/cluster.ts';
import { faults, startFaultProxy } from '../support/fault-proxy.ts';
import { scratch } from '../support/process.ts';

const MAPS = { group: '', kind: 'ConfigMap' };

async function observed({ onTestFinished }, options = {}) {
  const [space, proxy] = await Promise.all([cluster.newNamespace('observer'), startFaultProxy(cluster.kubeconfig)]);
  const client = await connect({ kubeconfig: proxy.kubeconfig, timing: { refusal: 30_000 } });
  const judging = parseJudging({});
  const observer = await Observer.open(client, { ...judging, watches: true, ...options });
  onTestFinished(() => {
    for (const each of [observer, client, proxy]) each.close();
  });
  const load = (...scopes) => observer.settled(() => scopes.map((scope) => observer.demand(scope)));
  return { ...space, proxy, observer, load };
}

/** An observer whose discovery knows a custom kind with one object. */
async function withLamp(test) {
  const watched = await observed(test);
  const { apply, kubectl, namespace, observer } = watched;
  const lamps = { group: `${uniqueName('observer')}.example`, kind: 'Lamp', namespace };
  const { group, kind } = lamps;
  const schema = { openAPIV3Schema: { type: 'object' } };
  const define = ({ served = 'v1', plural = 'lamps' }) => {
    const name = `${plural}.${group}`;
    test.onTestFinished(() => cluster.kubectl(['delete', '--wait=false', '--ignore-not-found', `crd/${name}`]));
    const versions = ['v1', 'v2'].map((name) => ({ name, served: name === served, storage: name === 'v1', schema }));
    const spec = { group, scope: 'Namespaced', names: { kind, plural }, versions };
    return apply({ apiVersion: 'apiextensions.k8s.io/v1', kind: 'CustomResourceDefinition', metadata: { name }, spec });
  };
  const create = (plural, name) => {
    const body = JSON.stringify({ apiVersion: `${group}/v1`, kind, metadata: { name } });
    const args = ['create', '--raw', `/apis/${group}/v1/namespaces/${namespace}/${plural}`];
    return test.expect.poll(() => kubectl([...args, '-f', join(scratch({ body }), 'body')])).toContain(name);
  };
  await define({});
  await create('lamps', 'desk');
  await test.expect.poll(() => observer.rediscover().then(() => observer.served.byKind(lamps))).toBeDefined();
  return { ...watched, lamps, define, create, seen: (name = 'desk') => observer.graph.find(lamps, namespace, name) };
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

  it('never takes an object for gone because its kind has moved to another version', async (test) => {
    const { proxy, observer, load, define, lamps, seen } = await withLamp(test);
    await load(lamps);
    let wasLost = false;
    const look = () => {
      wasLost ||= !seen();
    };
    observer.graph.onChange(() => queueMicrotask(look));
    // Discovery may drop the old version a moment before it names the new one.
    const leaveOut = async ({ forward, response }) => {
      const body = await bodyOf(await forward({ 'accept-encoding': 'identity' }));
      body.items = body.items.filter(({ metadata }) => metadata.name !== lamps.group);
      response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(body));
    };
    proxy.inject(({ path }) => path === '/apis', leaveOut, { times: 1 });
    await define({ served: 'v2' });
    await test.expect.poll(() => seen()?.apiVersion).toBe(`${lamps.group}/v2`);
    test.expect(wasLost).toBe(false);
  });

  it('finds a kind that has moved before its first list', async (test) => {
    const { observer, load, define, lamps, seen } = await withLamp(test);
    await define({ served: 'v2' });
    const served = async () => (await observer.client.discover({ refresh: true })).byKind(lamps)?.apiVersion;
    await test.expect.poll(served).toBe(`${lamps.group}/v2`);
    await load(lamps);
    test.expect(seen()).toBeDefined();
  });

  it('follows a kind that is defined anew under another plural', async (test) => {
    const { kubectl, load, define, create, lamps, seen } = await withLamp(test);
    await load(lamps);
    await define({ plural: 'lights' });
    await kubectl(['delete', `crd/lamps.${lamps.group}`]);
    await create('lights', 'floor');
    await test.expect.poll(() => [seen('desk'), seen('floor')].map(Boolean)).toEqual([false, true]);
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
