import { type GroupKind, groupOf, kindKey } from '../model/ref.ts';
import { preferredVersions, type ResourceType } from '../model/resource-type.ts';

/** An API group version that is registered but did not say what it serves. Its kinds are unknown, not absent. */
export interface FailedGroup {
  group: string;
  apiVersion: string;
  message: string;
}

/** What a cluster serves. */
export class ServedTypes {
  /** Every version of every kind, in the server's order of preference. */
  readonly all: readonly ResourceType[];
  /** One version of each kind. */
  readonly preferred: readonly ResourceType[];
  readonly failed: readonly FailedGroup[];
  readonly #versions = new Map<string, ResourceType[]>();

  constructor(all: readonly ResourceType[], failed: readonly FailedGroup[]) {
    this.all = all;
    this.preferred = preferredVersions(all);
    this.failed = failed;
    for (const type of all) this.#versions.set(kindKey(type), [...this.versionsOf(type), type]);
  }

  versionsOf(kind: GroupKind): readonly ResourceType[] {
    return this.#versions.get(kindKey(kind)) ?? [];
  }

  byKind(kind: GroupKind): ResourceType | undefined {
    return this.versionsOf(kind)[0];
  }

  byApiVersion({ apiVersion, kind }: { apiVersion: string; kind: string }): ResourceType | undefined {
    return this.versionsOf({ group: groupOf(apiVersion), kind }).find((type) => type.apiVersion === apiVersion);
  }
}
