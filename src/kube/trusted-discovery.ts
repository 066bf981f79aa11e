/** A kind that discovery leaves out counts as having no objects, so discovery is believed only when it is complete. */

import { pause, unlessAborted } from '../async/abort.ts';
import { ClusterError } from '../model/errors.ts';
import { groupKindOf, groupOf, labelOf, type Ref } from '../model/ref.ts';
import type { Addressable } from '../model/resource-type.ts';
import { SECOND } from '../model/time.ts';
import { listAt, textAt } from '../model/untrusted.ts';
import { acceptMetadata } from './api-object.ts';
import type { KubeClient } from './client.ts';
import { DISCOVERY_ROOTS, discover, typesIn } from './discovery.ts';
import { ApiError } from './errors.ts';
import { backoff } from './http/timing.ts';
import type { Transport } from './http/transport.ts';
import { apiPath } from './paths.ts';
import { readReadiness, ServerStarting } from './readiness.ts';
import type { ServedTypes } from './served-types.ts';

/** What the cluster serves. It is asked once, and again for `refresh`, as after a new CRD. */
export type Discover = (options?: { refresh?: boolean; signal?: AbortSignal }) => Promise<ServedTypes>;

const EXTENSION_LISTS = [
  '/apis/apiextensions.k8s.io/v1/customresourcedefinitions',
  '/apis/apiregistration.k8s.io/v1/apiservices',
];

export function cachedDiscovery(transport: Transport): Discover {
  let latest: Promise<ServedTypes> | undefined;
  return ({ refresh = false, signal } = {}) => {
    if (refresh || !latest) {
      const asked = discoverOnceStarted(transport);
      latest = asked;
      asked.catch(() => {
        if (latest === asked) latest = undefined;
      });
    }
    return unlessAborted(latest, [signal]);
  };
}

async function discoverOnceStarted(transport: Transport): Promise<ServedTypes> {
  const giveUpAt = performance.now() + transport.timing.startup;
  for (let tries = 1; ; tries++) {
    const served = await discoverIfComplete(transport);
    if (served) return served;
    if (performance.now() >= giveUpAt) throw new ServerStarting(transport);
    await pause(backoff(transport.timing.backoff, tries, SECOND), [transport.closed]);
  }
}

async function discoverIfComplete(transport: Transport): Promise<ServedTypes | undefined> {
  const readiness = await readReadiness(transport);
  let sent = 0;
  try {
    const served = await discover(transport, async () => void sent++);
    if (readiness === 'starting') return (await namesEveryExtension(transport, served)) ? served : undefined;
    // A request that had to be sent again may have reached a server that had restarted meanwhile.
    const mayHaveChanged = readiness === 'forbidden' || sent > DISCOVERY_ROOTS.length;
    return mayHaveChanged && (await readReadiness(transport)) !== readiness ? undefined : served;
  } catch (error) {
    if (readiness === 'starting' && error instanceof ApiError) return undefined;
    throw error;
  }
}

/** Whether discovery has every CRD and APIService. */
async function namesEveryExtension(transport: Transport, { all, failed }: ServedTypes): Promise<boolean> {
  const known = new Set([
    ...all.map(({ plural, group }) => `${plural}.${group}`),
    ...[...all, ...failed].map(({ group, apiVersion }) => `${apiVersion.split('/').at(-1)}.${group}`),
  ]);
  const accept = acceptMetadata('PartialObjectMetadataList');
  const lists = await Promise.all(EXTENSION_LISTS.map((path) => transport.request({ path, accept, retry: false })));
  return lists.every(
    ({ body }) =>
      textAt(body, 'kind')?.endsWith('List') &&
      listAt(body, 'items').every((item) => known.has(textAt(item, 'metadata', 'name') ?? '')),
  );
}

/**
 * How to address objects of this kind. Undefined only if the kind provably is not served: discovery leaves it out, and
 * so does its own group when asked directly.
 */
export async function findServedType(
  client: KubeClient,
  ref: Ref,
  { refresh = false } = {},
): Promise<Addressable | undefined> {
  const served = await client.discover({ refresh });
  const type = served.byApiVersion(ref) ?? served.byKind(groupKindOf(ref));
  if (type) return type;
  const failed = served.failed.find(({ group }) => group === groupOf(ref.apiVersion));
  if (failed) throw new ClusterError(`${labelOf(ref)} cannot be looked up: ${failed.message}`);
  const answer = await client.request({ path: apiPath(ref.apiVersion), expectStatus: 404 });
  return typesIn(ref.apiVersion, answer.body).find(({ kind }) => kind === ref.kind);
}
