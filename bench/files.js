// `check --from` on a small file, and on dumps of 15,000 and 150,000 pods.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { DUMP_TIME, writeClusterDump } from './cluster-dump.js';
import { COMMAND, printComparisons, ROOT, race } from './measuring.js';

const node = process.execPath;
const check = (path, ...nodeFlags) => [
  node,
  ...nodeFlags,
  COMMAND,
  'check',
  '--from',
  path,
  '--now',
  DUMP_TIME,
  '--exit-zero',
];

export async function run() {
  const folder = mkdtempSync(join(tmpdir(), 'bench-files-'));
  const [large, largest, meter, peak] = ['large.json', 'largest.json', 'meter.cjs', 'peak'].map((name) =>
    join(folder, name),
  );
  try {
    const [small, bare] = race(
      [check(join(ROOT, 'test/fixtures/cases/captured/crash-loop/objects.yaml')), [node, '-e', '0']],
      41,
    );

    writeClusterDump(large, 15_000);
    const parse = [node, '-e', 'JSON.parse(fs.readFileSync(process.argv[1], "utf8"))', large];
    const [judged, parsed] = race([check(large), parse], 7);

    writeClusterDump(largest, 150_000);
    writeFileSync(
      meter,
      `process.on('exit', () => require('fs').writeFileSync(${JSON.stringify(peak)}, String(process.resourceUsage().maxRSS)));`,
    );
    const [judgedLargest] = race([check(largest, '--require', meter)], 3);
    const more = `, ${Math.round((Number(readFileSync(peak, 'utf8')) * 1024) / 1e6)} MB`;

    printComparisons([
      { work: 'One YAML file of 14 kB', time: small, baseline: '`node -e 0`', baselineTime: bare, goal: 3 },
      { work: '15,000 pods, 56 MB of JSON', time: judged, baseline: 'Node parsing it', baselineTime: parsed, goal: 3 },
      {
        work: '150,000 pods, 564 MB',
        time: judgedLargest,
        more,
        baseline: 'the row above',
        baselineTime: judged,
        goal: '15, under 1 GB',
      },
    ]);
  } finally {
    rmSync(folder, { recursive: true });
  }
}
