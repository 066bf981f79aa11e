/**
 * What a LimitRange fills in, and what it refuses:
 * https://github.com/kubernetes/kubernetes/blob/df11db1c0f/plugin/pkg/admission/limitranger/admission.go
 */

import type { ContainerSpec, PodSpec } from '../graph/kinds/pods.ts';
import type { PvcSpec } from '../graph/kinds/storage.ts';
import { formatQuantity } from '../model/quantity.ts';
import { type Amounts, parseAmounts, podResources } from './requests.ts';

type Quantities = Record<string, string>;

export interface Limit {
  type?: string;
  min?: Quantities;
  max?: Quantities;
  default?: Quantities;
  defaultRequest?: Quantities;
  maxLimitRequestRatio?: Quantities;
}

/** The server fills in a LimitRange's own defaults too, which matters for one that it has not seen yet. */
function withDefaults(container: ContainerSpec, limit: Limit): ContainerSpec {
  const { requests, limits } = container.resources ?? {};
  const defaultLimits = { ...limit.max, ...limit.default };
  const defaultRequests = { ...limit.min, ...defaultLimits, ...limit.defaultRequest };
  const resources = {
    limits: { ...defaultLimits, ...limits },
    requests: { ...defaultRequests, ...limits, ...requests },
  };
  return { ...container, resources };
}

/** The pod as it is admitted. A container's own limit becomes its request before any default does. */
export function withLimitDefaults(spec: PodSpec, limits: readonly Limit[]): PodSpec {
  const fill = (container: ContainerSpec): ContainerSpec =>
    limits.filter(({ type }) => type === 'Container').reduce(withDefaults, container);
  return { ...spec, containers: spec.containers?.map(fill), initContainers: spec.initContainers?.map(fill) };
}

/** Each continues "LimitRange NAME refuses it: ". */
function breaches(subject: string, requests: Amounts, limits: Amounts, limit: Limit): string[] {
  const found: string[] = [];
  const has = (resource: string, field: string, amount: number | undefined): string =>
    `${subject} has ${amount === undefined ? `no ${resource} ${field}` : `a ${resource} ${field} of ${formatQuantity(resource, amount)}`}`;
  for (const [resource, least] of parseAmounts(limit.min)) {
    const request = requests.get(resource);
    if (request === undefined || request < least)
      found.push(`${has(resource, 'request', request)}, and the minimum is ${limit.min?.[resource]}`);
  }
  for (const [resource, most] of parseAmounts(limit.max)) {
    const field = resource === 'storage' ? 'request' : 'limit';
    const amount = (field === 'limit' ? limits : requests).get(resource);
    if (amount === undefined || amount > most)
      found.push(`${has(resource, field, amount)}, and the maximum is ${limit.max?.[resource]}`);
  }
  for (const [resource, ratio] of parseAmounts(limit.maxLimitRequestRatio)) {
    const [request, amount] = [requests.get(resource), limits.get(resource)];
    if (!request || !amount || amount / request > ratio + 1e-9)
      found.push(`${has(resource, 'limit', amount)}, which must be set and at most ${ratio} times its request`);
  }
  return found;
}

function containerBreaches({ name, resources }: ContainerSpec, limit: Limit): string[] {
  const [requests, limits] = [parseAmounts(resources?.requests), parseAmounts(resources?.limits)];
  const defaults = { ...limit.max, ...limit.default };
  const aboveDefault = [...requests]
    .filter(([resource, amount]) => amount > (limits.get(resource) ?? Infinity) && Object.hasOwn(defaults, resource))
    .map(
      ([resource]) =>
        `container ${name} requests ${resources?.requests?.[resource]} of ${resource}, above its limit of ${resources?.limits?.[resource]}`,
    );
  return [...aboveDefault, ...breaches(`container ${name}`, requests, limits, limit)];
}

/** `spec` has its defaults already. */
export function podBreaches(spec: PodSpec, limit: Limit): string[] {
  if (limit.type === 'Pod')
    return breaches('the pod', podResources(spec, 'requests'), podResources(spec, 'limits'), limit);
  const containers = limit.type === 'Container' ? [...(spec.initContainers ?? []), ...(spec.containers ?? [])] : [];
  return containers.flatMap((container) => containerBreaches(container, limit));
}

export function pvcBreaches(name: string, { resources }: PvcSpec, limit: Limit): string[] {
  if (limit.type !== 'PersistentVolumeClaim') return [];
  return breaches(`PVC ${name}`, parseAmounts(resources?.requests), new Map(), limit);
}
