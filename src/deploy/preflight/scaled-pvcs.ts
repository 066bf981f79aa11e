/** Under `whenScaled: Delete`, a lower replica count deletes the PVCs of the pods above it. */

import type { ApiObject } from '../../kube/api-object.ts';
import { listAll } from '../../kube/list.ts';
import { ClusterError } from '../../model/errors.ts';
import { fieldsAt, listAt, numberAt, textAt } from '../../model/untrusted.ts';
import { isKind, PVCS } from '../../objects/core-types.ts';
import type { Manifest, Task } from '../../plan/plan.ts';
import { keyOfManifest, labelOfManifest, manifestsOf, refOfManifest } from '../../plan/plan-contents.ts';
import { wasEverBound } from '../prune/dependent-pvcs.ts';
import { findLive } from '../prune/remove.ts';
import { allEnded, type Session } from '../session.ts';
import { templateOfPvc } from '../write/stale-pvcs.ts';
import { deployedManifests } from './last-deployed.ts';

const countOf = (set: unknown): number | undefined => numberAt(set, 'spec', 'replicas');
const policyOf = (set: unknown): string | undefined =>
  textAt(set, 'spec', 'persistentVolumeClaimRetentionPolicy', 'whenScaled');

/** What scaling down to `wanted` would cost, if anything. */
async function lossAt({ client }: Session, set: Manifest, wanted: number): Promise<string | undefined> {
  const end = (numberAt(set, 'spec', 'ordinals', 'start') ?? 0) + wanted;
  const isLost = (pvc: ApiObject): boolean =>
    templateOfPvc(pvc, set) !== undefined && wasEverBound(pvc) && Number(pvc.metadata.name.split('-').at(-1)) >= end;
  try {
    const pvc = (await listAll(client, PVCS, { namespace: set.metadata.namespace })).find(isLost);
    return pvc && `would delete the bound PVC ${pvc.metadata.name}`;
  } catch (error) {
    if (error instanceof ClusterError) return 'may delete a bound PVC, and the PVCs cannot be listed';
    throw error;
  }
}

/** A count that the release stops setting falls back to 1. */
async function wantedCount(session: Session, set: Manifest): Promise<number> {
  const wanted = countOf(set);
  if (wanted !== undefined) return wanted;
  return countOf((await deployedManifests(session)).get(keyOfManifest(set))) === undefined ? Infinity : 1;
}

async function keepCount(session: Session, set: Manifest): Promise<void> {
  const live = (await findLive(session, refOfManifest(set)))?.live;
  // The live policy may be another manager's, and then outlasts this write.
  if ((policyOf(set) ?? policyOf(live)) !== 'Delete') return;
  const wanted = await wantedCount(session, set);
  const current = countOf(live) ?? 0;
  const loss = wanted < current && (await lossAt(session, set, wanted));
  if (!loss) return;
  fieldsAt(set, 'spec').replicas = current;
  const message =
    `${labelOfManifest(set)} stays at ${current}: scaling down to ${wanted} ${loss}. ` +
    'Allow that with --delete-claims';
  session.emit({ type: 'warning', message });
}

/** Makes the deploy ask for the live count instead. */
export async function keepScaledPvcs(session: Session, tasks: readonly Task[]): Promise<void> {
  if (session.options.mayDelete?.includes('claims')) return;
  const hasPvcs = (manifest: Manifest): boolean =>
    isKind(manifest, 'StatefulSet.apps') && listAt(manifest, 'spec', 'volumeClaimTemplates').length > 0;
  const sets = tasks.flatMap(manifestsOf).filter(hasPvcs);
  await allEnded(sets.map((set) => keepCount(session, set)));
}
