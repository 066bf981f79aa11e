/** Questions about a whole kind that many objects ask. Searching `context.all` for each would cost their product. */

import type { Kind } from '../graph/kind.ts';
import { SetIndex } from '../graph/set-index.ts';
import type { Resource } from '../model/resource.ts';
import { spellingsOf } from '../model/spellings.ts';
import type { Context } from './rule.ts';

export type LookUp<Body> = (key: string, context: Context, namespace?: string) => Resource<Body>[];

/** Finds the objects of a kind by something other than their name. `by` tells this index from the kind's others. */
export function indexOf<Body>(
  kind: Kind<Body>,
  by: string,
  keysOf: (resource: Resource<Body>) => (string | undefined)[],
): LookUp<Body> {
  return (key, context, namespace) => {
    const index = context.memo(kind, `by ${by}`, namespace, () => {
      const filed = new SetIndex<Resource<Body>>();
      for (const resource of context.all(kind, namespace))
        for (const one of keysOf(resource)) if (one !== undefined) filed.add(one, resource);
      return filed;
    });
    return [...index.get(key)];
  };
}

/** The name of the object that was most likely meant, if one is close. */
export function nameMeant(kind: Kind<unknown>, name: string, context: Context, namespace?: string): string | undefined {
  const names = (): string[] => context.all(kind, namespace).map((other) => other.name);
  return context.memo(kind, 'spellings', namespace, () => spellingsOf(names()))(name);
}

/** `; did you mean web?`, or nothing. */
export function nameHint(kind: Kind<unknown>, name: string, context: Context, namespace?: string): string {
  const meant = nameMeant(kind, name, context, namespace);
  return meant === undefined ? '' : `; did you mean ${meant}?`;
}
