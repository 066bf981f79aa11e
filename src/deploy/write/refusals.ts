/** Reads the server's reasons for refusing a write. */

import { isDeepStrictEqual } from 'node:util';
import type { ApiObject } from '../../kube/api-object.ts';
import { ApiError, hasCode, isTransient } from '../../kube/errors.ts';
import type { ServedTypes } from '../../kube/served-types.ts';
import { ClusterError, messageOf } from '../../model/errors.ts';
import { MASK } from '../../model/redact.ts';
import { groupKindOf } from '../../model/ref.ts';
import { at, fieldsAt, isFields, listAt, textAt } from '../../model/untrusted.ts';
import { brief, didYouMean, listing } from '../../model/wording.ts';
import { isKind } from '../../objects/core-types.ts';
import { secretValuesOf } from '../../objects/mask.ts';
import { DeployError } from '../../plan/errors.ts';
import type { Manifest } from '../../plan/plan.ts';
import { labelOfManifest } from '../../plan/plan-contents.ts';
import type { Session } from '../session.ts';
import { repeatedEntriesIn } from './repeated-entries.ts';

/** The cluster does not serve the object's kind, or not yet. */
export class UnservedKind extends DeployError {}

export function unserved(manifest: Manifest, served: ServedTypes): UnservedKind {
  const { apiVersion, kind } = manifest;
  const sameKind = served.all.filter((type) => type.kind === kind);
  const versions = served.byKind(groupKindOf(manifest)) ? served.versionsOf(groupKindOf(manifest)) : sameKind;
  const failed = served.failed.find((group) => group.apiVersion === apiVersion);
  const kinds = served.all.map((type) => type.kind);
  const guess = didYouMean(kind, kinds) || '; install its CRD first, or add it to the source';
  const hint =
    versions.length > 0 ? `; it serves ${kind} as ${listing(versions.map((type) => type.apiVersion))}` : guess;
  const why = failed ? `: ${failed.message}` : hint;
  return new UnservedKind(`${labelOfManifest(manifest)}: the cluster does not serve ${kind} in ${apiVersion}${why}`);
}

export interface Conflict {
  manager: string;
  field: string;
}

export function conflictsIn(error: unknown): Conflict[] {
  if (!hasCode(error, 409)) return [];
  return listAt(error.details, 'causes')
    .filter((cause) => textAt(cause, 'reason') === 'FieldManagerConflict')
    .map((cause) => ({
      manager: /conflict with "(.*?)"/.exec(textAt(cause, 'message') ?? '')?.[1] ?? 'another manager',
      field: textAt(cause, 'field') ?? '',
    }));
}

export function conflictRefusal(manifest: Manifest, conflicts: readonly Conflict[]): string {
  const owned = [...new Set(conflicts.map(({ manager }) => manager))].map((manager) => {
    const fields = conflicts.filter((conflict) => conflict.manager === manager).map(({ field }) => field);
    return `${manager} owns ${listing(fields)}`;
  });
  const wayOut = 'Leave that out of the source, or take it over with --force';
  return `${labelOfManifest(manifest)}: field conflict: ${owned.join('; ')}. ${wayOut}`;
}

export function unknownFieldsIn(error: unknown): string[] {
  if (!(error instanceof ApiError)) return [];
  return [...error.message.matchAll(/(?:^|\s)(\.\S+): field not declared in schema/g)].map(([, path]) => path ?? '');
}

const IMMUTABLE =
  /immutable|may not change|cannot change|updates to statefulset spec|updates to \w+ are forbidden|may not be (changed|updated)|pod updates may not/i;
const MUTABLE_IN_STATEFULSET =
  /^(replicas|ordinals|template|updateStrategy|persistentVolumeClaimRetentionPolicy|minReadySeconds|revisionHistoryLimit)$/;

/** The paths at which `wanted` says something else than `live`, which also has defaults. */
export function differences(wanted: unknown, live: unknown, path: string): string[] {
  if (wanted === null || isDeepStrictEqual(wanted, live)) return [];
  if (Array.isArray(wanted) && Array.isArray(live) && wanted.length === live.length) {
    return wanted.flatMap((item, index) => differences(item, live[index], `${path}[${index}]`));
  }
  if (!isFields(wanted)) return [path];
  return Object.entries(wanted).flatMap(([key, value]) => differences(value, at(live, key), `${path}.${key}`));
}

/** The fields that cannot be changed, if that is why the write was refused. */
export function immutableFieldsIn(error: unknown, manifest: Manifest, live: ApiObject): string[] {
  if (!hasCode(error, 422)) return [];
  const causes = listAt(error.details, 'causes').filter((cause) => IMMUTABLE.test(textAt(cause, 'message') ?? ''));
  const fields = causes.flatMap((cause) => {
    const field = textAt(cause, 'field') ?? 'spec';
    if (field !== 'spec') return field;
    // The server names no field here, so find it.
    const changed = Object.entries(fieldsAt(manifest, 'spec'))
      .filter(([key]) => !(isKind(manifest, 'StatefulSet.apps') && MUTABLE_IN_STATEFULSET.test(key)))
      .flatMap(([key, value]) => differences(value, at(live, 'spec', key), `spec.${key}`));
    return changed.length > 0 ? changed : field;
  });
  return [...new Set(fields)];
}

export function isWebhookDown(error: unknown): boolean {
  return /failed calling webhook|conversion webhook for .* failed/.test(messageOf(error));
}

/** Controllers give a new namespace its ServiceAccount, and a new quota its status, within moments. */
export function isNamespaceStarting(error: unknown): boolean {
  return /serviceaccount "default" not found|status unknown for quota/.test(messageOf(error));
}

/** Errors that follow from something that is still on its way. The client has already retried the server's own. */
export function isTransientRefusal(error: unknown): boolean {
  if (error instanceof UnservedKind) return true;
  if (!(error instanceof ApiError)) return false;
  const isNewRoute = error.code === 404 && error.details.name === undefined;
  return (
    isWebhookDown(error) ||
    isNewRoute ||
    isNamespaceStarting(error) ||
    (error.code === 409 && conflictsIn(error).length === 0)
  );
}

/** For the refusals that the server words as a fault of its own. */
function plainWords(error: ApiError): string | undefined {
  const unknownFields = unknownFieldsIn(error);
  if (unknownFields.length > 0) return `unknown field ${listing(unknownFields, 10)}`;
  if (error.message.includes('illegal base64 data'))
    return 'a value is not valid base64. A Secret takes plain text under stringData, not under data';
  if (error.message.includes('quantities must match the regular expression'))
    return 'an amount is not valid. Write it like 500m, 2 or 1Gi, not like 1GB';
  const repeated = repeatedEntriesIn(error).map(({ path, key }) => `${path} has more than one entry with ${key}`);
  if (repeated.length === 0) return undefined;
  return `${repeated.join('; ')}. Server-side apply allows only one, so merge them or remove one`;
}

/** The server's words about one object, without any Secret's values. Errors of other kinds pass through. */
export function explained({ mask }: Session, manifest: Manifest, error: unknown): unknown {
  if (!(error instanceof ApiError)) return error;
  const words = plainWords(error) ?? error.message;
  const values = secretValuesOf(manifest).sort((a, b) => b.length - a.length);
  const unquoted = values.reduce((text, value) => text.replaceAll(`"${value}"`, MASK), words);
  const safe = mask.text(manifest.kind === 'Secret' ? unquoted.replace(/, got .*/g, '') : unquoted);
  const message = `${labelOfManifest(manifest)}: ${brief(safe, 1000)}`;
  const isDenied = hasCode(error, 401) || (hasCode(error, 403) && /User ".*" cannot |attempting to grant/.test(words));
  const isFault = isTransient(error) && !/webhook/.test(words);
  return isDenied || isFault ? new ClusterError(message) : new DeployError(message);
}
