// The CPU time of awkward shapes at one size and at ten times that size.
import { execFileSync, spawnSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { dumpOf, times } from './growth/objects.js';
import { SHAPES } from './growth/shapes.js';
import { COMMAND, seconds } from './measuring.js';

const SIZE = 500;
const SECRETS = 100;
const GOAL = 12;
const METER = join(import.meta.dirname, 'growth/cpu-meter.cjs');

function measure(args, exitCode, env = process.env) {
  const options = { env, stdio: ['ignore', 'pipe', 'pipe', 'pipe'], maxBuffer: Infinity };
  const { status, output } = spawnSync(process.execPath, ['--require', METER, COMMAND, ...args], options);
  const [, stdout, stderr, cpu] = output;
  if (status !== exitCode) throw new Error(`${args.join(' ')} exited ${status}: ${stderr}`);
  return { cpu: Number(cpu), printed: stdout.length };
}

function printRow(shape, size, measureAt) {
  const [small, large] = [measureAt(size), measureAt(10 * size)];
  const ratio = large.cpu / small.cpu;
  const cells = [shape, size, seconds(small.cpu), seconds(large.cpu), ratio.toFixed(1)];
  console.log(
    `| ${cells.join(' | ')}${ratio > GOAL ? `, over ${GOAL}` : ''} | ${Math.ceil(large.printed / 1000)} kB |`,
  );
}

function keySecret(index) {
  const body = randomBytes(1200).toString('base64').replace(/.{64}/g, '$&\n');
  const stringData = { 'tls.key': `-----BEGIN PRIVATE KEY-----\n${body}-----END PRIVATE KEY-----\n` };
  return { apiVersion: 'v1', kind: 'Secret', metadata: { name: `key-${index}` }, stringData };
}

function diffSecrets(folder) {
  const namespace = basename(folder).toLowerCase();
  const env = { ...process.env, KUBECONFIG: process.env.VERDICT_TEST_KUBECONFIG, KUBECACHEDIR: folder };
  const kubectl = (...args) => execFileSync(join(process.env.VERDICT_TEST_TOOLS, 'kubectl'), args, { env });
  const file = join(folder, 'secrets.json');
  kubectl('create', 'namespace', namespace);
  try {
    printRow('`diff` of Secrets that each hold a key', SECRETS, (size) => {
      writeFileSync(file, JSON.stringify({ apiVersion: 'v1', kind: 'List', items: times(size, keySecret) }));
      return measure(['diff', file, '--name', 'keys', '-n', namespace], 1, env);
    });
  } finally {
    kubectl('delete', 'namespace', namespace, '--wait=false');
  }
}

export async function run() {
  const folder = mkdtempSync(join(tmpdir(), 'bench-growth-'));
  const file = join(folder, 'dump.json');
  console.log('| Shape | N | CPU at N | CPU at 10 N | Ratio | Printed at 10 N |\n|---|---|---|---|---|---|');
  try {
    for (const [shape, make] of Object.entries(SHAPES)) {
      printRow(shape, SIZE, (size) => {
        writeFileSync(file, dumpOf(make(size)));
        return measure(['check', '--from', file, '--exit-zero'], 0);
      });
    }
    if (process.env.VERDICT_TEST_KUBECONFIG) diffSecrets(folder);
    else console.log('\nSkipped `diff`: VERDICT_TEST_KUBECONFIG is not set.');
  } finally {
    rmSync(folder, { recursive: true });
  }
}
