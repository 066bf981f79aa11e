import type { Resource } from '../model/resource.ts';
import type { ResourceType } from '../model/resource-type.ts';
import { builtInKind } from './built-in-kinds.ts';

/** The built-in kinds in kubectl's `all`. */
const IN_ALL = /^(Pod|Service|ReplicationController|Deployment|(Replica|Stateful|Daemon)Set|(Cron)?Job|Horizontal.*)$/;

function pluralOf(singular: string): string {
  if (singular === 'endpoints') return singular;
  if (/(s|x|ch|sh)$/.test(singular)) return `${singular}es`;
  return /[^aeiou]y$/.test(singular) ? `${singular.slice(0, -1)}ies` : `${singular}s`;
}

/** What discovery would most likely say of an object's kind, for when there is no cluster to ask. */
export function guessedType(object: Pick<Resource, 'apiVersion' | 'group' | 'kind' | 'namespace'>): ResourceType {
  const { apiVersion, group, kind } = object;
  const builtIn = builtInKind(object);
  const singular = kind.toLowerCase();
  return {
    group,
    kind,
    apiVersion,
    version: apiVersion.slice(apiVersion.indexOf('/') + 1),
    singular,
    plural: pluralOf(singular),
    shortNames: builtIn?.shortNames ?? [],
    categories: builtIn && IN_ALL.test(kind) ? ['all'] : [],
    namespaced: builtIn?.namespaced ?? object.namespace !== undefined,
    verbs: [],
  };
}
