/** Warns of what is bound to hang: a reference to something that neither the cluster nor the source has. */

import type { ApiObject } from '../../kube/api-object.ts';
import { listAll } from '../../kube/list.ts';
import { ClusterError } from '../../model/errors.ts';
import { labelOf, type Ref, refKey } from '../../model/ref.ts';
import { at, flagAt, listAt, textAt } from '../../model/untrusted.ts';
import { didYouMean, listing } from '../../model/wording.ts';
import { isCustom, isKind, isWorkload } from '../../objects/core-types.ts';
import type { Manifest } from '../../plan/plan.ts';
import { keyOfManifest, refOfManifest } from '../../plan/plan-contents.ts';
import type { Session } from '../session.ts';

const STORAGE_CLASS = { apiVersion: 'storage.k8s.io/v1', kind: 'StorageClass' };
const INGRESS_CLASS = { apiVersion: 'networking.k8s.io/v1', kind: 'IngressClass' };
const VOLUME = { apiVersion: 'v1', kind: 'PersistentVolume' };

type Type = Pick<Ref, 'apiVersion' | 'kind'>;

const named = (type: Type, name: string | undefined, namespace?: string): Ref[] =>
  name === undefined ? [] : [{ ...type, namespace, name }];

function classOfClaim(claim: unknown): Ref[] {
  return textAt(claim, 'spec', 'volumeName') ? [] : named(STORAGE_CLASS, textAt(claim, 'spec', 'storageClassName'));
}

function podReferences(pod: unknown, namespace: string | undefined): Ref[] {
  const core = (kind: string, holder: unknown, field = 'name'): Ref[] =>
    flagAt(holder, 'optional') ? [] : named({ apiVersion: 'v1', kind }, textAt(holder, field), namespace);
  const containers = [...listAt(pod, 'initContainers'), ...listAt(pod, 'containers')];
  const sources = containers.flatMap((container) => [
    ...listAt(container, 'envFrom'),
    ...listAt(container, 'env').map((variable) => at(variable, 'valueFrom')),
  ]);
  const volumes = listAt(pod, 'volumes').flatMap((volume) => [volume, ...listAt(volume, 'projected', 'sources')]);
  return [
    ...core('ServiceAccount', pod, 'serviceAccountName').filter(({ name }) => name !== 'default'),
    ...named({ apiVersion: 'scheduling.k8s.io/v1', kind: 'PriorityClass' }, textAt(pod, 'priorityClassName')),
    ...named({ apiVersion: 'node.k8s.io/v1', kind: 'RuntimeClass' }, textAt(pod, 'runtimeClassName')),
    ...sources.flatMap((source) => [
      ...core('Secret', at(source, 'secretRef') ?? at(source, 'secretKeyRef')),
      ...core('ConfigMap', at(source, 'configMapRef') ?? at(source, 'configMapKeyRef')),
    ]),
    ...volumes.flatMap((volume) => [
      ...core('Secret', at(volume, 'secret'), 'secretName'),
      ...core('Secret', at(volume, 'secret')),
      ...core('ConfigMap', at(volume, 'configMap')).filter(({ name }) => name !== 'kube-root-ca.crt'),
      ...core('PersistentVolumeClaim', at(volume, 'persistentVolumeClaim'), 'claimName'),
      ...classOfClaim(at(volume, 'ephemeral', 'volumeClaimTemplate')),
    ]),
  ];
}

function referencesOf(manifest: Manifest): Ref[] {
  const { spec, metadata } = manifest;
  if (isKind(manifest, 'PersistentVolumeClaim')) return classOfClaim(manifest);
  if (isKind(manifest, 'Ingress.networking.k8s.io')) return named(INGRESS_CLASS, textAt(spec, 'ingressClassName'));
  if (isKind(manifest, 'Pod')) return podReferences(spec, metadata.namespace);
  if (!isWorkload(manifest)) return [];
  const pod = at(spec, 'template', 'spec') ?? at(spec, 'jobTemplate', 'spec', 'template', 'spec');
  const templates = listAt(spec, 'volumeClaimTemplates');
  return [...podReferences(pod, metadata.namespace), ...templates.flatMap(classOfClaim)];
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
    for (const ref of referencesOf(manifest).filter((each) => !planned.has(refKey(each)))) {
      const users = wanted.get(refKey(ref))?.users ?? new Set();
      wanted.set(refKey(ref), { ref, users: users.add(labelOf(refOfManifest(manifest))) });
    }
  }
  const list = lister(session);
  const isProvided = async ({ kind, name }: Ref): Promise<boolean> => {
    // A Certificate, an ExternalSecret and the like make the Secret that they name.
    const mayMake = (other: Manifest): boolean => isCustom(other) && JSON.stringify(other).includes(`"${name}"`);
    if (kind === 'Secret') return manifests.some(mayMake);
    if (kind !== STORAGE_CLASS.kind) return false;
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
