import { byKey } from '../model/order.ts';
import type { Resource } from '../model/resource.ts';
import { type Labels, selects } from '../model/selector.ts';
import { spellingsOf } from '../model/spellings.ts';
import { at, fieldsAt } from '../model/untrusted.ts';
import { SetIndex } from './set-index.ts';

export interface LabelSet {
  key: string;
  labels: Labels;
  /** The workload whose template has them. Pods with the same labels share one set, which names none. */
  workload?: { namespace: string | undefined; name: string };
}

function labelSetOf({ kind, key, namespace, name, metadata, body }: Resource): LabelSet {
  if (kind === 'Pod') return { key: JSON.stringify(metadata.labels ?? {}), labels: metadata.labels ?? {} };
  const template = at(body, 'spec', 'template') ?? at(body, 'spec', 'jobTemplate', 'spec', 'template');
  const labels = fieldsAt(template, 'metadata', 'labels') as Labels;
  return { key: `${key} ${JSON.stringify(labels)}`, labels, workload: { namespace, name } };
}

/** The labels of the pods of one scope, or of the pod templates of one kind of workload there. A status is no change to it. */
export class PodLabelIndex {
  readonly #held = new Map<string, { set: LabelSet; count: number }>();
  readonly #byValue = new SetIndex<LabelSet>();
  readonly #spellings = new Map<string, ReturnType<typeof spellingsOf>>();

  get isEmpty(): boolean {
    return this.#held.size === 0;
  }

  /** Like `delete`, it is true if an answer may have changed. */
  add(resource: Resource): boolean {
    const set = labelSetOf(resource);
    const held = this.#held.get(set.key) ?? { set, count: 0 };
    this.#held.set(set.key, held);
    held.count += 1;
    if (held.count === 1) this.#file(set, 'add');
    return held.count === 1;
  }

  delete(resource: Resource): boolean {
    const held = this.#held.get(labelSetOf(resource).key);
    if (!held || --held.count > 0) return false;
    this.#held.delete(held.set.key);
    this.#file(held.set, 'delete');
    return true;
  }

  /** Those that have one of these values under any label. */
  withValues(values: readonly string[]): LabelSet[] {
    return [...new Set(values.flatMap((value) => [...this.#byValue.get(value)]))].sort(byKey);
  }

  /** Nothing for an empty selector, as for a Service. */
  matching(matchLabels: Labels): LabelSet[] {
    const candidates = Object.values(matchLabels).map((value) => this.#byValue.get(value));
    const [fewest = []] = candidates.sort((one, other) => one.size - other.size);
    return [...fewest].filter(({ labels }) => selects({ matchLabels }, labels)).sort(byKey);
  }

  /** The value of this label that was most likely meant. */
  nearValue(label: string, value: string): string | undefined {
    let nearest = this.#spellings.get(label);
    if (!nearest) {
      const values = new Set<string>();
      for (const { set } of this.#held.values())
        if (typeof set.labels[label] === 'string') values.add(set.labels[label]);
      nearest = spellingsOf([...values]);
      this.#spellings.set(label, nearest);
    }
    return nearest(value);
  }

  #file(set: LabelSet, verb: 'add' | 'delete'): void {
    for (const [label, value] of Object.entries(set.labels)) {
      this.#byValue[verb](value, set);
      this.#spellings.delete(label);
    }
  }
}
