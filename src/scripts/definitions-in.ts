import { InputError } from '../model/errors.ts';
import { at, fieldsAt, listAt } from '../model/untrusted.ts';
import { argocdDefinitions } from './argocd-definitions.ts';
import type { Definition } from './definition.ts';
import { fluxDefinitions } from './flux-definitions.ts';

/** A ConfigMap or a patch for one; the values of Argo CD's chart, today's and older; the same in an umbrella chart. */
const ARGOCD_PATHS = [['data'], ['server', 'config'], ['configs', 'cm'], ['argo-cd', 'configs', 'cm']];
/** A Kustomization or HelmRelease, or just the list under its name. */
const FLUX_PATHS = [['spec', 'healthCheckExprs'], ['healthCheckExprs']];

function definitionsOf(document: unknown, where: string): Definition[] {
  return [
    ...ARGOCD_PATHS.flatMap((path) => argocdDefinitions(fieldsAt(document, ...path), where)),
    ...FLUX_PATHS.flatMap((path) => fluxDefinitions(at(document, ...path) ?? [], `${where}: ${path.join('.')}`)),
  ];
}

/** The rules in the documents of one source. Other documents may lie among them, but there must be a rule. */
export function definitionsIn(documents: readonly unknown[], where: string): Definition[] {
  const definitions = documents
    .flat()
    .flatMap((document) => [document, ...listAt(document, 'items')])
    .flatMap((document) => definitionsOf(document, where));
  if (definitions.length > 0) return definitions;
  throw new InputError(
    `${where}: no health rules found; expected an argocd-cm ConfigMap or Argo CD Helm values with resource.customizations.health.* keys, or Flux healthCheckExprs`,
  );
}
