import { pause } from '../../async/abort.ts';
import { type ApiObject, refOfObject } from '../../kube/api-object.ts';
import { hasCode } from '../../kube/errors.ts';
import { backoff } from '../../kube/http/timing.ts';
import { type DeleteOptions, deleteObject, getObject } from '../../kube/objects.ts';
import { findServedType } from '../../kube/trusted-discovery.ts';
import { labelOf, type Ref } from '../../model/ref.ts';
import type { Addressable } from '../../model/resource-type.ts';
import { textsAt } from '../../model/untrusted.ts';
import { listing } from '../../model/wording.ts';
import { DeployTimeout } from '../../plan/errors.ts';
import type { Session } from '../session.ts';

export interface Found {
  type: Addressable;
  live: ApiObject;
}

/** Undefined when the object is absent, or its kind is. */
export async function findLive({ client }: Session, ref: Ref): Promise<Found | undefined> {
  const type = await findServedType(client, ref);
  const live = type && (await getObject(client, type, ref));
  return live && { type, live };
}

export async function awaitGone({ client, signal }: Session, { type, live }: Found): Promise<void> {
  const ref = refOfObject(live);
  let last: ApiObject | undefined = live;
  try {
    for (let looks = 1; ; looks++) {
      last = await getObject(client, type, ref, { metadataOnly: true }).catch(async (error: unknown) => {
        if (!hasCode(error, 404)) throw error;
        // Either its CRD has gone too, or a gateway has lost the route.
        const current = await findServedType(client, ref, { refresh: true });
        return current && getObject(client, current, ref, { metadataOnly: true }).catch(() => live);
      });
      if (last?.metadata.uid !== live.metadata.uid) return;
      await pause(backoff(25, looks, 500), [signal]);
    }
  } catch (error) {
    if (!(error instanceof DeployTimeout)) throw error;
    const finalizers = textsAt(last, 'metadata', 'finalizers');
    const held = finalizers.length > 0 ? `, held by the finalizer ${listing(finalizers)}` : '';
    throw new DeployTimeout(`${error.message}: ${labelOf(ref)} is still being deleted${held}`);
  }
}

/** Deletes this very object, and waits until it is gone. The caller has asked `findProtection`. */
export async function remove(
  session: Session,
  found: Found,
  propagation?: DeleteOptions['propagation'],
): Promise<void> {
  const { type, live } = found;
  const { uid, resourceVersion } = live.metadata;
  // A PVC may have been bound since it was looked at.
  const unchanged = live.kind === 'PersistentVolumeClaim' ? { resourceVersion } : {};
  try {
    await deleteObject(session.client, type, refOfObject(live), { uid, propagation, ...unchanged });
  } catch (error) {
    if (!hasCode(error, 409)) throw error;
    const now = await getObject(session.client, type, refOfObject(live));
    if (now?.metadata.uid === uid && !now?.metadata.deletionTimestamp) throw error;
  }
  await awaitGone(session, found);
}
