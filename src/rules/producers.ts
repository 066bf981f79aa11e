import { SECRET } from '../graph/kinds/configuration.ts';
import { resourceOf } from '../graph/resource-of.ts';
import { groupKindOf, kindKey } from '../model/ref.ts';
import { type Fields, textAt } from '../model/untrusted.ts';
import { RuleBook } from './rule-book.ts';

const OUR_RULES = new RuleBook();

/** The Secrets that a controller makes from a manifest. Undefined if no rule says what its kind `produces`. */
export function secretsMadeFrom(manifest: Fields & { apiVersion: string; kind: string }): string[] | undefined {
  const served = textAt(manifest, 'metadata', 'annotations', 'service.beta.openshift.io/serving-cert-secret-name');
  if (manifest.kind === 'Service' && served) return [served];
  const { produces } = OUR_RULES.ruleFor(groupKindOf(manifest));
  if (!produces || kindKey(produces.kind) !== kindKey(SECRET)) return undefined;
  const resource = resourceOf(manifest);
  return resource && produces.namedBy(resource).flatMap((name) => name ?? []);
}
