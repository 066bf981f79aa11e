import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { build } from 'esbuild';
import { dump } from 'js-yaml';

/** Large packages that few runs need. Each gets a file of its own, so that the command does not parse it at every start. */
const LOADED_ON_DEMAND =
  /^(@hono\/.*|@marcbachmann\/cel-js|diff|hono|https-proxy-agent|prom-client|re2js|socks-proxy-agent|tar\/parse|ws|yauzl)$/;

/** The same, for code that cannot wait for an import. Only the default export works, and its first use loads it. */
const LOADED_ON_FIRST_USE = /^(chardet|iconv-lite)$/;

const ENTRIES = ['all', 'check'];

// The CommonJS build of jsonc-parser hides its imports from a bundler.
const ALIAS = { 'jsonc-parser': 'jsonc-parser/lib/esm/main.js' };

const COMMON = { alias: ALIAS, bundle: true, platform: 'node', target: 'node20', metafile: true, logLevel: 'warning' };

/** esbuild escapes all but the characters in regular expressions. */
function makeAscii(entry) {
  const path = `dist/${entry}.js`;
  const escaped = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  writeFileSync(path, readFileSync(path, 'utf8').replace(/[\u0080-\uffff]/g, escaped));
}

/** Bytecode is saved for what a run calls, so this one reads both formats, from a file and from a pipe. */
function saveBytecode(entry) {
  const example = 'examples/troubled-cluster.json';
  const typicalRun = ['check', '--from', example, '--from', '-', '--exit-zero'];
  const list = JSON.parse(readFileSync(example, 'utf8'));
  const input = dump({ ...list, items: list.items.filter(({ kind }) => kind !== 'Snapshot') });
  execFileSync(process.execPath, ['scripts/save-bytecode.js', `dist/${entry}`, ...typicalRun], {
    input,
    stdio: 'pipe',
  });
}

/** Scripts with their bytecode, which src/cli/entries/launcher.ts starts. ES modules cannot be started that way. */
export async function bundleCommand(options) {
  const setAside = {};
  const setAsidePlugin = {
    name: 'set-aside',
    setup(bundler) {
      bundler.onResolve({ filter: LOADED_ON_DEMAND }, ({ path }) => {
        const name = path.replace(/^@.*\/|\/.*/g, '');
        setAside[name] = path;
        return { path: `./packages/${name}.js`, external: true };
      });
      bundler.onResolve({ filter: LOADED_ON_FIRST_USE }, ({ path }) => {
        setAside[path] = path;
        return { path, namespace: 'first-use' };
      });
      bundler.onLoad({ filter: /./, namespace: 'first-use' }, ({ path }) => ({
        contents: `export default new Proxy({}, { get: (_, name) => require('./packages/${path}.js')[name] });`,
      }));
      bundler.onResolve({ filter: /./, namespace: 'first-use' }, ({ path }) => ({ path, external: true }));
      bundler.onResolve({ filter: /^@modelcontextprotocol\// }, () => {
        setAside['mcp-sdk'] = './scripts/mcp-sdk.js';
        return { path: './packages/mcp-sdk.js', external: true };
      });
    },
  };
  const commonJs = { ...COMMON, ...options, format: 'cjs', minify: true, supported: { 'dynamic-import': false } };
  const command = await build({
    ...commonJs,
    entryPoints: ENTRIES.map((name) => `src/cli/entries/${name}.ts`),
    outdir: 'dist',
    plugins: [setAsidePlugin],
    // Gives the same function whether it is run as a script or required as a module.
    banner: { js: "(typeof module === 'object' ? module : {}).exports = (function (require) {" },
    footer: { js: '})' },
  });
  await build({ ...commonJs, entryPoints: ['src/cli/entries/launcher.ts'], outfile: 'dist/verdict.js' });
  const packages = await build({ ...commonJs, entryPoints: setAside, outdir: 'dist/packages' });
  writeFileSync('dist/package.json', '{ "type": "commonjs" }\n');
  for (const step of [makeAscii, saveBytecode]) ENTRIES.forEach(step);
  return [command.metafile, packages.metafile];
}

/** ES modules, split so that the script engines and the API client load only when they are used. */
export async function bundleLibrary(options) {
  const { metafile } = await build({
    ...COMMON,
    ...options,
    entryPoints: ['src/index.ts'],
    outdir: 'dist/library',
    chunkNames: 'chunks/[name]-[hash]',
    splitting: true,
    format: 'esm',
    // Bundled CommonJS packages call `require`, which an ES module lacks.
    banner: {
      js: "import { createRequire as __require_from } from 'node:module'; const require = __require_from(import.meta.url);",
    },
  });
  writeFileSync('dist/library/package.json', '{ "type": "module" }\n');
  return [metafile];
}
