import type { Addressable } from '../model/resource-type.ts';
import type { Fields } from '../model/untrusted.ts';
import { textAt } from '../model/untrusted.ts';
import { type ApiObject, acceptMetadata, asObject } from './api-object.ts';
import type { KubeClient } from './client.ts';
import { type ApiError, hasCode } from './errors.ts';
import type { ApiRequest } from './http/transport.ts';
import { pathOf } from './paths.ts';

export interface Named {
  namespace?: string;
  name: string;
}

export interface WriteOptions {
  fieldManager?: string;
  dryRun?: boolean;
  /** Strict by default: a misplaced field is an error, and is not dropped in silence. */
  fieldValidation?: 'Strict' | 'Warn' | 'Ignore';
  subresource?: string;
  signal?: AbortSignal;
  /** Overrides the verb's own view of whether it is safe to send twice; false gives the first failure. */
  retry?: boolean;
}

export interface Written {
  object: ApiObject;
  created: boolean;
  warnings: string[];
}

export interface DeleteOptions extends Pick<WriteOptions, 'dryRun' | 'signal' | 'retry'> {
  /** Background by default, as in kubectl. The server's own default orphans the pods of a Job. */
  propagation?: 'Background' | 'Foreground' | 'Orphan';
  /** Delete only this very object. A successor of the same name gives a 409. */
  uid?: string;
  resourceVersion?: string;
  gracePeriodSeconds?: number;
}

const PATCH_TYPES = {
  merge: 'application/merge-patch+json',
  json: 'application/json-patch+json',
};

/** Undefined when the server says that there is no such object. */
export async function getObject(
  client: KubeClient,
  type: Addressable,
  { namespace, name }: Named,
  { metadataOnly, signal }: { metadataOnly?: boolean; signal?: AbortSignal } = {},
): Promise<ApiObject | undefined> {
  const accept = metadataOnly ? acceptMetadata('PartialObjectMetadata') : undefined;
  try {
    return asObject((await client.request({ path: pathOf(type, { namespace, name }), accept, signal })).body, type);
  } catch (error) {
    if (isAbsence(error)) return undefined;
    throw error;
  }
}

export async function createObject(
  client: KubeClient,
  type: Addressable,
  object: Fields,
  options: WriteOptions = {},
): Promise<Written> {
  const path = pathOf(type, { namespace: namedBy(client, object).namespace });
  return write(client, type, { method: 'POST', path, body: object }, options);
}

/** Server-side apply. `force` takes fields over from other managers. */
export async function applyObject(
  client: KubeClient,
  type: Addressable,
  object: Fields,
  options: WriteOptions & { fieldManager: string; force?: boolean },
): Promise<Written> {
  const request: ApiRequest = {
    method: 'PATCH',
    path: pathOf(type, { ...namedBy(client, object), subresource: options.subresource }),
    query: { force: options.force || undefined },
    contentType: 'application/apply-patch+yaml',
    body: object,
    retry: true,
  };
  return write(client, type, request, options);
}

/** With a resourceVersion it is retried, so a 409 can also mean that the first try took effect. */
export async function updateObject(
  client: KubeClient,
  type: Addressable,
  object: Fields,
  options: WriteOptions = {},
): Promise<Written> {
  const path = pathOf(type, { ...namedBy(client, object), subresource: options.subresource });
  const retry = textAt(object, 'metadata', 'resourceVersion') ? true : undefined;
  return write(client, type, { method: 'PUT', path, body: object, retry }, options);
}

/** A list of operations is a JSON patch, and an object is a merge patch. */
export async function patchObject(
  client: KubeClient,
  type: Addressable,
  { namespace, name }: Named,
  patch: Fields | Fields[],
  options: WriteOptions = {},
): Promise<Written> {
  const path = pathOf(type, { namespace, name, subresource: options.subresource });
  const form = Array.isArray(patch) ? 'json' : 'merge';
  const retry = form === 'merge' ? true : undefined;
  return write(client, type, { method: 'PATCH', path, contentType: PATCH_TYPES[form], body: patch, retry }, options);
}

/** False when it was gone already. Without a uid it is not retried, since a second try might delete a successor. */
export async function deleteObject(
  client: KubeClient,
  type: Addressable,
  { namespace, name }: Named,
  options: DeleteOptions = {},
): Promise<boolean> {
  const { propagation = 'Background', uid, resourceVersion, gracePeriodSeconds, dryRun, signal } = options;
  const body = {
    propagationPolicy: propagation,
    preconditions: uid || resourceVersion ? { uid, resourceVersion } : undefined,
    gracePeriodSeconds,
    // When there is a body, the server ignores the options in the query.
    dryRun: dryRun ? ['All'] : undefined,
  };
  const retry = options.retry ?? (uid || dryRun ? true : undefined);
  try {
    await client.request({ method: 'DELETE', path: pathOf(type, { namespace, name }), body, signal, retry });
    return true;
  } catch (error) {
    if (isAbsence(error)) return false;
    throw error;
  }
}

/** A 404 that names no object is about the route: a proxy's, or that of a version which is not served. */
function isAbsence(error: unknown): error is ApiError {
  return hasCode(error, 404) && textAt(error.details, 'name') !== undefined;
}

function namedBy(client: KubeClient, object: Fields): Named {
  return {
    namespace: textAt(object, 'metadata', 'namespace') ?? client.namespace,
    name: textAt(object, 'metadata', 'name') ?? '',
  };
}

async function write(
  client: KubeClient,
  type: Addressable,
  request: ApiRequest,
  { fieldManager, dryRun, fieldValidation = 'Strict', signal, retry }: WriteOptions,
): Promise<Written> {
  const { status, body, warnings } = await client.request({
    ...request,
    query: { ...request.query, fieldManager, fieldValidation, dryRun: dryRun ? 'All' : undefined },
    signal,
    retry: retry ?? (dryRun ? true : request.retry),
  });
  return { object: asObject(body, type), created: status === 201, warnings };
}
