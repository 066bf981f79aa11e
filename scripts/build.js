// Bundles the command and the library into dist/. What only some commands need is split into chunks that load lazily.
import { execFileSync } from 'node:child_process';
import { chmodSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { build } from 'esbuild';
import { bundledLicences } from './bundled-licences.js';

const { version, dependencies } = JSON.parse(readFileSync('package.json', 'utf8'));

rmSync('dist', { recursive: true, force: true });
const { metafile } = await build({
  entryPoints: { verdict: 'src/cli/main.ts', index: 'src/index.ts' },
  outdir: 'dist',
  chunkNames: 'chunks/[name]-[hash]',
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20',
  external: [...Object.keys(dependencies), 'bufferutil', 'utf-8-validate'],
  define: { PACKAGE_VERSION: JSON.stringify(version) },
  // Bundled CommonJS packages call `require`, which an ES module lacks.
  banner: {
    js: "import { createRequire as __require_from } from 'node:module'; const require = __require_from(import.meta.url);",
  },
  metafile: true,
  logLevel: 'warning',
});
chmodSync('dist/verdict.js', 0o755);
writeFileSync('dist/THIRD-PARTY-LICENSES.txt', bundledLicences([metafile]));

if (!process.argv.includes('--no-types')) {
  execFileSync(process.execPath, ['node_modules/typescript/bin/tsc', '-p', 'tsconfig.types.json'], {
    stdio: 'inherit',
  });
}
