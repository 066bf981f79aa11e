/** Scaling takes the replica count over from the release. That must block neither an upgrade nor a rollback. */

import type { ApiObject } from '../../kube/api-object.ts';
import { listAll } from '../../kube/list.ts';
import { ClusterError } from '../../model/errors.ts';
import { at, listAt, numberAt, textAt } from '../../model/untrusted.ts';
import type { Manifest } from '../../plan/plan.ts';
import { keyOfManifest, labelOfManifest } from '../../plan/plan-contents.ts';
import { deployedManifests } from '../preflight/last-deployed.ts';
import type { Session } from '../session.ts';
import { isDeployToolEntry } from './adopt.ts';
import type { Conflict } from './refusals.ts';

const HPA = { apiVersion: 'autoscaling/v2', kind: 'HorizontalPodAutoscaler' };

/** The path of a conflict's field, such as `.spec.replicas`. A count is never inside a list. */
export const pathOfCount = ({ field }: Conflict): string[] => field.split('.').slice(1);

/** Whether the conflict comes from scaling: through the scale subresource, or by an edit of `spec.replicas`. */
export function isFromScaling(conflict: Conflict, live: ApiObject): boolean {
  const owned = pathOfCount(conflict).map((key) => `f:${key}`);
  return listAt(live, 'metadata', 'managedFields').some((entry) => {
    if (textAt(entry, 'manager') !== conflict.manager || !at(entry, 'fieldsV1', ...owned)) return false;
    const isEdit = textAt(entry, 'operation') === 'Update' && !isDeployToolEntry(entry);
    return textAt(entry, 'subresource') === 'scale' || (isEdit && conflict.field === '.spec.replicas');
  });
}

/** True also where the autoscalers cannot be listed. */
async function mayBeAutoscaled({ client }: Session, { kind, metadata }: ApiObject): Promise<boolean> {
  const type = (await client.discover()).byApiVersion(HPA);
  if (!type) return true;
  try {
    const autoscalers = await listAll(client, type, { namespace: metadata.namespace });
    const targets = autoscalers.map((autoscaler) => at(autoscaler, 'spec', 'scaleTargetRef'));
    return targets.some((target) => textAt(target, 'kind') === kind && textAt(target, 'name') === metadata.name);
  } catch (error) {
    if (error instanceof ClusterError) return true;
    throw error;
  }
}

/**
 * Whether the live count stays. The source's wins only if it has changed since the last deploy, no autoscaler sets the
 * count, and no PVC would be deleted. Either way the user is told.
 */
export async function keepsLiveCount(
  session: Session,
  manifest: Manifest,
  live: ApiObject,
  conflict: Conflict,
): Promise<boolean> {
  const path = pathOfCount(conflict);
  const wanted = numberAt(manifest, ...path) ?? 0;
  const current = numberAt(live, ...path) ?? 0;
  const deployed = (await deployedManifests(session)).get(keyOfManifest(manifest));
  const hasChanged = deployed !== undefined && numberAt(deployed, ...path) !== wanted;
  const deletesPvcs = [manifest, live].some(
    (set) => wanted < current && textAt(set, 'spec', 'persistentVolumeClaimRetentionPolicy', 'whenScaled') === 'Delete',
  );
  const isGuarded = deletesPvcs && !session.options.mayDelete?.includes('claims');
  const keeps = !hasChanged || isGuarded || (await mayBeAutoscaled(session, live));
  const field = path.join('.');
  const outcome = keeps
    ? `It stays at ${current}, not the source's ${wanted}. Leave ${field} out of the source, or set it with --force`
    : `The source has changed ${field}, so it goes to ${wanted}`;
  const message = `${labelOfManifest(manifest)} was scaled to ${current} by ${conflict.manager}. ${outcome}`;
  session.emit({ type: 'warning', message });
  return keeps;
}
