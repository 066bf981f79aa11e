import { describe, it } from 'vitest';
import { base64 } from '../support/certificate.ts';
import { cluster, hasCluster, uniqueName } from '../support/cluster.ts';
import {
  asText,
  claimSpec,
  configMap,
  definition,
  discard,
  exited,
  idle,
  manifest,
  provider,
  site,
  wave,
  workload,
} from '../support/deploying.ts';
import { faults, startFaultProxy } from '../support/fault-proxy.ts';
import { scratch } from '../support/process.ts';

const misplaced = (name, more) => idle(name, { ...more, spec: { containers: [] } });

describe.skipIf(!hasCluster).concurrent('before any write', () => {
  it('names every mistake, and writes nothing', async ({ expect }) => {
    const { apply, names } = await site();
    const old = manifest('policy/v1beta1', 'PodDisruptionBudget', 'old');
    const said = exited(await apply([configMap('fine'), misplaced('web', { annotations: wave(1) }), old]), 1);
    expect(said).toContain('Deployment/web: unknown field .spec.containers');
    expect(said).toContain('it serves PodDisruptionBudget as policy/v1');
    expect(await names('configmaps,secrets,leases')).toEqual([]);
  });

  it('drops an unknown field where validation is turned off', async ({ expect }) => {
    const { apply, find } = await site();
    const annotations = { 'argocd.argoproj.io/sync-options': 'Validate=false' };
    const said = exited(await apply([idle('web', { annotations, container: { colour: 'red' } })]));
    expect(said).toContain('dropped the unknown field .spec.template.spec.containers[name="app"].colour');
    expect(await find('deploy/web')).toBeDefined();
  });

  it('lists what needs a new namespace or CRD as unchecked, and tries it before its step', async ({
    expect,
    onTestFinished,
  }) => {
    const { apply, find } = await site();
    const [namespace, group] = [uniqueName('made'), `${uniqueName('g')}.example`];
    onTestFinished(() => discard(`ns/${namespace}`, `crd/providers.${group}`));
    const schemaWith = (field) => ({
      properties: { spec: { type: 'object', properties: { [field]: { type: 'string' } } } },
    });
    const source = (known, used) => [
      provider(group, undefined, { [used]: 'x' }),
      manifest('v1', 'ConfigMap', 'inner', { namespace }),
      definition(group, undefined, schemaWith(known)),
      manifest('v1', 'Namespace', namespace),
    ];
    const plan = exited(await apply(source('size', 'typo'), '--dry-run'));
    expect(plan).toContain(`unchecked Provider/core  (it needs CustomResourceDefinition/providers.${group} first)`);
    expect(plan).toContain(`unchecked ConfigMap/inner in ${namespace}  (it needs Namespace/${namespace} first)`);
    expect(await find(`ns/${namespace}`)).toBeUndefined();

    expect(exited(await apply(null), 1)).toContain('Provider/core: unknown field .spec.typo');
    expect(await cluster.kubectl(['get', 'cm', 'inner', '-n', namespace, '--ignore-not-found'])).toBe('');
    // A field that only the new version of the CRD has is no mistake.
    exited(await apply(source('colour', 'colour')));
    expect((await find(`providers.${group}/core`)).spec).toEqual({ colour: 'x' });
  });

  it('warns of what is bound to hang, and of nothing else', async ({ expect }) => {
    const { apply, create, namespace } = await site();
    await create(manifest('v1', 'Secret', 'database'));
    const envFrom = [
      { secretRef: { name: 'databse' } },
      { secretRef: { name: 'database' } },
      { secretRef: { name: 'maybe', optional: true } },
      { configMapRef: { name: 'own' } },
    ];
    const defaultBackend = { service: { name: 'web', port: { number: 80 } } };
    const objects = [
      configMap('own'),
      workload('Deployment', 'web', { container: { envFrom }, pod: { serviceAccountName: 'robot' } }),
      manifest('v1', 'PersistentVolumeClaim', 'data', { spec: claimSpec(`no-${namespace}`) }),
      manifest('networking.k8s.io/v1', 'Ingress', 'front', {
        spec: { ingressClassName: 'absent-class', defaultBackend },
      }),
    ];
    const warnings = exited(await apply(objects, '--dry-run')).match(/(?<=nor the source has ).*/g);
    expect(warnings.sort()).toEqual([
      'IngressClass/absent-class',
      'Secret/databse; did you mean database?',
      'Service/web',
      'ServiceAccount/robot',
      `StorageClass/no-${namespace}`,
    ]);
  });

  it('refuses another source under a default name, and a name that is not valid', async ({ expect }) => {
    const { apply, verdict } = await site();
    exited(await apply([configMap('one')]));
    const other = `${scratch({ 'app/objects.yaml': asText([configMap('two')]) })}/app`;
    expect(exited(await verdict(['apply', other]), 2)).toContain('Give this one a --name of its own');
    exited(await verdict(['apply', other, '--name', 'app']));
    expect(exited(await verdict(['apply', other, '--name', 'a,b=c']), 2)).toContain('is not a valid release name');
  });

  it("makes the release's namespace only when the source has it or the flag is given", async ({
    expect,
    onTestFinished,
  }) => {
    const [own, asked] = [uniqueName('own'), uniqueName('asked')];
    onTestFinished(() => discard(`ns/${own}`, `ns/${asked}`));
    const apply = (objects, ...flags) =>
      cluster.verdict(['apply', '-', '--name', 'app', ...flags], { input: asText(objects) });
    expect(exited(await apply([configMap('a')], '-n', asked), 2)).toContain('--create-namespace');
    exited(await apply([configMap('a')], '-n', asked, '--create-namespace'));
    exited(await apply([configMap('a'), manifest('v1', 'Namespace', own)], '-n', own));
    exited(await cluster.verdict(['delete', 'app', '-n', own, '--delete-namespaces']));
    await expect
      .poll(() => cluster.kubectl(['get', 'ns', own, '--ignore-not-found', '-o', 'jsonpath={.status.phase}']))
      .not.toBe('Active');
  });
});

describe.skipIf(!hasCluster).concurrent('diff', () => {
  it('does not say that nothing differs if the server refuses an object', async ({ expect }) => {
    const { write, verdict, folder } = await site();
    write([configMap('bad', { 'no spaces': 'x' })]);
    const said = exited(await verdict(['diff', folder]), 1);
    expect([said.includes('could not be compared'), said.includes('No differences')]).toEqual([true, false]);
    expect(JSON.parse((await verdict(['diff', folder, '-o', 'json'])).stdout).differs).toBe(true);
  });

  it('shows changes, drift and prunes, and no value of a Secret', async ({ expect }) => {
    const { apply, write, verdict, folder, kubectl } = await site();
    const source = (password, extra) => [
      manifest('v1', 'Secret', 'db', { stringData: { password, same: 'never-changes' } }),
      configMap('url', { url: `db://app:${password}@db`, size: '1' }),
      ...extra,
    ];
    exited(await apply(source('old-password', [manifest('v1', 'Secret', 'gone', { stringData: { pin: '1234' } })])));
    expect(exited(await verdict(['diff', folder]))).toContain('Secret/db: Synced');

    await kubectl(['patch', 'cm/url', '-p', '{"data":{"size":"9"}}']);
    write(source('new-password', [configMap('fresh')]));
    const said = exited(await verdict(['diff', folder, '--prune']), 1);
    expect(said).toMatch(/- {2}password: "\*\*\* \(before\)"\n\+ {2}password: "\*\*\* \(after\)"\n {3}same: "\*\*\*"/);
    expect(said).toMatch(/- {2}size: "9"\n.*\n\+ {2}size: "1"/);
    expect(said).toContain('kubectl-patch owns .data.size');
    expect(said).toContain('ConfigMap/fresh: OutOfSync, would be created');
    expect(said).toContain('Secret/gone: OutOfSync, would be deleted');
    for (const value of ['old-password', 'new-password', 'never-changes', 'pin: 1234'])
      expect(said).not.toContain(value);
    for (const value of ['old-password', 'new-password', 'never-changes', '1234'])
      expect(said).not.toContain(base64(value));
  });
});

describe.skipIf(!hasCluster).concurrent('writes', () => {
  it('masks a misspelt field of a Secret that cannot be checked yet', async ({ expect }) => {
    const { write, verdict, folder, namespace } = await site();
    const webhook = {
      name: 'secrets.test.example',
      admissionReviewVersions: ['v1'],
      sideEffects: 'None',
      clientConfig: { service: { namespace, name: 'guard' } },
      rules: [{ apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE'], resources: ['secrets'] }],
    };
    write([
      manifest('admissionregistration.k8s.io/v1', 'ValidatingWebhookConfiguration', namespace, { webhooks: [webhook] }),
      manifest('v1', 'Secret', 'db', { stringdata: { password: 'correct-horse' } }),
    ]);
    const said = exited(await verdict(['diff', folder]), 1);
    expect(said).toMatch(/\+stringdata: .\*\*\*/);
    expect(said).not.toContain('correct-horse');
  });

  it("keeps a Secret's values out of the server's refusals", async ({ expect }) => {
    const { apply } = await site();
    const objects = [
      manifest('v1', 'Secret', 'typed', { data: { pin: 918 } }),
      manifest('v1', 'Secret', 'real', { stringData: { password: 'Hunter2-Hunter2' } }),
      idle('web', { pod: { serviceAccountName: 'Hunter2-Hunter2' } }),
    ];
    const said = exited(await apply(objects), 1);
    expect(said).toMatch(/Secret\/typed: .*data\.pin/);
    expect(said).toContain('Invalid value: "***"');
    expect(said).not.toMatch(/Value:918|got |Hunter2/);
  });

  it('refuses a field conflict by its owner, unless forced', async ({ expect }) => {
    const { apply, kubectl, find } = await site();
    exited(await apply([configMap('one')]));
    await kubectl(['patch', 'cm/one', '--field-manager=tuner', '-p', '{"data":{"a":"tuned"}}']);
    expect(exited(await apply(null), 1)).toContain('ConfigMap/one: field conflict: tuner owns .data.a');
    exited(await apply(null, '--force'));
    expect((await find('cm/one')).data).toEqual({ a: '1' });
  });

  it("refuses another release's object unless forced, and that release then leaves it alone", async ({ expect }) => {
    const { apply, verdict, find, namespace } = await site();
    exited(await apply([configMap('shared')]));
    expect(exited(await apply(null, '--name', 'rival'), 1)).toContain(
      `belongs to release app in namespace ${namespace}`,
    );
    exited(await apply(null, '--name', 'rival', '--force'));
    exited(await verdict(['delete', 'app']));
    expect((await find('cm/shared')).metadata.annotations['kube-verdict/release']).toBe('rival');
  });

  it('names an immutable field, and replaces the object only with --recreate and a valid successor', async ({
    expect,
  }) => {
    const { apply, find } = await site();
    exited(await apply([idle('web')]));
    const { uid } = (await find('deploy/web')).metadata;
    const relabelled = (more) => ({ ...idle('other', more), metadata: { name: 'web' } });
    expect(exited(await apply([relabelled()]), 1)).toContain(
      'spec.selector cannot be changed. Replace the object with --recreate',
    );
    exited(await apply([relabelled({ spec: { minReadySeconds: -1 } })], '--recreate'), 1);
    expect((await find('deploy/web')).metadata.uid).toBe(uid);
    exited(await apply([relabelled()], '--recreate'));
    expect((await find('deploy/web')).spec.selector.matchLabels).toEqual({ app: 'other' });
  });

  it('sees the owner of each of many objects, in a namespace that holds more than a page', async ({ expect }) => {
    const { apply, create } = await site();
    const many = (prefix, amount, annotations) =>
      Array.from({ length: amount }, (_, index) => configMap(`${prefix}-${index}`, undefined, annotations));
    await create(
      asText([
        ...many('m', 45),
        ...['a-0', 'z-0'].map((name) => configMap(name, undefined, { 'meta.helm.sh/release-name': 'old' })),
      ]),
    );
    const said = exited(await apply([...many('a', 10), ...many('z', 10)]), 1);
    expect(said.match(/\S+(?= belongs to Helm release old)/g)).toEqual(['ConfigMap/a-0', 'ConfigMap/z-0']);
  });

  it('has no conflict over the rules that Kubernetes aggregates', async ({ expect, onTestFinished }) => {
    const { apply, namespace, find } = await site();
    const role = (name, more) => manifest('rbac.authorization.k8s.io/v1', 'ClusterRole', `${namespace}-${name}`, more);
    onTestFinished(() => discard(`clusterrole/${namespace}-part`, `clusterrole/${namespace}-whole`));
    const part = role('part', { rules: [{ apiGroups: ['none.example'], resources: ['things'], verbs: ['get'] }] });
    part.metadata.labels = { of: namespace };
    const whole = role('whole', {
      rules: [],
      aggregationRule: { clusterRoleSelectors: [{ matchLabels: { of: namespace } }] },
    });
    exited(await apply([part, whole]));
    await expect.poll(async () => (await find(`clusterrole/${namespace}-whole`)).rules).toHaveLength(1);
    expect(exited(await apply(null))).toContain('2 unchanged');
  });

  it('removes a key that has left stringData', async ({ expect }) => {
    const { apply, find } = await site();
    exited(await apply([manifest('v1', 'Secret', 'db', { stringData: { a: 'x', b: 'y' } })]));
    exited(await apply([manifest('v1', 'Secret', 'db', { stringData: { a: 'x' } })]));
    expect((await find('secret/db')).data).toEqual({ a: base64('x') });
  });

  it('rides out passing errors, and exits 4 where it is not allowed', async ({ expect, onTestFinished }) => {
    const { write, startApply, names, history, apply } = await site();
    const proxy = await startFaultProxy(cluster.kubeconfig);
    onTestFinished(() => proxy.close());
    const rules = ['leases', 'secrets', 'configmaps'].flatMap((plural) =>
      [faults.loseAnswer(), faults.status(503), faults.status(429), faults.reset()].map((fault) =>
        proxy.inject(({ method, path, query }) => method !== 'GET' && !query.dryRun && path.includes(plural), fault, {
          times: 1,
        }),
      ),
    );
    write([configMap('one'), configMap('two', undefined, wave(1))]);
    exited(await startApply([], { KUBECONFIG: proxy.kubeconfig }).done);
    expect(rules.map(({ hits }) => hits)).not.toContain(0);
    expect(await names('configmaps,leases')).toEqual(['configmap/one', 'configmap/two']);
    expect(await history()).toMatchObject([{ revision: 1, status: 'deployed' }]);
    expect(exited(await apply(null, '--as', 'nobody'), 4)).toContain('User "nobody" cannot');
  });
});
