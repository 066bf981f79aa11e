import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { describe, it } from 'vitest';
import { chart as chartFiles, chartRegistry, showing } from '../sources/support.ts';
import { cluster, hasCluster, tool } from '../support/cluster.ts';
import {
  asText,
  broken,
  claimSpec,
  configMap,
  definition,
  discard,
  exited,
  idle,
  manifest,
  provider,
  site,
  workload,
} from '../support/deploying.ts';
import { run, scratch } from '../support/process.ts';

const hook = (events) => ({ 'helm.sh/hook': events });
const version = (value) => ({ env: [{ name: 'VERSION', value }] });
/** It can be scaled at no cost, as it makes no pods. */
const paused = (replicas, value) => idle('web', { spec: { replicas, paused: true }, container: version(value) });
const containerOf = ({ spec }) => spec.template.spec.containers[0];

describe.skipIf(!hasCluster).concurrent('rollback', () => {
  it('keeps a count that was scaled by hand, until the source changes its own', async ({ expect }) => {
    const { apply, verdict, kubectl, find } = await site();
    const state = async () => {
      const web = await find('deploy/web');
      return [web.spec.replicas, containerOf(web).env[0].value];
    };
    exited(await apply([paused(0, '1')], '--allow-paused'));
    await kubectl(['scale', 'deploy/web', '--replicas', '2']);
    expect(exited(await apply([paused(0, '2')], '--allow-paused'))).toContain('was scaled to 2 by kubectl. It stays');
    expect(await state()).toEqual([2, '2']);
    await kubectl(['patch', 'deploy/web', '-p', '{"spec":{"replicas":3}}']);
    exited(await verdict(['rollback', 'app', '--allow-paused']));
    expect(await state()).toEqual([3, '1']);
    expect(exited(await apply([paused(1, '1')], '--allow-paused'))).toContain('so it goes to 1');
    expect(await state()).toEqual([1, '1']);
  });

  it("leaves an autoscaler's count alone, also in an automatic rollback, unless forced", async ({ expect }) => {
    const { apply, kubectl, find } = await site();
    exited(await apply([paused(1, '1')], '--allow-paused'));
    await kubectl(['autoscale', 'deploy/web', '--min', '2', '--max', '3']);
    await expect.poll(async () => (await find('deploy/web')).spec.replicas).toBe(2);
    const failed = await apply([paused(4, '2'), broken('bad')], '--allow-paused', '--rollback-on-failure');
    expect(exited(failed, 1)).toContain('Rolled back to revision 1');
    const web = await find('deploy/web');
    expect([web.spec.replicas, containerOf(web).env[0].value]).toEqual([2, '1']);
    await kubectl(['delete', 'hpa/web']);
    exited(await apply([paused(1, '1')], '--allow-paused', '--force'));
    expect((await find('deploy/web')).spec.replicas).toBe(1);
  });

  it('replaces the stuck pod of a StatefulSet, and a revert makes the release Healthy', async ({ expect }) => {
    const { apply, verdict, history } = await site();
    const db = (container) => [workload('StatefulSet', 'db', { container })];
    const BAD = { image: 'NOT/an::image' };
    exited(await apply(db()));
    const said = exited(await apply(db(BAD), '--rollback-on-failure'), 1);
    expect(said).toContain('Deleted Pod/db-0');
    expect(said).toContain('Rolled back to revision 1');
    const check = () => verdict(['check', 'release/app', '--grace', '0']);
    expect(exited(await check(), 1)).toContain('was rolled back');
    exited(await apply(db()));
    exited(await check());
    expect(await history()).toHaveLength(3);

    exited(await apply(db(BAD)), 1);
    expect(exited(await apply(db(version('2'))))).toContain('Deleted Pod/db-0');
  });

  it("does not blame Helm's rollback for the hook of the upgrade that it undid", async ({ expect }) => {
    const { writeChart, job, folder, verdict, ...inside } = await site();
    const helm = (...args) => inside.helm(4, args);
    writeChart([configMap('app'), job('migrate', hook('pre-install,pre-upgrade'), 'exit {{ .Values.code }}')]);
    exited(await helm('install', 'app', folder, '--set', 'code=0'));
    exited(await helm('upgrade', 'app', folder, '--set', 'code=1'), 1);
    // One that follows a failure at once passes for Helm's own, which is Degraded.
    for (const _ of ['first', 'second']) exited(await helm('rollback', 'app', '1'));
    expect(exited(await verdict(['check', 'helm/app']))).toContain('Revision 4 is deployed');
  });

  it('does not scale away the PVCs of a StatefulSet, unless allowed', async ({ expect, onTestFinished }) => {
    const { apply, verdict, create, find, job, namespace, volumeFor } = await site();
    onTestFinished(() => discard(`pv/${namespace}-data-db-0`, `pv/${namespace}-data-db-1`));
    const db = (replicas, ordinals) =>
      workload('StatefulSet', 'db', {
        spec: {
          replicas,
          ordinals,
          persistentVolumeClaimRetentionPolicy: { whenScaled: 'Delete' },
          volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: claimSpec(namespace) }],
        },
      });
    const keepsPvc = async (said, change = 'scaling down to 1') => {
      const { replicas, ordinals } = (await find('sts/db')).spec;
      expect([replicas, ordinals?.start ?? 0]).toEqual([2, 0]);
      expect(said).toContain(`${change} would delete the bound PVC data-db-`);
    };
    for (const name of ['data-db-0', 'data-db-1']) await create(volumeFor(name));
    // With no count, it has one pod.
    exited(await apply([db()], '--grace=2m'));
    const failing = job('check', hook('post-upgrade'), 'exit 1');
    // The PVC has no StorageClass, so it fails unless it is bound within the grace.
    await keepsPvc(exited(await apply([db(2), failing], '--grace=2m', '--rollback-on-failure'), 1));
    await keepsPvc(exited(await verdict(['rollback', 'app', '1', '--settle', '0s'])));
    await keepsPvc(exited(await apply([db(2, { start: 1 })], '--settle', '0s')), 'starting at ordinal 1');
    await keepsPvc(exited(await apply([db(1)], '--settle', '0s', '--force')));
    exited(await apply(null, '--delete-claims'));
    await expect.poll(() => find('pvc/data-db-1')).toBeUndefined();
  });

  it('goes back past the expansion of a PVC, and says that a template resizes none', async ({
    expect,
    onTestFinished,
  }) => {
    const { apply, verdict, create, find, kubectl, namespace, volumeFor, folder } = await site();
    onTestFinished(() => discard(`sc/${namespace}`, `pv/${namespace}-data-db-0`));
    const storageClass = { provisioner: 'example.com/none', allowVolumeExpansion: true };
    const sized = (storage) => ({ ...claimSpec(namespace), resources: { requests: { storage } } });
    const pvc = (size) => manifest('v1', 'PersistentVolumeClaim', 'data-db-0', { spec: sized(size) });
    const db = (size) =>
      workload('StatefulSet', 'db', {
        spec: { replicas: 0, volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: sized(size) }] },
      });
    await create(manifest('storage.k8s.io/v1', 'StorageClass', namespace, storageClass));
    await create(volumeFor('data-db-0'));
    exited(await apply([pvc('1Mi'), db('1Mi')]));
    await expect.poll(async () => (await find('pvc/data-db-0')).status.phase).toBe('Bound');
    exited(await apply([pvc('2Mi'), db('1Mi')]));
    await kubectl([
      'patch',
      'pvc/data-db-0',
      '--subresource=status',
      '-p',
      '{"status":{"capacity":{"storage":"2Mi"}}}',
    ]);
    expect(exited(await verdict(['rollback', 'app']))).toContain('PVC data-db-0 stays at 2Mi');

    const warning = /PVC data-db-0 stays at 2Mi, though StatefulSet\/db asks for 5Mi\. .*: (kubectl .*)/;
    const [, command] = warning.exec(exited(await apply([db('5Mi')], '--recreate')));
    expect(exited(await verdict(['diff', folder, '--exit-zero']))).toMatch(warning);
    exited(
      await run('sh', ['-c', command.replace('kubectl', `${tool('kubectl')} --kubeconfig ${cluster.kubeconfig}`)]),
    );
    expect(exited(await apply(null))).not.toContain('stays at');
  });
});

describe.skipIf(!hasCluster).concurrent('everyday deploys', () => {
  it('says that an OnDelete StatefulSet keeps its old pods', async ({ expect }) => {
    const { apply } = await site();
    const db = (value) => [
      workload('StatefulSet', 'db', { container: version(value), spec: { updateStrategy: { type: 'OnDelete' } } }),
    ];
    expect(exited(await apply(db('1')))).not.toContain('old revision');
    expect(exited(await apply(db('2')))).toContain('StatefulSet/db: The old revision stays on 1 pod until deleted');
  });

  it('passes a headless Service that is only scraped, and not one that is needed', async ({ expect }) => {
    const { apply } = await site();
    const metrics = manifest('v1', 'Service', 'metrics', {
      spec: { clusterIP: 'None', selector: { component: 'kube-scheduler' }, ports: [{ port: 10259 }] },
    });
    expect(exited(await apply([metrics]))).toContain('Service/metrics: No pod matches its selector');
    const db = workload('StatefulSet', 'db', { spec: { replicas: 0, serviceName: 'metrics' } });
    expect(exited(await apply([metrics, db], '--grace', '0'), 1)).toContain('StatefulSet/db needs it');
  });

  it('shows a changed hook in a diff, whenever it runs', async ({ expect }) => {
    const { apply, writeChart, verdict, folder, job, withHelm } = await site();
    const chart = (migration, cleanUp, password) =>
      writeChart([
        configMap('app'),
        job('migrate', hook('pre-upgrade'), `echo ${migration}`),
        job('clean-up', hook('pre-delete'), `echo ${cleanUp}`),
        manifest('v1', 'Secret', 'login', { annotations: hook('pre-install,pre-upgrade'), stringData: { password } }),
      ]);
    const diff = (...flags) => verdict(['diff', folder, ...flags], { env: withHelm(4) });
    chart('select', 'nothing', 'first-password');
    exited(await apply(null));
    expect(exited(await diff('--new-revision'))).toMatch(/Job\/migrate: hook, would run\n(.|\n)*No differences/);

    chart('drop-table', 'everything', 'second-password');
    const said = exited(await diff(), 1);
    expect(said).toMatch(/^-.*echo select\n\+.*echo drop-table$/m);
    expect(said).toContain('Job/clean-up: OutOfSync, a changed hook (runs on delete)');
    expect(said).toContain('*** (after)');
    expect(said).not.toMatch(/-password|c2Vjb25k|Zmlyc3Q/);
    const { differs, objects } = JSON.parse((await diff('-o', 'json')).stdout);
    expect([
      differs,
      objects
        .filter((each) => each.differs)
        .map(({ name }) => name)
        .sort(),
    ]).toEqual([true, ['clean-up', 'login', 'migrate']]);
  });

  it('names a CRD in crds/ that has changed, upgrades it if asked, and never downgrades it', async ({
    expect,
    onTestFinished,
  }) => {
    const { apply, write, writeChart, verdict, folder, namespace, withHelm, find } = await site();
    const group = `${namespace}.example.com`;
    onTestFinished(() => discard(`crd/providers.${group}`));
    const chart = (fields, spec, ...more) => {
      const properties = Object.fromEntries(fields.map((field) => [field, { type: 'string' }]));
      write([definition(group, undefined, { properties: { spec: { type: 'object', properties } } })], 'crds/crd.yaml');
      writeChart([configMap('app'), provider(group, undefined, spec), ...more]);
    };
    const diff = () => verdict(['diff', folder], { env: withHelm(4) });
    chart(['size'], { size: 'S' });
    exited(await apply(null));
    exited(await diff());

    chart(['size', 'colour'], { size: 'S' });
    expect(exited(await diff(), 1)).toMatch(/never upgraded without --upgrade-crds\n(.|\n)*^\+ +colour:/m);
    chart(['size', 'colour'], { size: 'S', colour: 'red' }, broken('bad'));
    expect(exited(await apply(null), 1)).toMatch(/unknown field \.spec\.colour\. .*--upgrade-crds/);
    expect(exited(await apply(null, '--upgrade-crds', '--rollback-on-failure'), 1)).toContain('Rolled back');
    const crd = await find(`crd/providers.${group}`);
    expect(JSON.stringify(crd.spec)).toContain('colour');
    expect(crd.metadata.annotations?.['kube-verdict/release']).toBeUndefined();
  });

  it('renders an unchanged chart again with --new-revision', async ({ expect }) => {
    const { apply, writeChart, find } = await site();
    writeChart([configMap('app', { token: '{{ randAlphaNum 12 }}' })]);
    const tokenAfter = async (...flags) => {
      exited(await apply(null, ...flags));
      return (await find('cm/app')).data.token;
    };
    const first = await tokenAfter();
    expect(await tokenAfter()).toBe(first);
    expect(await tokenAfter('--new-revision')).not.toBe(first);
  });

  it('upgrades a chart from a registry, and reuses what --set-json and --set-string gave', async ({ expect }) => {
    const { verdict, withHelm, find } = await site();
    const template = showing('web', { version: '.Chart.Version', values: 'toJson .Values' });
    const charts = ['1.0.0', '1.1.0'].map((each) =>
      chartFiles('.', 'web', { 'templates/web.yaml': template }, { version: each }),
    );
    const source = [`oci://${await chartRegistry(charts, createServer)}/team/web`, '--plain-http'];
    const apply = (...flags) => verdict(['apply', ...source, ...flags], { env: withHelm(4) });
    exited(await apply('--version', '1.0.0', '--set-json', 'limits={"cpu":1}', '--set-string', 'tag=007'));
    exited(await apply('--version', '1.1.0', '--reuse-values', '-p', 'tag=8'));
    expect((await find('cm/web')).data).toEqual({ version: '1.1.0', values: '{"limits":{"cpu":1},"tag":8}' });
    expect(exited(await verdict(['values', 'web']))).toBe('limits:\n  cpu: 1\ntag: 8\n');
  });

  it('adopts a repeated variable, and names a repeat that it cannot resolve', async ({ expect }) => {
    const { apply, kubectl, find } = await site();
    const env = ['info', 'debug'].map((value) => ({ name: 'LOG', value }));
    const web = idle('web', { container: { env, ports: [{ containerPort: 80 }, { containerPort: 80 }] } });
    await kubectl(['create', '-f', '-'], { input: asText([web]) });
    expect(exited(await apply([web], '--adopt'))).toContain(
      'more than one entry with name="LOG"; the last one is used',
    );
    expect(containerOf(await find('deploy/web'))).toMatchObject({ env: [env[1]], ports: [{ containerPort: 80 }] });
    expect(exited(await apply(null))).toContain('1 unchanged');

    const ports = ['http', 'metrics'].map((name) => ({ name, containerPort: 80 }));
    expect(exited(await apply([idle('web', { container: { ports } })]), 1)).toMatch(
      /ports has more than one entry with containerPort=80.*merge them/,
    );
  });

  it('does not predict a hang for a Secret that a hook creates', async ({ expect }) => {
    const { apply, job } = await site();
    const web = workload('Deployment', 'web', { pod: { volumes: [{ name: 'tls', secret: { secretName: 'tls' } }] } });
    const role = (...more) =>
      manifest('rbac.authorization.k8s.io/v1', 'Role', 'maker', {
        rules: [{ apiGroups: [''], resources: ['secrets'], verbs: ['create'] }, ...more],
      });
    const named = { apiGroups: [''], resources: ['secrets'], verbs: ['get'], resourceNames: ['tls'] };
    const maker = job('maker', hook('pre-install'), 'create --secret-name=tls');
    const prediction = async (...others) => {
      const [warning] = /^warning: .*Secret\/tls.*/m.exec(exited(await apply([web, ...others], '--dry-run'))) ?? [];
      return warning && (warning.includes('will not work') ? 'sure' : 'in doubt');
    };
    expect(await prediction(job('other', hook('pre-install'), 'use tls-old'))).toBe('sure');
    expect(await prediction(maker)).toBe('in doubt');
    expect(await prediction(role())).toBe('in doubt');
    expect(await prediction(maker, role())).toBe('in doubt');
    expect(await prediction(role(named))).toBe('in doubt');
  });

  it('prints JSON for scripts, and tells GitHub Actions', async ({ expect }) => {
    const { apply, write, startApply, namespace } = await site();
    const json = async (code, ...args) => {
      const result = await apply(...args, '-o', 'json');
      exited(result, code);
      return JSON.parse(result.stdout);
    };
    const release = { name: 'app', namespace, revision: 1, event: 'install' };
    expect(await json(0, [configMap('app')], '--dry-run')).toMatchObject({
      release,
      sections: [{ rows: [{ action: 'create', ref: { kind: 'ConfigMap', name: 'app', namespace } }] }],
    });
    expect(await json(0, null)).toMatchObject({ status: 'Healthy', release: { ...release, status: 'deployed' } });
    const refused = [{ ...configMap('app'), typo: 1 }];
    expect(await json(1, refused)).toMatchObject({ status: 'Unknown', error: expect.stringContaining('.typo') });

    const env = { GITHUB_ACTIONS: 'true', GITHUB_STEP_SUMMARY: join(scratch(), 'summary.md') };
    expect(exited(await startApply([], env).done, 1)).toMatch(/^::error title=Verdict::.*unknown field \.typo/m);
    write([broken('web')]);
    expect(exited(await startApply([], env).done, 1)).toMatch(/^::error title=Pod\/web.*InvalidImageName::/m);
    expect(readFileSync(env.GITHUB_STEP_SUMMARY, 'utf8')).toMatch(/unknown field(.|\n)*Verdict: Degraded/);
  });
});
