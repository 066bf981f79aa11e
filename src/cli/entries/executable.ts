// Starts the single executable, which holds the files of dist/ as assets: https://nodejs.org/api/single-executable-applications.html
import { createRequire } from 'node:module';
import { getAsset } from 'node:sea';
import { compileFunction, Script } from 'node:vm';

const packages = new Map<string, unknown>();

/** Here Node's `require` knows only its own modules. A package that the build set aside is compiled on first use. */
function load(id: string): unknown {
  const name = id === 'wasmoon' ? 'packages/wasmoon.js' : /^\.\/(packages\/.*)/.exec(id)?.[1];
  if (name === undefined) return require(id);
  if (!packages.has(name)) {
    const module = { exports: {} };
    const run = compileFunction(getAsset(name, 'utf8'), ['module', 'exports', 'require', '__filename'], {
      filename: name,
    });
    run(module, module.exports, load, process.execPath);
    packages.set(name, module.exports);
  }
  return packages.get(name);
}

function start(entry: string): void {
  const filename = `${entry}.js`;
  const source = Buffer.from(getAsset(filename)).toString('latin1');
  const cachedData = Buffer.from(getAsset(`${entry}.${process.versions.v8}.bytecode`));
  new Script(source, { filename, cachedData }).runInThisContext()(load);
}

const [, , first] = process.argv;
// Helm calls this program in place of Node, to run the post-renderer of src/sources/helm/live-render.ts.
if (first !== undefined && first === process.env.VERDICT_SCRIPT) createRequire(process.execPath)(first);
else start(first === 'check' ? 'check' : 'all');
