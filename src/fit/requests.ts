import type { ContainerSpec, PodSpec } from '../graph/kinds/pods.ts';
import { parseQuantity } from '../model/quantity.ts';

/** By resource name: cores, bytes or a count. */
export type Amounts = Map<string, number>;

export function parseAmounts(quantities: Record<string, string> = {}): Amounts {
  return new Map(Object.entries(quantities).map(([resource, text]) => [resource, parseQuantity(text) ?? 0]));
}

/** Adds in thousandths, so that 0.1 and 0.2 fit into 0.3. */
export const sum = (one: number, other: number): number => Math.round((one + other) * 1000) / 1000;

function merge(one: Amounts, other: Amounts, combine: (one: number, other: number) => number): Amounts {
  const merged = new Map(one);
  for (const [resource, amount] of other) merged.set(resource, combine(one.get(resource) ?? 0, amount));
  return merged;
}

/**
 * What a pod requests, or its limits, as the scheduler and quotas count them. See `PodRequests` in
 * https://github.com/kubernetes/component-helpers/blob/1961876b9c/resource/helpers.go
 */
export function podResources(spec: PodSpec, field: 'requests' | 'limits'): Amounts {
  // In a template, a limit without a request has not been copied to the request yet.
  const own = ({ resources }: ContainerSpec): Amounts =>
    parseAmounts(field === 'limits' ? resources?.limits : { ...resources?.limits, ...resources?.requests });
  let running: Amounts = new Map();
  let starting: Amounts = new Map();
  for (const container of spec.initContainers ?? []) {
    const withSidecars = merge(running, own(container), sum);
    if (container.restartPolicy === 'Always') running = withSidecars;
    starting = merge(starting, withSidecars, Math.max);
  }
  for (const container of spec.containers ?? []) running = merge(running, own(container), sum);
  const total = new Map([...merge(running, starting, Math.max), ...parseAmounts(spec.resources?.[field])]);
  return merge(total, parseAmounts(spec.overhead), sum);
}
