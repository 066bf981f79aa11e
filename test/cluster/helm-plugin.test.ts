import { join } from 'node:path';
import { beforeAll, describe, it, vi } from 'vitest';
import { parseYaml } from '../../src/syntax/yaml.ts';
import { cluster, hasCluster, tool } from '../support/cluster.ts';
import {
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
import { ROOT, run, scratch, start, succeed } from '../support/process.ts';

const PATIENCE = { timeout: 90_000, interval: 200 };
const needing = (secret) => ({ envFrom: [{ secretRef: { name: secret } }] });

describe.skipIf(!hasCluster).concurrent.each([3, 4])('the plugin in Helm %i', (major) => {
  const helm = () => tool(`helm${major}`);
  let env = null;

  beforeAll(async () => {
    env = { HELM_DATA_HOME: scratch() };
    await succeed(helm(), ['plugin', 'install', join(ROOT, 'integrations/helm')], { env });
  });

  async function place() {
    const inside = await site('plugin');
    const scope = ['--kubeconfig', cluster.kubeconfig, '-n', inside.namespace];
    const begin = (args, options = {}) =>
      start(helm(), ['verdict', ...args, ...scope], { ...options, env: { ...env, ...options.env } });
    const startUpgrade = (objects, flags = [], options = {}) => {
      inside.writeChart(objects);
      return begin(['upgrade', '--install', 'app', inside.folder, '--settle', '0', ...flags], options);
    };
    return {
      ...inside,
      scope,
      startUpgrade,
      upgrade: (...args) => startUpgrade(...args).done,
      plugin: (args, options) => begin(args, options).done,
      states: async () =>
        JSON.parse((await inside.helm(major, ['history', 'app', '-o', 'json'])).stdout).map(({ status }) => status),
    };
  }

  it('gates an upgrade that Helm calls deployed, and rolls it back after the cause', async ({ expect }) => {
    const { upgrade, plugin, states, names } = await place();
    const first = await upgrade([workload('StatefulSet', 'web')], ['-o', 'json']);
    expect(exited(first)).toContain('Healthy: Revision 1 is deployed');
    expect(JSON.parse(first.stdout)).toMatchObject({ name: 'app', version: 1 });

    const said = exited(
      await upgrade([{ ...broken('web'), kind: 'StatefulSet' }], ['--rollback-on-failure', '--no-preflight']),
      1,
    );
    expect(said).toMatch(
      /The wait failed\. Cause: .*not a valid image name(.|\n)*Rolling back(.|\n)*Deleted Pod\/web-0(.|\n)*which works/,
    );
    expect(await states()).toEqual(['superseded', 'superseded', 'deployed']);
    expect(await names('secrets', '-l', 'owner!=helm')).toEqual([]);
    expect(exited(await plugin(['status', 'app']))).toContain('Revision 3 is deployed');

    exited(await upgrade([broken('web')], ['--no-preflight']), 1);
    const status = await plugin(['status', 'app', '-o', 'json']);
    expect([status.code, JSON.parse(status.stdout).causes[0].reason]).toEqual([1, 'InvalidImageName']);
  });

  it('does not let a rollback delete a bound PVC', async ({ expect }) => {
    const { upgrade, states, find, namespace } = await place();
    exited(await upgrade([configMap('app')], ['--no-preflight']));
    // A PVC that names a volume counts as bound.
    const pvc = manifest('v1', 'PersistentVolumeClaim', 'data', { spec: { ...claimSpec(''), volumeName: namespace } });
    const said = exited(await upgrade([pvc, broken('web')], ['--rollback-on-failure', '--no-preflight']), 1);
    expect(said).toContain('Helm would delete PersistentVolumeClaim/data, and it is a bound PVC');
    expect(await states()).toEqual(['superseded', 'deployed']);
    expect((await find('pvc/data')).metadata.deletionTimestamp).toBeUndefined();
  });

  it('stops before Helm if the chart cannot work, also one that brings its own CRD', async ({
    expect,
    onTestFinished,
  }) => {
    const { upgrade, write, names, namespace } = await place();
    const group = `${namespace}.example.com`;
    onTestFinished(() => discard(`crd/providers.${group}`));
    write([definition(group)], 'crds/crd.yaml');
    const pvc = manifest('v1', 'PersistentVolumeClaim', 'data', { spec: claimSpec('{{ .Values.class }}') });
    for (const objects of [[pvc], [pvc, provider(group)]]) {
      const said = exited(await upgrade(objects, ['--set', 'class=no-such-class']), 1);
      expect(said).toMatch(/The preflight failed, so Helm was not run.*no-such-class/);
    }
    expect(await names('secrets,pvc')).toEqual([]);
    expect(exited(await upgrade([provider(group)]))).toContain('The preflight passed');
  });

  it('does not ask for the namespace that --create-namespace makes', async ({ expect }) => {
    const { writeChart, folder, namespace } = await place();
    writeChart([configMap('app')]);
    const args = [
      'install',
      'app',
      folder,
      '--dry-run',
      '--kubeconfig',
      cluster.kubeconfig,
      '-n',
      `${namespace}-to-be-created`,
    ];
    const said = async (...flags) => exited(await run(helm(), ['verdict', ...args, ...flags], { env }));
    expect(await said()).toContain('Neither the cluster nor the source has Namespace/');
    expect(await said('--create-namespace')).not.toContain('Neither the cluster nor the source has Namespace/');
  });

  it('explains a stuck hook while Helm runs, and goes on once it is fixed', async ({ expect }) => {
    const { startUpgrade, job, kubectl } = await place();
    const hook = job('migrate', { 'helm.sh/hook': 'pre-install' });
    Object.assign(hook.spec.template.spec.containers[0], needing('login'));
    const { output, done } = startUpgrade([configMap('app'), hook], ['--no-preflight']);
    await vi.waitFor(() => expect(output.stderr).toMatch(/(Suspect|Cause): .*Secret.*login/), PATIENCE);
    expect(output.stdout).not.toContain('STATUS');
    await kubectl(['create', 'secret', 'generic', 'login']);
    expect(exited(await done)).not.toContain('was interrupted');
  });

  it('explains a --wait that is stuck on an object that did not change', async ({ expect }) => {
    const { upgrade, startUpgrade, kubectl } = await place();
    const web = workload('Deployment', 'web', { container: needing('login') });
    const flags = ['--no-preflight', '--grace', '0'];
    expect(exited(await upgrade([web], [...flags, '--rollback-on-failure']), 1)).toContain('nothing was rolled back');
    const { output, done } = startUpgrade([web, configMap('more')], [...flags, '--wait']);
    await vi.waitFor(() => expect(output.stderr).toMatch(/Cause: .*Secret.*login/), PATIENCE);
    expect(output.stdout).not.toContain('STATUS');
    await kubectl(['create', 'secret', 'generic', 'login']);
    await done;
  });

  it("rolls back after a failed hook, but not after Helm's refusal to begin", async ({ expect }) => {
    const { upgrade, job, states } = await place();
    const login = manifest('v1', 'Secret', 'login', { stringData: { WORD: 'tr0ub4dor-3' } });
    exited(await upgrade([idle('web'), login]));
    const refused = await upgrade('{{ fail "no database" }}', ['--rollback-on-failure']);
    expect(exited(refused, 1)).toContain('no database');
    expect(await states()).toEqual(['deployed']);

    const hook = job('migrate', { 'helm.sh/hook': 'pre-upgrade' }, 'echo no such table for $WORD; exit 3');
    Object.assign(hook.spec.template.spec.containers[0], needing('login'));
    const said = exited(await upgrade([idle('web'), login, hook], ['--rollback-on-failure']), 1);
    expect(said).toContain('Log: no such table for ***');
    expect(said).toContain('Rolled back to revision 1, which works');
    expect(await states()).toEqual(['superseded', 'failed', 'deployed']);
  });

  it('takes values from pipes, a dry run, and a release that is kept in ConfigMaps', async ({ expect }) => {
    const { upgrade, writeChart, folder, scope, find } = await place();
    const objects = [configMap('app', { a: '{{ .Values.a }}', b: '{{ .Values.b }}' })];
    exited(await upgrade(objects, ['--dry-run']));
    expect(await find('cm/app')).toBeUndefined();
    writeChart(objects);
    const script = '"$0" verdict install app "$@" -f - -f <(echo "b: two")';
    const options = { input: 'a: one', env: { ...env, HELM_DRIVER: 'configmap' } };
    expect(exited(await run('bash', ['-c', script, helm(), folder, ...scope], options))).toContain(
      'Revision 1 is deployed',
    );
    expect((await find('cm/app')).data).toEqual({ a: 'one', b: 'two' });
  });

  it("goes to the server and as the user that Helm's flags name", async ({ expect }) => {
    const { upgrade, kubectl, namespace } = await place();
    exited(await upgrade([configMap('app')]));
    await kubectl(['create', 'rolebinding', 'ci', '--clusterrole=admin', `--serviceaccount=${namespace}:default`]);
    const [{ clusters }] = parseYaml(await kubectl(['config', 'view', '--flatten']), 'kubeconfig');
    const { server, 'certificate-authority-data': ca } = clusters[0].cluster;
    const trust = ca
      ? `--kube-ca-file=${join(scratch({ ca: atob(ca) }), 'ca')}`
      : '--kube-insecure-skip-tls-verify=true';
    const status = (token) =>
      run(
        helm(),
        ['verdict', 'status', 'app', '-n', namespace, '--kube-apiserver', server, trust, '--kube-token', token],
        {
          env: { ...env, KUBECONFIG: join(scratch(), 'none') },
        },
      );
    expect(exited(await status((await kubectl(['create', 'token', 'default'])).trim()))).toContain('is deployed');
    expect(exited(await status('not-a-token'), 4)).not.toContain('not-a-token');
  });
});
