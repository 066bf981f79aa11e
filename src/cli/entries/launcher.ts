#!/usr/bin/env node
// Starts a bundle from the bytecode that the build has saved, as compiling would double the time of a small run.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Script } from 'node:vm';

function load(entry: string): (load: NodeJS.Require) => void {
  const [filename, bytecode] = [`${entry}.js`, `${entry}.${process.versions.v8}.bytecode`];
  if (existsSync(bytecode)) {
    // The build makes a bundle ASCII, which is read several times as fast as UTF-8.
    return new Script(readFileSync(filename, 'latin1'), {
      filename,
      cachedData: readFileSync(bytecode),
    }).runInThisContext();
  }
  // Another version of Node built it. From 22.8 on, Node can keep bytecode of its own.
  require('node:module').enableCompileCache?.();
  return require(filename);
}

load(join(__dirname, process.argv[2] === 'check' ? 'check' : 'all'))(require);
