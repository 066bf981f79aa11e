import type { ChangeFact } from '../graph/facts.ts';
import type { Graph } from '../graph/graph.ts';
import { HELM_RELEASE } from '../graph/record-kinds.ts';
import { objectKey } from '../model/ref.ts';
import { type Fields, textAt } from '../model/untrusted.ts';
import { helmFormat } from '../releases/helm.ts';
import { compareRecords, revisionsToCompare, versionOf } from '../releases/helm-change.ts';

const hasWorked = (record: Fields): boolean =>
  /^(?:deployed|superseded)$/.test(textAt(record, 'metadata', 'labels', 'status') ?? '');

/** Files are read once and in any order, so each release's latest records are held until the end, still packed. */
export class SavedHelmRecords {
  readonly #byRelease = new Map<string, Fields[]>();

  add(record: Fields): void {
    const name = record.kind === 'Secret' || record.kind === 'ConfigMap' ? helmFormat.releaseOf(record) : undefined;
    if (name === undefined) return;
    const key = objectKey(HELM_RELEASE, textAt(record, 'metadata', 'namespace'), name);
    const others = (this.#byRelease.get(key) ?? []).filter((held) => versionOf(held) !== versionOf(record));
    const newestFirst = [...others, record].sort((one, other) => (versionOf(other) ?? 0) - (versionOf(one) ?? 0));
    const lastWorked = newestFirst.slice(1).find(hasWorked);
    this.#byRelease.set(
      key,
      newestFirst.filter((held, index) => index < 2 || held === lastWorked),
    );
  }

  /** Compares the records, and lets go of them. */
  takeChanges(graph: Graph): ChangeFact[] {
    const changes = [...this.#byRelease].flatMap(([key, records]) => {
      const release = graph.resource(key);
      return release && revisionsToCompare(release) ? compareRecords(release, records) : [];
    });
    this.#byRelease.clear();
    return changes;
  }
}
