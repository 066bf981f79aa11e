import { describe, expect, test, vi } from 'vitest';
import { cluster, hasCluster, scenario } from '../../support/cluster.ts';
import {
  deployment,
  exits,
  held,
  keepsWaiting,
  list,
  PROBE,
  passesOnceSettled,
  podSpec,
  release,
  reportIn,
  SERVE,
  says,
  service,
} from './objects.ts';

vi.setConfig({ maxConcurrency: 12 });
// On a busy machine the kubelet reports an exit more than the default settle time late.
const PATIENT = ['-o', 'json', '--timeout', '200s', '--settle', '40s'];

describe.skipIf(!hasCluster).concurrent('wait', () => {
  test('an app that crashes until its database is up gets one more try', async () => {
    const space = await cluster.newNamespace('wait');
    await space.apply(list(service('db'), deployment('db', podSpec(held(), PROBE))));
    const { spec } = await space.get('service/db');
    const podIP = async () => (await space.get('pods')).items[0]?.status.podIP;
    const address = await vi.waitUntil(podIP, { timeout: 120_000, interval: 1000 });
    // The one more try may come before kube-proxy has caught up, so it falls back on the pod's own address.
    const get = 'wget -q -O /dev/null';
    const connect = `timeout 3 ${get} http://${spec.clusterIP}:8080 || ${get} http://${address}:8080 2>/dev/null`;
    await space.apply(deployment('app', podSpec(`${connect} || exit 1; ${SERVE}`, PROBE)));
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
    // On a busy machine two restarts can take more than the minute that a crash loop gets.
    await exits(space.verdict(['wait', 'deploy/web', '--grace', '3m']), 0);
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
    await passesOnceSettled(space, waiting);
  });

  test('a container that passes a probe need not settle, and an earlier generation does not count', async () => {
    const space = await cluster.newNamespace('wait');
    await space.apply(list(service('web'), deployment('web')));
    await exits(space.verdict(['wait', '--settle', '1h']), 0);
    await space.apply(deployment('web', podSpec(held(), PROBE)));
    const waiting = space.startVerdict(['wait', 'deploy/web']);
    await says(waiting, 'Deployment/web Progressing');
    await keepsWaiting(waiting);
    waiting.child.kill('SIGINT');
    expect((await exits(waiting, 3)).stdout).toContain('Deployment/web');
  });
});
