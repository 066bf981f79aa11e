/** What an apply may do to an existing object only with a flag. */
import { isDeepStrictEqual } from 'node:util';
import type { ApiObject } from '../../kube/api-object.ts';
import { at } from '../../model/untrusted.ts';
import { listing } from '../../model/wording.ts';
import { isKind } from '../../objects/core-types.ts';
import { DeployError } from '../../plan/errors.ts';
import type { Manifest, PlannedObject } from '../../plan/plan.ts';
import { labelOfManifest } from '../../plan/plan-contents.ts';
import { findProtection } from '../prune/protection.ts';
import type { Session } from '../session.ts';
import { describeOwner, type Owner, otherOwnerOf } from '../write/ownership.ts';
import { keysMissingFrom } from '../write/takeover.ts';

export function refuse({ options, emit }: Session, message: string): void {
  if (!options.isDiff) throw new DeployError(message);
  emit({ type: 'warning', message });
}

/** Refuses an object that another release or tool manages, unless the matching flag was given. */
export function checkOwner(session: Session, live: ApiObject): Owner | undefined {
  const { release, options } = session;
  const owner = otherOwnerOf(live, release);
  if (!owner || options.adopt || (owner.tool === 'verdict' && options.force)) return owner;
  const flag = owner.tool === 'verdict' ? '--force' : '--adopt';
  refuse(session, `${live.kind}/${live.metadata.name} belongs to ${describeOwner(owner)}. Take it over with ${flag}`);
  return owner;
}

export async function checkRecreatable(
  session: Session,
  object: PlannedObject,
  { live, adopts, owner }: { live: ApiObject; adopts?: boolean; owner?: Owner },
  fields: string[],
): Promise<void> {
  const stuck = `${labelOfManifest(object.manifest)}: ${listing(fields)} cannot be changed`;
  const keepsDependents = keepsItsPods(object.manifest, live);
  const lostKeys = keysMissingFrom(object.manifest, live, session.release);
  const adoptsKeys = adopts && (owner !== undefined || !isKind(live, 'Secret'));
  const losesKeys = lostKeys.length > 0 && !adoptsKeys && !session.options.mayDelete?.includes('kept');
  const protection = losesKeys
    ? { why: `the source does not have its key ${listing(lostKeys)}`, flag: '--delete-kept' }
    : await findProtection(session, live, { keep: object.keep, keepsDependents });
  if (protection) {
    return refuse(
      session,
      `${stuck}, and ${protection.why}. To delete and replace it, give --recreate ${protection.flag}`,
    );
  }
  if (session.options.recreate || object.replace === 'recreate') return;
  const effect = keepsDependents ? ', which keeps its running pods and bound PVCs' : '';
  refuse(session, `${stuck}. Replace the object with --recreate${effect}`);
}

/** A StatefulSet takes over the pods of the one before it, if it selects them. */
export function keepsItsPods(manifest: Manifest, live: ApiObject): boolean {
  return (
    isKind(live, 'StatefulSet.apps') &&
    isDeepStrictEqual(at(manifest, 'spec', 'selector'), at(live, 'spec', 'selector'))
  );
}
