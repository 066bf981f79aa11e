import { type ReadOptions, readObjects } from '../files/read-objects.ts';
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
import type { View } from '../observe/view.ts';
import { ReleaseIndex } from '../releases/release-index.ts';
import type { RuleBook } from '../rules/rule-book.ts';
import type { Settings } from '../rules/settings.ts';
import { isHeader, readHeader, type SnapshotHeader } from '../snapshot/header.ts';
import { markAsSaved } from '../snapshot/published.ts';

export interface SavedOptions extends Pick<ReadOptions, 'stdin' | 'onProgress' | 'signal'> {
  rules: RuleBook;
  settings: Settings;
  /** By default a snapshot's own time, or else the present. */
  now?: number;
}

/** Objects that were read from files. */
export interface Saved extends View {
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

export async function readSaved(paths: readonly string[], options: SavedOptions): Promise<Saved> {
  const { rules, stdin, onProgress, signal } = options;
  const graph = new Graph();
  const intake = new GraphWriter(graph, rules);
  const archives = RECORD_FORMATS.map((format) => new ReleaseIndex(graph, format));
  const warnings: string[] = [];
  let snapshot: SnapshotHeader | undefined;
  let snapshotFile = '';
  let [hasSpec, wasApplied] = [false, false];
  const onObject = (object: Fields, origin: string): void => {
    if (isHeader(object)) {
      if (snapshot)
        throw new InputError(`${origin}: a second snapshot; each has its own time, so judge them one at a time`);
      snapshot = readHeader(object, origin);
      snapshotFile = origin.replace(/\d+$/, '');
      return;
    }
    hasSpec ||= object.spec !== undefined;
    wasApplied ||= cameFromCluster(object);
    if (snapshot && origin.startsWith(snapshotFile)) markAsSaved(object);
    intake.add(object);
    // A snapshot holds the releases themselves, and their Secrets without data.
    if (object.kind === 'Secret' && !snapshot) for (const archive of archives) archive.replace(object);
  };
  const onDeleted = (object: Fields): void => intake.remove(object);
  await readObjects(paths, {
    stdin,
    onProgress,
    signal,
    onObject,
    onDeleted,
    onWarning: (warning) => warnings.push(warning),
  });

  for (const fact of snapshot?.facts ?? []) graph.putFact(fact);
  const now = options.now ?? timeOf(snapshot?.now) ?? Date.now();
  const settings = { ...options.settings, context: options.settings.context ?? snapshot?.context };
  const types = typesIn(graph);
  return {
    graph,
    judge: new Judge({ graph, rules, settings, now }),
    types,
    demand: (): void => undefined,
    snapshot,
    wereNeverApplied: hasSpec && !wasApplied,
    warnings: [...warnings, ...misspelledKinds(types)],
  };
}
