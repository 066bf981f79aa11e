/** What an object names in the fields that Kubernetes defines for that. */

import type { Ref } from '../model/ref.ts';
import { at, type Fields, fieldsAt, flagAt, listAt, textAt } from '../model/untrusted.ts';
import { containersOf, podTemplateOf } from './pod-template.ts';

/** A namespaced kind has the namespace of the object that refers to it. */
export interface Reference extends Ref {
  /** `content` is read by the containers. `pull` is for the registry, and `driver` for a volume's driver. */
  use?: 'content' | 'pull' | 'driver';
  /** The pod starts without it. */
  optional?: boolean;
}

const CLASS_VERSIONS = {
  StorageClass: 'storage.k8s.io/v1',
  IngressClass: 'networking.k8s.io/v1',
  PriorityClass: 'scheduling.k8s.io/v1',
  RuntimeClass: 'node.k8s.io/v1',
};

function classNamed(kind: keyof typeof CLASS_VERSIONS, name: string | undefined): Reference[] {
  return name === undefined ? [] : [{ apiVersion: CLASS_VERSIONS[kind], kind, name }];
}

function classOfPvc(pvc: unknown): Reference[] {
  return textAt(pvc, 'spec', 'volumeName') ? [] : classNamed('StorageClass', textAt(pvc, 'spec', 'storageClassName'));
}

function podReferences(pod: Fields, namespace: string | undefined): Reference[] {
  const spec = fieldsAt(pod, 'spec');
  const named = (kind: string, holder: unknown, field: string, use?: Reference['use']): Reference[] => {
    const name = textAt(holder, field);
    // The kubelet pulls without a pull secret that it cannot find.
    const optional = use === 'pull' || flagAt(holder, 'optional') === true;
    return name === undefined ? [] : [{ apiVersion: 'v1', kind, namespace, name, use, optional }];
  };
  const volumes = listAt(spec, 'volumes').flatMap((volume) => [volume, ...listAt(volume, 'projected', 'sources')]);
  const envSources = [
    ...containersOf(pod).flatMap((container) => listAt(container, 'envFrom')),
    ...containersOf(pod).flatMap((container) => listAt(container, 'env').map((variable) => at(variable, 'valueFrom'))),
  ];
  const driverSecrets = volumes
    .flatMap((volume) => Object.values(fieldsAt(volume)))
    .map((driver) => at(driver, 'nodePublishSecretRef') ?? at(driver, 'secretRef'));
  return [
    ...named('ServiceAccount', spec, textAt(spec, 'serviceAccountName') ? 'serviceAccountName' : 'serviceAccount'),
    ...classNamed('PriorityClass', textAt(spec, 'priorityClassName')),
    ...classNamed('RuntimeClass', textAt(spec, 'runtimeClassName')),
    ...listAt(spec, 'imagePullSecrets').flatMap((secret) => named('Secret', secret, 'name', 'pull')),
    ...volumes.flatMap((volume) => [
      ...named('ConfigMap', at(volume, 'configMap'), 'name', 'content'),
      ...named('Secret', at(volume, 'secret'), 'secretName', 'content'),
      ...named('Secret', at(volume, 'secret'), 'name', 'content'),
      ...named('Secret', at(volume, 'azureFile'), 'secretName', 'driver'),
      ...named('PersistentVolumeClaim', at(volume, 'persistentVolumeClaim'), 'claimName'),
      ...classOfPvc(at(volume, 'ephemeral', 'volumeClaimTemplate')),
    ]),
    ...driverSecrets.flatMap((secret) => named('Secret', secret, 'name', 'driver')),
    ...envSources.flatMap((source) => [
      ...named('ConfigMap', at(source, 'configMapRef') ?? at(source, 'configMapKeyRef'), 'name', 'content'),
      ...named('Secret', at(source, 'secretRef') ?? at(source, 'secretKeyRef'), 'name', 'content'),
    ]),
  ];
}

/** The references of a PVC, an Ingress or anything with a pod template. One object may come more than once. */
export function referencesOf(manifest: Fields): Reference[] {
  if (manifest.kind === 'PersistentVolumeClaim') return classOfPvc(manifest);
  if (manifest.kind === 'Ingress') return classNamed('IngressClass', textAt(manifest, 'spec', 'ingressClassName'));
  const pod = podTemplateOf(manifest);
  if (!pod) return [];
  const classes = listAt(manifest, 'spec', 'volumeClaimTemplates').flatMap(classOfPvc);
  return [...podReferences(pod, textAt(manifest, 'metadata', 'namespace')), ...classes];
}

/** The ConfigMaps and Secrets that an object's containers read, each once and without a namespace. */
export function configurationOf(manifest: Fields): Ref[] {
  const read = referencesOf(manifest).filter(({ use }) => use === 'content');
  return [
    ...new Map(read.map(({ apiVersion, kind, name }) => [`${kind}/${name}`, { apiVersion, kind, name }])).values(),
  ];
}

export interface KeyReference {
  kind: 'Secret' | 'ConfigMap';
  name: string;
  key: string;
  /** The kubelet mounts an empty folder for a `subPath` that is no key, and reports nothing. */
  isSubPath?: boolean;
}

function keysOfVolume(volume: unknown, subPaths: readonly string[]): KeyReference[] {
  const sources = [volume, ...listAt(volume, 'projected', 'sources')];
  return sources.flatMap((source): KeyReference[] => {
    const kind = at(source, 'secret') ? 'Secret' : 'ConfigMap';
    const holder = at(source, 'secret') ?? at(source, 'configMap');
    const name = textAt(holder, 'secretName') ?? textAt(holder, 'name');
    if (name === undefined || flagAt(holder, 'optional')) return [];
    const items = listAt(holder, 'items').flatMap((item) => textAt(item, 'key') ?? []);
    if (items.length > 0 || source !== volume) return items.map((key) => ({ kind, name, key }));
    return subPaths.map((key) => ({ kind, name, key, isSubPath: true }));
  });
}

/** The keys that a pod or a pod template names and cannot do without. */
export function keysReadBy(pod: Fields): KeyReference[] {
  const containers = containersOf(pod);
  const variables = containers.flatMap((container) => listAt(container, 'env'));
  const inEnv = variables.flatMap((variable): KeyReference[] => {
    const secret = at(variable, 'valueFrom', 'secretKeyRef');
    const holder = secret ?? at(variable, 'valueFrom', 'configMapKeyRef');
    const [name, key] = [textAt(holder, 'name'), textAt(holder, 'key')];
    return name && key && !flagAt(holder, 'optional') ? [{ kind: secret ? 'Secret' : 'ConfigMap', name, key }] : [];
  });
  const subPaths = new Map<string | undefined, string[]>();
  for (const mount of containers.flatMap((container) => listAt(container, 'volumeMounts'))) {
    const [name, subPath] = [textAt(mount, 'name'), textAt(mount, 'subPath')];
    if (subPath) subPaths.set(name, [...(subPaths.get(name) ?? []), subPath]);
  }
  const volumes = listAt(pod, 'spec', 'volumes');
  return [...inEnv, ...volumes.flatMap((volume) => keysOfVolume(volume, subPaths.get(textAt(volume, 'name')) ?? []))];
}
