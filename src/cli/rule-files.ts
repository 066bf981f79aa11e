import { dirname, isAbsolute, join } from 'node:path';
import { readDocuments } from '../files/read-documents.ts';
import { sealRules, type UserRules } from '../library/user-rules.ts';
import type { Definition } from '../scripts/definition.ts';
import { definitionsIn } from '../scripts/definitions-in.ts';
import { fluxDefinitions } from '../scripts/flux-definitions.ts';
import { userRulesOf } from '../scripts/user-rules.ts';
import type { Config } from './config-file.ts';

async function definitionsInFiles(paths: readonly string[]): Promise<Definition[]> {
  const definitions: Definition[][] = [];
  for (const path of paths) definitions.push(definitionsIn(await readDocuments(path), path));
  return definitions.flat();
}

/** The config file's rule files, its own expressions, then the files of `--rules`. Later ones win. */
export async function readRules(paths: readonly string[], config: Config, configPath: string): Promise<UserRules> {
  const named = (config.rules ?? []).map((path) => (isAbsolute(path) ? path : join(dirname(configPath), path)));
  const definitions = [
    ...(await definitionsInFiles(named)),
    ...fluxDefinitions(config.healthCheckExprs ?? [], `${configPath}: healthCheckExprs`),
    ...(await definitionsInFiles(paths)),
  ];
  return sealRules(await userRulesOf(definitions));
}
