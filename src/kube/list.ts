import { pause, unlessAborted } from '../async/abort.ts';
import { ClusterError } from '../model/errors.ts';
import { type Ref, refOf } from '../model/ref.ts';
import type { Addressable } from '../model/resource-type.ts';
import { at, textAt } from '../model/untrusted.ts';
import { type ApiObject, acceptMetadata, asObject } from './api-object.ts';
import type { KubeClient } from './client.ts';
import { type ApiError, hasCode } from './errors.ts';
import { backoff } from './http/timing.ts';
import { pathOf } from './paths.ts';
import { type Readiness, readReadiness, ServerStarting } from './readiness.ts';

export interface ListOptions {
  /** All namespaces when absent. */
  namespace?: string;
  labelSelector?: string;
  fieldSelector?: string;
  metadataOnly?: boolean;
  pageSize?: number;
  signal?: AbortSignal;
  /** False gives the first failure. */
  retry?: boolean;
  /** For a caller that carries on without the list after a 403 or 404: such an answer must then repeat to be believed. */
  confirmRefusal?: boolean;
}

export interface ListResult {
  resourceVersion: string;
  /** Objects that were delivered before the list had to start again, and were gone by then. Drop them. */
  vanished: Ref[];
}

/** Events are small and many, and each page costs a round trip. */
const pageSizeFor = ({ kind }: Addressable): number => (kind === 'Event' ? 2500 : 500);

/**
 * Hands each page to `onPage`. When the server forgets the list midway it starts again, so an object can come twice,
 * and the later one is right. The server's offer to carry on from a newer state is declined: absence needs proof.
 */
export async function list(
  client: KubeClient,
  type: Addressable,
  options: ListOptions,
  onPage: (objects: ApiObject[]) => void,
): Promise<ListResult> {
  const doubtful = new Set<string>();
  let delivered: string[] = [];
  let token: string | undefined;
  let restarts = 0;
  for (;;) {
    // A list that has expired twice is too slow for pages, and is fetched whole.
    const limit = restarts < 2 ? (options.pageSize ?? pageSizeFor(type)) : undefined;
    const fetch = (): Promise<Page> => fetchPage(client, type, options, { limit, continue: token });
    const page = await (options.confirmRefusal ? confirmingRefusal(client, type, options, fetch) : fetch()).catch(
      (error: unknown) => {
        if (token !== undefined && limit !== undefined && hasCode(error, 410)) return undefined;
        throw error;
      },
    );
    if (!page) {
      for (const key of delivered) doubtful.add(key);
      [delivered, token, restarts] = [[], undefined, restarts + 1];
      continue;
    }
    for (const key of page.objects.map(keyOf)) {
      delivered.push(key);
      doubtful.delete(key);
    }
    onPage(page.objects);
    token = page.next;
    if (token === undefined) {
      return { resourceVersion: page.resourceVersion, vanished: [...doubtful].map((key) => refFrom(type, key)) };
    }
  }
}

/** The whole list at once, for lists that are known to be small. */
export async function listAll(client: KubeClient, type: Addressable, options: ListOptions = {}): Promise<ApiObject[]> {
  const objects = new Map<string, ApiObject>();
  const { vanished } = await list(client, type, options, (page) => {
    for (const object of page) objects.set(keyOf(object), object);
  });
  for (const ref of vanished) objects.delete(keyOf({ metadata: ref }));
  return [...objects.values()];
}

interface Page {
  objects: ApiObject[];
  resourceVersion: string;
  next: string | undefined;
}

/**
 * A narrow role is refused many kinds, so RBAC's own 403 is tried only once more. A namespace's pods are the main evidence
 * against a workload and get longer, as does a refusal that does not name the kind, which is a gateway's.
 */
function refusalsToBelieve(error: ApiError, isMainEvidence: boolean, readiness: Readiness): number {
  const isFromRbac = error.code === 403 && textAt(error.details, 'kind') !== undefined && readiness !== 'forbidden';
  return isFromRbac && !isMainEvidence ? 2 : 5;
}

/** Asks again after a 403 or 404. Those of a server that is still starting do not count. */
async function confirmingRefusal(
  { transport }: KubeClient,
  type: Addressable,
  { namespace, signal }: ListOptions,
  fetch: () => Promise<Page>,
): Promise<Page> {
  const { timing, closed } = transport;
  const giveUpAt = performance.now() + timing.startup;
  const isMainEvidence = type.kind === 'Pod' && namespace !== undefined;
  let readiness: Readiness = 'starting';
  for (let refusals = 0; ; ) {
    try {
      return await fetch();
    } catch (error) {
      if (!hasCode(error, 403, 404)) throw error;
      if (readiness === 'starting') readiness = await unlessAborted(readReadiness(transport), [signal]);
      if (readiness !== 'starting') refusals++;
      else if (performance.now() >= giveUpAt) throw new ServerStarting(transport);
      if (refusals >= refusalsToBelieve(error, isMainEvidence, readiness)) throw error;
    }
    await pause(backoff(timing.backoff, refusals + 1, timing.refusal), [signal, closed]);
  }
}

async function fetchPage(
  client: KubeClient,
  type: Addressable,
  { namespace, labelSelector, fieldSelector, metadataOnly, signal, retry }: ListOptions,
  paging: { limit: number | undefined; continue: string | undefined },
): Promise<Page> {
  const { body } = await client.request({
    path: pathOf(type, { namespace }),
    query: { labelSelector, fieldSelector, ...paging },
    accept: metadataOnly ? acceptMetadata('PartialObjectMetadataList') : undefined,
    signal,
    retry,
  });
  // Go writes an empty list as null. Anything else, such as a login page, must not pass for an empty list.
  const items = at(body, 'items');
  if (items !== null && !Array.isArray(items)) {
    throw new ClusterError(`The cluster answered with something that is not a list of ${type.plural}`);
  }
  const next = textAt(body, 'metadata', 'continue');
  if (next !== undefined && next === paging.continue) {
    throw new ClusterError(`The cluster sent the same page of ${type.plural} twice`);
  }
  return {
    objects: (items ?? []).map((item: unknown) => asObject(item, type)),
    resourceVersion: textAt(body, 'metadata', 'resourceVersion') ?? '',
    next,
  };
}

function keyOf({ metadata }: { metadata: { namespace?: string; name: string } }): string {
  return `${metadata.namespace ?? ''}/${metadata.name}`;
}

function refFrom({ apiVersion, kind }: Addressable, key: string): Ref {
  const slash = key.indexOf('/');
  return refOf({ apiVersion, kind, namespace: key.slice(0, slash) || undefined, name: key.slice(slash + 1) });
}
