import { describe, expect, test, vi } from 'vitest';
import { cluster, hasCluster, scenario, uniqueName } from '../support/cluster.ts';
import { deployment, exits, grant, list, PROBE, podSpec, reportIn, SERVE, service } from './wait/objects.ts';

const preflight = (space, source, ...flags) =>
  space.verdict(['preflight', '-', ...flags], { input: typeof source === 'string' ? source : JSON.stringify(source) });

const idle = (name, container) => deployment(name, podSpec(SERVE, container), { replicas: 0 });

const tryCreating = (space, input) =>
  space.kubectl(['create', '--dry-run=server', '--validate=false', '-f', '-'], { input }).catch(String);

/** Each pod fails the preflight exactly if the API server refuses to create it. */
async function compareWithServer(space, specs, diagnosis) {
  const pods = specs.map((spec, index) => ({ apiVersion: 'v1', kind: 'Pod', metadata: { name: `p${index}` }, spec }));
  const input = JSON.stringify(list(...pods));
  const said = await tryCreating(space, input);
  const refused = pods.map(({ metadata }) => metadata.name).filter((name) => said.includes(`"${name}" is`));
  const { resources } = reportIn(await exits(preflight(space, input, '-o', 'json'), 1));
  const failed = resources.filter(({ cause }) => cause?.diagnosis === diagnosis).map(({ name }) => name);
  expect(failed.sort(), said).toEqual(refused.sort());
  expect(refused.length).toBeLessThan(pods.length);
}

describe.skipIf(!hasCluster).concurrent('preflight', () => {
  test('names a missing StorageClass, writes nothing, and apply warns of the same', async () => {
    const space = await cluster.newNamespace('preflight');
    const input = scenario('sts-missing-storageclass');
    const { stdout } = await exits(preflight(space, input), 1);
    expect(stdout).toContain('Neither the cluster nor the source has StorageClass/standrad');
    expect(await space.kubectl(['get', 'sts,svc,secrets,leases', '-o', 'name'])).toBe('');
    const applied = await exits(space.verdict(['apply', '-', '--dry-run'], { input }), 0);
    expect(applied.stderr).toContain('will not work: Neither the cluster nor the source has StorageClass/standrad');
  });

  test('finds the class in a custom resource whose CRD comes with it', async () => {
    const space = await cluster.newNamespace('preflight');
    const group = `${uniqueName('stores')}.example.com`;
    const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
    const versions = [{ name: 'v1', served: true, storage: true, schema }];
    const claim = { spec: { storageClassName: 'standrad', resources: { requests: { storage: '1Gi' } } } };
    const store = {
      apiVersion: `${group}/v1`,
      kind: 'Store',
      metadata: { name: 's' },
      spec: { volumeClaimTemplate: claim },
    };
    const crd = {
      apiVersion: 'apiextensions.k8s.io/v1',
      kind: 'CustomResourceDefinition',
      metadata: { name: `stores.${group}` },
      spec: { group, scope: 'Namespaced', names: { kind: 'Store', plural: 'stores' }, versions },
    };
    expect(reportIn(await exits(preflight(space, list(crd, store), '-o', 'json'), 1)).causes).toMatchObject([
      { kind: 'Store', reason: 'StorageClassMissing', severity: 'failure' },
    ]);
    expect((await exits(preflight(space, store), 1)).stdout).toContain('does not serve Store');
  });

  test("checks an upgrade of kubectl's objects with no flag, and leaves them as they are", async () => {
    const space = await cluster.newNamespace('preflight');
    await space.apply(list(idle('web', PROBE), service('web')));
    const before = (await space.get('deploy/web')).spec;
    // Beside kubectl's httpGet, this second handler would be refused.
    const upgrade = idle('web', { readinessProbe: { tcpSocket: { port: 8080 } } });
    expect((await exits(preflight(space, list(upgrade, service('web'))), 0)).stdout).toContain(
      'No problems in 2 objects',
    );
    // So would a second port with no name.
    await exits(preflight(space, list(idle('web', PROBE), service('web', 9090, 8080))), 0);
    const renamed = { ...idle('api'), metadata: { name: 'web' } };
    expect((await exits(preflight(space, renamed), 1)).stdout).toContain('spec.selector cannot be changed');
    expect((await exits(preflight(space, idle('web', { imagePolicy: 'Never' })), 1)).stdout).toContain('unknown field');
    expect((await space.get('deploy/web')).spec).toEqual(before);
  });

  test.each([
    ['an amount is not valid', idle('web', { resources: { limits: { memory: '1GB' } } })],
    ['a value is not valid base64', { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'db' }, data: { a: 'b!' } }],
  ])('fails where %s, which the server reports as its own fault', async (words, object) => {
    const space = await cluster.newNamespace('preflight');
    expect((await exits(preflight(space, object), 1)).stdout).toContain(words);
    expect((await exits(space.verdict(['apply', '-'], { input: JSON.stringify(object) }), 1)).stderr).toContain(words);
  });

  test('with read access alone does the rest, says so, and never prints a value', async () => {
    const space = await cluster.newNamespace('preflight');
    const rules = [{ apiGroups: ['', 'apps'], resources: ['configmaps', 'deployments'], verbs: ['get', 'list'] }];
    const reader = await grant(space, 'reader', rules);
    await space.apply({
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: { name: 'db' },
      stringData: { pasword: 'hunter2hunter2' },
    });
    const env = [{ name: 'A', valueFrom: { secretKeyRef: { name: 'db', key: 'password' } } }];
    const web = deployment('web', podSpec(SERVE, { env, envFrom: [{ configMapRef: { name: 'settings' } }] }));
    const limited = await exits(preflight(space, web, '-o', 'json', ...reader), 1);
    expect(reportIn(limited).causes.map(({ reason }) => reason)).toEqual(['ConfigMapMissing']);
    expect(limited.stderr).toMatch(/dry run did not check 1 object.*Could not read .*secrets/s);
    expect((await exits(preflight(space, web, '--as', 'nobody'), 4)).stderr).toContain('Nothing could be checked');
    const full = await exits(preflight(space, web), 1);
    expect(full.stdout).toContain('Secret db has no key password; did you mean pasword?');
    expect(full.stdout + full.stderr).not.toMatch(/hunter2|aHVudGVy/);
  });

  test.each(['baseline', 'restricted'])('agrees with the server on Pod Security %s', async (level) => {
    const space = await cluster.newNamespace('preflight');
    await cluster.kubectl(['label', 'namespace', space.namespace, `pod-security.kubernetes.io/enforce=${level}`]);
    // Admission reads the label from a cache.
    const hostPod = {
      apiVersion: 'v1',
      kind: 'Pod',
      metadata: { name: 'host' },
      spec: podSpec(SERVE, {}, { hostPID: true }),
    };
    await vi.waitFor(
      async () => expect(await tryCreating(space, JSON.stringify(hostPod))).toContain('violates PodSecurity'),
      {
        timeout: 120_000,
        interval: 500,
      },
    );
    const drop = ['ALL'];
    const variant = ({ pod, security, container, ...spec } = {}) =>
      podSpec(
        SERVE,
        { securityContext: { allowPrivilegeEscalation: false, capabilities: { drop }, ...security }, ...container },
        { securityContext: { runAsNonRoot: true, seccompProfile: { type: 'RuntimeDefault' }, ...pod }, ...spec },
      );
    const variants = [
      {},
      { hostNetwork: true },
      { hostPID: true },
      { hostIPC: true },
      { volumes: [{ name: 'a', hostPath: { path: '/tmp' } }] },
      { volumes: [{ name: 'a', nfs: { server: 'nfs', path: '/' } }] },
      { volumes: [{ name: 'a', emptyDir: {} }] },
      { initContainers: [{ name: 'init', image: 'a' }] },
      { pod: { sysctls: [{ name: 'net.core.somaxconn', value: '1' }] } },
      { pod: { sysctls: [{ name: 'net.ipv4.tcp_fin_timeout', value: '1' }] } },
      { pod: { runAsNonRoot: undefined } },
      { pod: { runAsNonRoot: undefined }, security: { runAsNonRoot: true } },
      { pod: { runAsNonRoot: false }, security: { runAsNonRoot: true } },
      { pod: { runAsUser: 0 } },
      { pod: { seccompProfile: undefined } },
      { pod: { seLinuxOptions: { type: 'spc_t' } } },
      { pod: { seLinuxOptions: { level: 's0' } } },
      { security: { privileged: true, allowPrivilegeEscalation: true } },
      { security: { allowPrivilegeEscalation: undefined } },
      { security: { capabilities: { drop, add: ['NET_BIND_SERVICE'] } } },
      { security: { capabilities: { drop, add: ['CHOWN'] } } },
      { security: { capabilities: { drop, add: ['NET_ADMIN'] } } },
      { security: { capabilities: { drop: ['all'] } } },
      { security: { seccompProfile: { type: 'Unconfined' } } },
      { security: { appArmorProfile: { type: 'Unconfined' } } },
      { container: { ports: [{ containerPort: 80, hostPort: 80 }] } },
      { container: { readinessProbe: { tcpSocket: { host: 'db', port: 80 } } } },
    ];
    await compareWithServer(space, variants.map(variant), 'PodSecurityRefuses');
  });

  test('agrees with the server on a LimitRange', async () => {
    const space = await cluster.newNamespace('preflight');
    const ofContainer = {
      min: { memory: '8Mi' },
      max: { memory: '64Mi' },
      default: { memory: '32Mi' },
      maxLimitRequestRatio: { memory: '4' },
    };
    const limits = [
      { type: 'Container', ...ofContainer },
      { type: 'Pod', max: { memory: '80Mi' } },
    ];
    await space.apply({ apiVersion: 'v1', kind: 'LimitRange', metadata: { name: 'sizes' }, spec: { limits } });
    const sized = ([request, limit]) =>
      podSpec(SERVE, { resources: { requests: { memory: request }, limits: { memory: limit } } });
    const sizes = [[], ['8Mi'], ['4Mi', '8Mi'], ['48Mi'], [undefined, '64Mi'], [undefined, '65Mi'], ['8Mi', '40Mi']];
    const three = { containers: ['a', 'b', 'c'].map((name) => ({ name, image: 'a' })) };
    await compareWithServer(space, [...sizes.map(sized), three], 'LimitRangeRefuses');
  });
});
