import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'vitest';
import { cluster, hasCluster } from '../support/cluster.ts';
import { ROOT, verdict } from '../support/process.ts';
import { NOT_DUE } from './wait/objects.ts';

const example = (name) =>
  readFileSync(join(ROOT, 'test/fixtures/diagnoses', `${name}.yaml`), 'utf8').replace(
    /schedule: .*/,
    `schedule: ${NOT_DUE}`,
  );
const patch = (name, data) => ['patch', 'configmap', name, '-p', JSON.stringify({ data })];
const ADDRESS = JSON.stringify({ status: { loadBalancer: { ingress: [{ ip: '192.0.2.1' }] } } });
const POLL = { interval: 2000 };

/** Applies it, waits until its pods are ready, and then runs the kubectl commands. */
async function deployed(manifest, ...commands) {
  const space = await cluster.newNamespace('advice');
  await space.apply(manifest);
  if (manifest.includes('kind: Deployment'))
    await space.kubectl(['wait', '--for=condition=Available', 'deployment', '--all', '--timeout=200s']);
  for (const command of commands) await space.kubectl(command);
  return space;
}

async function outcome(run) {
  const { code, stdout } = await run;
  const { causes, warnings } = JSON.parse(stdout);
  return {
    code,
    warnings,
    causes: causes.map(({ severity, reason, message, fix }) => `${severity} ${reason}: ${message}: ${fix}`),
  };
}

/** A change in the second in which a container started cannot be told from one before it. */
async function afterItsStart(space, expect) {
  const [{ status }] = (await space.get('pods')).items;
  await expect.poll(Date.now).toBeGreaterThan(Date.parse(status.containerStatuses[0].state.running.startedAt) + 1000);
}

describe.skipIf(!hasCluster).concurrent('advisories on a real cluster', () => {
  test.for([
    ['svc-selector-too-wide', 'service/web', /SelectorTooWide.*Deployment\/worker.*Add tier=web/],
    ['cronjob-secret-missing', 'cronjob/backup', /SecretMissing: Secret backup-creds does not exist/],
    ['pdb-blocks-drain', 'pdb/web', /BudgetBlocksDrain: Allows no disruption/],
    ['netpol-blocks-dns', 'deployment/web', /DnsBlocked.*edit networkpolicy\/egress/],
    [
      'netpol-blocks-service',
      'service/web',
      /deny-all admits no traffic.*allow-web selects no pod \(did you mean app=web/,
    ],
    ['secret-deleted-under-running-pod', 'deployment/web', /Secret web does not exist/, ['delete', 'secret', 'web']],
    [
      'tls-secret-typo',
      'ingress/web',
      /TlsSecretMissing.*web-tsl does not exist.*did you mean web-tls/,
      ['patch', 'ingress', 'web', '--subresource=status', '--type=merge', '-p', ADDRESS],
    ],
  ])('%s is advised of, passes, and replays', async ([name, target, pattern, ...commands], { expect }) => {
    const space = await deployed(example(name), ...commands);
    const wanted = {
      code: 0,
      warnings: [],
      causes: [expect.stringMatching(new RegExp(`^advisory .*${pattern.source}`))],
    };
    await expect.poll(() => outcome(space.verdict(['check', target, '-o', 'json'])), POLL).toEqual(wanted);
    const { stdout: input } = await space.verdict(['snapshot', target]);
    expect(await outcome(verdict(['check', '--from', '-', '-o', 'json'], { input }))).toEqual(wanted);
  });

  test.for([
    ['ok-named-port-on-some-pods'],
    ['ok-netpol-additive'],
    ['ok-configmap-hot-reload', patch('web', { 'index.html': 'new' }), ['label', 'configmap', 'env', 'team=a']],
  ])('%s passes with none', async ([name, ...commands], { expect }) => {
    const space = await deployed(example(name));
    await afterItsStart(space, expect);
    for (const command of commands) await space.kubectl(command);
    expect(await outcome(space.verdict(['wait', '-o', 'json']))).toMatchObject({ code: 0, causes: [] });
  });

  test('stale env shows in wait, can be ignored, and ends with the printed command', async ({ expect }) => {
    const space = await deployed(example('configmap-changed-not-restarted'));
    await afterItsStart(space, expect);
    await space.kubectl(patch('web', { MODE: 'new' }));
    const env = { GITHUB_ACTIONS: 'true', GITHUB_STEP_SUMMARY: '' };
    const { code, stdout, stderr } = await space.verdict(['wait', 'deployment/web', '-o', 'jsonl'], { env });
    const lines = stdout.trim().split('\n').map(JSON.parse);
    const advisory = lines.find(({ type }) => type === 'cause');
    expect([code, advisory.severity, advisory.reason]).toEqual([0, 'advisory', 'ConfigStale']);
    expect(stderr).toMatch(/^::warning .*ConfigMap\/web changed after/m);

    const check = (...flags) => outcome(space.verdict(['check', 'deployment/web', '-o', 'json', ...flags]));
    expect((await check('--ignore', 'reason=ConfigStale')).causes).toEqual([]);
    await space.paste(advisory.steps[0].command);
    await expect.poll(check, POLL).toMatchObject({ code: 0, causes: [] });
  });

  test("a Secret's missing key is known from its metadata, and a narrow role claims nothing", async ({ expect }) => {
    const variable = 'env:\n            - {name: PW, valueFrom: {secretKeyRef: {name: db, key: password}}}';
    const space = await deployed(example('cronjob-secret-missing').replace(/envFrom:.*/s, variable));
    const check = (...flags) => space.verdict(['check', 'cronjob/backup', '-o', 'json', ...flags]);
    await space.paste(JSON.parse((await check()).stdout).causes[0].steps[0].command);
    expect((await outcome(check())).causes).toEqual([]);
    await space.kubectl(['patch', 'secret', 'db', '-p', '{"data":{"password":null,"pasword":"eA=="}}']);
    expect((await outcome(check())).causes).toEqual([expect.stringMatching(/KeyMissing.*did you mean pasword/)]);

    await space.kubectl(['create', 'rolebinding', 'viewer', '--clusterrole=view', '--user=viewer']);
    const asViewer = (command) => outcome(space.verdict([command, 'cronjob/backup', '-o', 'json', '--as', 'viewer']));
    expect(await asViewer('check')).toEqual({ code: 0, warnings: [], causes: [] });
    // With `list` and no `watch`, the wait must not be held up.
    await space.kubectl(['create', 'role', 'lister', '--verb=list', '--resource=secrets']);
    await space.kubectl(['create', 'rolebinding', 'lister', '--role=lister', '--user=viewer']);
    expect((await asViewer('wait')).code).toBe(0);
  });

  // This cluster enforces no policy, so the pod prints what it would.
  test('a policy without DNS is the cause of a pod that fails on a look-up', async ({ expect }) => {
    const failing = `command: [sh, -c, 'echo "getaddrinfo EAI_AGAIN db"; exit 1']`;
    const space = await cluster.newNamespace('advice');
    await space.apply(example('netpol-blocks-dns').replace(/command: .*/, failing));
    const first = async () =>
      JSON.parse((await space.verdict(['check', 'deployment/web', '-o', 'json'])).stdout).causes[0];
    await expect
      .poll(first, POLL)
      .toMatchObject({ kind: 'NetworkPolicy', diagnosis: 'PolicyBlocksDns', confirmed: true });
    await space.kubectl(['delete', 'deployment/web', '--wait=false']);
  });
});
