/** What the last successful revision rendered, for what the live objects do not show. */

import { type Manifest, type Rendering, tasksOf } from '../../plan/plan.ts';
import { keyOfManifest, manifestsOf, plansOf } from '../../plan/plan-contents.ts';
import { lastDeployed, type ReleaseName } from '../../releases/record.ts';
import type { Session } from '../session.ts';
import { readHistory, readRendering } from '../store/record-store.ts';
import { place } from '../write/placement.ts';

export async function readDeployedRendering(session: Session): Promise<Rendering | undefined> {
  const record = lastDeployed(await readHistory(session.client, session.release));
  return record && place(session, await readRendering(session.client, record), record.id);
}

async function readManifests(session: Session): Promise<Map<string, Manifest>> {
  const rendering = await readDeployedRendering(session);
  const manifests = rendering ? plansOf(rendering).flatMap(tasksOf).flatMap(manifestsOf) : [];
  return new Map(manifests.map((manifest) => [keyOfManifest(manifest), manifest]));
}

/** Every copy of one command's session shares its `release`. */
const manifestsBySession = new WeakMap<ReleaseName, Promise<Map<string, Manifest>>>();

/** By key. They are read once for each command, and only if something asks. */
export function deployedManifests(session: Session): Promise<Map<string, Manifest>> {
  const manifests = manifestsBySession.get(session.release) ?? readManifests(session);
  manifestsBySession.set(session.release, manifests);
  return manifests;
}
