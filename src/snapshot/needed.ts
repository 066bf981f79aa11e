/**
 * What a snapshot keeps of an object that has no projection: what the rules need. No list of fields could keep up with
 * the rules, or tell a secret by its name. So the rules are run, and what they did not read is dropped. What they read
 * only in passing becomes `***` wherever the verdicts stay the same.
 */

import { Graph } from '../graph/graph.ts';
import { isUsedAnnotation } from '../graph/resource-of.ts';
import { evaluatePresent } from '../judge/evaluation.ts';
import type { JudgeInputs } from '../judge/recording-context.ts';
import { isCredentialName, MASK } from '../model/redact.ts';
import type { Resource } from '../model/resource.ts';
import { at, type Fields, fieldsAt, isFields, textAt } from '../model/untrusted.ts';
import { Reads } from './reads.ts';

/** Near the top of a status, these are kept even if unread: for people, and for rules that are given later. */
const STATUS_FIELD = /^(type|status|reason|message|phase|state|health|\w+(Time|At))$/;
const STATUS_DEPTH = 3;
/** A snapshot can be judged at a later time, when a rule may read more. */
const MUCH_LATER = 365 * 24 * 3600_000;
/** Bounds on the work for one object. Past them, a value that was read is kept. */
const MOST_TRIALS = 100;
const MOST_READERS = 20;

/** Decides on a doubtful value: one that these objects' rules read, but maybe did not use. */
type Keeps = (path: string, readers: string[]) => boolean;

/** A copy without the unread fields, and with `***` for each doubtful value that is not kept. */
function prune(content: Fields, reads: Reads, keeps: Keeps): Fields {
  const visit = (value: unknown, path: string, depth: number, doubters?: string[]): unknown => {
    if (Array.isArray(value))
      return value.map((item, index) => visit(item, `${path}/${index}`, depth, reads.readersOf(value, String(index))));
    if (value === null || typeof value === 'boolean' || value === '' || value instanceof Date) return value;
    if (!isFields(value)) return !doubters || keeps(path, doubters) ? value : MASK;
    const isNearStatus = path.startsWith('/status') && depth < STATUS_DEPTH;
    const entries = Object.entries(value).flatMap(([key, field]) => {
      const isCredential = isCredentialName(key);
      const isPlain = typeof field === 'string' ? STATUS_FIELD.test(key) : !isCredential;
      const isStandard = isNearStatus ? isPlain : depth === 0 && (key === 'spec' || key === 'status');
      const readers = reads.readersOf(value, key).slice(0, isCredential ? MOST_READERS : undefined);
      if (!isStandard && readers.length === 0) return [];
      const isDoubtful = !isStandard && (isCredential || reads.wasWalked(value));
      return [[key, visit(field, `${path}/${key}`, depth + 1, isDoubtful ? readers : undefined)]];
    });
    return Object.fromEntries(entries);
  };
  return fieldsAt(visit(content, '', 0));
}

/** As few of the doubtful values as still give the same verdicts, found by halving. */
function fewestNeeded(doubtful: string[], isEnough: (kept: ReadonlySet<string>) => boolean): Set<string> {
  const kept = new Set(doubtful);
  const groups = doubtful.length > 0 ? [doubtful] : [];
  for (const [trial, group] of groups.entries()) {
    if (trial === MOST_TRIALS) break;
    for (const path of group) kept.delete(path);
    if (isEnough(kept)) continue;
    for (const path of group) kept.add(path);
    const half = Math.ceil(group.length / 2);
    if (group.length > 1) groups.push(group.slice(0, half), group.slice(half));
  }
  return kept;
}

/** Runs the rules over a copy of a graph, to find what they need of the objects that `isWanted`. */
export class NeededFields {
  readonly #inputs: JudgeInputs;
  readonly #reads = new Reads();
  readonly #isWanted: (resource: Resource) => boolean;

  constructor({ graph: source, rules, settings, now }: JudgeInputs, isWanted: (resource: Resource) => boolean) {
    const graph = new Graph(source.mask);
    this.#inputs = { graph, rules, settings, now };
    this.#isWanted = isWanted;
    const resources = [...source.resources()];
    if (!resources.some(isWanted)) return;
    for (const resource of resources) graph.put(isWanted(resource) ? this.#watched(resource) : resource);
    for (const event of source.events()) graph.putEvent(event);
    for (const fact of source.facts()) graph.putFact(fact);
    for (const { key } of resources) {
      this.#reads.reader = key;
      this.#evaluate(key);
    }
    this.#reads.reader = undefined;
  }

  /** The object's content, with only its annotations under `metadata`. */
  of(resource: Resource): Fields {
    const { graph } = this.#inputs;
    const doubtful: string[] = [];
    const readers = new Set([resource.key]);
    this.#pruned(resource, (path, ofValue) => {
      if (ofValue.length > MOST_READERS) return true;
      doubtful.push(path);
      for (const reader of ofValue) readers.add(reader);
      return true;
    });
    const prunedTo = (kept: ReadonlySet<string>): Fields =>
      this.#pruned(resource, (path, ofValue) => ofValue.length > MOST_READERS || kept.has(path));
    if (doubtful.length === 0) return prunedTo(new Set());

    const outcomeWith = (kept: ReadonlySet<string>): string => {
      graph.put(this.#withContent(resource, prunedTo(kept)));
      const evaluations = [...readers].flatMap((key) => this.#evaluate(key));
      // A link is a whole object, of which only the key matters.
      return JSON.stringify(evaluations, (_, value) => (at(value, 'metadata') ? textAt(value, 'key') : value));
    };
    const expected = outcomeWith(new Set(doubtful));
    const needed = prunedTo(fewestNeeded(doubtful, (kept) => outcomeWith(kept) === expected));
    // The trials of the next object must see this one as the replay will.
    graph.put(this.#withContent(resource, needed));
    return needed;
  }

  #watched(resource: Resource): Resource {
    const metadata = { ...resource.metadata, annotations: this.#reads.watch(resource.metadata.annotations) };
    if (resource.whole) return { ...resource, metadata, whole: this.#reads.watch(resource.whole) };
    return { ...resource, metadata, body: this.#reads.watch(resource.body) };
  }

  #pruned({ metadata, body, whole = body }: Resource, keeps: Keeps): Fields {
    const content = prune(whole, this.#reads, keeps);
    const held = metadata.annotations ?? {};
    const annotations = {
      ...fieldsAt(content, 'metadata', 'annotations'),
      ...prune(held, this.#reads, (path, readers) => keeps(`/metadata/annotations${path}`, readers)),
      // The page and the releases read these too.
      ...Object.fromEntries(Object.entries(held).filter(([key]) => isUsedAnnotation(key))),
    };
    return { ...content, metadata: { annotations: Object.keys(annotations).length > 0 ? annotations : undefined } };
  }

  #withContent(resource: Resource, content: Fields): Resource {
    const { apiVersion, kind, name, namespace } = resource;
    const metadata = { ...resource.metadata, ...fieldsAt(content, 'metadata') };
    const object = { ...content, apiVersion, kind, metadata: { name, namespace, ...metadata } };
    return resource.whole ? { ...resource, metadata, whole: object } : { ...resource, metadata, body: object };
  }

  #evaluate(key: string): unknown[] {
    const { graph, now } = this.#inputs;
    const resource = graph.resource(key);
    if (!resource) return [];
    const times = this.#isWanted(resource) ? [now, now + MUCH_LATER] : [now];
    return times.map((time) => evaluatePresent(resource, { ...this.#inputs, now: time }));
  }
}
