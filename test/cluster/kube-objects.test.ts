import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, it } from 'vitest';
import { connect } from '../../src/kube/client.ts';
import { list, listAll } from '../../src/kube/list.ts';
import { listAndWatch } from '../../src/kube/list-and-watch.ts';
import {
  applyObject,
  createObject,
  deleteObject,
  getObject,
  patchObject,
  updateObject,
} from '../../src/kube/objects.ts';
import { PODS } from '../../src/kube/paths.ts';
import { execInPod } from '../../src/kube/pod-exec.ts';
import { followLogs, readLogs } from '../../src/kube/pod-logs.ts';
import { resolveResourceArg } from '../../src/model/resource-type.ts';
import { cluster, hasCluster, IMAGE } from '../support/cluster.ts';
import { faults, startFaultProxy } from '../support/fault-proxy.ts';
import { scratch } from '../support/process.ts';

const MAPS = { apiVersion: 'v1', kind: 'ConfigMap', plural: 'configmaps', namespaced: true };

describe.skipIf(!hasCluster).concurrent('the client on a real cluster', () => {
  let client = null;
  let namespace = '';
  const map = (name, data = {}, labels = undefined) => ({
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name, namespace, labels },
    data,
  });
  beforeAll(async () => {
    ({ namespace } = await cluster.newNamespace('kube'));
    client = await connect({ kubeconfig: cluster.kubeconfig });
  });
  afterAll(() => client.close());

  it('finds types by kind, version and spelling, and asks once', async ({ expect }) => {
    const types = await client.discover();
    for (const spelling of ['deploy', 'deployments.apps', 'Deployment.v1.apps', 'deploy.app']) {
      expect(resolveResourceArg(spelling, types.preferred)).toMatchObject([
        { apiVersion: 'apps/v1', kind: 'Deployment', namespaced: true },
      ]);
    }
    expect(resolveResourceArg('events', types.preferred)).toMatchObject([{ apiVersion: 'v1' }]);
    expect(resolveResourceArg('all', types.preferred).filter((type) => type.group === 'autoscaling')).toMatchObject([
      { version: 'v2' },
    ]);
    expect(types.byKind({ group: '', kind: 'Node' })).toMatchObject({ plural: 'nodes', namespaced: false });
    expect(types.byApiVersion({ apiVersion: 'autoscaling/v1', kind: 'HorizontalPodAutoscaler' }).version).toBe('v1');
    expect(await client.discover()).toBe(types);
    expect(await client.discover({ refresh: true })).not.toBe(types);
  });

  it('lists in pages, by selector, with the type filled in', async ({ expect }) => {
    await Promise.all([1, 2, 3].map((n) => createObject(client, MAPS, map(`page-${n}`, { a: 'b' }, { set: 'page' }))));
    const pages = [];
    await list(client, MAPS, { namespace, labelSelector: 'set=page', pageSize: 2 }, (page) => pages.push(page));
    expect(pages.map((page) => page.length)).toEqual([2, 1]);
    expect(pages[1][0]).toMatchObject({ apiVersion: 'v1', kind: 'ConfigMap', data: { a: 'b' } });
    const fieldSelector = `metadata.name=page-2,metadata.namespace=${namespace}`;
    expect(await listAll(client, MAPS, { fieldSelector, metadataOnly: true })).toEqual([
      { apiVersion: 'v1', kind: 'ConfigMap', metadata: expect.objectContaining({ name: 'page-2' }) },
    ]);
  });

  it('follows puts and deletes until it is stopped', async ({ expect }) => {
    const stop = new AbortController();
    const seen = [];
    const options = { namespace, labelSelector: 'set=follow', metadataOnly: true, signal: stop.signal };
    const done = listAndWatch(client, MAPS, options, (event) =>
      seen.push([event.type, event.object?.kind].join(' ').trim()),
    );
    await expect.poll(() => seen, { interval: 20 }).toContain('listed');
    await createObject(client, MAPS, map('followed', {}, { set: 'follow' }));
    await deleteObject(client, MAPS, { namespace, name: 'followed' });
    await expect.poll(() => seen, { interval: 20 }).toEqual(['listing', 'listed', 'put ConfigMap', 'delete ConfigMap']);
    stop.abort();
    await done;
  });

  it('applies strictly, names a conflict, and persists no dry run', async ({ expect }) => {
    const apply = (object, options) => applyObject(client, MAPS, object, { fieldManager: 'one', ...options });
    await apply(map('applied'), { dryRun: true });
    expect(await getObject(client, MAPS, { namespace, name: 'applied' })).toBeUndefined();
    expect((await apply(map('applied', { a: 'é\u2028😀' }))).created).toBe(true);
    await expect(apply({ ...map('applied'), dta: {} })).rejects.toThrow(/dta/);
    await expect(apply(map('applied', { a: '2' }), { fieldManager: 'two' })).rejects.toMatchObject({
      code: 409,
      reason: 'Conflict',
      details: { causes: [{ field: '.data.a' }] },
    });
    const forced = await apply(map('applied', { a: '2' }), { fieldManager: 'two', force: true });
    expect(forced).toMatchObject({ created: false, object: { data: { a: '2' } } });
    const { warnings } = await createObject(
      client,
      MAPS,
      { ...map('warned'), x: 1, y: 2 },
      { fieldValidation: 'Warn' },
    );
    expect(warnings).toEqual(['unknown field "x"', 'unknown field "y"']);
  });

  it('stores any text unchanged through an apply, which the server reads as YAML', async ({ expect }) => {
    const data = { a: 'é\u2028 \u2029😀\u0085\u007f\u009b\ufeff\uffff\u0000/"\\' };
    expect((await applyObject(client, MAPS, map('text', data), { fieldManager: 'one' })).object.data).toEqual(data);
  });

  it('updates, patches, and deletes only the object that was meant', async ({ expect }) => {
    const named = { namespace, name: 'edited' };
    const { object } = await createObject(client, MAPS, map('edited'));
    await updateObject(client, MAPS, { ...object, data: { a: '1', b: '1' } });
    await expect(updateObject(client, MAPS, object)).rejects.toMatchObject({ code: 409 });
    await patchObject(client, MAPS, named, { data: { a: null } });
    await patchObject(client, MAPS, named, [{ op: 'add', path: '/data/c', value: '3' }]);
    await expect(deleteObject(client, MAPS, named, { uid: 'another' })).rejects.toMatchObject({ code: 409 });
    await deleteObject(client, MAPS, named, { dryRun: true });
    expect((await getObject(client, MAPS, named)).data).toEqual({ b: '1', c: '3' });
    expect(await deleteObject(client, MAPS, named, { uid: object.metadata.uid })).toBe(true);
    expect(await deleteObject(client, MAPS, named)).toBe(false);
  });

  it('lets no name change the path', async ({ expect }) => {
    for (const name of ['', '..', '../secrets', 'a%2Fb']) {
      await expect(deleteObject(client, MAPS, { namespace, name })).rejects.toThrow(/not a valid name/);
    }
    expect(await getObject(client, MAPS, { namespace, name: 'kube-root-ca.crt?x=#' })).toBeUndefined();
  });

  it('reads logs and runs commands', async ({ expect }) => {
    const command = ['sh', '-c', 'echo one; echo two; until [ -e /tmp/end ]; do sleep 0.2; done; echo three; sleep 1'];
    const spec = { restartPolicy: 'Never', containers: [{ name: 'main', image: IMAGE, command }] };
    await createObject(client, PODS, { metadata: { namespace, name: 'shell' }, spec });
    const pod = { namespace, pod: 'shell' };
    await expect.poll(() => readLogs(client, pod, { tailLines: 1 })).toBe('two\n');
    expect(await readLogs(client, pod, { limitBytes: 2 })).toBe('on');
    await expect(readLogs(client, pod, { previous: true })).rejects.toMatchObject({ code: 400 });

    const result = await execInPod(client, pod, ['sh', '-c', String.raw`printf '\377\000a&b'; echo oh >&2; exit 3`]);
    expect(result).toEqual({ stdout: Buffer.from([255, 0, 97, 38, 98]), stderr: Buffer.from('oh\n'), exitCode: 3 });
    const zeros = ['head', '-c', '2000000', '/dev/zero'];
    expect((await execInPod(client, pod, zeros)).stdout.length).toBe(2_000_000);
    await expect(execInPod(client, pod, zeros, { limitBytes: 1000 })).rejects.toThrow('more than 1000 bytes');
    await expect(execInPod(client, { namespace, pod: 'none' }, ['true'])).rejects.toMatchObject({ code: 404 });

    const proxy = await startFaultProxy(cluster.kubeconfig);
    const proxied = await connect({ kubeconfig: proxy.kubeconfig });
    expect(`${(await execInPod(proxied, pod, ['echo', 'far'])).stdout}`).toBe('far\n');
    const cutShort = execInPod(proxied, pod, ['sh', '-c', 'echo half; touch /tmp/begun; sleep 300']);
    await expect.poll(async () => (await execInPod(client, pod, ['ls', '/tmp/begun'])).exitCode).toBe(0);
    proxy.close();
    await expect(cutShort).rejects.toThrow(/^Lost touch/);
    proxied.close();

    const lines = [];
    for await (const line of followLogs(client, pod)) {
      if (lines.push(line) === 2) await execInPod(client, pod, ['touch', '/tmp/end']);
    }
    expect(lines).toEqual(['one', 'two', 'three']);
  });

  it('follows on through a revoked token', async ({ expect, onTestFinished }) => {
    const kubectl = (line) => cluster.kubectl(['-n', namespace, ...line.split(' ')]);
    await kubectl('create role reader --verb=list,watch --resource=configmaps');
    await kubectl(`create rolebinding reader --role=reader --serviceaccount=${namespace}:default`);
    const tokens = { token: await kubectl('create token default') };
    const next = await kubectl('create token default --duration=2h');
    const tokenFile = join(scratch(tokens), 'token');
    const proxy = await startFaultProxy(cluster.kubeconfig);
    const reader = await connect({ kubeconfig: proxy.kubeconfigFor({ tokenFile }), timing: { refusal: 0 } });
    onTestFinished(reader.close);
    onTestFinished(proxy.close);
    const seen = [];
    void listAndWatch(reader, MAPS, { namespace, labelSelector: 'set=token' }, ({ type }) => seen.push(type));
    await expect.poll(proxy.openWatches, { interval: 20 }).toBe(1);
    await expect(listAll(reader, PODS, { namespace })).rejects.toMatchObject({ code: 403, reason: 'Forbidden' });

    writeFileSync(tokenFile, next);
    const revoked = proxy.inject(
      ({ headers }) => headers.authorization.endsWith(tokens.token.trim()),
      faults.status(401),
    );
    proxy.dropWatches();
    await createObject(client, MAPS, map('after-rotation', {}, { set: 'token' }));
    await expect.poll(() => seen, { interval: 20 }).toContain('put');
    expect(revoked.hits).toBe(1);
  });
});
