/** Warns of what is bound to hang: a reference to something that neither the cluster nor the source has. */

import type { ApiObject } from '../../kube/api-object.ts';
import { listAll } from '../../kube/list.ts';
import { ClusterError } from '../../model/errors.ts';
import { labelOf, type Ref, refKey } from '../../model/ref.ts';
import { textAt } from '../../model/untrusted.ts';
import { didYouMean, listing } from '../../model/wording.ts';
import { isCustom } from '../../objects/api-groups.ts';
import { podTemplateOf } from '../../objects/pod-template.ts';
import { referencesOf } from '../../objects/references.ts';
import type { Manifest } from '../../plan/plan.ts';
import { keyOfManifest, refOfManifest } from '../../plan/plan-contents.ts';
import { secretsMadeFrom } from '../../rules/producers.ts';
import type { Session } from '../session.ts';

const VOLUME = { apiVersion: 'v1', kind: 'PersistentVolume' };

type Type = Pick<Ref, 'apiVersion' | 'kind'>;

/** The cluster puts these into every namespace. */
const AUTOMATIC = ['ServiceAccount/default', 'ConfigMap/kube-root-ca.crt'];

/** A custom kind that no rule knows may make any Secret that it names, unless it only runs pods with it. */
function mayMakeSecret(manifest: Manifest, name: string): boolean {
  const made = secretsMadeFrom(manifest);
  if (made) return made.includes(name);
  return isCustom(manifest) && !podTemplateOf(manifest) && JSON.stringify(manifest).includes(`"${name}"`);
}

/** Lists each kind once. Undefined where that is not allowed, as absence then has no proof. */
function lister({ client }: Session): (type: Type, namespace?: string) => Promise<ApiObject[] | undefined> {
  const lists = new Map<string, Promise<ApiObject[] | undefined>>();
  const fetch = async (wanted: Type, namespace?: string): Promise<ApiObject[] | undefined> => {
    const type = (await client.discover()).byApiVersion(wanted);
    const metadataOnly = wanted.kind !== VOLUME.kind;
    return (
      type &&
      listAll(client, type, { namespace, metadataOnly }).catch((error: unknown) => {
        if (error instanceof ClusterError) return undefined;
        throw error;
      })
    );
  };
  return (type, namespace) => {
    const key = `${type.kind}/${namespace}`;
    const listed = lists.get(key) ?? fetch(type, namespace);
    lists.set(key, listed);
    return listed;
  };
}

export async function missingReferences(session: Session, manifests: readonly Manifest[]): Promise<string[]> {
  const planned = new Set(manifests.map((manifest) => keyOfManifest(manifest)));
  const wanted = new Map<string, { ref: Ref; users: Set<string> }>();
  for (const manifest of manifests) {
    for (const ref of referencesOf(manifest)) {
      if (ref.optional || planned.has(refKey(ref)) || AUTOMATIC.includes(labelOf(ref))) continue;
      const users = wanted.get(refKey(ref))?.users ?? new Set();
      wanted.set(refKey(ref), { ref, users: users.add(labelOf(refOfManifest(manifest))) });
    }
  }
  const list = lister(session);
  const isProvided = async ({ kind, name }: Ref): Promise<boolean> => {
    if (kind === 'Secret') return manifests.some((other) => mayMakeSecret(other, name));
    if (kind !== 'StorageClass') return false;
    // Volumes that were made by hand need no class object.
    const volumes = [...manifests.filter((each) => each.kind === VOLUME.kind), ...((await list(VOLUME)) ?? [])];
    return volumes.some((volume) => textAt(volume, 'spec', 'storageClassName') === name);
  };
  const warnings = [...wanted.values()].map(async ({ ref, users }) => {
    const present = (await list(ref, ref.namespace))?.map(({ metadata }) => metadata.name);
    if (!present || present.includes(ref.name) || (await isProvided(ref))) return [];
    const own = manifests.filter(({ kind }) => kind === ref.kind).map(({ metadata }) => metadata.name ?? '');
    const guess = didYouMean(ref.name, [...present, ...own]);
    return `${listing([...users])} will hang: neither the cluster nor the source has ${labelOf(ref)}${guess}`;
  });
  return (await Promise.all(warnings)).flat();
}
