/** A memory limit that no container fits into. Most are a slip of the unit: `128m` is less than one byte. */

import type { PodSpec } from '../graph/kinds/pods.ts';
import { parseQuantity } from '../model/quantity.ts';

const MEBIBYTE = 2 ** 20;

/** A limit of 0 is no limit. */
export function lowestMemoryLimit({ containers = [] }: PodSpec): string | undefined {
  const limits = containers.flatMap(({ resources }) => resources?.limits?.memory ?? []).filter(parseQuantity);
  return limits.sort((a, b) => (parseQuantity(a) ?? 0) - (parseQuantity(b) ?? 0))[0];
}

/** Runtimes differ in the least that they need, but none makes do with this. */
export function isTooLowToStart(limit: string | undefined): boolean {
  return (parseQuantity(limit) ?? Infinity) < MEBIBYTE;
}

export function describeLowLimit(limit: string | undefined): string {
  const amount = /^(\d{1,5})m?$/.exec(limit ?? '')?.[1];
  return `its memory limit${limit ? ` of ${limit}` : ''} is too low to start a container${amount ? `; did you mean ${amount}Mi?` : ''}`;
}
