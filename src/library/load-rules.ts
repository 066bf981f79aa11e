import { InputError } from '../model/errors.ts';
import { definitionsIn } from '../scripts/definitions-in.ts';
import { userRulesOf } from '../scripts/user-rules.ts';
import { sealRules, type UserRules } from './user-rules.ts';

/**
 * Readies the health rules in parsed documents: an `argocd-cm` ConfigMap, a patch or Helm values for it, a Flux
 * Kustomization, or `{ healthCheckExprs }`. Where two cover the same kind, the later one wins.
 */
export async function loadRules(documents: readonly object[]): Promise<UserRules> {
  if (!Array.isArray(documents)) throw new InputError('loadRules takes an array of parsed objects');
  return sealRules(await userRulesOf(documents.length === 0 ? [] : definitionsIn(documents, 'loadRules')));
}
