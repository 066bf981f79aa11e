import { type GroupKind, groupOf } from '../model/ref.ts';
import type { Fields } from '../model/untrusted.ts';
import { type Fault, type Projected, projectorFor } from './projection.ts';

/** A kind to look up in the graph, with the type of body that its objects have there. */
export interface Kind<Body = Fields> extends GroupKind {
  apiVersion: string;
  project?: (object: Fields, fault: Fault) => Body;
}

export type BodyOf<K> = K extends Kind<infer Body> ? Body : never;

export interface BuiltInKind<Body = Fields> extends Kind<Body> {
  project: (object: Fields, fault: Fault) => Body;
  namespaced: boolean;
  shortNames: string[];
  /** Rules read nothing but its metadata, so nothing more is fetched. */
  metadataOnly: boolean;
}

/** Names a kind. The version only labels an absent object: look-ups match every version. */
export function kindOf(apiVersion: string, kind: string): Kind {
  return { apiVersion, group: groupOf(apiVersion), kind };
}

export function builtIn<const S extends object>(
  apiVersion: string,
  kind: string,
  shape: S,
  { namespaced = true, shortNames = [] }: { namespaced?: boolean; shortNames?: string[] } = {},
): BuiltInKind<Projected<S>> {
  const metadataOnly = Object.keys(shape).length === 0;
  return { ...kindOf(apiVersion, kind), project: projectorFor(shape), namespaced, shortNames, metadataOnly };
}
