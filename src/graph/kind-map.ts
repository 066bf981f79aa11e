import type { GroupKind } from '../model/ref.ts';

/** A map keyed by kind. It is asked several times for each object, so it builds no key. */
export class KindMap<Value> {
  readonly #byGroup = new Map<string, Map<string, Value>>();

  get({ group, kind }: GroupKind): Value | undefined {
    return this.#byGroup.get(group)?.get(kind);
  }

  set({ group, kind }: GroupKind, value: Value): Value {
    this.#byGroup.set(group, (this.#byGroup.get(group) ?? new Map<string, Value>()).set(kind, value));
    return value;
  }
}
