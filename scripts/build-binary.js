// Puts the built command into a copy of the running Node, as build/verdict. Run scripts/build.js first.
// https://nodejs.org/api/single-executable-applications.html
import { execFileSync } from 'node:child_process';
import { chmodSync, copyFileSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { build } from 'esbuild';
import { inject } from 'postject';
import { bundledLicences } from './bundled-licences.js';

const OUTPUT = process.platform === 'win32' ? 'build/verdict.exe' : 'build/verdict';
const PARTS = 'build/parts';
const FUSE = 'NODE_SEA_FUSE_fce680ab2cc467b6e072b8b5df1996b2';

// An executable can load nothing with `import()`.
const COMMON_JS = { bundle: true, platform: 'node', minify: true, supported: { 'dynamic-import': false } };

/** wasmoon can only read its WebAssembly from a file, so that one read is pointed at an asset. */
function bundleLua() {
  const read = 'fs.readFileSync(b,c?void 0:"utf8")';
  const source = readFileSync('node_modules/wasmoon/dist/index.js', 'utf8');
  if (!source.includes(read)) throw new Error('wasmoon reads its WebAssembly in a new way; update build-binary.js');
  const contents = source.replace(read, "Buffer.from(require('node:sea').getAsset('lua.wasm'))");
  return build({ ...COMMON_JS, stdin: { contents }, outfile: `${PARTS}/wasmoon.js` });
}

function makeBlob() {
  const built = [
    ...readdirSync('dist').filter((name) => /^(all|check)\./.test(name)),
    ...readdirSync('dist/packages').map((name) => `packages/${name}`),
  ];
  const assets = {
    ...Object.fromEntries(built.map((name) => [name, `dist/${name}`])),
    'packages/wasmoon.js': `${PARTS}/wasmoon.js`,
    'lua.wasm': 'node_modules/wasmoon/dist/glue.wasm',
  };
  const config = { main: `${PARTS}/main.js`, output: `${PARTS}/blob`, disableExperimentalSEAWarning: true, assets };
  writeFileSync(`${PARTS}/config.json`, JSON.stringify(config));
  execFileSync(process.execPath, ['--experimental-sea-config', `${PARTS}/config.json`], { stdio: 'pipe' });
  return readFileSync(config.output);
}

/** macOS runs nothing whose signature is broken. */
function codesign(...args) {
  if (process.platform === 'darwin') execFileSync('codesign', [...args, OUTPUT]);
}

rmSync('build', { recursive: true, force: true });
mkdirSync(PARTS, { recursive: true });
await build({ ...COMMON_JS, entryPoints: ['src/cli/entries/executable.ts'], outfile: `${PARTS}/main.js` });
await bundleLua();
copyFileSync(process.execPath, OUTPUT);
chmodSync(OUTPUT, 0o755);
codesign('--remove-signature');
await inject(OUTPUT, 'NODE_SEA_BLOB', makeBlob(), { sentinelFuse: FUSE, machoSegmentName: 'NODE_SEA' });
codesign('--sign', '-');
rmSync(PARTS, { recursive: true });

const licences = [
  readFileSync('dist/THIRD-PARTY-LICENSES.txt', 'utf8'),
  bundledLicences([{ inputs: { 'node_modules/wasmoon/dist/index.js': {} } }]),
];
writeFileSync('build/THIRD-PARTY-LICENSES.txt', licences.join('\n'));
console.log(`${OUTPUT} ${execFileSync(OUTPUT, ['--version'], { encoding: 'utf8' }).trim()}`);
