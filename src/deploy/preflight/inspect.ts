/** Finds out by a dry run what writing one object would do, or why it must not be written. */

import { isDeepStrictEqual } from 'node:util';
import type { ApiObject } from '../../kube/api-object.ts';
import { ApiError, hasCode } from '../../kube/errors.ts';
import { applyObject, createObject, getObject, type Written } from '../../kube/objects.ts';
import type { Addressable } from '../../model/resource-type.ts';
import { at, type Fields, listAt, textAt } from '../../model/untrusted.ts';
import { listing } from '../../model/wording.ts';
import { CRDS, isKind } from '../../objects/core-types.ts';
import type { Manifest, PlannedObject } from '../../plan/plan.ts';
import { labelOfManifest, refOfManifest } from '../../plan/plan-contents.ts';
import type { Session } from '../session.ts';
import { isDeployTool, isDeployToolEntry } from '../write/adopt.ts';
import { dropField } from '../write/drop-field.ts';
import { withLiveValues } from '../write/ignored-fields.ts';
import { isMarkedAs, managerOf, type Owner } from '../write/ownership.ts';
import {
  type Conflict,
  conflictRefusal,
  conflictsIn,
  differences,
  immutableFieldsIn,
  unknownFieldsIn,
  unserved,
} from '../write/refusals.ts';
import { dropRepeatedEntries, repeatedEntriesIn } from '../write/repeated-entries.ts';
import { isFromScaling, keepsLiveCount, pathOfCount } from '../write/scaled-replicas.ts';
import { rollingUpdateOf, strategyInTheWay, withStrategy } from '../write/strategy-switch.ts';
import { withoutAdoptedFields } from './adopted-fields.ts';
import { checkOwner, checkRecreatable, refuse } from './guards.ts';

export interface Inspection {
  change: 'create' | 'update' | 'none' | 'recreate';
  type: Addressable;
  /** What to send. */
  manifest: Manifest;
  live?: ApiObject;
  /** What the server would make of it. */
  result?: ApiObject;
  force?: boolean;
  /** Another tool's fields are taken over first. */
  adopts?: boolean;
  owner?: Owner;
  /** Fields that nobody owns, which are made ours first so that the write removes them. */
  fieldsToOwn?: Fields;
  /** For `recreate`: the fields that cannot be changed in place. */
  immutable?: string[];
  /** A CRD in a chart's `crds/` differs from the live one, and is not written. `result` is what an upgrade would make. */
  isOutdated?: boolean;
}

type Existing = Omit<Inspection, 'change'> & { live: ApiObject };

/** An object without what the server changes by itself. */
export function contentOf({ status: _, metadata, ...content }: Fields & { metadata: Fields }): Fields {
  const { managedFields, resourceVersion, generation, uid, creationTimestamp, ...rest } = metadata;
  const { apiVersion, kind, ...body } = content;
  return { apiVersion, kind, metadata: rest, ...body };
}

export async function discoverType({ client }: Session, manifest: Manifest): Promise<Addressable> {
  const served = await client.discover();
  const type = served.byApiVersion(manifest);
  if (!type) throw unserved(manifest, served);
  // Its scope was a guess while its kind was unknown.
  if (!type.namespaced) delete manifest.metadata.namespace;
  return type;
}

async function dryRun(session: Session, object: PlannedObject, type: Addressable, force = false): Promise<Written> {
  const { manifest, skipValidation } = object;
  const fieldManager = managerOf(session.release);
  const warn = (what: string): void =>
    session.emit({ type: 'warning', message: `${labelOfManifest(manifest)}: ${what}` });
  try {
    const written = await applyObject(session.client, type, manifest, { fieldManager, force, dryRun: true });
    for (const warning of written.warnings) warn(session.mask.text(warning));
    return written;
  } catch (error) {
    // An apply refuses unknown fields whatever validation is asked for.
    const dropped = skipValidation ? unknownFieldsIn(error).filter((path) => dropField(manifest, path)) : [];
    const repeated = repeatedEntriesIn(error);
    const merged = new Set(repeated.map(({ path }) => path).filter((path) => dropRepeatedEntries(manifest, path)));
    if (dropped.length + merged.size === 0) throw error;
    if (dropped.length > 0) warn(`dropped the unknown field ${listing(dropped)}`);
    for (const { path, key } of repeated)
      if (merged.has(path)) warn(`${path} has more than one entry with ${key}; the last one is used`);
    return dryRun(session, object, type, force);
  }
}

/** Nothing is deleted for a replacement that the server would refuse. It checks the name last of all. */
export async function checkCreatable({ client }: Session, object: PlannedObject, type: Addressable): Promise<void> {
  const fieldValidation = object.skipValidation ? 'Ignore' : 'Strict';
  await createObject(client, type, object.manifest, { dryRun: true, fieldValidation }).catch((error: unknown) => {
    // The object that is to be replaced still holds its ports, its address and its share of the quota.
    const isHeld = hasCode(error, 403, 422) && /already allocated|exceeded quota/.test(error.message);
    if (!hasCode(error, 409) && !isHeld) throw error;
  });
}

/** Helm never changes a CRD of `crds/`. With `--upgrade-crds` it is written, and still is not the release's own. */
async function inspectCreateOnly(session: Session, object: PlannedObject, found: Existing): Promise<Inspection> {
  const { type, manifest, live } = found;
  const unchanged: Inspection = { ...found, change: 'none', result: live };
  if (!isKind(manifest, CRDS)) return unchanged;
  const hasSameVersions = isDeepStrictEqual(at(manifest, 'spec', 'versions'), at(live, 'spec', 'versions'));
  const setsOtherValues = differences(manifest.spec, live.spec, '').length > 0;
  if (hasSameVersions && !setsOtherValues) return unchanged;
  const { upgradeCrds } = session.options;
  const tried = await dryRun(session, object, type, true).catch((error: unknown) => {
    // A deploy that leaves the CRD alone needs no right to write it.
    if (upgradeCrds || !(error instanceof ApiError)) throw error;
  });
  const result = tried?.object;
  if (result ? isDeepStrictEqual(result.spec, live.spec) : !setsOtherValues) return unchanged;
  if (!upgradeCrds) return { ...found, change: 'none', result, isOutdated: true };
  checkOwner(session, live);
  return { ...found, change: 'update', result, force: true };
}

/** `seen` is the live object, if it has just been read. */
export async function inspect(session: Session, object: PlannedObject, seen?: ApiObject): Promise<Inspection> {
  const { manifest } = object;
  const type = await discoverType(session, manifest);
  const readLive = (): Promise<ApiObject | undefined> => getObject(session.client, type, refOfManifest(manifest));
  const existing = object.createOnly ? await readLive() : undefined;
  if (existing) return inspectCreateOnly(session, object, { type, manifest, live: existing });

  // The dry run goes first because for a new object it is the only request needed.
  const first = dryRun(session, object, type);
  const isNew = await first.then(({ created }) => created).catch(() => false);
  const live = isNew ? undefined : (seen ?? (await readLive()));
  if (!live) return { change: 'create', type, manifest, result: (await first).object };

  session.mask.learn(live);
  const owner = checkOwner(session, live);
  const isByHand =
    !isMarkedAs(live, session.release) && listAt(live, 'metadata', 'managedFields').some(isDeployToolEntry);
  const found = { type, manifest, live, owner, adopts: owner !== undefined || (isByHand && session.options.adopt) };
  if (textAt(live, 'metadata', 'deletionTimestamp')) return { ...found, change: 'create' };

  const ignored = object.ignore?.filter(({ diffOnly }) => !diffOnly) ?? [];
  if (ignored.length === 0) return inspectUpdate(session, object, found, first);
  const adjusted = { ...object, manifest: withLiveValues(manifest, live, ignored) };
  return inspectUpdate(session, adjusted, found, dryRun(session, adjusted, type));
}

async function inspectUpdate(
  session: Session,
  object: PlannedObject,
  found: Existing,
  attempt: Promise<Written>,
): Promise<Inspection> {
  const { manifest } = object;
  const { type, live, adopts, force } = found;
  try {
    const applied = (await attempt).object;
    const result = adopts ? await withoutAdoptedFields(session, type, applied) : applied;
    const isSame = !adopts && isDeepStrictEqual(contentOf(result), contentOf(live));
    return { ...found, manifest, result, change: isSame ? 'none' : 'update' };
  } catch (error) {
    const conflicts = force ? [] : conflictsIn(error);
    if (conflicts.length > 0) return inspectConflicts(session, object, found, conflicts);
    const isOurs = (entry: unknown): boolean =>
      textAt(entry, 'manager') === managerOf(session.release) || (adopts === true && isDeployToolEntry(entry));
    const strategy = strategyInTheWay(error, manifest, live, isOurs);
    if (strategy) return inspectSwitch(session, object, found, strategy);
    const immutable = immutableFieldsIn(error, manifest, live);
    if (immutable.length === 0) throw error;
    await checkRecreatable(session, object, found, immutable);
    await checkCreatable(session, object, type);
    return { ...found, manifest, immutable, change: 'recreate' };
  }
}

async function inspectConflicts(
  session: Session,
  object: PlannedObject,
  found: Existing,
  conflicts: readonly Conflict[],
): Promise<Inspection> {
  const { manifest, replace } = object;
  const { type, live, adopts } = found;
  const standing = session.options.force || replace ? [] : conflicts;
  const scaling = standing.find((conflict) => isFromScaling(conflict, live));
  if (scaling && (await keepsLiveCount(session, manifest, live, scaling))) {
    // Left out, the count stays the scaler's, even if it moves before the write. A replacement starts from it.
    const rest = { ...object, manifest: structuredClone(manifest) };
    dropField(rest.manifest, scaling.field);
    const inspection = await inspectUpdate(session, rest, found, dryRun(session, rest, type));
    if (inspection.change !== 'recreate') return inspection;
    return { ...inspection, manifest: withLiveValues(manifest, live, [{ paths: [pathOfCount(scaling)] }]) };
  }
  const refused = standing.filter(
    ({ manager, field }) => field !== scaling?.field && !(adopts && isDeployTool(manager)),
  );
  if (refused.length > 0) refuse(session, conflictRefusal(manifest, refused));
  return inspectUpdate(session, object, { ...found, force: true }, dryRun(session, object, type, true));
}

/** No dry run can remove the old strategy, so all else is tried with it in place. */
async function inspectSwitch(
  session: Session,
  object: PlannedObject,
  found: Existing,
  field: string,
): Promise<Inspection> {
  const { manifest } = object;
  const trial = { ...object, manifest: withStrategy(manifest, field, { type: 'RollingUpdate' }) };
  const tried = await inspectUpdate(session, trial, found, dryRun(session, trial, found.type, found.force));
  if (!tried.result) return { ...tried, manifest };
  const result = withStrategy(tried.result, field, at(manifest, 'spec', field));
  return { ...tried, manifest, result, change: 'update', fieldsToOwn: rollingUpdateOf(found.live, field) };
}
