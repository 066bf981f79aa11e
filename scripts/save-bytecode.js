// Runs the bundled command with this script's arguments, and saves the bytecode of all that the run compiled.
import { readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { resolve } from 'node:path';
import { Script } from 'node:vm';

const filename = resolve('dist/command.js');
const script = new Script(readFileSync(filename, 'utf8'), { filename });
process.on('exit', () => writeFileSync('dist/command.bytecode', script.createCachedData()));
script.runInThisContext()(createRequire(filename));
