/** The pods and PVCs that a manifest asks for, in a built-in kind or anywhere in a custom resource. */

import { at, type Fields, fieldsAt, flagAt, isFields, listAt, numberAt, textAt } from '../model/untrusted.ts';
import { isCustom } from '../objects/api-groups.ts';
import { isKind } from '../objects/core-types.ts';
import { podTemplateOf } from '../objects/pod-template.ts';
import type { Manifest } from '../plan/plan.ts';

export interface ClassUse {
  name: string;
  /** Where a custom resource has it. */
  path: string;
  /** A size stands beside it, so it is no class that the operator is asked to make. */
  isForVolume: boolean;
}

export interface Templates {
  /** Each has a `spec`. In a custom resource it may be only the part that the operator merges into its own. */
  pods: Fields[];
  classes: ClassUse[];
}

/** Kinds that describe, route or select. Nothing is made from them that a workload would wait for. */
const PASSIVE_KIND =
  /(Monitor|Probe|Rule|Policy|Constraint|Route(TCP|UDP)?|Middleware|VirtualService|Issuer|SecretStore|Autoscaler|ScaledObject|Class|Composition|Definition)$/;

/** What lies under these is for another tool, and often for another cluster. */
const FOREIGN_FIELDS = new Set(['values', 'valuesObject', 'forProvider', 'manifest', 'manifests', 'metadata']);
const POD_FIELDS = ['containers', 'initContainers', 'volumes', 'serviceAccountName', 'priorityClassName'];
const SIZE_FIELDS = ['resources', 'accessModes', 'size', 'storage'];

/** A custom resource that an operator may make pods or other objects from. */
export function isActiveCustom(manifest: Manifest): boolean {
  return isCustom(manifest) && !PASSIVE_KIND.test(manifest.kind) && !manifest.apiVersion.includes('gatekeeper.sh/');
}

function classUseIn(holder: Fields, path: string): ClassUse[] {
  const isForVolume = SIZE_FIELDS.some((field) => holder[field] !== undefined);
  // `storageClass` is also a word of object stores. `class` is Strimzi's.
  const fields = [
    'storageClassName',
    ...(isForVolume ? ['storageClass'] : []),
    ...(holder.type === 'persistent-claim' ? ['class'] : []),
  ];
  if (textAt(holder, 'volumeName')) return [];
  return fields.flatMap((field) => {
    const name = textAt(holder, field);
    return name === undefined ? [] : { name, path: `${path}.${field}`, isForVolume };
  });
}

function collect(value: unknown, path: string, parent: Fields, into: Templates): void {
  if (Array.isArray(value)) for (const [index, item] of value.entries()) collect(item, `${path}[${index}]`, {}, into);
  if (!isFields(value)) return;
  const isPodSpec = POD_FIELDS.some((field) => value[field] !== undefined);
  if (isPodSpec) into.pods.push({ metadata: parent.spec === value ? parent.metadata : undefined, spec: value });
  into.classes.push(...classUseIn(value, path));
  for (const [key, inner] of Object.entries(value)) {
    // A pod's volumes are read with the pod.
    if (!FOREIGN_FIELDS.has(key) && !(isPodSpec && key === 'volumes')) collect(inner, `${path}.${key}`, value, into);
  }
}

/** A StatefulSet's claim template replaces the volume of the same name. */
function withoutReplacedVolumes(pod: Fields, manifest: Manifest): Fields {
  const replaced = new Set(
    listAt(manifest, 'spec', 'volumeClaimTemplates').map((pvc) => textAt(pvc, 'metadata', 'name')),
  );
  if (replaced.size === 0) return pod;
  const volumes = listAt(pod, 'spec', 'volumes').filter((volume) => !replaced.has(textAt(volume, 'name')));
  return { ...pod, spec: { ...fieldsAt(pod, 'spec'), volumes } };
}

export function templatesOf(manifest: Manifest): Templates {
  const found: Templates = { pods: [], classes: [] };
  if (isActiveCustom(manifest)) collect(manifest.spec, 'spec', {}, found);
  else if (!isCustom(manifest)) found.pods = [podTemplateOf(manifest) ?? []].flat();
  return { ...found, pods: found.pods.map((pod) => withoutReplacedVolumes(pod, manifest)) };
}

/** The template that pods are made from as it stands. An operator adds to any other, so it proves nothing of the pod. */
export function wholeTemplateOf(manifest: Manifest): Fields | undefined {
  const isWhole = !isCustom(manifest) || at(manifest, 'spec', 'selector', 'matchLabels') !== undefined;
  return isWhole ? podTemplateOf(manifest) : undefined;
}

/** The PVC itself, or a StatefulSet's templates. */
export function pvcsOf(manifest: Manifest): Fields[] {
  if (isKind(manifest, 'PersistentVolumeClaim')) return [manifest];
  return isKind(manifest, 'StatefulSet.apps') ? listAt(manifest, 'spec', 'volumeClaimTemplates').filter(isFields) : [];
}

/** Why a fault in its pods does no harm today. */
export function whyIdle(manifest: Manifest): string | undefined {
  if (numberAt(manifest, 'spec', 'replicas') === 0) return 'It runs no pods now, as it has 0 replicas';
  return flagAt(manifest, 'spec', 'suspend') ? 'It runs no pods now, as it is suspended' : undefined;
}
