/** Warns of what is bound to hang: a reference to something that neither the cluster nor the source has. */

import type { ApiObject } from '../../kube/api-object.ts';
import { listAll } from '../../kube/list.ts';
import { ClusterError } from '../../model/errors.ts';
import { labelOf, type Ref, refKey } from '../../model/ref.ts';
import { listAt, textAt, textsAt } from '../../model/untrusted.ts';
import { didYouMean, listing } from '../../model/wording.ts';
import { isCustom } from '../../objects/api-groups.ts';
import { isKind } from '../../objects/core-types.ts';
import { containersOf, podTemplateOf } from '../../objects/pod-template.ts';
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

/** Charts create a Secret from a hook, through the API. The hook then has its name in an argument or a variable. */
function isNamedByTask(manifest: Manifest, name: string): boolean {
  if (!isKind(manifest, 'Job.batch', 'Pod')) return false;
  const texts = containersOf(podTemplateOf(manifest)).flatMap((container) => [
    ...textsAt(container, 'command'),
    ...textsAt(container, 'args'),
    ...listAt(container, 'env').map((variable) => textAt(variable, 'value') ?? ''),
  ]);
  return texts.some((text) => text.split(/[^\w.-]+/).includes(name));
}

/** The rules of a Role or ClusterRole that let something create objects of the kind. */
function creatingRules(manifest: Manifest, { kind }: Ref): unknown[] {
  if (!isKind(manifest, 'Role.rbac.authorization.k8s.io', 'ClusterRole.rbac.authorization.k8s.io')) return [];
  const has = (rule: unknown, field: string, word: string): boolean =>
    textsAt(rule, field).some((each) => each === word || each === '*');
  const rules = listAt(manifest, 'rules').filter((rule) => has(rule, 'resources', `${kind.toLowerCase()}s`));
  return rules.some((rule) => has(rule, 'verbs', 'create')) ? rules : [];
}

/** Whether something that the source runs creates the object. */
function isCreatedAtRunTime(
  ref: Ref,
  manifests: readonly Manifest[],
  users: ReadonlySet<string>,
): 'yes' | 'maybe' | 'no' {
  const others = manifests.filter((manifest) => !users.has(labelOf(refOfManifest(manifest))));
  const rules = others.flatMap((manifest) => creatingRules(manifest, ref));
  const isGranted = rules.some((rule) => textsAt(rule, 'resourceNames').includes(ref.name));
  if (isGranted) return 'yes';
  if (others.some((manifest) => isNamedByTask(manifest, ref.name))) return rules.length > 0 ? 'yes' : 'maybe';
  return rules.length > 0 ? 'maybe' : 'no';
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
  const runners = manifests.filter(({ kind }) => /^(Job|Pod|Role|ClusterRole)$/.test(kind));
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
    const absence = `neither the cluster nor the source has ${labelOf(ref)}`;
    return {
      yes: [],
      maybe: `${listing([...users])} may hang: ${absence}, unless a hook or an operator creates it${guess}`,
      no: `${listing([...users])} will hang: ${absence}${guess}`,
    }[isCreatedAtRunTime(ref, runners, users)];
  });
  return (await Promise.all(warnings)).flat();
}
