// A live `check` of a namespace of 200 workloads, healthy and then with every tenth broken, beside `kubectl get all -o json` there.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { COMMAND, printComparisons, race } from './measuring.js';

const WORKLOADS = 200;

/** Each makes a check fetch more: logs and events, the names of Secrets, or nodes. */
const FAULTS = [
  { command: ['sh', '-c', 'echo "fatal: dial tcp: lookup databse: no such host"; exit 1'] },
  { envFrom: [{ secretRef: { name: 'absent' } }] },
  { resources: { requests: { cpu: '640' } } },
];

function workload(_, index) {
  const [name, labels] = [`app-${index}`, { app: `app-${index}` }];
  const container = { name: 'app', image: 'localhost/busybox:lab', command: ['sleep', '3600'] };
  const template = { metadata: { labels }, spec: { terminationGracePeriodSeconds: 0, containers: [container] } };
  return [
    {
      apiVersion: 'apps/v1',
      kind: 'Deployment',
      metadata: { name },
      // So that a broken workload has no old pod that still serves.
      spec: { strategy: { type: 'Recreate' }, selector: { matchLabels: labels }, template },
    },
    { apiVersion: 'v1', kind: 'Service', metadata: { name }, spec: { clusterIP: 'None', selector: labels } },
  ];
}

async function untilDegraded(wanted, check) {
  for (let round = 0; round < 60; round += 1) {
    await sleep(5000);
    if (JSON.parse(check()).resources.filter(({ status }) => status === 'Degraded').length >= wanted) return;
  }
  throw new Error(`Fewer than ${wanted} Deployments became Degraded`);
}

export async function run() {
  const cache = mkdtempSync(join(tmpdir(), 'bench-check-'));
  const namespace = basename(cache).toLowerCase();
  const env = { ...process.env, KUBECONFIG: process.env.VERDICT_TEST_KUBECONFIG, KUBECACHEDIR: cache };
  const kubectl = [join(process.env.VERDICT_TEST_TOOLS, 'kubectl'), '-n', namespace];
  const verdict = (...args) => [process.execPath, COMMAND, ...args, '-n', namespace];
  const execute = ([program, ...args], input) =>
    execFileSync(program, args, { env, input, stdio: ['pipe', 'pipe', 'ignore'], maxBuffer: Infinity });
  const apply = (items) =>
    execute([...kubectl, 'apply', '-f', '-'], JSON.stringify({ apiVersion: 'v1', kind: 'List', items }));
  const compare = (work) => {
    const commands = [verdict('check', '--exit-zero'), [...kubectl, 'get', 'all', '-o', 'json']];
    const [time, baselineTime] = race(commands, 15, env);
    return { work, time, baseline: '`kubectl get all -o json`', baselineTime, goal: 1 };
  };
  execute([...kubectl, 'create', 'namespace', namespace]);
  try {
    const items = Array.from({ length: WORKLOADS }, workload).flat();
    apply(items);
    execute(verdict('wait', '--no-fail-fast'));
    const healthy = compare(`${WORKLOADS} Deployments, each with a Service and a running pod`);

    const broken = items.filter(({ kind }) => kind === 'Deployment').filter((_, index) => index % 10 === 0);
    for (const [index, { spec }] of broken.entries())
      Object.assign(spec.template.spec.containers[0], FAULTS[index % FAULTS.length]);
    apply(broken);
    await untilDegraded(broken.length, () => execute(verdict('check', 'deploy', '-o', 'json', '--exit-zero')));
    printComparisons([healthy, compare('The same, with every tenth broken')]);
  } finally {
    execute([...kubectl, 'delete', 'namespace', namespace]);
    rmSync(cache, { recursive: true });
  }
}
