import { SetIndex } from '../graph/set-index.ts';

/** Who has read what of parsed data, recorded by the identity of each object and array in it. */
export class Reads {
  /** Who is reading now. Nothing is recorded while there is nobody. */
  reader: string | undefined;
  readonly #readers = new Map<object, SetIndex<string>>();
  readonly #walked = new Set<object>();
  readonly #proxies = new Map<object, object>();

  /** The same data, with every read recorded. */
  watch<T>(value: T): T {
    if (typeof value !== 'object' || value === null || value instanceof Date) return value;
    const proxy = this.#proxies.get(value) ?? this.#newProxy(value);
    this.#proxies.set(value, proxy);
    return proxy as T;
  }

  readersOf(holder: object, key: string): string[] {
    return [...(this.#readers.get(holder)?.get(key) ?? [])];
  }

  /** Whoever goes through all the fields of an object reads values that it has no use for. */
  wasWalked(holder: object): boolean {
    return this.#walked.has(holder);
  }

  #newProxy(value: object): object {
    const readers = new SetIndex<string>();
    this.#readers.set(value, readers);
    const recorded = <T>(key: string | symbol, result: T): T => {
      if (this.reader !== undefined) readers.add(String(key), this.reader);
      return result;
    };
    return new Proxy(value, {
      get: (target, key): unknown => recorded(key, this.watch(Reflect.get(target, key))),
      has: (target, key): boolean => recorded(key, key in target),
      getOwnPropertyDescriptor: (target, key): PropertyDescriptor | undefined =>
        recorded(key, Reflect.getOwnPropertyDescriptor(target, key)),
      ownKeys: (target): (string | symbol)[] => {
        if (this.reader !== undefined) this.#walked.add(target);
        return Reflect.ownKeys(target);
      },
    });
  }
}
