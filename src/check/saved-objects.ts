import type { Bundle } from '../files/formats/bundle.ts';
import { BUILT_IN_KINDS } from '../graph/built-in-kinds.ts';
import { Graph } from '../graph/graph.ts';
import { guessedType } from '../graph/guessed-type.ts';
import { CRD } from '../graph/kinds/cluster.ts';
import { Judge } from '../judge/judge.ts';
import { InputError } from '../model/errors.ts';
import { compareText } from '../model/order.ts';
import { kindKey } from '../model/ref.ts';
import type { ResourceType } from '../model/resource-type.ts';
import { timeOf } from '../model/time.ts';
import { at, type Fields, fieldsAt, textAt, textsAt } from '../model/untrusted.ts';
import { GraphWriter } from '../observe/graph-writer.ts';
import { misspelledKinds } from '../observe/misspellings.ts';
import { RECORD_FORMATS, RECORD_TYPES } from '../observe/record-formats.ts';
import type { Judging, View } from '../observe/view.ts';
import { ReleaseIndex } from '../releases/release-index.ts';
import { isHeader, readHeader, type SnapshotHeader } from '../snapshot/header.ts';
import { bundleFacts } from './bundle-facts.ts';
import { SavedHelmRecords } from './saved-helm-records.ts';

export interface SavedOptions extends Judging {
  /** By default the time of a snapshot or bundle, or else the present. */
  now?: number;
}

/** Objects that were read from files, or handed to `assess`. */
export interface Saved extends View, Judging {
  snapshot?: SnapshotHeader;
  /** They have specs, and nothing that a cluster would have added. */
  wereNeverApplied: boolean;
  warnings: string[];
}

function cameFromCluster(object: Fields): boolean {
  const stamps = ['uid', 'resourceVersion', 'creationTimestamp'];
  const hasStatus = Object.values(fieldsAt(object, 'status')).some(
    (field) => typeof field !== 'object' || Object.keys(field ?? {}).length > 0,
  );
  return stamps.some((stamp) => at(object, 'metadata', stamp)) || hasStatus || typeof object.status === 'string';
}

/** The kinds in the graph, built-in ones first, with the names that their definitions give where those are there. */
function typesIn(graph: Graph): ResourceType[] {
  const types = new Map([...RECORD_TYPES, ...BUILT_IN_KINDS.map(guessedType)].map((type) => [kindKey(type), type]));
  const others = new Map<string, ResourceType>();
  for (const resource of graph.resources()) {
    const key = kindKey(resource);
    if (!types.has(key) && !others.has(key)) others.set(key, guessedType(resource));
  }
  for (const { body } of graph.inScope(CRD)) {
    const names = fieldsAt(body, 'spec', 'names');
    const type = others.get(kindKey({ group: textAt(body, 'spec', 'group') ?? '', kind: textAt(names, 'kind') ?? '' }));
    if (type)
      Object.assign(type, { plural: textAt(names, 'plural') ?? type.plural, shortNames: textsAt(names, 'shortNames') });
  }
  return [...types.values(), ...[...others.values()].sort((a, b) => compareText(kindKey(a), kindKey(b)))];
}

/** Collects objects from anywhere but a cluster's API, a snapshot's header included. */
export class SavedObjects {
  readonly #options: SavedOptions;
  readonly #graph = new Graph();
  readonly #writer: GraphWriter;
  readonly #releases = RECORD_FORMATS.map((format) => new ReleaseIndex(this.#graph, format));
  readonly #helmRecords = new SavedHelmRecords();
  #snapshot: SnapshotHeader | undefined;
  #hasSpec = false;
  #wasApplied = false;

  constructor(options: SavedOptions) {
    this.#options = options;
    this.#writer = new GraphWriter(this.#graph, options.rules);
  }

  /** `origin` is `file:line`. False for an object with no kind or no name. */
  add(object: Fields, origin: string): boolean {
    if (isHeader(object)) {
      if (this.#snapshot)
        throw new InputError(`${origin}: a second snapshot; each has its own time, so judge them one at a time`);
      this.#snapshot = readHeader(object, origin);
      return true;
    }
    this.#hasSpec ||= object.spec !== undefined;
    this.#wasApplied ||= cameFromCluster(object);
    // A snapshot holds the releases themselves, and their records without data.
    if (!this.#snapshot) {
      for (const releases of this.#releases) releases.replace(object);
      this.#helmRecords.add(object);
    }
    return this.#writer.add(object);
  }

  remove(object: Fields): void {
    this.#writer.remove(object);
  }

  /** `warnings` are those of whoever read the objects. */
  finish(warnings: readonly string[], bundle?: Bundle): Saved {
    const graph = this.#graph;
    const snapshot = this.#snapshot;
    const { rules, strict, now = timeOf(snapshot?.now) ?? bundle?.capturedAt ?? Date.now() } = this.#options;
    const settings = { ...this.#options.settings, context: this.#options.settings.context ?? snapshot?.context };
    for (const fact of bundle ? bundleFacts(bundle, graph) : []) graph.putFact(fact);
    for (const fact of [...this.#helmRecords.takeChanges(graph), ...(snapshot?.facts ?? [])]) graph.putFact(fact);
    const types = typesIn(graph);
    return {
      graph,
      judge: new Judge({ graph, rules, settings, now }),
      types,
      demand: (): void => undefined,
      rules,
      settings,
      strict,
      snapshot,
      wereNeverApplied: this.#hasSpec && !this.#wasApplied,
      warnings: [...warnings, ...misspelledKinds(types)],
    };
  }
}
