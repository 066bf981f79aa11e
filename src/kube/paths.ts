import { InputError } from '../model/errors.ts';
import type { Addressable } from '../model/resource-type.ts';

export interface ObjectLocation {
  /** Ignored for a cluster-scoped type. A collection without one spans all namespaces. */
  namespace?: string;
  name?: string;
  subresource?: string;
}

export const PODS: Addressable = { apiVersion: 'v1', kind: 'Pod', plural: 'pods', namespaced: true };

export function apiPath(apiVersion: string): string {
  const slash = apiVersion.indexOf('/');
  if (slash < 0) return `/api/${segment(apiVersion)}`;
  return `/apis/${segment(apiVersion.slice(0, slash))}/${segment(apiVersion.slice(slash + 1))}`;
}

export function pathOf(type: Addressable, { namespace, name, subresource }: ObjectLocation = {}): string {
  if (type.namespaced && name !== undefined && namespace === undefined) {
    throw new InputError(`${type.kind} ${JSON.stringify(name)} needs a namespace`);
  }
  const scope = type.namespaced && namespace !== undefined ? ['namespaces', namespace] : [];
  const segments = [...scope, type.plural, name, subresource].filter((part) => part !== undefined);
  return `${apiPath(type.apiVersion)}/${segments.map(segment).join('/')}`;
}

/** The server decodes a path before it routes it, so encoding alone would not keep these from changing the route. */
function segment(name: string): string {
  if (/^\.{0,2}$|[/%]|\p{Surrogate}/u.test(name)) {
    throw new InputError(`${JSON.stringify(name)} is not a valid name: it cannot be empty, . or .., or hold / or %`);
  }
  return encodeURIComponent(name);
}
