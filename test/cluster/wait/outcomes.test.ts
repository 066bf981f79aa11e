import { describe, expect, test, vi } from 'vitest';
import { cluster, hasCluster, scenario } from '../../support/cluster.ts';
import { deployment, exits, held, list, PROBE, podSpec, release, reportIn, SERVE, says, service } from './objects.ts';

vi.setConfig({ maxConcurrency: 12 });
// On a busy machine the kubelet reports an exit more than the default settle time late.
const PATIENT = ['-o', 'json', '--timeout', '200s', '--settle', '40s'];

describe.skipIf(!hasCluster).concurrent('wait', () => {
  test('an app that crashes until its database is up gets one more try', async () => {
    const space = await cluster.newNamespace('wait');
    await space.apply(list(service('db'), deployment('db', podSpec(held(), PROBE))));
    const { spec } = await space.get('service/db');
    await space.apply(
      deployment(
        'app',
        podSpec(`timeout 3 wget -q -O /dev/null http://${spec.clusterIP}:8080 || exit 1; ${SERVE}`, PROBE),
      ),
    );
    const waiting = space.startVerdict(['wait', 'deploy/app', 'deploy/db', '--timeout', '230s']);
    await says(waiting, 'may still recover');
    await release(space, 'db');
    await exits(waiting, 0);
  });

  test.each([
    ['crash-loop', 'CrashLoop', 'exit'],
    ['crash-after-5s', 'CrashLoop', 'DATABASE_URL is not set'],
    ['unpullable-image', 'ImagePullFailing', 'localhost:5000/web:1.2.3'],
    ['sts-missing-storageclass', 'StorageClassMissing', 'did you mean standard'],
    ['missing-secret-env', 'SecretMissing', 'db-login'],
    ['missing-configmap-key', 'KeyMissing', 'has no key'],
  ])('%s fails before the timeout, with the cause', async (name, reason, words) => {
    const space = await cluster.newNamespace('wait');
    await space.apply(scenario(name));
    const result = await exits(space.verdict(['wait', '-f', '-', ...PATIENT], { input: scenario(name) }), 1);
    const { cause } = reportIn(result).resources.find((verdict) => verdict.cause);
    expect(cause.reason).toBe(reason);
    expect(JSON.stringify(cause)).toContain(words);
    expect(result.stderr).not.toContain('Timed out');
  });

  test('two crashes and then success pass', async () => {
    const space = await cluster.newNamespace('wait');
    await space.apply(scenario('crash-twice'));
    await exits(space.verdict(['wait', 'deploy/web']), 0);
    expect((await space.get('pods')).items[0].status.containerStatuses[0]).toMatchObject({
      restartCount: 2,
      ready: true,
    });
  });

  test('a Secret that arrives late passes', async () => {
    const space = await cluster.newNamespace('wait');
    await space.apply(scenario('missing-secret-env'));
    const waiting = space.startVerdict(['wait', 'deploy/web', '--grace', '3m']);
    await says(waiting, 'Secret db-login does not exist');
    await space.kubectl(['create', 'secret', 'generic', 'db-login', '--from-literal=password=x']);
    expect((await exits(waiting, 0)).stderr).toContain('must stay up for 10s');
  });

  test('a container that passes a probe need not settle, and an earlier generation does not count', async () => {
    const space = await cluster.newNamespace('wait');
    await space.apply(list(service('web'), deployment('web')));
    await exits(space.verdict(['wait', '--settle', '1h']), 0);
    await space.apply(deployment('web', podSpec(held(), PROBE)));
    const { stdout, stderr } = await exits(space.verdict(['wait', 'deploy/web', '--timeout', '3s']), 3);
    expect(stderr).toContain('Timed out after 3s');
    expect(stdout).toContain('Deployment/web');
  });
});
