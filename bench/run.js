// Runs the benchmarks that are named, or all of them. Each prints its figures beside their baseline.
import { cpus } from 'node:os';

const BENCHMARKS = { files: false, growth: false, check: true, wait: true, apply: true, serve: false };

// It triples Node's start-up, which would flatter every ratio.
delete process.env.NODE_EXTRA_CA_CERTS;

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(BENCHMARKS);
console.log(`Node ${process.version}, ${cpus().length} × ${cpus()[0]?.model}`);
for (const name of names) {
  if (!(name in BENCHMARKS)) throw new Error(`No benchmark ${name}; there are ${Object.keys(BENCHMARKS).join(', ')}`);
  console.log(`\n## ${name}\n`);
  const needsCluster = BENCHMARKS[name];
  if (needsCluster && !process.env.VERDICT_TEST_KUBECONFIG) console.log('Skipped: VERDICT_TEST_KUBECONFIG is not set.');
  else await (await import(`./${name}.js`)).run();
}
