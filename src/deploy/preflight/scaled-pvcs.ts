/** Under `whenScaled: Delete`, a lower replica count deletes the PVCs of the pods above it. */

import type { ApiObject } from '../../kube/api-object.ts';
import { listAll } from '../../kube/list.ts';
import { ClusterError } from '../../model/errors.ts';
import { at, fieldsAt, listAt, numberAt, textAt } from '../../model/untrusted.ts';
import { isKind, PVCS } from '../../objects/core-types.ts';
import type { Manifest, Task } from '../../plan/plan.ts';
import { labelOfManifest, manifestsOf, refOfManifest } from '../../plan/plan-contents.ts';
import { wasEverBound } from '../prune/dependent-pvcs.ts';
import { findLive } from '../prune/remove.ts';
import { allEnded, type Session } from '../session.ts';
import { isDeployToolEntry } from '../write/adopt.ts';
import { templateOfPvc } from '../write/stale-pvcs.ts';

/** The pods of a StatefulSet have the numbers from `start` on. */
interface Ordinals {
  start: number;
  count: number;
}

const START = ['spec', 'ordinals', 'start'];
const COUNT = ['spec', 'replicas'];

const policyOf = (set: unknown): string | undefined =>
  textAt(set, 'spec', 'persistentVolumeClaimRetentionPolicy', 'whenScaled');

const includes = ({ start, count }: Ordinals, ordinal: number): boolean => ordinal >= start && ordinal < start + count;

/** A field that the source leaves out falls back to its default, unless something like an autoscaler owns it too. */
function ordinalsAfter({ options }: Session, set: Manifest, live: ApiObject): Ordinals {
  const others = listAt(live, 'metadata', 'managedFields').filter((entry) => !isDeployToolEntry(entry));
  const after = (path: string[]): number | undefined => {
    const stays = !options.recreate && others.some((entry) => at(entry, 'fieldsV1', ...path.map((key) => `f:${key}`)));
    return numberAt(set, ...path) ?? (stays ? numberAt(live, ...path) : undefined);
  };
  return { start: after(START) ?? 0, count: after(COUNT) ?? 1 };
}

/** What it would cost to lose the pods with these numbers, if anything. */
async function lossOf(
  { client }: Session,
  set: Manifest,
  goes: (ordinal: number) => boolean,
): Promise<string | undefined> {
  const isLost = (pvc: ApiObject): boolean =>
    templateOfPvc(pvc, set) !== undefined && wasEverBound(pvc) && goes(Number(pvc.metadata.name.split('-').at(-1)));
  try {
    const pvc = (await listAll(client, PVCS, { namespace: set.metadata.namespace })).find(isLost);
    return pvc && `would delete the bound PVC ${pvc.metadata.name}`;
  } catch (error) {
    if (error instanceof ClusterError) return 'may delete a bound PVC, and the PVCs cannot be listed';
    throw error;
  }
}

async function keepCount(session: Session, set: Manifest): Promise<void> {
  const live = (await findLive(session, refOfManifest(set)))?.live;
  // The live policy may be another manager's, and then outlasts this write.
  if (!live || (policyOf(set) ?? policyOf(live)) !== 'Delete') return;
  const current = { start: numberAt(live, ...START) ?? 0, count: numberAt(live, ...COUNT) ?? 0 };
  const wanted = ordinalsAfter(session, set, live);
  const goes = (ordinal: number): boolean => includes(current, ordinal) && !includes(wanted, ordinal);
  const loss = [current.start, current.start + current.count - 1].some(goes) && (await lossOf(session, set, goes));
  if (!loss) return;
  const isMoved = wanted.start !== current.start;
  Object.assign(fieldsAt(set, 'spec'), { replicas: current.count }, isMoved && { ordinals: { start: current.start } });
  const change = isMoved ? `starting at ordinal ${wanted.start}` : `scaling down to ${wanted.count}`;
  const message = `${labelOfManifest(set)} stays at ${current.count}: ${change} ${loss}. Allow that with --delete-claims`;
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
