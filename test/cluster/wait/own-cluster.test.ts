import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { hasCluster, startOwnCluster } from '../../support/cluster.ts';
import { definition, deployExtension } from './extension.ts';
import { configMap, exits, list, release, reportIn, says } from './objects.ts';

const schema = { openAPIV3Schema: { type: 'object', required: ['size'], properties: { size: { type: 'integer' } } } };

// A dead APIService or conversion webhook upsets the controllers of a whole cluster.
describe.skipIf(!hasCluster)('on a cluster of its own, wait', () => {
  let own: Awaited<ReturnType<typeof startOwnCluster>>;
  beforeAll(async () => {
    own = await startOwnCluster();
  });
  afterAll(() => own?.stop());

  test('holds until an APIService and a conversion webhook answer', async () => {
    const space = await own.newNamespace();
    const clientConfig = (await deployExtension(space))('/convert');
    const { caBundle, service } = clientConfig;
    const versions = [
      { name: 'v1', served: true, storage: true, schema },
      { name: 'v2', served: true, storage: false, schema },
    ];
    const conversion = { strategy: 'Webhook', webhook: { conversionReviewVersions: ['v1'], clientConfig } };
    const spec = {
      group: 'api.example',
      version: 'v1',
      groupPriorityMinimum: 1,
      versionPriority: 1,
      caBundle,
      service: { name: service.name, namespace: service.namespace },
    };
    await own.apply(
      list(definition('convert.example', versions, { conversion }), {
        apiVersion: 'apiregistration.k8s.io/v1',
        kind: 'APIService',
        metadata: { name: 'v1.api.example' },
        spec,
      }),
    );

    const waiting = space.startVerdict(['wait', 'deploy/operator', '--settle', '0s', '-o', 'json']);
    await says(waiting, 'Deployment/operator Healthy');
    for (const target of ['crd/gizmos.convert.example', 'apiservice/v1.api.example']) {
      await exits(space.verdict(['wait', target, '--settle', '0s', '--timeout', '4s']), 3);
    }
    await release(space, 'operator');
    expect(
      reportIn(await exits(waiting, 0))
        .resources.slice(1)
        .map(({ message }) => message),
    ).toEqual(['Is available, and answers through the API server', 'Is established, and its webhook converts to v2']);
  });

  test('survives a restart of the API server', async () => {
    const waiting = own.startVerdict(['wait', 'cm/after', '-n', 'default']);
    await says(waiting, 'Missing');
    await own.restartApi();
    await says(waiting, 'Out of touch');
    await expect.poll(() => own.apply(configMap('after', { namespace: 'default' }))).toContain('after');
    await exits(waiting, 0);
  });
});
