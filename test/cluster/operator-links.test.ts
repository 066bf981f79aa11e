import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { cluster, hasCluster, IMAGE, uniqueName } from '../support/cluster.ts';
import { scratch, verdict } from '../support/process.ts';
import { exits } from './wait/objects.ts';

// No operator runs here: the definitions keep whatever they are given, so each status is written with its object.

const PLATFORM = `${uniqueName('platform')}.example.com`;
const KINDS = {
  Application: ['argoproj.io', 'Namespaced'],
  Kustomization: ['kustomize.toolkit.fluxcd.io', 'Namespaced'],
  HelmRelease: ['helm.toolkit.fluxcd.io', 'Namespaced'],
  GitRepository: ['source.toolkit.fluxcd.io', 'Namespaced'],
  ExternalSecret: ['external-secrets.io', 'Namespaced'],
  ClusterSecretStore: ['external-secrets.io', 'Cluster'],
  IngressRoute: ['traefik.io', 'Namespaced'],
  Middleware: ['traefik.containo.us', 'Namespaced'],
  KafkaTopic: ['kafka.strimzi.io', 'Namespaced'],
  Kafka: ['kafka.strimzi.io', 'Namespaced'],
  StrimziPodSet: ['core.strimzi.io', 'Namespaced'],
  NodePool: ['karpenter.sh', 'Cluster'],
  EC2NodeClass: ['karpenter.k8s.aws', 'Cluster'],
  Database: [PLATFORM, 'Namespaced'],
  XDatabase: [PLATFORM, 'Cluster'],
  Widget: [PLATFORM, 'Namespaced'],
  Gear: [PLATFORM, 'Namespaced'],
};

const definitions = Object.entries(KINDS).map(([kind, [group, scope]]) => {
  const plural = `${kind.toLowerCase().replace(/y$/, 'ie').replace(/s$/, 'se')}s`;
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.${group}` },
    spec: { group, scope, names: { kind, plural }, versions: [{ name: 'v1', served: true, storage: true, schema }] },
  };
});
const names = definitions.map(({ metadata }) => `crd/${metadata.name}`);

const list = (items) => ({ apiVersion: 'v1', kind: 'List', items });
const object = (kind, name, spec, status) => ({
  apiVersion: `${KINDS[kind][0]}/v1`,
  kind,
  metadata: { name },
  spec,
  status,
});
const ready = (status, reason) => ({ conditions: [{ type: 'Ready', status, reason }] });
const stalled = (message) => ({ conditions: [{ type: 'Stalled', status: 'True', message }] });

function deploymentNeeding(secret) {
  const labels = { app: 'web' };
  const container = {
    name: 'main',
    image: IMAGE,
    command: ['sleep', '600'],
    envFrom: [{ secretRef: { name: secret } }],
  };
  const spec = {
    selector: { matchLabels: labels },
    template: { metadata: { labels }, spec: { containers: [container] } },
  };
  return { apiVersion: 'apps/v1', kind: 'Deployment', metadata: { name: 'web' }, spec };
}

function cataloguedIn(namespace) {
  const labels = { 'strimzi.io/cluster': 'bus', 'strimzi.io/kind': 'Kafka' };
  const inKafka = (kind, name, status) => ({ ...object(kind, name, {}, status), metadata: { name, labels } });
  const route = (name, service) =>
    object('IngressRoute', name, { routes: [{ services: [{ name: service }], middlewares: [{ name: 'auth' }] }] });
  const nodeClassRef = { group: 'karpenter.k8s.aws', kind: 'EC2NodeClass', name: namespace };
  return [
    {
      apiVersion: 'v1',
      kind: 'Service',
      metadata: { name: 'docs' },
      spec: { type: 'ExternalName', externalName: 'docs.example.com' },
    },
    object('Middleware', 'auth', {}),
    route('docs', 'docs'),
    route('misspelt', 'dogs'),
    inKafka('KafkaTopic', 'orders'),
    object('Kafka', 'bus', {}, ready('True')),
    inKafka('StrimziPodSet', 'brokers', stalled('no such broker')),
    object('NodePool', namespace, { template: { spec: { nodeClassRef } } }, ready('False')),
    object(
      'EC2NodeClass',
      namespace,
      {},
      { conditions: ['Ready', 'SubnetsReady'].map((type) => ({ type, status: 'False' })) },
    ),
  ];
}

function objectsIn(namespace) {
  const synced = { health: { status: 'Healthy' }, sync: { status: 'Synced' } };
  const application = (name, server, resource) =>
    object(
      'Application',
      name,
      { destination: { server } },
      { ...synced, resources: [{ version: 'v1', namespace, status: 'Synced', ...resource }] },
    );
  const web = { group: 'apps', kind: 'Deployment', name: 'web' };
  const source = (name) => ({ sourceRef: { kind: 'GitRepository', name } });
  const composite = { apiVersion: `${PLATFORM}/v1`, kind: 'XDatabase', name: namespace };
  return [
    deploymentNeeding('keys'),
    object(
      'ExternalSecret',
      'keys',
      { secretStoreRef: { kind: 'ClusterSecretStore', name: namespace } },
      ready('False', 'SecretSyncedError'),
    ),
    object('ClusterSecretStore', namespace, {}, ready('False', 'InvalidProviderConfig')),
    application('shop', 'https://kubernetes.default.svc', web),
    application('remote', 'https://east.example.com', web),
    application('emptied', 'https://kubernetes.default.svc', { ...web, name: 'gone' }),
    object('GitRepository', 'fleet', {}, stalled('no such branch')),
    object('Kustomization', 'base', source('fleet'), ready('False', 'ArtifactFailed')),
    object('Kustomization', 'tenants', { dependsOn: [{ name: 'base' }] }, ready('False', 'DependencyNotReady')),
    object('Kustomization', 'misspelt', source('fleat'), ready('False', 'ArtifactFailed')),
    object('Database', 'orders', { compositionRef: { name: 'small' }, resourceRef: composite }, ready('True')),
    object('XDatabase', namespace, { compositionRef: { name: 'small' } }, stalled('no such size')),
    object('Widget', 'silent', {}),
    ...cataloguedIn(namespace),
  ];
}

describe.skipIf(!hasCluster)('links between custom resources, live', () => {
  let space = null;
  const check = async (target) =>
    JSON.parse((await space.verdict(['check', target, '--grace', '0s', '-o', 'json'])).stdout).resources[0];

  beforeAll(async () => {
    [space] = await Promise.all([cluster.newNamespace('links'), cluster.apply(list(definitions))]);
    // Established is not enough: kubectl needs them in discovery, which follows later.
    await exits(cluster.verdict(['wait', ...names]), 0);
    await space.apply(list(objectsIn(space.namespace)));
    const { apiVersion, kind, metadata } = await space.get(`widget.${PLATFORM}/silent`);
    const ownerReferences = [{ apiVersion, kind, name: metadata.name, uid: metadata.uid }];
    await space.apply({
      ...object('Gear', 'cog', {}, { phase: 'Failed' }),
      metadata: { name: 'cog', ownerReferences },
    });
    const reason = '{.items[0].status.containerStatuses[0].state.waiting.reason}';
    const isStuck = async () =>
      expect(await space.kubectl(['get', 'pods', '-o', `jsonpath=${reason}`])).toBe('CreateContainerConfigError');
    await vi.waitFor(isStuck, { timeout: 120_000, interval: 500 });
  });

  afterAll(() => cluster.kubectl(['delete', '--wait=false', '--ignore-not-found', ...names]));

  test.each([
    ['application.argoproj.io/shop', 'ClusterSecretStore', 'InvalidProviderConfig'],
    ['application.argoproj.io/emptied', 'Deployment', 'Does not exist'],
    ['kustomization/tenants', 'GitRepository', 'no such branch'],
    ['kustomization/misspelt', 'Kustomization', 'GitRepository fleat does not exist; did you mean fleet?'],
    ['ingressroute/misspelt', 'IngressRoute', 'Service dogs does not exist; did you mean docs?'],
    ['kafkatopic/orders', 'StrimziPodSet', 'no such broker'],
    [`database.${PLATFORM}/orders`, 'XDatabase', 'no such size'],
    [`widget.${PLATFORM}/silent`, 'Gear', 'Failed'],
  ])('%s leads to a %s', async (target, kind, words) => {
    expect((await check(target)).cause).toMatchObject({ kind, message: expect.stringContaining(words) });
  });

  test.concurrent.each([
    ['Kustomization', 'main@sha1:0000000000', 'main@sha1:4f2a9c1d3e', '4f2a9c1'],
    ['HelmRelease', '1.0.0', '1.1.0', '1.1.0'],
  ])('--revision holds a %s past the failure of an earlier one', async (kind, earlier, later, wanted) => {
    const at = (revision, status) =>
      space.apply(
        object(kind, 'held', {}, { ...status, lastAttemptedRevision: revision, lastAppliedRevision: revision }),
      );
    await at(earlier, stalled('broken before'));
    const wait = space.startVerdict(['wait', `${kind.toLowerCase()}/held`, '--revision', wanted, '--timeout', '2m']);
    await vi.waitFor(() => expect(wait.output.stderr).toContain(`and not at ${wanted}`), { timeout: 60_000 });
    await at(later, ready('True', 'Succeeded'));
    expect(await wait.done).toMatchObject({ code: 0 });
  });

  test("another cluster's Deployment is not taken for the one here", async () => {
    expect(await check('application.argoproj.io/remote')).toMatchObject({ status: 'Healthy', children: [] });
  });

  test('a cluster-scoped object leads to one in another group', async () => {
    expect((await check(`nodepool/${space.namespace}`)).cause.kind).toBe('EC2NodeClass');
  });

  test("a Traefik route may use a Middleware of Traefik's older group", async () => {
    const { status, children } = await check('ingressroute/docs');
    expect([status, ...children.map(({ kind }) => kind)].sort()).toEqual(['Healthy', 'Middleware', 'Service']);
  });

  test('a snapshot keeps the links', async () => {
    const { stdout } = await space.verdict(['snapshot', 'application.argoproj.io/shop', 'kustomization/tenants']);
    const replay = await verdict(['check', '--from', scratch({ 'saved.json': stdout }), '--grace', '0s', '-o', 'json']);
    expect(JSON.parse(replay.stdout).resources.map(({ cause }) => cause.kind)).toEqual([
      'ClusterSecretStore',
      'GitRepository',
    ]);
  });
});
