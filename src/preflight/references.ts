/** A class, Secret, ConfigMap, key, ServiceAccount or PVC that a manifest names, and that will not be there. */

import { labelOf, type Ref, refKey } from '../model/ref.ts';
import { at, fieldsAt, listAt, textAt } from '../model/untrusted.ts';
import { didYouMean, listing } from '../model/wording.ts';
import { isCustom } from '../objects/api-groups.ts';
import { type KeyReference, keysReadBy, type Reference, referencesOf } from '../objects/references.ts';
import type { Manifest } from '../plan/plan.ts';
import type { Reason } from '../rules/reasons.ts';
import type { Overlay } from './overlay.ts';
import type { Problem } from './problem.ts';
import { isProduced, whoMay, whyExpected } from './suppliers.ts';
import { pvcsOf, templatesOf, whyIdle } from './templates.ts';

const STORAGE_CLASS = { apiVersion: 'storage.k8s.io/v1', kind: 'StorageClass' };
const VOLUME = { apiVersion: 'v1', kind: 'PersistentVolume' };

const REASONS: Record<string, Reason> = {
  StorageClass: 'StorageClassMissing',
  Secret: 'SecretMissing',
  ConfigMap: 'ConfigMapMissing',
  ServiceAccount: 'ServiceAccountMissing',
  PersistentVolumeClaim: 'ClaimMissing',
  Service: 'ServiceMissing',
};

/** The cluster puts these into every namespace. */
const AUTOMATIC = new Set([
  'ServiceAccount/default',
  'ConfigMap/kube-root-ca.crt',
  'ConfigMap/openshift-service-ca.crt',
  'ConfigMap/istio-ca-root-cert',
]);

/** Anything else is a pattern or a variable, which an operator fills in. */
const OBJECT_NAME = /^[a-zA-Z0-9][\w.-]{0,252}$/;
const DEPLOY_TOOL = /^(kubectl(-client-side-apply)?$|helm|verdict|kube-verdict|argocd|kustomize-controller)/;

interface Need extends Reference {
  evidence?: string[];
  doubt?: string;
}

function needsOf(manifest: Manifest): Need[] {
  const { namespace } = manifest.metadata;
  const { pods, classes } = templatesOf(manifest);
  const ofPvcs = pvcsOf(manifest).flatMap((pvc) => referencesOf({ ...pvc, kind: 'PersistentVolumeClaim' }));
  const needs: Need[] = [
    ...pods.flatMap(({ spec }) => referencesOf({ kind: 'Pod', metadata: { namespace }, spec })),
    ...(manifest.kind === 'Ingress' && !isCustom(manifest) ? referencesOf(manifest) : ofPvcs),
    ...classes.map(({ name, path, isForVolume }) => ({
      ...STORAGE_CLASS,
      name,
      evidence: [`It is named in ${path}`],
      doubt: isForVolume ? undefined : 'Its operator may make that class',
    })),
  ];
  // The pods of a cluster-scoped resource run in a namespace that only its operator knows.
  const placed = needs.filter(({ kind }) => namespace !== undefined || kind.endsWith('Class'));
  const wanted = placed.filter((need) => (!need.optional || need.use === 'pull') && OBJECT_NAME.test(need.name));
  return [...new Map(wanted.map((need) => [refKey(need), need])).values()];
}

/** Volumes that were made by hand need no class object. */
async function hasVolumeOfClass(name: string | undefined, overlay: Overlay): Promise<boolean> {
  const classes = await overlay.once(
    'classes of volumes',
    async () => new Set((await overlay.all(VOLUME)).map((volume) => textAt(volume, 'spec', 'storageClassName'))),
  );
  return classes.has(name);
}

function isMadeByStatefulSet({ namespace, name }: Ref, overlay: Overlay): boolean {
  const stems = overlay.once(`PVC stems ${namespace}`, () => {
    const sets = overlay.allPlanned({ apiVersion: 'apps/v1', kind: 'StatefulSet' }, namespace);
    return new Set(
      sets.flatMap((set) => pvcsOf(set).map((pvc) => `${textAt(pvc, 'metadata', 'name')}-${set.metadata.name}`)),
    );
  });
  return stems.has(name.replace(/-\d+$/, ''));
}

async function isProvided(ref: Ref, overlay: Overlay): Promise<boolean> {
  if (AUTOMATIC.has(labelOf(ref)) || isProduced(ref, overlay) || !(await overlay.isAbsent(ref))) return true;
  if (ref.kind === 'PersistentVolumeClaim') return isMadeByStatefulSet(ref, overlay);
  return ref.kind === 'StorageClass' && hasVolumeOfClass(ref.name, overlay);
}

/** Near matches cost a comparison with every name, so a source with very many faults gets them for its first. */
const MOST_GUESSES = 200;

export async function checkPresent(manifest: Manifest, need: Need, overlay: Overlay): Promise<Problem[]> {
  if (await isProvided(need, overlay)) return [];
  const others = await overlay.names(need, need.namespace);
  const guesses = overlay.once('guesses', () => new Map<string, string>());
  const guess = guesses.get(refKey(need)) ?? (guesses.size < MOST_GUESSES ? didYouMean(need.name, others) : '');
  guesses.set(refKey(need), guess);
  const isClass = need.kind.endsWith('Class');
  const existing = isClass && others.size > 0 ? [`Classes that exist: ${listing([...others], 6)}`] : [];
  const forPulls = need.use === 'pull' ? 'It is an imagePullSecret, which a public image does not need' : undefined;
  const expected = await whyExpected(need, manifest, guess !== '', overlay);
  const supply = expected
    ? 'If it is not there after the deploy, check what should make it'
    : `Create ${labelOf(need)} first, add it to the source, or name another`;
  return [
    {
      manifest,
      reason: REASONS[need.kind] ?? 'DependencyMissing',
      message: `Neither the cluster nor the source has ${labelOf(need)}${guess}`,
      evidence: [...(need.evidence ?? []), ...existing],
      fix: guess && !expected ? 'Correct the name in the source' : supply,
      doubt: need.doubt ?? forPulls ?? whyIdle(manifest) ?? expected,
    },
  ];
}

const keysIn = (holder: unknown): string[] =>
  ['data', 'stringData', 'binaryData'].flatMap((field) => Object.keys(fieldsAt(holder, field)));

/** A deploy removes the keys that it wrote before and no longer has, and leaves those that another program wrote. */
function outlastsDeploy(live: Manifest, key: string): boolean {
  return listAt(live, 'metadata', 'managedFields').some(
    (entry) => at(entry, 'fieldsV1', 'f:data', `f:${key}`) && !DEPLOY_TOOL.test(textAt(entry, 'manager') ?? ''),
  );
}

async function checkKey(
  manifest: Manifest,
  { kind, name, key, isSubPath }: KeyReference,
  overlay: Overlay,
): Promise<Problem[]> {
  const ref = { apiVersion: 'v1', kind, namespace: manifest.metadata.namespace, name };
  if (!OBJECT_NAME.test(name) || /[${]/.test(key) || isProduced(ref, overlay)) return [];
  const holder = await overlay.find(ref);
  if (typeof holder === 'string') return [];
  const keys = overlay.once(`keys ${refKey(ref)}`, () => new Set(keysIn(holder)));
  if (keys.has(key)) return [];
  const isPlanned = overlay.planned(ref) !== undefined;
  const live = isPlanned ? await overlay.live(ref) : 'absent';
  if (typeof live !== 'string' && outlastsDeploy(live, key)) return [];
  const guess = didYouMean(key, keys);
  const doubts = [
    isSubPath && 'The pod starts, with an empty folder in place of that file',
    isPlanned && keys.size === 0 && 'The source leaves it empty, so a controller may fill it',
    live === 'unseen' && !guess && 'The live one, which could not be read, may have it',
    whyIdle(manifest),
    !guess && whoMay(['update', 'patch'], `${kind.toLowerCase()}s`, ref.namespace, overlay),
  ];
  return [
    {
      manifest,
      reason: 'KeyMissing',
      message: `${kind} ${name} has no key ${key}${guess}`,
      evidence: keys.size > 0 ? [`Its keys ${isPlanned ? 'in the source ' : ''}are ${listing([...keys], 8)}`] : [],
      fix: guess ? 'Correct the key in the source' : `Add the key ${key} to ${labelOf(ref)}, or read another`,
      doubt: doubts.find((doubt) => typeof doubt === 'string'),
    },
  ];
}

function isDefaultClass(storageClass: Manifest): boolean {
  const marks = ['storageclass.kubernetes.io/is-default-class', 'storageclass.beta.kubernetes.io/is-default-class'];
  return marks.some((mark) => textAt(storageClass, 'metadata', 'annotations', mark) === 'true');
}

async function checkDefaultClass(manifest: Manifest, overlay: Overlay): Promise<Problem[]> {
  const isUnset = (field: string, pvc: unknown): boolean => (at(pvc, 'spec', field) ?? undefined) === undefined;
  if (!pvcsOf(manifest).some((pvc) => isUnset('storageClassName', pvc) && isUnset('volumeName', pvc))) return [];
  const options = { metadataOnly: true };
  const classes = await overlay.all(STORAGE_CLASS, options);
  if (classes.some(isDefaultClass) || !(await overlay.allLive(STORAGE_CLASS, options))) return [];
  if (await hasVolumeOfClass(undefined, overlay)) return [];
  const names = listing(
    classes.map(({ metadata }) => metadata.name ?? ''),
    6,
  );
  return [
    {
      manifest,
      reason: 'NoMatchingVolume',
      diagnosis: 'NoVolumes',
      message: 'Its PVC names no StorageClass, and the cluster has no default one',
      evidence: names ? [`Classes that exist: ${names}`] : [],
      fix: 'Set storageClassName in the source, or mark a StorageClass as the default',
      doubt: 'It is bound as soon as a default class or a matching volume comes',
    },
  ];
}

export async function checkReferences(manifest: Manifest, overlay: Overlay): Promise<Problem[]> {
  const keys = manifest.metadata.namespace === undefined ? [] : templatesOf(manifest).pods.flatMap(keysReadBy);
  const distinct = new Map(keys.map((read) => [`${read.kind}/${read.name}/${read.key}`, read]));
  const found = await Promise.all([
    ...needsOf(manifest).map((need) => checkPresent(manifest, need, overlay)),
    ...[...distinct.values()].map((read) => checkKey(manifest, read, overlay)),
    checkDefaultClass(manifest, overlay),
  ]);
  return found.flat();
}
