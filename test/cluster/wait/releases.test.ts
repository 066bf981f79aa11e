import { describe, expect, test } from 'vitest';
import { cluster, hasCluster, tool } from '../../support/cluster.ts';
import { scratch, start, verdict } from '../../support/process.ts';
import {
  configMap,
  deployment,
  exits,
  grant,
  job,
  logLine,
  PROBE,
  podSpec,
  reportIn,
  SERVE,
  says,
  service,
} from './objects.ts';

const PASSWORD = 'correct-horse-battery';
const hook = (object, events, policy = 'before-hook-creation') => ({
  ...object,
  metadata: { ...object.metadata, annotations: { 'helm.sh/hook': events, 'helm.sh/hook-delete-policy': policy } },
});

function chartOf(...objects) {
  const secret = {
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { name: 'login' },
    stringData: { password: '{{ .Values.password }}' },
  };
  return scratch({
    'Chart.yaml': 'apiVersion: v2\nname: shop\nversion: 1.0.0\n',
    'values.yaml': `password: ${PASSWORD}\n`,
    ...Object.fromEntries(
      [secret, ...objects].map((object, index) => [`templates/${index}.yaml`, JSON.stringify(object)]),
    ),
  });
}

const FAILING_HOOK = hook(job('migrate', 'echo no such table; exit 3'), 'pre-upgrade');

describe.skipIf(!hasCluster).concurrent.each([3, 4])('a Helm %i release', (version) => {
  test('passes once its members work, with or without its Secrets, and is saved without its values', async () => {
    const space = await cluster.newNamespace('helm');
    const waiting = space.startVerdict(['wait', 'helm/shop', '-o', 'json']);
    await says(waiting, 'Missing');
    const hooks = [
      hook(configMap('gone'), 'pre-install', 'hook-succeeded'),
      hook(job('smoke', 'false'), 'test'),
      hook(configMap('kept'), 'post-install'),
    ];
    await exits(
      space.helm(version, [
        'install',
        'shop',
        chartOf(deployment('web', podSpec(SERVE, PROBE)), service('web'), ...hooks),
      ]),
      0,
    );
    const [release] = reportIn(await exits(waiting, 0)).resources;
    expect(release.children.map(({ kind, name }) => `${kind}/${name}`).sort()).toEqual([
      'ConfigMap/kept',
      'Deployment/web',
      'Secret/login',
      'Service/web',
    ]);

    const as = await grant(space, 'viewer', [
      {
        apiGroups: ['', 'apps'],
        resources: ['pods', 'services', 'deployments', 'replicasets'],
        verbs: ['list', 'watch'],
      },
    ]);
    const [inferred] = reportIn(await exits(space.verdict(['wait', 'helm/shop', '-o', 'json', ...as]), 0)).resources;
    expect(inferred.children.map(({ kind }) => kind)).toEqual(['Deployment', 'Service']);
    expect(inferred.notes[0]).toContain('whether its latest revision failed');
    await exits(space.verdict(['check', 'helm/other', ...as]), 3);
    const unseen = await exits(space.verdict(['wait', 'helm/other', '--for', 'delete', '--timeout', '0', ...as]), 3);
    expect(unseen.stdout).not.toContain('Still exists');

    await space.kubectl(['delete', 'service/web']);
    const { stdout: snapshot } = await exits(space.verdict(['snapshot', 'helm/shop']), 0);
    for (const secret of [PASSWORD, btoa(PASSWORD), 'SDRzSU']) expect(snapshot).not.toContain(secret);
    const replayed = await exits(
      verdict(['check', 'helm/shop', '--from', '-', '--grace', '0s', '-o', 'json'], { input: snapshot }),
      1,
    );
    expect(reportIn(replayed).resources[0].cause).toMatchObject({ kind: 'Service', reason: 'NotFound' });

    const going = space.startVerdict(['wait', 'helm/shop', '--for', 'delete']);
    await says(going, 'Still exists');
    await exits(space.helm(version, ['uninstall', 'shop']), 0);
    await exits(going, 0);
  });

  test('fails after a failed upgrade, and after its automatic rollback', async () => {
    const space = await cluster.newNamespace('helm');
    await exits(space.helm(version, ['install', 'shop', chartOf()]), 0);
    await exits(space.helm(version, ['upgrade', 'shop', chartOf(FAILING_HOOK)]), 1);
    const { resources, warnings } = reportIn(await exits(space.verdict(['wait', 'helm/shop', '-o', 'json']), 1));
    expect(resources[0].reason).toBe('ReleaseFailed');
    expect([...resources[0].cause.evidence, ...warnings].join('\n')).toMatch(logLine('no such table'));

    const atomic = version === 3 ? '--atomic' : '--rollback-on-failure';
    await exits(space.helm(version, ['upgrade', 'shop', chartOf(FAILING_HOOK), atomic]), 1);
    expect(reportIn(await exits(space.verdict(['wait', 'helm/shop', '-o', 'json']), 1)).resources[0].reason).toBe(
      'RolledBack',
    );
    await exits(space.helm(version, ['upgrade', 'shop', chartOf()]), 0);
    await exits(space.verdict(['wait', 'helm/shop']), 0);
  });

  test('is read from ConfigMaps too, also by a user who cannot read Secrets', async () => {
    const space = await cluster.newNamespace('helm');
    const where = ['-n', space.namespace, '--kubeconfig', cluster.kubeconfig];
    const helm = (...args) => start(tool(`helm${version}`), [...args, ...where], { env: { HELM_DRIVER: 'configmap' } });
    const waiting = space.startVerdict(['wait', 'helm/shop', '-o', 'json']);
    await says(waiting, 'Missing');
    await exits(helm('install', 'shop', chartOf(configMap('settings'))), 0);
    expect(reportIn(await exits(waiting, 0)).resources[0].children).toHaveLength(2);

    await exits(
      helm('upgrade', 'shop', chartOf(configMap('settings'), { ...configMap('login'), data: { 'not a key': '' } })),
      1,
    );
    const as = await grant(space, 'viewer', [{ apiGroups: [''], resources: ['configmaps'], verbs: ['list'] }]);
    const { stdout: snapshot } = await exits(space.verdict(['snapshot', 'helm/shop']), 0);
    for (const secret of [PASSWORD, btoa(PASSWORD), 'H4sI']) expect(snapshot).not.toContain(secret);
    const dump = await space.kubectl(['get', 'configmaps', '-o', 'json']);
    const check = ['check', 'helm/shop', '-o', 'json'];
    for (const run of [
      space.verdict(check),
      space.verdict([...check, ...as]),
      ...[snapshot, dump].map((input) => verdict([...check, '--from', '-'], { input })),
    ]) {
      const [{ reason, cause }] = reportIn(await exits(run, 1)).resources;
      expect(reason).toBe('ReleaseFailed');
      expect(cause.fix).toContain('HELM_DRIVER=configmap helm history shop');
    }

    const going = space.startVerdict(['wait', 'helm/shop', '--for', 'delete']);
    await says(going, 'Still exists');
    await exits(helm('uninstall', 'shop'), 0);
    await exits(going, 0);
  });

  test('that was interrupted is explained', async () => {
    const space = await cluster.newNamespace('helm');
    await exits(space.helm(version, ['install', 'shop', chartOf()]), 0);
    const stuck = chartOf(hook(job('migrate', 'true', { suspend: true }), 'pre-upgrade'));
    const upgrade = start(tool(`helm${version}`), [
      'upgrade',
      'shop',
      stuck,
      '-n',
      space.namespace,
      '--kubeconfig',
      cluster.kubeconfig,
    ]);
    await space.kubectl(['wait', '--for=create', 'job/migrate', '--timeout=120s']);
    upgrade.child.kill('SIGKILL');
    const { cause } = reportIn(await exits(space.verdict(['wait', 'helm/shop', '--deadline', '1s', '-o', 'json']), 1))
      .resources[0];
    expect(cause.message).toContain('Revision 2 is pending-upgrade');
    expect(cause.fix).toContain(`helm rollback shop 1 -n ${space.namespace}`);
  });
});
