import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { ClusterError, check } from '../../../src/index.ts';
import { hasCluster, scenario, startOwnCluster } from '../../support/cluster.ts';
import { definition, deployExtension } from './extension.ts';
import { configMap, exits, keepsWaiting, list, release, reportIn, says, until } from './objects.ts';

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
    await Promise.all(
      ['crd/gizmos.convert.example', 'apiservice/v1.api.example'].map(async (target) => {
        const early = space.startVerdict(['wait', target, '--settle', '0s']);
        await says(early, 'Progressing');
        await keepsWaiting(early);
        early.child.kill('SIGINT');
        await exits(early, 3);
      }),
    );
    await release(space, 'operator');
    expect(
      reportIn(await exits(waiting, 0))
        .resources.slice(1)
        .map(({ message }) => message),
    ).toEqual(['Is available, and answers through the API server', 'Is established, and its webhook converts to v2']);
  });

  test('passes an Argo CD Application only once it has delivered the revision', async () => {
    const space = await own.newNamespace();
    const open = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
    const names = { kind: 'Application', plural: 'applications' };
    const crd = definition('argoproj.io', [{ name: 'v1alpha1', served: true, storage: true, schema: open }], { names });
    await own.apply({ ...crd, metadata: { name: 'applications.argoproj.io' } });
    await exits(own.verdict(['wait', 'crd/applications.argoproj.io']), 0);
    const [OLD, NEW] = ['a'.repeat(40), `4f2a9c1${'b'.repeat(33)}`];
    const report = (sync, revision, phase, synced) =>
      space.apply({
        apiVersion: 'argoproj.io/v1alpha1',
        kind: 'Application',
        metadata: { name: 'shop' },
        spec: { destination: { server: 'https://kubernetes.default.svc', namespace: space.namespace } },
        status: {
          health: { status: 'Healthy' },
          sync: { status: sync, revision },
          operationState: { phase, syncResult: { revision: synced } },
          resources: [{ version: 'v1', kind: 'ConfigMap', namespace: space.namespace, name: 'settings', status: sync }],
        },
      });
    await space.apply(configMap('settings'));
    await report('Synced', OLD, 'Succeeded', OLD);
    await exits(space.verdict(['wait', 'application/shop']), 0);
    const waiting = space.startVerdict(['wait', 'application/shop', '--revision', '4f2a9c1']);
    await says(waiting, 'and not at 4f2a9c1');
    await report('OutOfSync', NEW, 'Failed', OLD);
    await says(waiting, 'Has not been synced to revision');
    await report('Synced', NEW, 'Running', NEW);
    await says(waiting, 'Is syncing');
    await report('Synced', NEW, 'Succeeded', NEW);
    await exits(waiting, 0);
    await report('OutOfSync', NEW, 'Failed', NEW);
    await exits(space.verdict(['wait', 'application/shop', '--revision', NEW]), 1);
    await report('Synced', OLD, 'Failed', NEW);
    await exits(space.verdict(['wait', 'application/shop', '--revision', NEW]), 1);
    await report('Synced', OLD, 'Succeeded', OLD);
    for (const excuse of ['ignore-healthcheck', 'skip-reconcile']) {
      await space.kubectl(['annotate', 'application/shop', `argocd.argoproj.io/${excuse}=true`]);
      await exits(space.verdict(['wait', 'application/shop', '--revision', NEW, '--timeout', '0']), 3);
    }
    await exits(space.verdict(['wait', 'application/shop', '--revision', OLD]), 0);
    await exits(space.verdict(['wait', 'application/shop', '--revision', '']), 2);
    await exits(space.verdict(['wait', 'cm/settings', '--revision', NEW]), 2);
  });

  test("blames the cluster's DNS for a name that does not resolve", async () => {
    const space = await own.newNamespace();
    await own.breakDns();
    await space.apply(scenario('dns-down'));
    const { causes } = reportIn(await exits(space.verdict(['wait', 'deploy/api', '-o', 'json']), 1));
    expect(causes).toMatchObject([
      { namespace: 'kube-system', workload: { name: 'coredns' }, blocks: [{ name: 'api' }] },
    ]);
    await own.restoreDns();
  });

  test('survives a restart of the API server, and believes nothing that it says while it starts', async () => {
    const space = await own.newNamespace();
    const open = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
    await own.apply(definition('restart.example', [{ name: 'v1', served: true, storage: true, schema: open }]));
    await exits(own.verdict(['wait', 'crd/gizmos.restart.example']), 0);
    const gizmo = {
      apiVersion: 'restart.example/v1',
      kind: 'Gizmo',
      metadata: { name: 'a' },
      status: { phase: 'Failed' },
    };
    await space.apply(list(configMap('fine'), gizmo));
    const waiting = own.startVerdict(['wait', 'cm/after', '-n', 'default']);
    const going = space.startVerdict(['wait', '-f', '-', '--for', 'delete'], { input: JSON.stringify(gizmo) });
    await says(waiting, 'Missing');
    await says(going, 'Still exists');

    // The gap lasts some tens of milliseconds, so checks start all through the restart.
    const checks = [];
    const options = { kubeconfig: own.kubeconfig, namespace: space.namespace, grace: 0 };
    const outcome = () =>
      check(options).then(
        ({ status }) => status,
        (error) => (error instanceof ClusterError ? 'refused' : error),
      );
    const timer = setInterval(() => checks.length < 60 && checks.push(outcome()), 50);
    await own.restartApi().finally(() => clearInterval(timer));
    expect((await Promise.all([...checks, outcome()])).filter((one) => one !== 'refused')).toSatisfy(
      (statuses) => statuses.length > 0 && statuses.every((status) => status === 'Degraded'),
    );

    await says(waiting, 'Disconnected');
    await until(() => own.apply(configMap('after', { namespace: 'default' })));
    await exits(waiting, 0);
    expect(going.child.exitCode).toBeNull();
    await space.kubectl(['delete', 'gizmos.restart.example/a']);
    await exits(going, 0);
  });
});
