#!/usr/bin/env node
// Starts the bundled command from the bytecode that the build has saved, as compiling is half of a small run. Another
// version of Node refuses that bytecode, and compiles as usual.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Script } from 'node:vm';

/** The bundle imports these by name at its start, but judging a file seldom calls them. */
const SLOW_TO_LOAD = /^node:(child_process|crypto|http|https|zlib)$/;

function requireLazily(id: string): unknown {
  return SLOW_TO_LOAD.test(id) ? new Proxy({}, { get: (_, name): unknown => require(id)[name] }) : require(id);
}

const entry = join(__dirname, process.argv[2] === 'check' ? 'check' : 'all');
const [filename, bytecode] = [`${entry}.js`, `${entry}.bytecode`];
const cachedData = existsSync(bytecode) ? readFileSync(bytecode) : undefined;
const start: (load: typeof requireLazily) => void = new Script(readFileSync(filename, 'utf8'), {
  filename,
  cachedData,
}).runInThisContext();
start(requireLazily);
