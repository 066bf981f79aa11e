// Runs the bundle that the first argument names with the others, and saves the bytecode of all that the run compiled.
import { readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { resolve } from 'node:path';
import { Script } from 'node:vm';

const [entry] = process.argv.splice(2, 1);
const filename = resolve(`${entry}.js`);
const script = new Script(readFileSync(filename, 'utf8'), { filename });
process.on('exit', () => writeFileSync(`${entry}.${process.versions.v8}.bytecode`, script.createCachedData()));
script.runInThisContext()(createRequire(filename));
