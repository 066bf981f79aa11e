// Holds src/ to the layers of docs/internals/architecture.md. A new folder takes one line in LAYERS.
import { readdirSync, readFileSync } from 'node:fs';
import { posix } from 'node:path';

/**
 * From the top. A folder imports only from those below it, less the ones in `never`, or else those in `only`.
 * A `pure` one has no I/O, no clock and no `process`.
 */
const LAYERS = [
  { name: 'cli', never: ['web'] },
  { name: 'mcp', never: ['web'] },
  { name: 'server', never: ['web'] },
  { name: 'web', only: ['wire', 'report', 'model'] },
  { name: 'wire' },
  { name: 'library' },
  { name: 'report', only: ['judge', 'rules', 'graph', 'objects', 'syntax', 'model'] },
  { name: 'export' },
  { name: 'deploy', never: ['sources'] },
  { name: 'sources' },
  { name: 'sources/kudo/go-template', only: ['syntax', 'model'] },
  { name: 'preflight' },
  { name: 'plan' },
  { name: 'wait' },
  { name: 'check' },
  { name: 'argocd' },
  { name: 'probe' },
  { name: 'snapshot' },
  { name: 'observe' },
  { name: 'releases', never: ['kube'] },
  { name: 'kube' },
  { name: 'files' },
  { name: 'scripts' },
  { name: 'async', only: ['model'] },
  { name: 'judge', pure: true },
  { name: 'rules', pure: true },
  { name: 'logs', pure: true },
  { name: 'fit', pure: true },
  { name: 'graph', pure: true },
  { name: 'objects', pure: true },
  { name: 'syntax', pure: true },
  { name: 'model', pure: true },
];

const IMPORT = /(?:\bfrom |\bimport\(|^import )'([^']+)'/gm;
const IMPURE =
  /\bDate\.now\b|\bnew Date\(\)|\bperformance\.now\b|\bprocess(?:\.\w|\[)|\bMath\.random\b|\bset(?:Timeout|Interval|Immediate)\(|\bfetch\(/;

/** Pure code also runs in Argo CD's page, where there is no Buffer. That page never sees a Secret's value to mask. */
const MAY_USE_BUFFER = 'objects/mask.ts';

const layerOf = (path) => LAYERS.findLast(({ name }) => path.startsWith(`${name}/`))?.name ?? path.split('/')[0];

function faultsIn(path, text) {
  const folder = layerOf(path);
  const rank = LAYERS.findIndex(({ name }) => name === folder);
  if (rank < 0) return [`${folder}/ has no line in scripts/check-layers.js`];
  const { only, never = [], pure } = LAYERS[rank];
  const allowed = (only ?? LAYERS.slice(rank).map(({ name }) => name)).filter((name) => !never.includes(name));
  const faults = [...text.matchAll(IMPORT)].flatMap(([, specifier]) => {
    if (!specifier.startsWith('.')) return pure && specifier.startsWith('node:') ? [`imports ${specifier}`] : [];
    const target = layerOf(posix.join(posix.dirname(path), specifier));
    return [folder, '..', ...allowed].includes(target) ? [] : [`imports from ${target}/`];
  });
  const usesBuffer = path !== MAY_USE_BUFFER && /\bBuffer\.\w/.test(text);
  const impurity = pure ? (IMPURE.exec(text)?.[0] ?? (usesBuffer && 'Buffer')) : undefined;
  return impurity ? [...faults, `uses ${impurity}`] : faults;
}

const root = process.argv[2] ?? 'src';
for (const file of readdirSync(root, { recursive: true })) {
  const path = file.replaceAll('\\', '/');
  if (!/\/.*\.tsx?$/.test(path)) continue;
  for (const fault of faultsIn(path, readFileSync(`${root}/${path}`, 'utf8'))) {
    console.error(`${root}/${path} ${fault}, which docs/internals/architecture.md does not allow`);
    process.exitCode = 1;
  }
}
