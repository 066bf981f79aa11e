import { type GroupKind, groupOf } from '../model/ref.ts';
import { type Fields, isFields } from '../model/untrusted.ts';
import { type Fault, type Projected, projectorFor } from './projection.ts';

/** A kind to look up in the graph, with the type of body that its objects have there. */
export interface Kind<Body = Fields> extends GroupKind {
  apiVersion: string;
  project?: (object: Fields, fault: Fault) => Body;
}

export type BodyOf<K> = K extends Kind<infer Body> ? Body : never;

export interface BuiltInKind<Body = Fields> extends Kind<Body> {
  /** The fields that rules may read. Which of them a snapshot publishes is decided in snapshot/published.ts. */
  projection: object;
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

/** A result that is worked out from the whole object, whose values are then dropped. Snapshots publish the result. */
export interface Derivation<P = unknown> {
  projection: P;
  from(object: Fields): Projected<P> | undefined;
}

export function derived<const P>(projection: P, from: (object: Fields) => Projected<P> | undefined): Derivation<P> {
  return { projection, from };
}

type Derivations = Record<string, { projection: unknown; from(object: Fields): unknown }>;

/** An older snapshot has neither the results nor their values, so an absent or empty result proves nothing. */
type Derived<D extends Derivations> = keyof D extends never
  ? unknown
  : { derived?: { [Name in keyof D]?: Projected<D[Name]['projection']> } };

function deriverFor(derivations: Derivations): (object: Fields) => Fields {
  const entries = Object.entries(derivations);
  const check = projectorFor(Object.fromEntries(entries.map(([name, { projection }]) => [name, projection])));
  return (object) => {
    // An object of a snapshot has the results, and no longer the values that they came from.
    if (isFields(object.derived)) return check(object.derived, {});
    const results: Fields = {};
    for (const [name, { from }] of entries) results[name] = from(object);
    return results;
  };
}

interface KindOptions<D> {
  namespaced?: boolean;
  shortNames?: string[];
  derive?: D;
  /** For a kind whose results are derived from its metadata. */
  metadataOnly?: true;
}

export function builtIn<const P extends object, D extends Derivations = Record<never, never>>(
  apiVersion: string,
  kind: string,
  projection: P,
  { namespaced = true, shortNames = [], derive, ...options }: KindOptions<D> = {},
): BuiltInKind<Projected<P> & Derived<D>> {
  const projectFields = projectorFor(projection);
  const deriveResults = derive && deriverFor(derive);
  const project = (object: Fields, fault: Fault): Projected<P> & Derived<D> => {
    const body = projectFields(object, fault) as Fields;
    if (deriveResults) body.derived = deriveResults(object);
    return body as Projected<P> & Derived<D>;
  };
  const metadataOnly = options.metadataOnly ?? (Object.keys(projection).length === 0 && !derive);
  return { ...kindOf(apiVersion, kind), projection, project, namespaced, shortNames, metadataOnly };
}
