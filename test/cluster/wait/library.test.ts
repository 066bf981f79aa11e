import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { check, InputError, wait } from '../../../src/index.ts';
import { connect } from '../../../src/kube/client.ts';
import { RuleBook } from '../../../src/rules/rule-book.ts';
import { DEFAULT_SETTINGS } from '../../../src/rules/settings.ts';
import { parseYaml } from '../../../src/syntax/yaml.ts';
import { observeForWaits, waitFor } from '../../../src/wait/wait.ts';
import { cluster, hasCluster } from '../../support/cluster.ts';
import { faults, startFaultProxy } from '../../support/fault-proxy.ts';
import { configMap, deployment, held, list, PROBE, podSpec, release, service, until } from './objects.ts';

/** The shape of a loaded `KubeConfig` of @kubernetes/client-node. */
function clientNodeConfig() {
  const [{ clusters, users }] = parseYaml(readFileSync(cluster.kubeconfig, 'utf8'), 'kubeconfig') as never[];
  const [{ cluster: place }, { user }] = [clusters[0], users[0]] as Record<string, Record<string, string>>[];
  const both = (fields, ours, theirs) => ({
    [`${theirs}File`]: fields[ours],
    [`${theirs}Data`]: fields[`${ours}-data`],
  });
  return {
    clusters: [{ name: 'c', server: place.server, ...both(place, 'certificate-authority', 'ca') }],
    users: [
      { name: 'u', token: user.token, ...both(user, 'client-certificate', 'cert'), ...both(user, 'client-key', 'key') },
    ],
    contexts: [{ name: 'x', cluster: 'c', user: 'u' }],
    currentContext: 'x',
  };
}

describe.skipIf(!hasCluster).concurrent('the library', () => {
  test("waits for and checks client-node's objects, through its KubeConfig", async () => {
    const space = await cluster.newNamespace('library');
    class V1Deployment {
      metadata = { name: 'web', namespace: space.namespace, creationTimestamp: new Date() };
    }
    const options = { kubeconfig: clientNodeConfig(), targets: [new V1Deployment()] };
    expect((await check(options)).status).toBe('Missing');
    const seen = [];
    const waiting = wait({ ...options, onChange: ({ kind, status }) => void seen.push(`${kind} ${status}`) });
    await until(() => seen.includes('Deployment Missing'));
    // Held, as on a busy machine the pod could be Ready when it is first seen.
    await space.apply(deployment('web', podSpec(held(), PROBE)));
    await until(() => seen.includes('Pod Progressing'));
    await release(space, 'web');
    expect(await waiting).toMatchObject({ outcome: 'passed', status: 'Healthy' });
    expect(seen.at(-1)).toBe('Deployment Healthy');
  });

  test('a timeout is a result, and an abort or bad input is an error', async () => {
    const options = { kubeconfig: cluster.kubeconfig, targets: ['cm/never'] };
    expect(await wait({ ...options, timeout: 0 })).toMatchObject({ outcome: 'timeout', status: 'Missing' });
    const controller = new AbortController();
    await expect(
      wait({ ...options, signal: controller.signal, onChange: () => controller.abort(new Error('enough')) }),
    ).rejects.toThrow('enough');
    await expect(check({ ...options, signal: controller.signal })).rejects.toThrow('enough');
    await expect(wait({ ...options, timeout: 0, for: 'deleted' })).rejects.toThrow(InputError);
    await expect(check({ ...options, as: 'nobody' })).rejects.toThrow('Not allowed to read ConfigMap/never');
    await expect(wait({ ...options, targets: [] })).rejects.toThrow(InputError);
  });
});

describe.skipIf(!hasCluster).concurrent("a deploy's gate", () => {
  async function open(onTestFinished) {
    const [space, proxy] = await Promise.all([cluster.newNamespace('gate'), startFaultProxy(cluster.kubeconfig)]);
    const client = await connect({ kubeconfig: proxy.kubeconfig });
    const observer = await observeForWaits(client, {
      rules: new RuleBook(),
      settings: { ...DEFAULT_SETTINGS, grace: 0 },
    });
    onTestFinished(() => [observer, client, proxy].forEach((part) => void part.close()));
    const outcomeFor = async (spelling, name, options = {}) =>
      (await waitFor(observer, { namespace: space.namespace, targets: [{ spelling, name }] }, options)).outcome;
    return { space, proxy, outcomeFor };
  }

  test('ignores only what a later step will fix', async ({ onTestFinished }) => {
    const { space, outcomeFor } = await open(onTestFinished);
    const inSpace = (object) => ({ ...object, metadata: { ...object.metadata, namespace: space.namespace } });
    const spec = {
      storageClassName: 'later',
      accessModes: ['ReadWriteOnce'],
      resources: { requests: { storage: '1Mi' } },
    };
    await space.apply(
      list(service('web'), { apiVersion: 'v1', kind: 'PersistentVolumeClaim', metadata: { name: 'data' }, spec }),
    );
    const storageClass = { apiVersion: 'storage.k8s.io/v1', kind: 'StorageClass', metadata: { name: 'later' } };
    const outcomes = await Promise.all([
      outcomeFor('svc', 'web', { later: [inSpace(deployment('web'))] }),
      outcomeFor('svc', 'web', { later: [inSpace(deployment('other'))] }),
      outcomeFor('pvc', 'data', { later: [storageClass] }),
      outcomeFor('pvc', 'data'),
    ]);
    expect(outcomes).toEqual(['passed', 'failed', 'passed', 'failed']);
  });

  test('does not pass on what it held before a write', async ({ onTestFinished }) => {
    const { space, proxy, outcomeFor } = await open(onTestFinished);
    await space.apply(configMap('settings', { finalizers: ['lab.example/cleanup'] }));
    proxy.inject(({ watch }) => watch, faults.silence());
    expect(await outcomeFor('cm', 'settings')).toBe('passed');
    await space.kubectl(['delete', 'cm/settings', '--wait=false']);
    const written = [await space.get('cm/settings')];
    expect(await outcomeFor('cm', 'settings', { written, timeout: 0 })).toBe('timeout');
    await space.kubectl(['patch', 'cm/settings', '--type=merge', '-p', '{"metadata":{"finalizers":null}}']);
  });
});
