/** Says, before any write, what an apply takes over, and what would be lost or left behind by that. */

import { refOfObject } from '../../kube/api-object.ts';
import { ClusterError, InputError } from '../../model/errors.ts';
import { labelOf, type Ref, refKey } from '../../model/ref.ts';
import type { Fields } from '../../model/untrusted.ts';
import { count, listing } from '../../model/wording.ts';
import { isKind } from '../../objects/core-types.ts';
import { keyOfManifest, labelOfManifest } from '../../plan/plan-contents.ts';
import type { Source } from '../../plan/source.ts';
import { droppedValues, mergeValues } from '../../plan/values.ts';
import type { HelmRelease } from '../../releases/helm.ts';
import { lastDeployed, type OwnedObject, type ReleaseName, type ReleaseRecord } from '../../releases/record.ts';
import { findLive } from '../prune/remove.ts';
import type { PlannedRevision } from '../runner/choose-revision.ts';
import { compile, differsByChance } from '../runner/compile.ts';
import { allEnded, type Session } from '../session.ts';
import { fetchHelmRelease } from '../store/record-store.ts';
import { valuesFrom } from '../values.ts';
import { otherOwnerOf } from '../write/ownership.ts';
import { dataKeysOf, isTakeover, keysMissingFrom } from '../write/takeover.ts';
import { refuse } from './guards.ts';
import type { Checked } from './preflight.ts';

export const WHY_STRANDED = 'it is in the Helm release but not in the source, so it is not adopted';

export function warnOfTakeovers({ release, emit }: Session, checked: readonly Checked[]): void {
  const taken: string[] = [];
  for (const { object, inspection } of checked) {
    if (!inspection?.live || !isTakeover(inspection, release)) continue;
    const { live, result = live, adopts, owner } = inspection;
    const label = labelOfManifest(object.manifest);
    if (!adopts && !isKind(live, 'Namespace')) taken.push(label);
    const remaining = new Set(dataKeysOf(result));
    const lost = owner?.tool === 'helm' ? [] : dataKeysOf(live).filter((key) => !remaining.has(key));
    const message = `Adopting ${label} removes its key ${listing(lost, 10)}, which the source does not have`;
    if (lost.length > 0) emit({ type: 'warning', message });
    const kept = keysMissingFrom(object.manifest, live, release).filter((key) => remaining.has(key));
    const note = `${label} keeps its key ${listing(kept, 10)}, which the source does not have`;
    if (adopts && kept.length > 0) emit({ type: 'note', message: note });
  }
  const message =
    `Taking over ${count(taken.length, 'object')} that this release did not create: ${listing(taken, 10)}. ` +
    'A prune or delete keeps such objects, unless you give --delete-kept';
  if (taken.length > 0) emit({ type: 'warning', message });
}

interface Adoption {
  source: Source;
  planned: PlannedRevision;
  history: readonly ReleaseRecord[];
  checked: readonly Checked[];
  inventory: readonly OwnedObject[];
}

/** A value that has become the chart's default, or that the chart does not use, changes nothing. */
async function rendersTheSame(
  session: Session,
  { source, planned, history }: Adoption,
  values: Fields,
): Promise<boolean> {
  const restored = source.withBaseValues?.(valuesFrom(values));
  if (!restored) return false;
  const render = async (): Promise<unknown> => (await compile(session, restored, planned, history, true)).plans;
  try {
    return differsByChance(planned.compiled.plans, await render(), await render());
  } catch (error) {
    if (error instanceof InputError) return false;
    throw error;
  }
}

async function checkValues(
  session: Session,
  adoption: Adoption,
  name: ReleaseName,
  { values }: HelmRelease,
): Promise<void> {
  const { source, planned } = adoption;
  const dropped = droppedValues(values, source.values ? mergeValues(source.values) : {});
  if (dropped.length === 0 || session.options.resetValues || planned.resumes) return;
  const has = `Helm release ${name.name} has a value for ${listing(dropped, 10)}`;
  if (!source.values) {
    const message = `${has}. The source is not a chart, so check with verdict diff that it has the same settings`;
    return session.emit({ type: 'warning', message });
  }
  if (await rendersTheSame(session, adoption, values)) return;
  const keep = source.withBaseValues ? 'Keep its values with --reuse-values' : 'Add its values to the Application';
  refuse(session, `${has}, which this adoption would drop. ${keep}, or drop them with --reset-values`);
}

/** They are named and left alone: the source may be meant to adopt only a part of the Helm release. */
async function findStranded(
  session: Session,
  { inventory, checked }: Adoption,
  name: string,
  { members }: HelmRelease,
): Promise<Ref[]> {
  const wanted = new Set([...inventory.map(refKey), ...checked.map(({ object }) => keyOfManifest(object.manifest))]);
  // Helm's record does not say which kinds are namespaced.
  const others = members.filter((ref) => ![ref, { ...ref, namespace: undefined }].some((it) => wanted.has(refKey(it))));
  const look = async (ref: Ref): Promise<Ref[]> => {
    try {
      const live = (await findLive(session, ref))?.live;
      const owner = live && otherOwnerOf(live, session.release);
      return live && owner?.tool === 'helm' && owner.name === name ? [refOfObject(live)] : [];
    } catch (error) {
      if (error instanceof ClusterError) return [ref];
      throw error;
    }
  };
  return (await allEnded(others.map(look))).flat();
}

async function checkHelmRelease(
  session: Session,
  adoption: Adoption,
  name: ReleaseName,
  ownsObjects: boolean,
): Promise<Ref[]> {
  const { client, options, emit } = session;
  const found = await fetchHelmRelease(client, name).catch((error: unknown) => {
    if (!(error instanceof ClusterError || error instanceof InputError)) throw error;
    const why = `The values of Helm release ${name.name} cannot be read: ${error.message}`;
    if (!options.resetValues) refuse(session, `${why}. To adopt it without them, give --reset-values`);
  });
  if (!found) {
    const message = `Helm's record of ${name.name} was not found in a Secret or ConfigMap, so its values were not compared`;
    if (ownsObjects && !options.resetValues) emit({ type: 'warning', message });
    return [];
  }
  await checkValues(session, adoption, name, found);
  if (found.storage === 'ConfigMap')
    emit({
      type: 'warning',
      message: `Helm keeps ${name.name} in ConfigMaps. To remove its record after the adoption, delete those, not Secrets`,
    });
  const stranded = await findStranded(session, adoption, name.name, found);
  const message =
    `Helm release ${name.name} also has ${listing(stranded.map(labelOf), 20)}, which the source does not have. ` +
    'That is neither adopted nor pruned: add it to the source, or delete it yourself';
  if (stranded.length > 0) emit({ type: 'warning', message });
  return stranded;
}

/** Refuses an adoption that drops Helm's values. Returns the objects of Helm's release that stay behind. */
export async function checkHelmAdoption(session: Session, adoption: Adoption): Promise<Ref[]> {
  const { release, options } = session;
  const keyOf = ({ name, namespace }: ReleaseName): string => `${namespace}/${name}`;
  const owners = adoption.checked
    .flatMap(({ inspection }) => (inspection?.owner?.tool === 'helm' ? [inspection.owner] : []))
    .map(({ name, namespace = release.namespace }) => ({ name, namespace }));
  // Without a value such as fullnameOverride, the chart would miss all of Helm's objects, and install a second copy.
  const namesakes = options.adopt && !lastDeployed(adoption.history) ? [release] : [];
  const stranded: Ref[] = [];
  for (const [key, name] of new Map([...owners, ...namesakes].map((each) => [keyOf(each), each]))) {
    const ownsObjects = owners.some((owner) => keyOf(owner) === key);
    stranded.push(...(await checkHelmRelease(session, adoption, name, ownsObjects)));
  }
  return stranded;
}
