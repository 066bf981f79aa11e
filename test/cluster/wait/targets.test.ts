import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { cluster, hasCluster, uniqueName } from '../../support/cluster.ts';
import { COMMAND, scratch, start } from '../../support/process.ts';
import {
  configMap,
  deployment,
  exits,
  job,
  list,
  logLine,
  NOT_DUE,
  podSpec,
  reportIn,
  says,
  until,
} from './objects.ts';

const NEVER = podSpec('true', {}, { nodeSelector: { nowhere: 'true' } });
const BROKEN = podSpec('true', { image: 'Not An Image' });

describe.skipIf(!hasCluster).concurrent('wait', () => {
  test('waits for a target whose kind does not exist yet', async ({ onTestFinished }) => {
    const space = await cluster.newNamespace('wait');
    const group = `${uniqueName('late')}.example`;
    const waiting = space.startVerdict(['wait', `gizmos.${group}/one`]);
    await says(waiting, 'Missing');
    const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
    const spec = {
      group,
      scope: 'Namespaced',
      names: { kind: 'Gizmo', plural: 'gizmos' },
      versions: [{ name: 'v1', served: true, storage: true, schema }],
    };
    await cluster.apply({
      apiVersion: 'apiextensions.k8s.io/v1',
      kind: 'CustomResourceDefinition',
      metadata: { name: `gizmos.${group}` },
      spec,
    });
    onTestFinished(() => cluster.kubectl(['delete', 'crd', `gizmos.${group}`, '--wait=false']).then(() => {}));
    expect((await exits(cluster.verdict(['wait', `crd/gizmos.${group}`]), 0)).stdout).toContain(
      'established and served',
    );
    const status = { conditions: [{ type: 'Ready', status: 'True' }] };
    await space.apply({ apiVersion: `${group}/v1`, kind: 'Gizmo', metadata: { name: 'one' }, status });
    await exits(waiting, 0);
  });

  test('a mistyped kind gets a suggestion, and never passes for deleted', async () => {
    const { stderr } = await exits(cluster.verdict(['wait', 'deploymnet/web', '--timeout', '0']), 1);
    expect(stderr).toContain('did you mean deployment');
    await exits(cluster.verdict(['wait', 'deploymnet/web', '--for', 'delete']), 2);
  });

  test('--for delete names the finalizer, and passes once the object has gone', async () => {
    const space = await cluster.newNamespace('wait');
    await space.apply(configMap('held', { finalizers: ['lab.example/cleanup'] }));
    const waiting = space.startVerdict(['wait', 'cm/held', '--for', 'delete']);
    await says(waiting, 'is not being deleted');
    await space.kubectl(['delete', 'cm/held', '--wait=false']);
    await says(waiting, 'held by finalizer lab.example/cleanup');
    await space.kubectl(['patch', 'cm/held', '--type=merge', '-p', '{"metadata":{"finalizers":null}}']);
    expect((await exits(waiting, 0)).stdout).toContain('Is gone');
  });

  test('an undelivered paused rollout exits 3 unless it is allowed', async () => {
    const space = await cluster.newNamespace('wait');
    await space.apply(deployment('web', NEVER, { paused: true }));
    expect((await exits(space.verdict(['wait', 'deploy/web']), 3)).stderr).toContain('--allow-paused');
    await exits(space.verdict(['wait', 'deploy/web', '--allow-paused']), 0);
  });

  test('a final failure does not wait for the others, unless told to', async () => {
    const space = await cluster.newNamespace('wait');
    await space.apply(
      list(deployment('slow', podSpec('exec sleep 999')), job('migrate', 'echo no such table; exit 3')),
    );
    const { stdout, stderr } = await exits(space.verdict(['wait', '--settle', '1h']), 1);
    expect(stdout + stderr).toMatch(logLine('no such table'));
    expect(stderr).not.toContain('Timed out');
    expect(
      (await exits(space.verdict(['wait', 'job/migrate', '--no-fail-fast', '--timeout', '15s']), 1)).stderr,
    ).toContain('Timed out after 15s');
  });

  test.each([
    ['true', 0],
    ['false', 1],
  ])('a Job that runs %s and removes itself exits %i', async (script, code) => {
    const space = await cluster.newNamespace('wait');
    const waiting = space.startVerdict(['wait', 'job/once', 'cm/last', '--timeout', '150s']);
    await says(waiting, 'Missing');
    await space.apply(job('once', script, { ttlSecondsAfterFinished: 0 }));
    await until(async () => (await space.get('jobs')).items.length === 0, 1000);
    await space.apply(configMap('last'));
    expect((await exits(waiting, code)).stderr).not.toContain('Timed out');
  });

  test.each(['jobs', 'helm/shop'])('a failed Job that removes itself from %s still fails the wait', async (target) => {
    const space = await cluster.newNamespace('wait');
    const once = job('once', 'false', { ttlSecondsAfterFinished: 0, suspend: true });
    const chart = scratch({
      'Chart.yaml': 'apiVersion: v2\nname: shop\nversion: 1.0.0\n',
      'templates/job.yaml': JSON.stringify(once),
    });
    await exits(space.helm(3, ['install', 'shop', chart]), 0);
    const waiting = space.startVerdict(['wait', target, 'cm/last', '--no-fail-fast', '-o', 'json']);
    await says(waiting, 'Job/once Suspended');
    await space.kubectl(['patch', 'job/once', '-p', '{"spec":{"suspend":false}}']);
    await until(async () => (await space.get('jobs')).items.length === 0, 1000);
    await says(waiting, 'Failed, and was then removed');
    await space.apply(configMap('last'));
    await says(waiting, 'ConfigMap/last Healthy');
    waiting.child.kill('SIGINT');
    expect(reportIn(await exits(waiting, 1)).resources.map(({ cause }) => cause?.name)).toContain('once');
  });

  test("a CronJob's failed run from before the deploy is shown, and does not fail it", async () => {
    const space = await cluster.newNamespace('wait');
    const spec = { schedule: NOT_DUE, jobTemplate: { spec: job('', 'false').spec } };
    await space.apply({ apiVersion: 'batch/v1', kind: 'CronJob', metadata: { name: 'nightly' }, spec });
    await space.kubectl(['create', 'job', 'old', '--from=cronjob/nightly']);
    await space.kubectl(['wait', 'job/old', '--for=condition=Failed', '--timeout=150s']);
    await exits(space.verdict(['check', 'cronjob/nightly']), 1);
    expect((await exits(space.verdict(['wait', 'cronjob/nightly']), 0)).stdout).toContain('before this deploy');
  });

  test('Ctrl-C prints what it was waiting for, and -o jsonl streams it', async () => {
    const space = await cluster.newNamespace('wait');
    await space.apply(deployment('web', NEVER));
    const waiting = space.startVerdict(['wait', 'deploy/web', '-o', 'jsonl', '--grace', '1h']);
    await says(waiting, '"Unschedulable"');
    waiting.child.kill('SIGINT');
    const lines = (await exits(waiting, 3)).stdout
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
    expect(lines).toContainEqual(
      expect.objectContaining({ type: 'change', kind: 'Pod', reason: 'Unschedulable', isTarget: false }),
    );
    expect(lines.at(-1)).toMatchObject({
      type: 'result',
      outcome: 'stopped',
      exitCode: 3,
      report: { status: 'Progressing' },
    });
  });

  test('on GitHub Actions it annotates the cause and writes a summary', async () => {
    const space = await cluster.newNamespace('wait');
    await space.apply(deployment('web', BROKEN));
    const summary = join(scratch({ summary: 'earlier\n' }), 'summary');
    const env = { GITHUB_ACTIONS: 'true', GITHUB_STEP_SUMMARY: summary };
    const result = await exits(space.verdict(['wait', 'deploy/web', '-o', 'json'], { env }), 1);
    expect(reportIn(result).status).toBe('Degraded');
    expect(result.stderr).toMatch(/^::error title=Pod\/web-.*%3A InvalidImageName::.*%0AFix: /m);
    expect(readFileSync(summary, 'utf8')).toMatch(/^earlier\n## ✗ Verdict: Degraded/);
  });

  test('on a terminal it redraws a tree with the time and the deadline', async () => {
    const space = await cluster.newNamespace('wait');
    await space.apply(deployment('web', NEVER));
    const command = `${process.execPath} ${COMMAND} wait deploy/web -n ${space.namespace} --timeout 3m --grace 1h`;
    const env = { KUBECONFIG: cluster.kubeconfig, CI: '', TERM: 'xterm' };
    const waiting = start('script', ['-qec', command, '/dev/null'], { env });
    const isFull = (frame) => /Deployment\/web.*deadline in .*Waiting: \w+ of 3m/s.test(frame);
    await until(() => waiting.output.stdout.split('F\u001b[J').filter(isFull).length > 1);
    await space.kubectl(['scale', 'deploy/web', '--replicas=0']);
    await exits(waiting, 0);
  });
});
