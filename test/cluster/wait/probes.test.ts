import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { cluster, hasCluster } from '../../support/cluster.ts';
import { definition, deployExtension, rule, webhooks } from './extension.ts';
import { configMap, exits, grant, keepsWaiting, list, release, reportIn, says, until } from './objects.ts';

const WAIT = ['wait', 'deploy/operator', '--settle', '0s', '--timeout', '200s'];
const RUNS = 'Deployment/operator Healthy';

async function register(onTestFinished, ...objects) {
  await cluster.apply(list(...objects));
  onTestFinished(() =>
    cluster.kubectl(['delete', '-f', '-', '--wait=false'], { input: JSON.stringify(list(...objects)) }).then(() => {}),
  );
}

/** The wait must go on while the server runs and does not listen, and pass once it does. */
async function passesOnlyOnceListening(space, flags = []) {
  const waiting = space.startVerdict([...WAIT, ...flags, '-o', 'json']);
  await says(waiting, RUNS);
  await says(waiting, 'Does not answer the API server');
  await keepsWaiting(waiting);
  await release(space, 'operator');
  return reportIn(await exits(waiting, 0)).resources.slice(1);
}

const DEMANDING = {
  type: 'object',
  required: ['spec'],
  properties: {
    spec: {
      type: 'object',
      required: ['version', 'size', 'mode', 'peers'],
      properties: {
        version: { type: 'string', pattern: '^v\\d+\\.\\d+(-[a-z]+)?$' },
        size: { type: 'integer', minimum: 3 },
        mode: { type: 'string', enum: ['fast', 'safe'] },
        peers: {
          type: 'array',
          minItems: 1,
          items: { type: 'object', required: ['at'], properties: { at: { type: 'string', format: 'ipv4' } } },
        },
      },
    },
  },
};
const version = (name, storage) => ({ name, storage, served: true, schema: { openAPIV3Schema: DEMANDING } });

describe.skipIf(!hasCluster).concurrent('probes', () => {
  test("an operator's webhooks are proven through their rules, selectors and schema, and nothing is stored", async ({
    onTestFinished,
  }) => {
    const space = await cluster.newNamespace('probe');
    const group = `${space.namespace}.example`;
    const at = await deployExtension(space);
    await space.apply(configMap('guarded', { labels: { guard: 'yes' } }));
    const objectSelector = { matchExpressions: [{ key: 'guard', operator: 'In', values: ['yes'] }] };
    await register(
      onTestFinished,
      definition(group, [version('v1', true)]),
      webhooks(space, 'Validating', [
        { clientConfig: at('/gizmos'), rules: rule(group, 'gizmos'), objectSelector },
        { clientConfig: at('/pods'), rules: rule('', 'pods'), objectSelector },
        { clientConfig: at('/deletions'), rules: rule('', 'configmaps', 'DELETE'), objectSelector },
      ]),
      webhooks(space, 'Mutating', [
        { clientConfig: at('/updates'), rules: rule('', 'configmaps', 'UPDATE'), objectSelector },
      ]),
    );
    await exits(space.verdict([...WAIT, '--no-probe']), 0);
    await exits(space.verdict(['check', 'deploy/operator']), 0);
    await exits(space.verdict(['check', 'deploy/operator', '--probe']), 3);

    const served = await passesOnlyOnceListening(space);
    expect(served.map(({ kind, notes }) => [kind, notes])).toEqual([
      ['ValidatingWebhookConfiguration', undefined],
      ['MutatingWebhookConfiguration', undefined],
    ]);
    const calls = new Set((await space.kubectl(['logs', 'deploy/operator'])).trim().split('\n'));
    expect(calls).toEqual(
      new Set(['/gizmos CREATE true', '/pods CREATE true', '/deletions DELETE true', '/updates UPDATE true']),
    );
    expect(await space.kubectl(['get', `gizmos.${group},pods,cm`, '-l', 'guard', '-o', 'name'])).toBe(
      'configmap/guarded\n',
    );
    await space.kubectl(['label', 'cm/guarded', 'next=apply']);
    await exits(space.verdict(['check', 'deploy/operator', '--probe']), 0);
  });

  test('failurePolicy Ignore is unproven, unless it denies', async ({ onTestFinished }) => {
    const space = await cluster.newNamespace('probe');
    const at = await deployExtension(space);
    await register(
      onTestFinished,
      webhooks(space, 'Validating', [
        { clientConfig: at('/deny'), rules: rule('lab.example', 'providers'), failurePolicy: 'Ignore' },
      ]),
      webhooks(space, 'Mutating', [
        { clientConfig: at('/allow'), rules: rule('', 'secrets'), failurePolicy: 'Ignore' },
      ]),
    );
    await passesOnlyOnceListening(space);
    // The API server calls a webhook through kube-proxy's rules, which may lag behind.
    const input = JSON.stringify({ apiVersion: 'lab.example/v1', kind: 'Provider', metadata: { name: 'denied' } });
    const dryRun = () => space.kubectl(['create', '--dry-run=server', '--validate=false', '-f', '-'], { input });
    await until(async () => (await dryRun().catch(String)).includes('denied the request'), 1000);
    const [, denying, allowing] = reportIn(await exits(space.verdict([...WAIT, '-o', 'json']), 0)).resources;
    expect(denying).toMatchObject({ message: 'Answered a dry-run create of a Provider' });
    expect(allowing.notes[0]).toMatch(/^Unproven: .*Ignore.*a server does listen/);
  });

  test('the deadline of a silent webhook runs from the wait, however old its configuration is', async ({
    onTestFinished,
  }) => {
    const space = await cluster.newNamespace('probe');
    const at = await deployExtension(space);
    await register(
      onTestFinished,
      webhooks(space, 'Validating', [{ clientConfig: at('/'), rules: rule('', 'secrets') }]),
    );
    await space.kubectl(['rollout', 'status', 'deploy/operator']);
    // Only to age the configuration.
    await sleep(3000);
    const started = Math.floor(Date.now() / 1000) * 1000;
    const waiting = space.startVerdict([...WAIT, '-o', 'json']);
    await says(waiting, 'Does not answer the API server');
    waiting.child.kill('SIGINT');
    const { since } = reportIn(await exits(waiting, 3)).resources.at(-1);
    expect(Date.parse(since)).toBeGreaterThanOrEqual(started - 1000);
  });

  test('a user who cannot read webhook configurations gets the best evidence there is', async () => {
    const space = await cluster.newNamespace('probe');
    await deployExtension(space);
    const resources = ['deployments', 'replicasets', 'pods', 'services', 'services/proxy', 'endpointslices', 'events'];
    const as = await grant(space, 'developer', [{ apiGroups: ['*'], resources, verbs: ['get', 'list', 'watch'] }]);
    const [service] = await passesOnlyOnceListening(space, as);
    expect(service.notes[0]).toMatch(/^Unproven: .*a server does listen/);
  });
});
