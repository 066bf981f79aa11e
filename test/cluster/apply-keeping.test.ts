import { describe, it } from 'vitest';
import { hasCluster, uniqueName } from '../support/cluster.ts';
import {
  broken,
  claimSpec,
  configMap,
  definition,
  discard,
  exited,
  idle,
  KEEP,
  manifest,
  provider,
  site,
  wave,
  workload,
} from '../support/deploying.ts';

const database = (storageClass, spec = {}) =>
  workload('StatefulSet', 'db', {
    container: { volumeMounts: [{ name: 'data', mountPath: '/data' }] },
    spec: {
      serviceName: 'db',
      volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: claimSpec(storageClass) }],
      ...spec,
    },
  });

/** A PVC of `volumeFor` has no StorageClass, so it fails unless it is bound within the grace. */
const UNTIL_BOUND = '--grace=2m';

describe.skipIf(!hasCluster).concurrent('nothing is lost', () => {
  it('prunes only with the flag, only once healthy, and only what is still its own', async ({ expect }) => {
    const { apply, names, find, kubectl, create } = await site();
    const noPrune = { 'argocd.argoproj.io/sync-options': 'Prune=false' };
    const stays = configMap('stays');
    exited(
      await apply([
        stays,
        configMap('goes'),
        configMap('copied'),
        configMap('pinned', undefined, noPrune),
        configMap('marked-later'),
      ]),
    );
    const { annotations } = (await find('cm/copied')).metadata;
    await kubectl(['delete', 'cm/copied']);
    await create(configMap('copied', undefined, annotations));
    await kubectl(['annotate', 'cm/marked-later', 'helm.sh/resource-policy=keep']);

    expect(exited(await apply([stays]))).toContain('left in place without --prune');
    exited(await apply([stays, broken('web')], '--prune'), 1);
    expect(await find('cm/goes')).toBeDefined();
    exited(await apply([stays], '--prune'));
    expect(await names('configmaps,deployments')).toEqual([
      'configmap/copied',
      'configmap/marked-later',
      'configmap/pinned',
      'configmap/stays',
    ]);
  });

  it('never prunes everything for an empty source', async ({ expect }) => {
    const { apply, names, job } = await site();
    exited(await apply([configMap('one')]));
    exited(await apply('# nothing\n', '--prune'), 2);
    expect(exited(await apply([job('only', { 'argocd.argoproj.io/hook': 'PreSync' })], '--prune'), 2)).toContain(
      'use verdict delete',
    );
    expect(await names('configmaps')).toEqual(['configmap/one']);
  });

  it('deletes a Namespace, a CRD, a bound PVC or a kept object only with its own flag', async ({
    expect,
    onTestFinished,
  }) => {
    const { apply, verdict, startVerdict, create, volumeFor, namespace, kubectl } = await site();
    const [made, group] = [uniqueName('made'), `${uniqueName('g')}.example`];
    onTestFinished(() => discard(`ns/${made}`, `crd/providers.${group}`, `pv/${namespace}-data`));
    await create(volumeFor('data'));
    const claim = (storageClass) => manifest('v1', 'PersistentVolumeClaim', 'data', { spec: claimSpec(storageClass) });
    const precious = [
      manifest('v1', 'Namespace', made),
      definition(group),
      claim(namespace),
      configMap('kept', undefined, KEEP),
    ];
    const standing = async () => {
      const all = [`ns/${made}`, `crd/providers.${group}`, 'pvc/data', 'cm/kept'];
      const text = await kubectl(['get', ...all, '--ignore-not-found', '-o', 'json']);
      return (text ? JSON.parse(text).items : [])
        .filter(({ metadata }) => !metadata.deletionTimestamp)
        .map(({ kind }) => kind);
    };
    const everything = ['Namespace', 'CustomResourceDefinition', 'PersistentVolumeClaim', 'ConfigMap'];
    exited(await apply([configMap('one')]));
    exited(await apply([configMap('one'), ...precious], UNTIL_BOUND));

    expect(exited(await apply([claim('other')], '--recreate'), 1)).toContain('give --recreate --delete-claims');
    expect(exited(await verdict(['rollback', 'app']))).toContain('Kept PersistentVolumeClaim/data: it is a bound PVC');
    exited(await apply([configMap('two')], '--prune'));
    exited(await verdict(['delete', 'app']));
    expect(await standing()).toEqual(everything);

    exited(await apply([configMap('one'), ...precious]));
    exited(await apply([configMap('one')], '--prune', '--delete-crds'));
    expect(await standing()).toEqual(everything.toSpliced(1, 1));
    // Not waited for, as the Namespace queues behind those of all the other tests.
    const { child } = startVerdict(['delete', 'app', '--delete-namespaces', '--delete-claims', '--delete-kept']);
    onTestFinished(() => void child.kill());
    await expect.poll(standing).toEqual([]);
  });

  it('keeps a Namespace that holds something kept', async ({ expect, onTestFinished }) => {
    const { apply, verdict } = await site();
    const namespace = uniqueName('made');
    onTestFinished(() => discard(`ns/${namespace}`));
    exited(
      await apply([
        manifest('v1', 'Namespace', namespace),
        manifest('v1', 'ConfigMap', 'kept', { namespace, annotations: KEEP }),
      ]),
    );
    expect(exited(await verdict(['delete', 'app', '--delete-namespaces']))).toContain(
      `Kept Namespace/${namespace}: ConfigMap/kept would be deleted with it`,
    );
  });

  it('keeps a resource and a CRD that would take a bound PVC with them', async ({ expect, onTestFinished }) => {
    const { apply, create, find, volumeFor, namespace } = await site();
    const group = `${uniqueName('g')}.example`;
    // Other tests follow the owners of every PVC, so the chain is cut before its kind goes.
    onTestFinished(() => discard('-n', namespace, 'sts/db', `crd/providers.${group}`, `pv/${namespace}-data`));
    const createOwned = async (object, owner) => {
      const { apiVersion, kind, metadata } = await find(owner);
      const ownerReferences = [{ apiVersion, kind, name: metadata.name, uid: metadata.uid }];
      await create({ ...object, metadata: { ...object.metadata, ownerReferences } });
    };
    exited(await apply([configMap('one'), definition(group), provider(group)]));
    await create(volumeFor('data'));
    await createOwned(workload('StatefulSet', 'db', { spec: { replicas: 0 } }), `providers.${group}/core`);
    const spec = { ...claimSpec(namespace), volumeName: `${namespace}-data` };
    await createOwned(manifest('v1', 'PersistentVolumeClaim', 'data', { spec }), 'sts/db');

    const said = exited(await apply([configMap('one')], '--prune', '--delete-crds'));
    expect(said).toContain('Kept Provider/core: the bound PVC data would be deleted with it');
    expect(said).toContain(`providers.${group}: the bound PVC data would be deleted with it`);
  });

  it('deletes later waves first, and names a finalizer that holds it up', async ({ expect }) => {
    const { apply, verdict, kubectl, names } = await site();
    exited(await apply([configMap('early'), configMap('late', undefined, wave(1))]));
    await kubectl(['patch', 'cm/late', '-p', '{"metadata":{"finalizers":["test.example/hold"]}}']);
    // On a loaded machine, time may be up before the deletion has begun.
    await expect
      .poll(async () => exited(await verdict(['delete', 'app', '--timeout', '4s']), 3))
      .toContain('held by the finalizer test.example/hold');
    expect(await names('configmaps')).toContain('configmap/early');
    await kubectl(['patch', 'cm/late', '--type=merge', '-p', '{"metadata":{"finalizers":null}}']);
    exited(await verdict(['delete', 'app']));
    expect(await names('configmaps,secrets,leases')).toEqual([]);
    exited(await verdict(['delete', 'app']), 2);
    exited(await verdict(['delete', 'app', '--ignore-not-found']));
  });

  it('recovers from a misspelt StorageClass', async ({ expect, onTestFinished }) => {
    const { apply, create, volumeFor, namespace, find } = await site();
    onTestFinished(() => discard(`pv/${namespace}-data-db-0`, `sc/${namespace}`));
    await create(
      manifest('storage.k8s.io/v1', 'StorageClass', namespace, { provisioner: 'kubernetes.io/no-provisioner' }),
    );
    const said = exited(await apply([database(`${namespace}x`)], '--grace', '1s'), 1);
    expect(said).toContain(`nor the source has StorageClass/${namespace}x; did you mean ${namespace}?`);
    expect(said).toMatch(/Cause +PersistentVolumeClaim\/data-db-0/);

    const refusal = exited(await apply([database(namespace)]), 1);
    expect(refusal).toContain(
      'spec.volumeClaimTemplates[0].spec.storageClassName cannot be changed. Replace the object with --recreate',
    );
    const volume = volumeFor('data-db-0');
    await create({ ...volume, spec: { ...volume.spec, claimRef: undefined } });
    exited(await apply(null, '--recreate'));
    expect(await find('pvc/data-db-0')).toMatchObject({
      spec: { storageClassName: namespace },
      status: { phase: 'Bound' },
    });
  });

  it('keeps the running pods and bound PVCs of a StatefulSet that it recreates or deletes', async ({
    expect,
    onTestFinished,
  }) => {
    const { apply, create, volumeFor, namespace, kubectl, verdict } = await site();
    onTestFinished(() => discard(`pv/${namespace}-data-db-0`));
    await create(volumeFor('data-db-0'));
    const policy = { persistentVolumeClaimRetentionPolicy: { whenDeleted: 'Delete' } };
    const identities = () =>
      kubectl(['get', 'pod/db-0', 'pvc/data-db-0', '-o', 'jsonpath={.items[*].metadata.uid} {..deletionTimestamp}']);
    exited(await apply([database(namespace, policy)], UNTIL_BOUND));
    const before = await identities();
    expect(exited(await apply([database('another', policy)], '--recreate'))).toContain('recreated StatefulSet/db');
    expect(await identities()).toBe(before);
    expect(exited(await verdict(['delete', 'app']))).toContain(
      'Kept StatefulSet/db: the bound PVC data-db-0 would be deleted with it',
    );
    expect(await identities()).toBe(before);
  });
});

describe.skipIf(!hasCluster).concurrent('moving in and out', () => {
  it.for([3, 4])('adopts a release of Helm %i, and hands it back', async (version, { expect }) => {
    const { writeChart, helm, folder, startApply, withHelm, find, verdict, kubectl, namespace } = await site();
    const hook = (event) => configMap(event, undefined, { 'helm.sh/hook': event });
    const chart = (env, hooks = []) =>
      writeChart([
        idle('web', { container: { env: Object.entries(env).map(([name, value]) => ({ name, value })) } }),
        ...hooks,
      ]);
    const envOf = async () =>
      (await find('deploy/web')).spec.template.spec.containers[0].env.map(({ name, value }) => `${name}=${value}`);
    const apply = (...flags) => startApply(flags, withHelm(version)).done;
    chart({ A: '1', OLD: '1' });
    exited(await helm(version, ['install', 'app', folder]));
    const { uid } = (await find('deploy/web')).metadata;

    chart({ A: '2' }, [hook('pre-install'), hook('pre-upgrade')]);
    expect(exited(await apply('--force'), 1)).toContain(
      `belongs to Helm release app in namespace ${namespace}. Take it over with --adopt`,
    );
    const [, retire] = /Remove the record with: kubectl (.*)/.exec(exited(await apply('--adopt')));
    expect(await envOf()).toEqual(['A=2']);
    expect([await find('cm/pre-install'), await find('cm/pre-upgrade')].map(Boolean)).toEqual([false, true]);
    await kubectl(retire.split(' '));
    expect((await helm(version, ['list', '-q'])).stdout).toBe('');
    exited(await apply());

    exited(await verdict(['delete', 'app', '--orphan']));
    expect(JSON.stringify((await find('deploy/web')).metadata.annotations)).not.toContain('kube-verdict');
    chart({ A: '3' });
    exited(await helm(version, ['install', 'app', folder, '--take-ownership']));
    chart({ A: '4' });
    exited(await helm(version, ['upgrade', 'app', folder]));
    expect(await envOf()).toEqual(['A=4']);
    expect((await find('deploy/web')).metadata.uid).toBe(uid);
  });

  it("adopts from Argo CD, and leaves a controller's fields alone", async ({ expect }) => {
    const { apply, kubectl, find, namespace } = await site();
    const tracked = configMap(
      'one',
      { a: '0', old: 'x' },
      { 'argocd.argoproj.io/tracking-id': `shop:/ConfigMap:${namespace}/one` },
    );
    await kubectl(['apply', '--field-manager=argocd-controller', '-f', '-'], { input: JSON.stringify(tracked) });
    await kubectl(['patch', 'cm/one', '--field-manager=injector', '-p', '{"data":{"injected":"y"}}']);
    expect(exited(await apply([configMap('one')]), 1)).toContain('belongs to Argo CD Application shop');
    expect(exited(await apply(null, '--adopt'))).toContain('argocd app delete shop --cascade=false');
    const { data, metadata } = await find('cm/one');
    expect(data).toEqual({ a: '1', injected: 'y' });
    expect(Object.keys(metadata.annotations)).toEqual(['kube-verdict/release', 'kube-verdict/release-namespace']);
  });
});
