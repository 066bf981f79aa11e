// `check --from` on a small file, on dumps of 15,000 and 150,000 pods, and on awkward files.
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { DUMP_TIME, workload, writeClusterDump } from './cluster-dump.js';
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

function manyFiles(folder) {
  const objects = Array.from({ length: 1000 }, (_, index) => workload(index))
    .flat()
    .slice(0, 10_000);
  const texts = objects.map((object) => `${JSON.stringify(object)}\n`);
  const [many, one] = [join(folder, 'many'), join(folder, 'one.jsonl')];
  mkdirSync(many);
  for (const [index, text] of texts.entries()) writeFileSync(join(many, `${index}.json`), text);
  writeFileSync(one, texts.join(''));
  const [time, baselineTime] = race([check(many), check(one)], 7);
  return { work: 'A folder of 10,000 files', time, baseline: 'the same in one file', baselineTime, goal: 2 };
}

/** White space is what a pattern that backtracks is slowest on. */
function whiteSpace(folder) {
  const object = JSON.stringify(workload(1)[0]);
  const files = {
    plain: object,
    '40,000 spaces before one object': `${' '.repeat(40_000)}\n${object}`,
    '30 MB of spaces before it, in 30 kB of gzip': gzipSync(`${' '.repeat(30e6)}\n${object}`),
  };
  const commands = Object.values(files).map((content, index) => {
    writeFileSync(join(folder, `spaces-${index}`), content);
    return check(join(folder, `spaces-${index}`));
  });
  const [baselineTime, ...times] = race(commands, 7);
  const [, ...works] = Object.keys(files);
  const goals = [1.5, 15];
  return works.map((work, at) => ({
    work,
    time: times[at],
    baseline: 'the object alone',
    baselineTime,
    goal: goals[at],
  }));
}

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
        goal: '12, under 1 GB',
      },
      manyFiles(folder),
      ...whiteSpace(folder),
    ]);
  } finally {
    rmSync(folder, { recursive: true });
  }
}
