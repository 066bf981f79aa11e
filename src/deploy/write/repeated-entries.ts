/** `kubectl create` and Helm 3 accept a list with a repeated key, such as an env name. A server-side apply does not. */

import { isDeepStrictEqual } from 'node:util';
import { ApiError } from '../../kube/errors.ts';
import { listAt } from '../../model/untrusted.ts';
import { withoutOverriddenVariables } from '../../objects/env.ts';
import type { Manifest } from '../../plan/plan.ts';
import { findField } from './drop-field.ts';

export interface RepeatedEntry {
  /** `.spec.containers[name="app"].env` */
  path: string;
  /** `name="LOG"` */
  key: string;
}

export function repeatedEntriesIn(error: unknown): RepeatedEntry[] {
  if (!(error instanceof ApiError)) return [];
  const found = error.message.matchAll(/(?:^|\s)(\.\S+): duplicate entries for key \[([^\]\n]{1,500})\]/g);
  return [...found].map(([, path = '', key = '']) => ({ path, key }));
}

/** Drops the entries that have no effect: exact copies, and variables that a later one overrides. False if there are none. */
export function dropRepeatedEntries(manifest: Manifest, path: string): boolean {
  const found = findField(manifest, path);
  if (!found) return false;
  const entries = listAt(found.parent, found.key);
  const kept =
    found.key === 'env'
      ? withoutOverriddenVariables(entries)
      : entries.filter((entry, index) => entries.findIndex((other) => isDeepStrictEqual(other, entry)) === index);
  found.parent[found.key] = kept;
  return kept.length < entries.length;
}
