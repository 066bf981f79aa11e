import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test, vi } from 'vitest';
import { cluster, hasCluster } from '../support/cluster.ts';
import { startFaultProxy } from '../support/fault-proxy.ts';
import { ROOT, scratch, verdict } from '../support/process.ts';

const WEB = readFileSync(join(ROOT, 'test/fixtures/diagnoses/bad-rollout-what-changed.yaml'), 'utf8');
const MODE = 'spec.template.spec.containers[app].env[MODE].value';
const POLL = { interval: 2000 };

const causeIn = async (run) => JSON.parse((await run).stdout).causes[0];

async function expectChange(space, target, expect) {
  const live = () => causeIn(space.verdict(['check', target, '-o', 'json']));
  await expect.poll(async () => (await live())?.change, POLL).toBeDefined();
  // Between its first crashes the container runs for a moment, and a snapshot from then has no cause.
  const replay = async () => {
    const { stdout: input } = await space.verdict(['snapshot', target]);
    expect(input).not.toMatch(/hunter2|nil map/);
    const cause = await causeIn(verdict(['check', '--from', '-', '-o', 'json'], { input }));
    return cause?.change && cause;
  };
  return vi.waitUntil(replay, { ...POLL, timeout: 120_000 });
}

describe.skipIf(!hasCluster).concurrent('what changed, replayed from a snapshot, and the way back', () => {
  test.for([
    ['Deployment', WEB, true],
    ['StatefulSet', WEB.replace('\nspec:\n', '\nspec:\n  replicas: 2\n  serviceName: web\n'), true],
    ['DaemonSet', WEB, false],
  ])('of a %s', async ([kind, manifest, previousServes], { expect, onTestFinished }) => {
    const space = await cluster.newNamespace('changed');
    const target = `${kind.toLowerCase()}/web`;
    await space.apply(manifest.replace('kind: Deployment', `kind: ${kind}`));
    await space.kubectl(['rollout', 'status', target]);
    await space.kubectl(['set', 'env', target, 'MODE=hunter2', '--field-manager', 'alice']);

    const { change, steps } = await expectChange(space, target, expect);
    expect(change).toEqual({
      ...{ revision: '2', previous: '1', by: 'alice', at: expect.any(String) },
      ...{ previousServes, fields: [{ path: MODE }] },
    });
    await space.kubectl(['create', 'role', 'old', '--verb=list', `--resource=pods,events,replicasets,${kind}`]);
    await space.kubectl(['create', 'rolebinding', 'old', '--role=old', '--user=old']);
    expect((await space.verdict(['check', target, '--as', 'old'])).stderr).not.toContain('ControllerRevision');

    await space.paste(steps.at(-1).command);
    if (kind === 'StatefulSet') await space.kubectl(['delete', 'pod/web-1', '--ignore-not-found']);
    await expect.poll(async () => (await space.verdict(['check', target])).code, POLL).toBe(0);

    const proxy = await startFaultProxy(cluster.kubeconfig);
    onTestFinished(() => proxy.close());
    await space.verdict(['check', target, '--kubeconfig', proxy.kubeconfig]);
    const listed = proxy.requests.flatMap(({ path }) => /\/namespaces\/[^/]+\/(\w+)/.exec(path)?.[1] ?? []);
    expect(listed.sort()).toEqual(
      [`${kind.toLowerCase()}s`, 'pods', ...(kind === 'Deployment' ? ['replicasets'] : [])].sort(),
    );
  });

  test('of a Helm release', async ({ expect }) => {
    const space = await cluster.newNamespace('changed');
    const chart = scratch({
      'Chart.yaml': 'apiVersion: v2\nname: shop\nversion: 1.0.0\n',
      'templates/web.yaml': WEB.replace('value: ok', 'value: {{ .Values.mode }}'),
    });
    const upgrade = (...flags) => space.helm(3, ['upgrade', '--install', 'shop', chart, ...flags]);
    await upgrade('--set', 'mode=ok', '--wait');
    await upgrade('--set', 'mode=ok,other=1');
    await upgrade('--set', 'mode=hunter2');

    const { change, steps } = await expectChange(space, 'helm/shop', expect);
    const fields = [{ path: `Deployment/web ${MODE}` }];
    expect(change).toMatchObject({ revision: '3', previous: '2', previousServes: true, fields });
    await space.paste(steps.at(-1).command);
    await expect.poll(async () => (await space.verdict(['check', 'helm/shop'])).code, POLL).toBe(0);
  });
});
