import type { GroupKind } from './ref.ts';

/** One version of a kind that a cluster serves. */
export interface ResourceType extends GroupKind {
  version: string;
  apiVersion: string;
  plural: string;
  singular: string;
  shortNames: readonly string[];
  categories: readonly string[];
  namespaced: boolean;
  verbs: readonly string[];
}

/** As much of a type as it takes to address it, so that a well-known one needs no discovery. */
export type Addressable = Pick<ResourceType, 'apiVersion' | 'kind' | 'plural' | 'namespaced'>;

/**
 * The types that a kubectl resource argument stands for: one for `deploy`, `deployments.apps` or `Deployment.v1.apps`, several
 * for a category such as `all`, none for an unknown word. Where several fit, the earliest in `types` wins.
 */
export function resolveResourceArg(resourceArg: string, types: readonly ResourceType[]): ResourceType[] {
  const lower = resourceArg.toLowerCase();
  const [name = '', ...qualifiers] = lower.split('.');
  for (const inScope of scopesOf(qualifiers)) {
    const candidates = types.filter(inScope);
    const found =
      candidates.find((type) => [type.plural, type.singular, type.kind.toLowerCase()].includes(name)) ??
      candidates.find((type) => type.shortNames.includes(name));
    if (found) return [found];
  }
  return preferredVersions(types.filter((type) => type.categories.includes(lower)));
}

/** The readings of what follows the first dot, best first. kubectl also takes a group by its beginning. */
function scopesOf(qualifiers: string[]): ((type: ResourceType) => boolean)[] {
  if (qualifiers.length === 0) return [(): boolean => true];
  const group = qualifiers.join('.');
  const [version, ...rest] = qualifiers;
  return [
    (type): boolean => type.version === version && type.group === rest.join('.'),
    (type): boolean => type.group === group,
    (type): boolean => group !== '' && type.group.startsWith(group),
  ];
}

/** The first version of each kind. */
export function preferredVersions(types: readonly ResourceType[]): ResourceType[] {
  const first = new Map<string, ResourceType>();
  for (const type of types) {
    const key = `${type.kind}.${type.group}`;
    if (!first.has(key)) first.set(key, type);
  }
  return [...first.values()];
}

/** Every short form, to suggest one for a mistyped word. */
export function knownResourceArgs(types: readonly ResourceType[]): Set<string> {
  return new Set(types.flatMap((type) => [type.plural, type.singular, ...type.shortNames, ...type.categories]));
}
