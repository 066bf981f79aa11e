// A live `check` of a namespace of 200 workloads, beside `kubectl get all -o json` there.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { COMMAND, printComparisons, race } from './measuring.js';

const WORKLOADS = 200;

function workload(_, index) {
  const [name, labels] = [`app-${index}`, { app: `app-${index}` }];
  const container = { name: 'app', image: 'localhost/busybox:lab', command: ['sleep', '3600'] };
  const template = { metadata: { labels }, spec: { terminationGracePeriodSeconds: 0, containers: [container] } };
  return [
    {
      apiVersion: 'apps/v1',
      kind: 'Deployment',
      metadata: { name },
      spec: { selector: { matchLabels: labels }, template },
    },
    { apiVersion: 'v1', kind: 'Service', metadata: { name }, spec: { clusterIP: 'None', selector: labels } },
  ];
}

export async function run() {
  const cache = mkdtempSync(join(tmpdir(), 'bench-check-'));
  const namespace = basename(cache).toLowerCase();
  const env = { ...process.env, KUBECONFIG: process.env.VERDICT_TEST_KUBECONFIG, KUBECACHEDIR: cache };
  const kubectl = [join(process.env.VERDICT_TEST_TOOLS, 'kubectl'), '-n', namespace];
  const verdict = (...args) => [process.execPath, COMMAND, ...args, '-n', namespace];
  const execute = ([program, ...args], input) =>
    execFileSync(program, args, { env, input, stdio: ['pipe', 'ignore', 'ignore'] });
  execute([...kubectl, 'create', 'namespace', namespace]);
  try {
    const items = Array.from({ length: WORKLOADS }, workload).flat();
    execute([...kubectl, 'apply', '-f', '-'], JSON.stringify({ apiVersion: 'v1', kind: 'List', items }));
    execute(verdict('wait', '--no-fail-fast'));
    const [time, baselineTime] = race([verdict('check'), [...kubectl, 'get', 'all', '-o', 'json']], 15, env);
    const work = `${WORKLOADS} Deployments, each with a Service and a running pod`;
    printComparisons([{ work, time, baseline: '`kubectl get all -o json`', baselineTime, goal: 1 }]);
  } finally {
    execute([...kubectl, 'delete', 'namespace', namespace]);
    rmSync(cache, { recursive: true });
  }
}
