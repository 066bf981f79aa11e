/** PVCs that a deploy cannot bring in line with its source. */

import type { ApiObject } from '../../kube/api-object.ts';
import { listAll } from '../../kube/list.ts';
import { ClusterError } from '../../model/errors.ts';
import { parseQuantity } from '../../model/quantity.ts';
import { at, fieldsAt, listAt } from '../../model/untrusted.ts';
import { listing, shellWord } from '../../model/wording.ts';
import { isKind, PVCS } from '../../objects/core-types.ts';
import type { Manifest, PlannedObject, Task } from '../../plan/plan.ts';
import { labelOfManifest, objectsOf, refOfManifest } from '../../plan/plan-contents.ts';
import { wasEverBound } from '../prune/dependent-pvcs.ts';
import { findLive } from '../prune/remove.ts';
import type { Session } from '../session.ts';
import { differences } from '../write/refusals.ts';
import { templateOfPvc } from '../write/stale-pvcs.ts';
import type { Checked } from './preflight.ts';

const FIXED_FIELDS = ['storageClassName', 'accessModes', 'volumeMode'];

function sizeOf(pvc: unknown): string {
  return String(at(pvc, 'spec', 'resources', 'requests', 'storage'));
}

function compareSizes(one: unknown, other: unknown): number {
  return (parseQuantity(sizeOf(one)) ?? 0) - (parseQuantity(sizeOf(other)) ?? 0);
}

function patchCommand({ client }: Session, { metadata }: ApiObject, storage: string): string {
  const patch = JSON.stringify({ spec: { resources: { requests: { storage } } } });
  const context = client.context ? ['--context', client.context] : [];
  const words = ['kubectl', 'patch', 'pvc', metadata.name, '-n', metadata.namespace ?? '', ...context, '-p', patch];
  return words.map(shellWord).join(' ');
}

/** A PVC that is too small is named at every deploy. What nobody can change is named when the template changes. */
function describeMismatch(session: Session, pvc: ApiObject, set: Manifest, isNewTemplate: boolean): string[] {
  const template = templateOfPvc(pvc, set);
  if (!template || !wasEverBound(pvc)) return [];
  const wanted = sizeOf(template);
  const growth = compareSizes(template, pvc);
  const label = `PVC ${pvc.metadata.name}`;
  const stays = `${label} stays at ${sizeOf(pvc)}, though ${labelOfManifest(set)} asks for ${wanted}`;
  const warnings = [];
  if (growth > 0)
    warnings.push(`${stays}. If its StorageClass allows expansion, resize it: ${patchCommand(session, pvc, wanted)}`);
  if (!isNewTemplate) return warnings;
  if (growth < 0) warnings.push(`${stays}. A volume cannot shrink`);
  const fields = FIXED_FIELDS.filter(
    (field) => differences(at(template, 'spec', field) ?? null, at(pvc, 'spec', field), '').length > 0,
  );
  if (fields.length > 0)
    warnings.push(
      `${label} keeps its ${listing(fields)}: the template of ${labelOfManifest(set)} applies only to new PVCs`,
    );
  return warnings;
}

/** A volume cannot shrink, so a rollback past an expansion would be refused. It asks for the live size instead. */
export async function keepPvcSizes(session: Session, tasks: readonly Task[]): Promise<void> {
  const keepSize = async ({ manifest }: PlannedObject): Promise<void> => {
    const live = (await findLive(session, refOfManifest(manifest)))?.live;
    if (!live || !wasEverBound(live) || compareSizes(manifest, live) >= 0) return;
    fieldsAt(manifest, 'spec', 'resources', 'requests').storage = sizeOf(live);
    session.emit({
      type: 'warning',
      message: `PVC ${live.metadata.name} stays at ${sizeOf(live)}. A volume cannot shrink`,
    });
  };
  const pvcs = tasks.flatMap(objectsOf).filter(({ manifest }) => isKind(manifest, 'PersistentVolumeClaim'));
  await Promise.all(pvcs.map(keepSize));
}

/** A StatefulSet uses its volumeClaimTemplates only for PVCs that do not exist yet, so a change reaches no other. */
export async function unchangedPvcWarnings(session: Session, checked: readonly Checked[]): Promise<string[]> {
  const sets = checked.filter(
    ({ object: { manifest }, error }) =>
      !error && isKind(manifest, 'StatefulSet.apps') && listAt(manifest, 'spec', 'volumeClaimTemplates').length > 0,
  );
  const warnings: string[] = [];
  for (const namespace of new Set(sets.map(({ object }) => object.manifest.metadata.namespace))) {
    const here = sets.filter(({ object }) => object.manifest.metadata.namespace === namespace);
    const pvcs = await listAll(session.client, PVCS, { namespace }).catch((error: unknown) => {
      if (!(error instanceof ClusterError)) throw error;
      if (here.some(({ inspection }) => inspection?.change === 'recreate'))
        warnings.push(
          'A changed volumeClaimTemplate applies only to new PVCs, and the existing ones could not be listed',
        );
      return [];
    });
    for (const { object, inspection } of here) {
      const isNewTemplate = inspection?.change === 'create' || inspection?.change === 'recreate';
      warnings.push(...pvcs.flatMap((pvc) => describeMismatch(session, pvc, object.manifest, isNewTemplate)));
    }
  }
  return warnings;
}
