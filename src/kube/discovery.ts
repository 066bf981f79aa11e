import { ClusterError } from '../model/errors.ts';
import { groupOf } from '../model/ref.ts';
import type { ResourceType } from '../model/resource-type.ts';
import { at, flagAt, listAt, textAt, textsAt } from '../model/untrusted.ts';
import { isCustomGroup } from '../objects/api-groups.ts';
import { hasCode } from './errors.ts';
import type { ApiRequest, Transport } from './http/transport.ts';
import { apiPath } from './paths.ts';
import { type FailedGroup, ServedTypes } from './served-types.ts';

type Finding = ResourceType[] | FailedGroup;

export const DISCOVERY_ROOTS = ['/api', '/apis'];

const ACCEPT = ['v2', 'v2beta1']
  .map((version) => `application/json;g=apidiscovery.k8s.io;v=${version};as=APIGroupDiscoveryList`)
  .concat('application/json')
  .join(',');

/** Reads the discovery documents, whatever state the server is in. */
export async function discover(transport: Transport, beforeSend: ApiRequest['beforeSend']): Promise<ServedTypes> {
  const findings = (
    await Promise.all(DISCOVERY_ROOTS.map((path) => discoverRoot(transport, { path, beforeSend })))
  ).flat();
  return new ServedTypes(
    findings.filter((finding) => Array.isArray(finding)).flat(),
    findings.filter((finding): finding is FailedGroup => !Array.isArray(finding)),
  );
}

async function discoverRoot(transport: Transport, root: ApiRequest): Promise<Finding[]> {
  const { body } = await transport.request({ ...root, accept: ACCEPT }).catch((error: unknown) => {
    if (hasCode(error, 404)) return { body: undefined };
    throw error;
  });
  switch (textAt(body, 'kind')) {
    case 'APIGroupDiscoveryList':
      return listAt(body, 'items').flatMap(aggregatedGroup);
    case 'APIVersions':
      return Promise.all(textsAt(body, 'versions').map((version) => legacyVersion(transport, version)));
    case 'APIGroupList':
      return Promise.all(
        listAt(body, 'groups')
          .flatMap(legacyVersionNames)
          .map((apiVersion) => legacyVersion(transport, apiVersion)),
      );
    default:
      throw new ClusterError(`${transport.endpoint.server} does not answer like a Kubernetes API server`);
  }
}

function aggregatedGroup(item: unknown): Finding[] {
  const group = textAt(item, 'metadata', 'name') ?? '';
  return listAt(item, 'versions').map((entry) => {
    const version = textAt(entry, 'version') ?? '';
    const apiVersion = group === '' ? version : `${group}/${version}`;
    if (textAt(entry, 'freshness') === 'Stale')
      return { group, apiVersion, message: 'its API service does not answer' };
    return listAt(entry, 'resources').flatMap((resource) =>
      typeOf(apiVersion, resource, {
        kind: textAt(resource, 'responseKind', 'kind'),
        plural: textAt(resource, 'resource'),
        singular: textAt(resource, 'singularResource'),
        namespaced: textAt(resource, 'scope') === 'Namespaced',
      }),
    );
  });
}

function legacyVersionNames(group: unknown): string[] {
  const versions = [at(group, 'preferredVersion'), ...listAt(group, 'versions')];
  return [...new Set(versions.flatMap((version) => textAt(version, 'groupVersion') ?? []))];
}

async function legacyVersion(transport: Transport, apiVersion: string): Promise<Finding> {
  // A dead API service must not hold up every command, so only the built-in groups get the full round of retries.
  const group = groupOf(apiVersion);
  const ask = (retry: boolean): Promise<{ body: unknown }> => transport.request({ path: apiPath(apiVersion), retry });
  try {
    const { body } = await (isCustomGroup(group)
      ? ask(false).catch((error: unknown) => (hasCode(error, 429) ? ask(true) : ask(false)))
      : ask(true));
    if (textAt(body, 'kind') !== 'APIResourceList') throw new ClusterError('it did not answer with a resource list');
    return typesIn(apiVersion, body);
  } catch (error) {
    if (group === '' || !(error instanceof ClusterError)) throw error;
    return { group, apiVersion, message: error.message };
  }
}

export function typesIn(apiVersion: string, body: unknown): ResourceType[] {
  return listAt(body, 'resources').flatMap((resource) =>
    typeOf(apiVersion, resource, {
      kind: textAt(resource, 'kind'),
      plural: textAt(resource, 'name'),
      singular: textAt(resource, 'singularName'),
      namespaced: flagAt(resource, 'namespaced') ?? false,
    }),
  );
}

/** Nothing for a subresource. */
function typeOf(
  apiVersion: string,
  resource: unknown,
  { kind, plural, singular, namespaced }: Partial<ResourceType> & { namespaced: boolean },
): ResourceType[] {
  if (!kind || !plural || plural.includes('/')) return [];
  return [
    {
      group: groupOf(apiVersion),
      version: apiVersion.slice(apiVersion.indexOf('/') + 1),
      apiVersion,
      kind,
      plural,
      singular: singular ?? kind.toLowerCase(),
      shortNames: textsAt(resource, 'shortNames'),
      categories: textsAt(resource, 'categories'),
      namespaced,
      verbs: textsAt(resource, 'verbs'),
    },
  ];
}
