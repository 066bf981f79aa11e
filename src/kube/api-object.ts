import { ClusterError } from '../model/errors.ts';
import { type Ref, refOf } from '../model/ref.ts';
import type { Addressable } from '../model/resource-type.ts';
import { type Fields, isFields, textAt } from '../model/untrusted.ts';

/** An object as the server sent it. */
export interface ApiObject extends Fields {
  apiVersion: string;
  kind: string;
  metadata: Fields & { name: string; namespace?: string; uid?: string; resourceVersion?: string };
}

/** Fills in the type, which the items of a built-in list lack and metadata-only answers replace. */
export function asObject(value: unknown, { apiVersion, kind }: Addressable): ApiObject {
  if (!isFields(value) || !textAt(value, 'metadata', 'name')) {
    throw new ClusterError(`The cluster answered with something that is not a ${kind}`);
  }
  value.apiVersion = apiVersion;
  value.kind = kind;
  return value as ApiObject;
}

export function refOfObject({ apiVersion, kind, metadata: { namespace, name } }: ApiObject): Ref {
  return refOf({ apiVersion, kind, namespace, name });
}

/** An Accept header that asks for metadata alone, and settles for whole objects. */
export function acceptMetadata(as: 'PartialObjectMetadata' | 'PartialObjectMetadataList'): string {
  return `application/json;as=${as};g=meta.k8s.io;v=v1,application/json`;
}
