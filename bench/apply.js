// 500 small objects checked, applied and gated, beside kubectl apply --server-side alone; and what one more step costs.
import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { COMMAND, median, seconds } from './measuring.js';

const OBJECTS = 500;
const STEPS = 21;
const ROUNDS = 5;

function configMaps(amount, value, waveOf = () => 0) {
  const one = (_, index) => `---
apiVersion: v1
kind: ConfigMap
metadata:
  name: item-${index}
  annotations: {argocd.argoproj.io/sync-wave: "${waveOf(index)}"}
data: {value: ${value}}
`;
  return Array.from({ length: amount }, one).join('');
}

export async function run() {
  const folder = mkdtempSync(join(tmpdir(), 'bench-apply-'));
  const env = { ...process.env, KUBECONFIG: process.env.VERDICT_TEST_KUBECONFIG, KUBECACHEDIR: join(folder, 'cache') };
  const timed = async (program, ...args) => {
    const started = performance.now();
    await promisify(execFile)(program, args, { env });
    return performance.now() - started;
  };
  const kubectl = (...args) => timed(join(process.env.VERDICT_TEST_TOOLS, 'kubectl'), ...args);
  const file = join(folder, 'items.yaml');
  const tools = {
    kubectl: (namespace) => kubectl('apply', '--server-side', '-f', file, '-n', namespace),
    verdict: (namespace) => timed(process.execPath, COMMAND, 'apply', file, '-n', namespace),
  };
  const made = [];
  const newNamespace = async () => {
    made.push(`bench-apply-${randomBytes(3).toString('hex')}`);
    await kubectl('create', 'namespace', made.at(-1));
    return made.at(-1);
  };
  const times = new Map();
  const measure = async (label, tool, namespace, text) => {
    writeFileSync(file, text);
    times.set(`${label} ${tool}`, [...(times.get(`${label} ${tool}`) ?? []), await tools[tool](namespace)]);
  };
  const cases = { new: 'one', 'all changed': 'two', unchanged: 'two' };
  try {
    for (let round = 0; round < ROUNDS; round++) {
      const order = round % 2 === 0 ? ['kubectl', 'verdict'] : ['verdict', 'kubectl'];
      const namespaces = { kubectl: await newNamespace(), verdict: await newNamespace() };
      for (const [label, value] of Object.entries(cases)) {
        for (const tool of order) await measure(label, tool, namespaces[tool], configMaps(OBJECTS, value));
      }
      await measure('flat', 'verdict', await newNamespace(), configMaps(STEPS, 'one'));
      await measure(
        'waves',
        'verdict',
        await newNamespace(),
        configMaps(STEPS, 'one', (index) => index),
      );
    }
  } finally {
    if (made.length > 0) await kubectl('delete', 'namespace', '--wait=false', ...made);
    rmSync(folder, { recursive: true });
  }

  const timeOf = (key) => median(times.get(key));
  console.log('| Work | verdict apply | kubectl apply --server-side | Ratio | Must reach |\n|---|---|---|---|---|');
  for (const label of Object.keys(cases)) {
    const [ours, theirs] = [timeOf(`${label} verdict`), timeOf(`${label} kubectl`)];
    console.log(
      `| ${OBJECTS} ConfigMaps, ${label} | ${seconds(ours)} | ${seconds(theirs)} | ${(ours / theirs).toFixed(2)} | 1.25 |`,
    );
  }
  const step = (timeOf('waves verdict') - timeOf('flat verdict')) / (STEPS - 1);
  console.log(`| Each further step | ${step.toFixed(0)} ms | | | no fixed pause |`);
}
