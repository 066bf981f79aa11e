import { existsSync } from 'node:fs';
import { manifestTargets } from '../../check/read-files.ts';
import { misspelledKinds } from '../../observe/misspellings.ts';
import { parseTargets, type Query } from '../../observe/targets.ts';
import { warn } from '../terminal/output.ts';
import type { ClusterFlags, TargetFlags } from './common.ts';

const LIKE_A_PATH = /^[./]|\/$|\.(ya?ml|json)$/;

/** What the arguments ask for. */
export async function readQuery(words: readonly string[], flags: TargetFlags & ClusterFlags): Promise<Query> {
  for (const word of words) {
    if (LIKE_A_PATH.test(word) && existsSync(word))
      warn(`${word} is taken as a target, not as a path; put -f or --from before each path`);
  }
  const typed = parseTargets(words);
  const named = flags.filename
    ? await manifestTargets(flags.filename, { stdin: standardInput(), onWarning: warn })
    : [];
  for (const warning of misspelledKinds(named)) warn(warning);
  const { namespace, allNamespaces, selector } = flags;
  return { targets: [...typed, ...named], namespace, allNamespaces, selector };
}

/** Opens standard input only when it is read, as opening it takes time and can keep the process alive. */
export function standardInput(): AsyncIterable<Uint8Array> {
  return { [Symbol.asyncIterator]: () => process.stdin[Symbol.asyncIterator]() };
}
