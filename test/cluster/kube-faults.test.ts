import { beforeAll, describe, it } from 'vitest';
import { connect } from '../../src/kube/client.ts';
import { listAll } from '../../src/kube/list.ts';
import { listAndWatch } from '../../src/kube/list-and-watch.ts';
import { applyObject, createObject, deleteObject, getObject } from '../../src/kube/objects.ts';
import { cluster, hasCluster, uniqueName } from '../support/cluster.ts';
import { faults, startFaultProxy } from '../support/fault-proxy.ts';

const MAPS = { apiVersion: 'v1', kind: 'ConfigMap', plural: 'configmaps', namespaced: true };
const TIMING = { backoff: 10, connect: 60_000, readStall: 30_000, watch: 2000, watchOverdue: 30_000, refusal: 300 };
const SOON = { interval: 20, timeout: 120_000 };
const any = () => true;

describe.skipIf(!hasCluster).concurrent('the client under faults', () => {
  let namespace = '';
  beforeAll(async () => {
    ({ namespace } = await cluster.newNamespace('kube-faults'));
  });

  /** A proxied client, and a set of ConfigMaps that is changed behind the proxy's back. */
  async function setUp({ onTestFinished }, timing = {}) {
    const proxy = await startFaultProxy(cluster.kubeconfig);
    const client = await connect({ kubeconfig: proxy.kubeconfig, timing: { ...TIMING, ...timing } });
    const direct = await connect({ kubeconfig: cluster.kubeconfig });
    onTestFinished(() => {
      for (const each of [client, direct, proxy]) each.close();
    });
    const set = uniqueName('set');
    const scope = { namespace, labelSelector: `set=${set}` };
    const map = (key, data = {}) => ({
      apiVersion: 'v1',
      kind: 'ConfigMap',
      metadata: { namespace, name: `${set}-${key}`, labels: { set } },
      data,
    });
    const keyOf = ({ name }) => name.slice(set.length + 1);
    return {
      proxy,
      client,
      map,
      add: (key, data) => createObject(direct, MAPS, map(key, data)),
      remove: (key) => deleteObject(direct, MAPS, map(key).metadata),
      keys: async (options) => (await listAll(client, MAPS, { ...scope, ...options })).map((o) => keyOf(o.metadata)),
      following() {
        const seen = [];
        void listAndWatch(client, MAPS, scope, ({ type, object, ref, error }) => {
          const detail = object || ref ? keyOf(ref ?? object.metadata) : error?.code;
          seen.push(detail ? `${type} ${detail}` : type);
        });
        return seen;
      },
    };
  }

  it.for([
    ['a reset', faults.reset()],
    ['a stall', faults.stall()],
    ['silence after the headers', faults.silence()],
    ['a cut body', faults.truncate()],
    ['a short body', faults.truncate({ cleanly: true })],
    ['a 503', faults.status(503)],
  ])('lists everything after %s', async ([, fault], test) => {
    const { proxy, add, keys } = await setUp(test, { readStall: 6000 });
    await add('a');
    const rule = proxy.inject(any, fault, { times: 1 });
    test.expect([await keys(), rule.hits]).toEqual([['a'], 1]);
  });

  it('reads gzip, and notices when it is cut short', async (test) => {
    const { proxy, add, keys } = await setUp(test);
    await add('big', { text: 'x'.repeat(300_000) });
    const encodings = [];
    const cut = async (call) => {
      await faults.truncate({ cleanly: true })(call);
      encodings.push(call.answer.headers['content-encoding']);
    };
    proxy.inject(any, cut, { times: 1 });
    test.expect([await keys(), encodings]).toEqual([['big'], ['gzip']]);
  });

  it('waits as long as a 429 asks, even for a create', async (test) => {
    const { proxy, client, map } = await setUp(test);
    proxy.inject(any, faults.status(429, { headers: { 'retry-after': '1' } }), { times: 1 });
    await createObject(client, MAPS, map('a'));
    test.expect(proxy.requests[1].at - proxy.requests[0].at).toBeGreaterThan(990);
  });

  it('repeats an apply whose answer was lost, but not a create or a delete by name', async (test) => {
    const { proxy, client, map } = await setUp(test);
    const lose = () => proxy.inject(any, faults.loseAnswer(), { times: 1 });
    lose();
    await applyObject(client, MAPS, map('a'), { fieldManager: 'test' });
    lose();
    await test.expect(createObject(client, MAPS, map('b'))).rejects.toThrow('the connection was cut');
    lose();
    await test.expect(deleteObject(client, MAPS, map('a').metadata)).rejects.toThrow('the connection was cut');
    test.expect(proxy.requests.map(({ method }) => method)).toEqual(['PATCH', 'PATCH', 'POST', 'DELETE']);
  });

  it('does not repeat an apply that has a wrong field, although the server answers 500', async (test) => {
    const { proxy, client, map } = await setUp(test);
    for (const wrong of [{ dta: {} }, { data: { a: 1 } }]) {
      const applied = applyObject(client, MAPS, { ...map('a'), ...wrong }, { fieldManager: 'test' });
      await test.expect(applied).rejects.toMatchObject({ code: 500 });
    }
    test.expect(proxy.requests).toHaveLength(2);
  });

  it('gives up on a lasting error, at once when told not to retry', async (test) => {
    const { proxy, keys } = await setUp(test);
    const rule = proxy.inject(any, faults.status(502, { text: '<h1>no upstream</h1>\n' }));
    const error = { code: 502, reason: 'BadGateway', message: 'The server answered 502 Bad Gateway: no upstream' };
    await test.expect(keys({ retry: false })).rejects.toMatchObject(error);
    test.expect(rule.hits).toBe(1);
    await test.expect(keys()).rejects.toMatchObject(error);
    test.expect(rule.hits).toBe(7);
  });

  it("takes neither a login page nor a proxy's 404 as proof of absence", async (test) => {
    const { proxy, client, keys, map } = await setUp(test);
    proxy.inject(any, faults.status(200, { text: 'Please log in' }), { times: 1 });
    await test.expect(keys()).rejects.toThrow('not a list of configmaps');
    proxy.inject(any, faults.status(404, { text: 'default backend' }));
    await test.expect(getObject(client, MAPS, map('a').metadata)).rejects.toMatchObject({ code: 404 });
  });

  it('neither loses nor resurrects an object when continue tokens expire', async (test) => {
    const { proxy, add, remove, keys } = await setUp(test);
    await Promise.all(['b', 'c', 'd'].map((key) => add(key)));
    const changes = [() => add('a'), () => remove('b')];
    const expire = async (call) => {
      await changes.shift()();
      faults.status(410)(call);
    };
    proxy.inject(({ query }) => query.continue, expire);
    test.expect((await keys({ pageSize: 2 })).sort()).toEqual(['a', 'c', 'd']);
  });

  it("tells the server's time", async (test) => {
    const { proxy, client, keys } = await setUp(test);
    const rule = proxy.inject(any, faults.skewDate(600_000));
    await keys();
    test.expect(Math.round((client.now() - Date.now()) / 60_000)).toBe(10);
    rule.remove();
    await keys();
    test.expect(Math.round((client.now() - Date.now()) / 60_000) + 0).toBe(0);
  });

  it('finds the same types the old way, past a dead group', async (test) => {
    const { proxy, client } = await setUp(test);
    const builtIn = ({ all }) => all.filter(({ group }) => ['', 'apps', 'autoscaling'].includes(group));
    const aggregated = await client.discover();
    test.expect(proxy.requests).toHaveLength(3);
    proxy.inject(({ path }) => path === '/apis/node.k8s.io/v1', faults.status(503));
    proxy.inject(any, faults.requestHeaders({ accept: 'application/json' }));
    const legacy = await client.discover({ refresh: true });
    test.expect(builtIn(legacy)).toEqual(builtIn(aggregated));
    test
      .expect(legacy.failed)
      .toContainEqual({ group: 'node.k8s.io', apiVersion: 'node.k8s.io/v1', message: 'injected 503' });
  });

  it.for(['dropWatches', 'silenceWatches'])(
    'tells each new cause, and catches up before it is back: %s',
    async (fault, test) => {
      const { proxy, client, add, following } = await setUp(
        test,
        fault === 'silenceWatches' ? { watchOverdue: 3000 } : {},
      );
      const seen = following();
      await test.expect.poll(proxy.openWatches, SOON).toBe(1);
      // Only the open watch is to be overdue, and not one that a busy server ends late.
      client.transport.timing.watchOverdue = TIMING.watchOverdue;
      const outage = proxy.inject(any, faults.status(503));
      proxy[fault]();
      await add('a');
      await test.expect.poll(() => seen.join(), SOON).toBe('listing,listed,lost,lost 503');
      outage.remove();
      await test.expect.poll(() => seen.slice(4), SOON).toEqual(['put a', 'back']);
    },
  );

  it('renews a quiet watch without a word', async (test) => {
    const { proxy, following } = await setUp(test, { watch: 1000 });
    const seen = following();
    await test.expect.poll(() => proxy.requests.length, SOON).toBeGreaterThan(3);
    test.expect(seen).toEqual(['listing', 'listed']);
  });

  it.for([
    ['event', faults.expiredWatch()],
    ['answer', faults.status(410)],
  ])('lists again after a 410 %s', async ([, fault], test) => {
    const { proxy, add, remove, following } = await setUp(test);
    await add('old');
    const expire = async (call) => {
      await Promise.all([add('new'), remove('old')]);
      fault(call);
    };
    proxy.inject(({ watch }) => watch, expire, { times: 1 });
    const seen = following();
    await test.expect.poll(() => seen.join(), SOON).toBe('listing,put old,listed,lost 410,listing,put new,listed,back');
  });

  it.for([403, 404])('reports a lasting %i, and its end', async (code, test) => {
    const { proxy, following } = await setUp(test);
    const seen = following();
    await test.expect.poll(proxy.openWatches, SOON).toBe(1);
    const rule = proxy.inject(any, faults.status(code));
    proxy.dropWatches();
    await test.expect.poll(() => seen.at(-1), SOON).toBe(`refused ${code}`);
    rule.remove();
    await test.expect.poll(() => seen.at(-1), SOON).toBe('back');
  });

  it('falls back on lists where no watch gets through', async (test) => {
    const { proxy, add, following } = await setUp(test);
    proxy.inject(({ watch }) => watch, faults.reset());
    const seen = following();
    await test.expect.poll(() => seen, SOON).toContain('lost');
    await add('a');
    await test.expect.poll(() => seen, SOON).toContain('put a');
  });

  it('serves requests beside more watches than it has turns', async (test) => {
    const { proxy, keys, following } = await setUp(test, { watch: 200_000, readStall: 60_000 });
    for (let n = 0; n < 40; n++) following();
    await test.expect.poll(proxy.openWatches, SOON).toBe(40);
    test.expect(await keys()).toEqual([]);
  });
});
