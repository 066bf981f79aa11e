import { type ApiObject, refOfObject } from '../../kube/api-object.ts';
import { listAll } from '../../kube/list.ts';
import { PODS } from '../../kube/paths.ts';
import { labelOf } from '../../model/ref.ts';
import { at, listAt, textAt } from '../../model/untrusted.ts';
import { PVCS } from '../../objects/core-types.ts';
import type { Manifest } from '../../plan/plan.ts';
import { wasEverBound } from '../prune/dependent-pvcs.ts';
import { findProtection } from '../prune/protection.ts';
import { remove } from '../prune/remove.ts';
import { allEnded, type Session } from '../session.ts';
import { differences } from './refusals.ts';

/** The StatefulSet's volumeClaimTemplate that the PVC is named after. */
export function templateOfPvc(pvc: ApiObject, set: Manifest): unknown {
  return listAt(set, 'spec', 'volumeClaimTemplates').find((each) => {
    const prefix = `${textAt(each, 'metadata', 'name')}-${set.metadata.name}-`;
    return pvc.metadata.name.startsWith(prefix) && /^\d+$/.test(pvc.metadata.name.slice(prefix.length));
  });
}

function isStale(pvc: ApiObject, set: Manifest, isReplaced: boolean): boolean {
  const template = templateOfPvc(pvc, set);
  if (!template || wasEverBound(pvc)) return false;
  // A field that was taken out of the template leaves no difference to see.
  return isReplaced || differences(at(template, 'spec'), at(pvc, 'spec'), '').length > 0;
}

/**
 * A StatefulSet reuses PVCs by name, so one that was made from a wrong template would outlive the correction.
 * Removes those that were never bound, and the pods that wait for them.
 */
export async function removeStalePvcs(session: Session, set: Manifest, isReplaced: boolean): Promise<void> {
  const { client, emit } = session;
  const { namespace } = set.metadata;
  const stale = (await listAll(client, PVCS, { namespace })).filter((pvc) => isStale(pvc, set, isReplaced));
  if (stale.length === 0) return;
  const waiting = await listAll(client, PODS, { namespace, fieldSelector: 'status.phase=Pending' });
  const replace = async (pvc: ApiObject): Promise<void> => {
    const ref = refOfObject(pvc);
    const protection = await findProtection(session, pvc);
    if (protection) return emit({ type: 'warning', message: `Kept ${labelOf(ref)}: ${protection.why}` });
    const uses = (volume: unknown): boolean => textAt(volume, 'persistentVolumeClaim', 'claimName') === ref.name;
    const pods = waiting.filter((pod) => listAt(pod, 'spec', 'volumes').some(uses));
    await allEnded(pods.map((live) => remove(session, { type: PODS, live })));
    await remove(session, { type: PVCS, live: pvc });
    emit({ type: 'note', message: `Removed ${labelOf(ref)}, which was never bound, to make it from the new template` });
  };
  await allEnded(stale.map(replace));
}
