import type { ObjectMeta } from '@kubernetes-models/apimachinery/apis/meta/v1';
import { type GroupKind, groupOf, objectKey } from '../model/ref.ts';
import type { ManagedFieldsEntry, Metadata, Resource } from '../model/resource.ts';
import { at, type Fields, fieldsAt, isFields, listAt, textAt } from '../model/untrusted.ts';
import { builtInKind, isPlainGroup } from './built-in-kinds.ts';
import { type Fault, type Projection, projectorFor } from './projection.ts';

const projectMetadata = projectorFor({
  uid: 'text',
  resourceVersion: 'text',
  generation: 'number',
  creationTimestamp: 'text',
  deletionTimestamp: 'text',
  labels: 'map',
  annotations: 'map',
  finalizers: ['text'],
  ownerReferences: [{ apiVersion: 'text', kind: 'text', name: 'text', uid: 'text', controller: 'flag' }],
} as const satisfies Projection<ObjectMeta>);

const projectManagedFields = projectorFor({
  manager: 'text',
  time: 'text',
  subresource: 'text',
  ownsTemplate: 'flag',
} as const);

/** Annotations that the built-in rules read. Any other may hold a copy of the object, or a secret. */
const USED_ANNOTATION = new RegExp(
  `^(${[
    'kube-verdict/',
    'argocd\\.argoproj\\.io/',
    '(meta\\.)?helm\\.sh/',
    'deployment\\.kubernetes\\.io/revision$',
    'autoscaling\\.alpha\\.kubernetes\\.io/conditions$',
    'kubernetes\\.io/ingress\\.class$',
    '(storageclass|ingressclass|volume)(\\.beta)?\\.kubernetes\\.io/',
    'endpoints\\.kubernetes\\.io/last-change-trigger-time$',
    'cert-manager\\.io/',
    'kubernetes\\.io/tls-acme$',
    'projectcontour\\.io/tls-cert-namespace$',
  ].join('|')})`,
);

export function isUsedAnnotation(key: string): boolean {
  return USED_ANNOTATION.test(key);
}

/** What the rules need of a built-in kind, beyond its projection. */
interface RuleNeeds {
  /** A user's rule sees the whole object. */
  hasUserRule(type: GroupKind): boolean;
  readsAnnotation(key: string): boolean;
}

function usedAnnotations(annotations: Record<string, string>, rules?: RuleNeeds): Record<string, string> | undefined {
  const used = Object.entries(annotations).filter(([key]) => isUsedAnnotation(key) || rules?.readsAnnotation(key));
  return used.length > 0 ? Object.fromEntries(used) : undefined;
}

/** Without a status subresource, only the field list shows that a write was to the status. */
function managedFieldsEntry(entry: Fields): ManagedFieldsEntry {
  const write = projectManagedFields(entry, {});
  if (at(entry, 'fieldsV1', 'f:spec', 'f:template')) write.ownsTemplate = true;
  return at(entry, 'fieldsV1', 'f:status') === undefined ? write : { ...write, subresource: 'status' };
}

function metadataOf(raw: Fields, isProjected: boolean, rules?: RuleNeeds): Metadata {
  const metadata: Metadata = projectMetadata(raw, {});
  if (isProjected && metadata.annotations) metadata.annotations = usedAnnotations(metadata.annotations, rules);
  if (raw.managedFields) metadata.managedFields = listAt(raw, 'managedFields').filter(isFields).map(managedFieldsEntry);
  return metadata;
}

function nameOf(metadata: Fields): string | undefined {
  if (typeof metadata.name === 'number') return String(metadata.name);
  return textAt(metadata, 'name') ?? textAt(metadata, 'generateName');
}

/** Reads a parsed object into the form that the graph holds. Gives nothing for what has no kind or no name. */
export function resourceOf(object: Fields, rules?: RuleNeeds): Resource | undefined {
  const raw = fieldsAt(object, 'metadata');
  const kind = textAt(object, 'kind');
  const name = nameOf(raw);
  if (kind === undefined || name === undefined) return undefined;

  const apiVersion = textAt(object, 'apiVersion') ?? '';
  const written = { group: groupOf(apiVersion), kind };
  const builtIn = builtInKind(written);
  const type = builtIn ?? written;
  const isProjected = builtIn !== undefined || (apiVersion !== '' && isPlainGroup(type));
  const namespace = builtIn?.namespaced === false ? undefined : textAt(raw, 'namespace');
  const fault: Fault = {};
  const resource: Resource = {
    key: objectKey(type, namespace, name),
    apiVersion: type.group === written.group ? apiVersion : (builtIn?.apiVersion ?? apiVersion),
    group: type.group,
    kind,
    namespace,
    name,
    metadata: metadataOf(raw, isProjected, rules),
    body: isProjected ? (builtIn?.project(object, fault) ?? {}) : object,
  };
  if (fault.path) resource.malformed = fault.path.join('.');
  if (isProjected && kind !== 'Secret' && rules?.hasUserRule(type)) resource.whole = object;
  return resource;
}
