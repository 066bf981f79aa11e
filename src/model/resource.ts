import type { GroupKind, Ref } from './ref.ts';
import type { Fields } from './untrusted.ts';

export interface OwnerReference {
  apiVersion?: string;
  kind?: string;
  name?: string;
  uid?: string;
  controller?: boolean;
}

/** A managedFields entry without its field list. */
export interface ManagedFieldsEntry {
  manager?: string;
  time?: string;
  subresource?: string;
  /** It owns a part of the pod template. */
  ownsTemplate?: boolean;
}

export interface Metadata {
  uid?: string;
  resourceVersion?: string;
  generation?: number;
  creationTimestamp?: string;
  deletionTimestamp?: string;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  finalizers?: string[];
  ownerReferences?: OwnerReference[];
  managedFields?: ManagedFieldsEntry[];
}

/** One object, as the graph holds it. */
export interface Resource<Body = Fields> extends Ref, GroupKind {
  key: string;
  metadata: Metadata;
  /** For a built-in kind, the checked fields that rules use. For a custom kind, the whole object, unchecked. */
  body: Body;
  /** The whole object of a built-in kind, kept only where a user's script will read it. */
  whole?: Fields;
  /** The path of a field whose value has the wrong type. */
  malformed?: string;
}
