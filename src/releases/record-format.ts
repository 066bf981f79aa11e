import type { Resource } from '../model/resource.ts';
import type { Fields } from '../model/untrusted.ts';

/** How a tool keeps its releases in Secrets or ConfigMaps, one for each revision, so that `KIND/NAME` can be judged as one object. */
export interface RecordFormat<Revision = unknown> {
  /** A kind of the group of `RECORD_API_VERSION`. In lower case, it is how a target spells it. */
  kind: string;
  /** Where the records are, if not in Secrets. */
  storage?: 'ConfigMap';
  /** Finds the Secrets that a release is made from. */
  labelSelector: string;
  /** The name of the release that a Secret is a record of, by its metadata alone. */
  releaseOf(secret: Fields): string | undefined;
  /** All that is kept of a Secret: never a value. Undefined for one that is no revision. It must not throw. */
  summarize(secret: Fields): Revision | undefined;
  /** The fields beside `metadata` of the object that stands for a release. Undefined if it counts as gone. */
  assemble(revisions: readonly Revision[]): Fields | undefined;
  /** Further objects of the same group, each with a kind and metadata, that come and go with the release. */
  parts?(revisions: readonly Revision[]): Fields[];
  /** Whether an object says that it belongs to this release: for when the records cannot be read. */
  isMember?(resource: Resource, release: { namespace: string; name: string }): boolean;
}
