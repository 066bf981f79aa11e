import { existsSync } from 'node:fs';
import { manifestTargets } from '../../check/manifest-targets.ts';
import { InputError } from '../../model/errors.ts';
import { parseLabelSelector } from '../../observe/label-selector.ts';
import { misspelledKinds } from '../../observe/misspellings.ts';
import { parseTargets, type Selection } from '../../observe/targets.ts';
import { warn } from '../terminal/output.ts';
import type { ClusterFlags, TargetFlags } from './common.ts';

const LIKE_A_PATH = /^[./]|\/$|\.(ya?ml|json)$/;

/** What the arguments ask for. Its namespace is `-n` alone: a cluster's default is the caller's to fill in. */
export async function selectionOf(words: readonly string[], flags: TargetFlags & ClusterFlags): Promise<Selection> {
  for (const word of words) {
    if (LIKE_A_PATH.test(word) && existsSync(word))
      warn(`${word} is taken as a target, not as a path; put -f or --from before each path`);
  }
  const spelt = parseTargets(words);
  const named = flags.filename
    ? await manifestTargets(flags.filename, { stdin: standardInput(), onWarning: warn })
    : [];
  for (const warning of misspelledKinds(named)) warn(warning);
  const targets = [...spelt, ...named];
  if (flags.selector !== undefined && targets.some(({ name }) => name !== undefined)) {
    throw new InputError('-l selects among kinds, so it cannot be given with a name or with -f');
  }
  return {
    targets,
    namespace: flags.allNamespaces ? undefined : flags.namespace || undefined,
    selector: flags.selector === undefined ? undefined : parseLabelSelector(flags.selector),
  };
}

/** Opens standard input only when it is read, as opening it takes time and can keep the process alive. */
export function standardInput(): AsyncIterable<Uint8Array> {
  return { [Symbol.asyncIterator]: () => process.stdin[Symbol.asyncIterator]() };
}
