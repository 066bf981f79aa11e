import { rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, it } from 'vitest';
import { decodeHead, decodeRender, encodeHead, encodeRender, partNames } from '../../src/releases/record-secrets.ts';
import { apply as applyTask, packageFiles, serial } from '../sources/kudo/packages.ts';
import { application, fileOf, gitRepository } from '../sources/support.ts';
import { cluster, hasCluster, tool, uniqueName } from '../support/cluster.ts';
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
} from '../support/deploying.ts';
import { succeed } from '../support/process.ts';

const secret = (name, stringData, rest = {}) => manifest('v1', 'Secret', name, { stringData, ...rest });
const decoded = ({ data }) => Object.fromEntries(Object.entries(data).map(([key, value]) => [key, atob(value)]));

/** A site that can give objects owners. A PVC that names a volume counts as bound. */
async function owningSite() {
  const here = await site();
  const createOwned = async (object, owner) => {
    const { apiVersion, kind, metadata } = await here.find(owner);
    const ownerReferences = [{ apiVersion, kind, name: metadata.name, uid: metadata.uid }];
    await here.create({ ...object, metadata: { ...object.metadata, ownerReferences } });
  };
  const pvc = (name) =>
    manifest('v1', 'PersistentVolumeClaim', name, { spec: { ...claimSpec(''), volumeName: uniqueName('pv') } });
  return { ...here, createOwned, pvc };
}

/** Makes the records of release `app` what the first released version wrote. */
async function ageRecords({ get, create }) {
  const { items } = await get('secrets');
  for (const head of items.filter(({ type }) => type === 'kube-verdict/release')) {
    const record = decodeHead(head);
    const parts = partNames(record).map((name) => items.find(({ metadata }) => metadata.name === name));
    const { render, secrets } = encodeRender(record, { ...decodeRender(record, parts), values: undefined });
    const objects = record.objects.map((owned) => ({ ...owned, adopted: undefined }));
    await create({ apiVersion: 'v1', kind: 'List', items: [...secrets, encodeHead({ ...record, objects, render })] });
  }
}

function writeKudo({ write }, tasks, templates) {
  const plans = { deploy: serial(...tasks.map(({ name }) => name)) };
  for (const [path, text] of Object.entries(packageFiles({ tasks, plans, templates }))) write(text, path);
}

describe.skipIf(!hasCluster).concurrent('a bound PVC', () => {
  it('keeps any object at the top of its chain of owners, on every path', async ({ expect, onTestFinished }) => {
    const { apply, verdict, createOwned, pvc, find, namespace } = await owningSite();
    const group = `${uniqueName('g')}.example`;
    // Other tests follow the owners of every PVC, so the chain is cut before its kind goes.
    onTestFinished(() => discard('-n', namespace, 'cm/middle', `crd/providers.${group}`));
    const frozen = (a) => ({ ...configMap('frozen', { a }), immutable: true });
    const hook = configMap('hook', undefined, { 'helm.sh/hook': 'pre-install,pre-upgrade' });
    const base = [configMap('one'), definition(group)];
    exited(await apply(base));
    exited(await apply([...base, provider(group), frozen('1'), hook]));
    await createOwned({ ...provider(group), metadata: { name: 'disk' } }, `providers.${group}/core`);
    await createOwned(configMap('middle'), `providers.${group}/disk`);
    await createOwned(pvc('deep'), 'cm/middle');
    await createOwned(pvc('of-frozen'), 'cm/frozen');
    await createOwned(pvc('of-hook'), 'cm/hook');
    const { uid } = (await find('cm/hook')).metadata;

    const kept = 'Kept Provider/core: the bound PVC deep would be deleted with it';
    expect(exited(await apply([...base, frozen('2')], '--recreate'), 1)).toContain('the bound PVC of-frozen would');
    expect(exited(await verdict(['rollback', 'app']))).toContain(kept);
    const said = exited(await apply([configMap('two'), hook], '--prune', '--delete-crds'));
    expect(said).toContain(kept);
    expect(said).toContain(`providers.${group}: the bound PVC deep would`);
    expect(exited(await verdict(['delete', 'app']))).toContain(kept);
    expect((await find('cm/hook')).metadata.uid).toBe(uid);
    expect(await find(`providers.${group}/core`)).toBeDefined();
  });

  it('keeps the owner of its Namespace, but not that of an ephemeral volume', async ({ expect, onTestFinished }) => {
    const { apply, createOwned, pvc, find, verdict } = await owningSite();
    const tenant = uniqueName('tenant');
    onTestFinished(() => discard(`clusterrole/${tenant}`, `ns/${tenant}`));
    exited(await apply([idle('web'), manifest('rbac.authorization.k8s.io/v1', 'ClusterRole', tenant)]));
    await createOwned(manifest('v1', 'Namespace', tenant), `clusterrole/${tenant}`);
    await cluster.apply({ ...pvc('data'), metadata: { name: 'data', namespace: tenant } });
    const spec = { ...idle('web').spec.template.spec, schedulerName: 'none' };
    await createOwned(manifest('v1', 'Pod', 'worker', { spec }), 'deploy/web');
    await createOwned(pvc('worker-scratch'), 'pod/worker');

    expect(exited(await verdict(['delete', 'app']))).toContain(`Kept ClusterRole/${tenant}: the bound PVC data would`);
    expect(await find('deploy/web')).toBeUndefined();
  });

  it('that cannot be seen keeps what may own it', async ({ expect, onTestFinished }) => {
    const { apply, verdict, kubectl, create, createOwned, pvc, find, names, namespace } = await owningSite();
    const group = `${uniqueName('g')}.example`;
    onTestFinished(() => discard('-n', namespace, 'sa/middle', `crd/providers.${group}`));
    await create(definition(group));
    // The role needs the kind in discovery, which follows Established.
    await expect.poll(() => names(`providers.${group}`)).toEqual([]);
    const allow = async (role, resources) => {
      await kubectl(['create', 'role', role, '--verb=*', `--resource=${resources}`]);
      await kubectl(['create', 'rolebinding', role, '--role', role, '--user=ci']);
    };
    await allow('ci', `secrets,leases,configmaps,providers.${group}`);
    exited(await apply([configMap('one'), configMap('two'), provider(group)]));
    await createOwned(manifest('v1', 'ServiceAccount', 'middle'), `providers.${group}/core`);
    await createOwned(pvc('data'), 'sa/middle');

    expect(exited(await apply([configMap('one')], '--prune', '--as=ci'))).toMatch(
      /Kept Provider\/core: .* cannot be checked .*cannot list resource "persistentvolumeclaims"/,
    );
    await allow('pvcs', 'persistentvolumeclaims');
    await expect
      .poll(async () => exited(await verdict(['delete', 'app', '--as=ci']), 4))
      .toContain('cannot get resource "serviceaccounts"');
    expect(await names('configmaps')).toEqual(['configmap/one']);
    expect(await find(`providers.${group}/core`)).toBeDefined();
    exited(await verdict(['delete', 'app', '--as=ci', '--delete-claims']));
    expect(await find(`providers.${group}/core`)).toBeUndefined();
  });

  it('that cannot be seen outlives the ConfigMap that owns it, with a warning', async ({ expect }) => {
    const { apply, kubectl, createOwned, pvc, find, names } = await owningSite();
    await kubectl(['create', 'role', 'ci', '--verb=*', '--resource=secrets,leases,configmaps']);
    await kubectl(['create', 'rolebinding', 'ci', '--role', 'ci', '--user=ci']);
    exited(await apply([configMap('one'), configMap('owner')]));
    await createOwned(pvc('data'), 'cm/owner');
    expect(exited(await apply([configMap('one')], '--prune', '--as=ci'))).toMatch(
      /Could not check whether a bound PVC depends on ConfigMap\/owner: .*cannot list/,
    );
    expect(await names('configmaps')).toEqual(['configmap/one']);
    const { metadata } = await find('pvc/data');
    expect([metadata.ownerReferences, metadata.deletionTimestamp]).toEqual([undefined, undefined]);
  });

  it("and a Secret with someone else's keys outlive a KUDO Delete task", async ({ expect }) => {
    const here = await owningSite();
    const { apply, create, createOwned, pvc, names } = here;
    const objects = [idle('owner'), idle('plain'), secret('db', { key: 'by hand' })];
    await create(asText(objects));
    await createOwned(pvc('data'), 'deploy/owner');
    const tasks = [applyTask('app', 'app.yaml'), { name: 'tidy', kind: 'Delete', spec: { resources: ['old.yaml'] } }];
    writeKudo(here, tasks, { 'app.yaml': asText([configMap('app')]), 'old.yaml': asText(objects) });
    exited(await apply(null));
    expect(await names('deployments')).toEqual(['deployment.apps/owner']);
    expect(await names('secrets')).toContain('secret/db');
  });
});

describe.skipIf(!hasCluster).concurrent('a source with a part that was not read', () => {
  const [web, db] = [[configMap('web')], [configMap('db')]];
  const REFUSAL = 'A prune would delete ConfigMap/db, but the source may be incomplete';

  it('is not pruned, until the part is restored, removed or allowed', async ({ expect }) => {
    const { apply, write, folder, names, verdict } = await site();
    write('replicas: 2\n', 'values.yaml');
    write(db, 'db.yaml');
    exited(await apply([...web, configMap('old')]));
    exited(await apply(web, '--prune'));

    write('$ANSIBLE_VAULT;1.1;AES256\n6231336539666234306139\n', 'db.yaml');
    expect(exited(await apply(null, '--prune'), 2)).toContain(`${REFUSAL}: nothing usable was read from db.yaml.`);
    expect(exited(await verdict(['diff', folder, '--prune']), 1)).not.toContain('would be deleted');
    // An apply without a prune must not make the file look harmless.
    write('404: Not Found', 'db.yaml');
    exited(await apply(null));
    exited(await apply(null, '--prune'), 2);
    rmSync(join(folder, 'db.yaml'));
    symlinkSync('../gone', join(folder, 'linked'));
    exited(await apply(null, '--prune'), 2);
    expect(await names('configmaps')).toEqual(['configmap/db', 'configmap/web']);
    exited(await apply(null, '--prune', '--allow-skipped-files'));
    expect(await names('configmaps')).toEqual(['configmap/web']);
  });

  it.for([
    [
      'a kustomization',
      'base/db.yaml',
      ({ write }) => {
        write('resources: [web.yaml, base]\n', 'kustomization.yaml');
        write('resources: [db.yaml]\n', 'base/kustomization.yaml');
        write(web, 'web.yaml');
      },
    ],
    ['a chart', 'templates/db.yaml', ({ writeChart }) => writeChart(web)],
    [
      'a KUDO package',
      'templates/db.yaml',
      (here) => writeKudo(here, [applyTask('app', 'web.yaml', 'db.yaml')], { 'web.yaml': asText(web) }),
    ],
  ])('is not pruned when it is %s', async ([, file, prepare], { expect }) => {
    const here = await site();
    const { write, find, withHelm, startApply } = here;
    const run = () => startApply(['--prune'], { PATH: `${process.env.VERDICT_TEST_TOOLS}:${withHelm(4).PATH}` }).done;
    prepare(here);
    write(db, file);
    exited(await run());
    write('', file);
    expect(exited(await run(), 2)).toContain(`${REFUSAL}: nothing usable was read from ${file}.`);
    expect(await find('cm/db')).toBeDefined();
  });

  it('is not pruned when it is a child Application that prunes by itself', async ({ expect }) => {
    const { verdict, namespace, find } = await site();
    const repo = gitRepository({ 'web.yaml': asText(web), 'db.yaml': asText(db) });
    const app = (name, source) =>
      application(name, {
        destination: { server: 'https://kubernetes.default.svc', namespace },
        source: { repoURL: source.url, path: '.' },
        syncPolicy: { automated: { prune: true } },
      });
    const root = fileOf(app('root', gitRepository({ 'shop.yaml': asText([app('shop', repo)]) })));
    exited(await verdict(['apply', root, '--settle=0']));
    repo.commit({ 'db.yaml': 'version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12\n' });
    expect(exited(await verdict(['apply', root, '--settle=0']), 2)).toContain(REFUSAL);
    expect(exited(await verdict(['delete', 'root', '--dry-run']))).toMatch(
      /Release shop\n {4}delete +ConfigMap\/db.*delete +release\/root/s,
    );
    expect(await find('cm/db')).toBeDefined();
  });
});

describe.skipIf(!hasCluster).concurrent('an object that existed before the release', () => {
  it('is named at the takeover, and then kept', async ({ expect }) => {
    const { apply, verdict, create, find } = await site();
    const hook = { 'helm.sh/hook': 'pre-install', 'helm.sh/hook-delete-policy': 'hook-succeeded' };
    await create(asText([secret('db', { backup: 'irreplaceable' }), configMap('hook', { own: '1' }), idle('web')]));
    const objects = [
      configMap('one'),
      secret('db', { password: 'new' }),
      configMap('hook', undefined, hook),
      idle('web'),
    ];
    expect(exited(await apply(objects, '--dry-run'))).toContain('take over Secret/db');
    expect(exited(await apply(objects))).toContain('Taking over 3 objects that this release did not create');
    expect(await find('cm/hook')).toBeDefined();

    const retyped = secret('db', { password: 'new' }, { type: 'example.com/other' });
    expect(exited(await apply([retyped], '--recreate', '--force'), 1)).toContain(
      'the source does not have its key backup',
    );
    expect(exited(await apply([configMap('one')], '--prune'))).toContain(
      'Kept Secret/db: this release did not create it',
    );
    exited(await verdict(['delete', 'app']));
    expect(decoded(await find('secret/db')).backup).toBe('irreplaceable');
    expect(await find('deploy/web')).toBeDefined();

    exited(await apply([secret('db', { password: 'new' })]));
    exited(await verdict(['delete', 'app', '--delete-kept']));
    expect(await find('secret/db')).toBeUndefined();
  });

  it('keeps the keys of a hand-made Secret through --adopt', async ({ expect }) => {
    const { apply, verdict, create, find } = await site();
    const byHand = (name) => secret(name, { backup: 'irreplaceable', password: 'old' });
    await create(asText([byHand('db'), byHand('hook')]));
    const retyped = secret('db', { password: 'new' }, { type: 'example.com/other' });
    expect(exited(await apply([retyped], '--adopt', '--recreate'), 1)).toContain('does not have its key backup');

    const annotations = { 'helm.sh/hook': 'pre-install,pre-upgrade' };
    const objects = [secret('db', { password: 'new' }), secret('hook', { password: 'new' }, { annotations })];
    expect(exited(await apply(objects, '--adopt'))).toContain('Secret/db keeps its key backup');
    exited(await apply([...objects, configMap('more')]));
    exited(await verdict(['delete', 'app']));
    for (const name of ['db', 'hook'])
      expect(decoded(await find(`secret/${name}`))).toEqual({ backup: 'irreplaceable', password: 'new' });
  });

  it.for(['a new', 'an older'])('is deleted by %s record only if it was adopted', async (age, { expect }) => {
    const here = await site();
    const { apply, verdict, create, names } = here;
    await create(asText([configMap('adopted', { a: '1', extra: '2' }), idle('adopted'), idle('taken')]));
    exited(await apply([idle('taken')]));
    expect(exited(await apply([configMap('adopted'), idle('adopted'), idle('taken')], '--adopt'))).toContain(
      'Adopting ConfigMap/adopted removes its key extra',
    );
    if (age === 'an older') await ageRecords(here);
    exited(await verdict(['delete', 'app']));
    expect(await names('configmaps,deployments')).toEqual(['deployment.apps/taken']);
  });
});

describe.skipIf(!hasCluster).concurrent('a failed install that is tried again', () => {
  it('keeps a key that the chart generates only on install, and no other', async ({ expect }) => {
    const { apply, writeChart, job, find } = await site();
    const existing = '{{ (lookup `v1` `Secret` .Release.Namespace `db`).data.key | b64dec }}';
    const key = `{{ if .Release.IsInstall }}{{ randAlphaNum 12 }}{{ else }}${existing}{{ end }}`;
    writeChart([
      secret('db', { key, config: '{{ randAlphaNum 12 }} exit {{ .Values.exit }}' }),
      job('seed', { 'helm.sh/hook': 'post-install' }, 'exit {{ .Values.exit }}'),
    ]);
    exited(await apply(null, '-p', 'exit=1'), 1);
    const first = decoded(await find('secret/db'));
    exited(await apply(null, '-p', 'exit=0'));
    expect(decoded(await find('secret/db'))).toEqual({ key: first.key, config: expect.stringContaining('exit 0') });
  });

  it('keeps generated keys and finished install hooks, and takes the fix', async ({ expect }) => {
    const { apply, writeChart, job, runs, find, verdict, helm, folder } = await site();
    const on = (events) => ({ 'helm.sh/hook': events });
    writeChart([
      secret(
        'key',
        { key: '{{ randAlphaNum 12 }}', note: 'exit {{ .Values.exit }}' },
        { annotations: on('pre-install') },
      ),
      job('init', on('pre-install')),
      job('seed', on('post-install'), 'exit {{ .Values.exit }}'),
      configMap('database'),
    ]);
    exited(await apply(null, '-p', 'exit=1'), 1);
    const first = await find('secret/key');
    const { key } = decoded(first);
    exited(await apply(null, '-p', 'exit=2'), 1);
    expect(exited(await apply(null, '-p', 'exit=0'))).toContain('Secret/key keeps its generated key');
    expect(decoded(await find('secret/key'))).toEqual({ key, note: 'exit 0' });
    expect((await find('secret/key')).metadata.uid).toBe(first.metadata.uid);
    expect(runs()).toEqual(['init', 'seed', 'seed', 'seed']);

    expect(exited(await verdict(['delete', 'app', '--orphan']))).toContain('--no-hooks');
    exited(await helm(4, ['install', 'app', folder, '--set', 'exit=0', '--take-ownership', '--no-hooks']));
    expect(decoded(await find('secret/key')).key).toBe(key);
  });
});

describe.skipIf(!hasCluster).concurrent('values', () => {
  const TEMPLATES = `${asText([idle('web', { spec: { minReadySeconds: 'SECONDS' } })]).replace('"minReadySeconds":"SECONDS"', '{{ if .Values.mode }}"minReadySeconds": 7, {{ end }}"paused": false')}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
data:
  database: {{ .Values.database | default "localhost" }}
  {{- with .Values.mode }}
  mode: {{ . }}
  {{- end }}
---
apiVersion: v1
kind: Secret
metadata: {name: login}
stringData: {p: "{{ .Values.login }}"}
{{- if .Values.extra }}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: extra}
{{- end }}
`;

  it('that Helm keeps in ConfigMaps are not dropped either', async ({ expect }) => {
    const { writeChart, folder, namespace, apply, find } = await site();
    writeChart(TEMPLATES);
    const install = ['install', 'app', folder, '--set', 'database=prod', '-n', namespace];
    await succeed(tool('helm3'), install, { env: { HELM_DRIVER: 'configmap', KUBECONFIG: cluster.kubeconfig } });
    expect(exited(await apply(null, '--adopt'), 1)).toContain('has a value for database');
    expect(exited(await apply(null, '--adopt', '--reuse-values'))).toContain('Helm keeps app in ConfigMaps');
    expect((await find('cm/settings')).data).toEqual({ database: 'prod' });
  });

  it.for([3, 4])('of Helm %i are not dropped by an adoption', async (version, { expect }) => {
    const { writeChart, helm, folder, withHelm, verdict, find } = await site();
    const run = (command, ...flags) => verdict([command, folder, ...flags], { env: withHelm(version) });
    writeChart(TEMPLATES);
    exited(await helm(version, ['install', 'app', folder, '--set', 'database=prod,mode=strict,extra=true,unused=1']));

    const diff = exited(await run('diff', '-p', 'database=prod'), 1);
    const removed = diff.split('\n').filter((line) => line.startsWith('-') && !/helm/i.test(line));
    expect(removed.map((line) => line.slice(1).trim()).sort()).toEqual([
      'labels:',
      'labels:',
      'labels:',
      'minReadySeconds: 7',
      'mode: strict',
    ]);
    expect(diff).toContain('ConfigMap/extra: OutOfSync, no longer in the source');
    expect(exited(await run('apply', '--adopt', '-p', 'database=prod'), 1)).toContain(
      'Helm release app has a value for extra, mode and unused, which this adoption would drop',
    );
    exited(await run('apply', '--adopt', '--dry-run', '--reset-values'));
    exited(await run('apply', '--adopt', '--dry-run', '-p', 'database=prod', '-p', 'mode=lax', '-p', 'extra=true'));
    expect(exited(await run('apply', '--adopt', '--reuse-values', '-p', 'extra=false', '--prune'))).toContain(
      'Helm release app also has ConfigMap/extra',
    );
    expect((await find('cm/settings')).data).toEqual({ database: 'prod', mode: 'strict' });
    expect(await find('cm/extra')).toBeDefined();
  });

  it('are reused, printed, and never dropped in silence', async ({ expect }) => {
    const here = await site();
    const { writeChart, apply, verdict, find, history } = here;
    const values = async (...flags) => JSON.parse((await verdict(['values', 'app', '-o', 'json', ...flags])).stdout);
    writeChart(TEMPLATES);
    exited(await apply(null, '-p', 'database=prod', '-p', 'login=hunter2-example'));
    exited(await apply(null, '--reuse-values', '-p', 'mode=strict'));
    exited(await apply(null, '--reuse-values'));
    expect(await history()).toHaveLength(2);
    expect((await find('cm/settings')).data).toEqual({ database: 'prod', mode: 'strict' });
    expect(await values()).toEqual({ database: 'prod', login: '***', mode: 'strict' });
    expect(await values('1', '--show-secrets')).toEqual({ database: 'prod', login: 'hunter2-example' });
    expect(exited(await apply(null, '--dry-run'))).toContain(
      'Revision 2 set database, login and mode, and this apply does not',
    );

    await ageRecords(here);
    expect(exited(await apply(null, '--reuse-values'), 2)).toContain('did not record its values');
    expect(exited(await verdict(['values', 'app']), 2)).toContain('did not record its values');
  });
});

it.skipIf(!hasCluster)('a dry run of delete or rollback shows its plan and writes nothing', async ({ expect }) => {
  const { apply, verdict, kubectl, job, runs } = await site();
  const state = () =>
    kubectl(['get', 'configmaps,secrets,leases,jobs', '-o', 'jsonpath={.items[*].metadata.resourceVersion}']);
  exited(await apply([configMap('one')]));
  const kept = configMap('kept', undefined, { 'helm.sh/resource-policy': 'keep' });
  exited(
    await apply([configMap('one', { a: '2' }), configMap('two'), kept, job('bye', { 'helm.sh/hook': 'pre-delete' })]),
  );
  const before = await state();
  expect(exited(await verdict(['rollback', 'app', '--dry-run']))).toMatch(
    /rollback to revision 1.*configure ConfigMap\/one.*delete +ConfigMap\/two.*keep +ConfigMap\/kept/s,
  );
  expect(exited(await verdict(['delete', 'app', '--dry-run']))).toMatch(
    /hook +Job\/bye.*delete +ConfigMap\/two.*keep +ConfigMap\/kept/s,
  );
  expect(exited(await verdict(['delete', 'app', '--dry-run', '--orphan']))).not.toMatch(
    /(delete|hook) +(ConfigMap|Job)/,
  );
  exited(await verdict(['delete', 'other', '--dry-run']), 2);
  expect([await state(), runs()]).toEqual([before, []]);
});
