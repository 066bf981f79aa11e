import type { Addressable } from '../model/resource-type.ts';
import { at, numberAt, textAt } from '../model/untrusted.ts';
import { type ApiObject, acceptMetadata, asObject } from './api-object.ts';
import type { KubeClient } from './client.ts';
import { ApiError } from './errors.ts';
import { parseJson, readLines } from './http/body.ts';
import { connectionError } from './http/network-fault.ts';
import type { ListOptions } from './list.ts';
import { pathOf } from './paths.ts';

export type WatchEvent = { resourceVersion: string | undefined } & (
  | { type: 'put' | 'delete'; object: ApiObject }
  | { type: 'bookmark' }
);

/** One watch request, which the server ends after `seconds`. Any other ending is an error. */
export async function* watch(
  { transport }: KubeClient,
  type: Addressable,
  { namespace, labelSelector, fieldSelector, metadataOnly, signal }: ListOptions,
  { resourceVersion, seconds }: { resourceVersion: string; seconds: number },
): AsyncGenerator<WatchEvent> {
  const chunks = await transport.stream(
    {
      path: pathOf(type, { namespace }),
      query: {
        watch: true,
        allowWatchBookmarks: true,
        resourceVersion,
        timeoutSeconds: seconds,
        labelSelector,
        fieldSelector,
      },
      accept: metadataOnly ? acceptMetadata('PartialObjectMetadata') : undefined,
      signal,
      retry: false,
    },
    seconds * 1000 + transport.timing.watchOverdue,
  );
  for await (const line of readLines(chunks)) {
    signal?.throwIfAborted();
    if (line.trim() === '') continue;
    const event = parseJson(line);
    const object = at(event, 'object');
    const version = textAt(object, 'metadata', 'resourceVersion');
    switch (textAt(event, 'type')) {
      case 'ADDED':
      case 'MODIFIED':
        yield { type: 'put', object: asObject(object, type), resourceVersion: version };
        break;
      case 'DELETED':
        yield { type: 'delete', object: asObject(object, type), resourceVersion: version };
        break;
      case 'BOOKMARK':
        yield { type: 'bookmark', resourceVersion: version };
        break;
      case 'ERROR':
        throw new ApiError(numberAt(object, 'code') ?? 500, object);
      default:
        throw connectionError(transport.endpoint, 'broken', 'a watch event was cut short');
    }
  }
}
