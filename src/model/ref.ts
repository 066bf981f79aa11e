/** Names one object. */
export interface Ref {
  apiVersion: string;
  kind: string;
  namespace?: string;
  name: string;
}

/** A kind whatever its version. The core group is the empty string. */
export interface GroupKind {
  group: string;
  kind: string;
}

export function groupOf(apiVersion: string): string {
  const slash = apiVersion.indexOf('/');
  return slash < 0 ? '' : apiVersion.slice(0, slash);
}

export function groupKindOf({ apiVersion, kind }: Pick<Ref, 'apiVersion' | 'kind'>): GroupKind {
  return { group: groupOf(apiVersion), kind };
}

/** `Deployment.apps`, or `Pod` in the core group. */
export function kindKey({ group, kind }: GroupKind): string {
  return group === '' ? kind : `${kind}.${group}`;
}

/** Argo CD's. Other groups have a kind of this name too. */
export function isApplication({ apiVersion, kind }: Pick<Ref, 'apiVersion' | 'kind'>): boolean {
  return kind === 'Application' && groupOf(apiVersion) === 'argoproj.io';
}

/** The same for every version of one object. */
export function objectKey(type: GroupKind, namespace: string | undefined, name: string): string {
  return `${kindKey(type)}/${namespace ?? ''}/${name}`;
}

export function refKey(ref: Ref): string {
  return objectKey(groupKindOf(ref), ref.namespace, ref.name);
}

/** A plain copy of the naming fields of anything that has them. */
export function refOf({ apiVersion, kind, namespace, name }: Ref): Ref {
  return namespace === undefined ? { apiVersion, kind, name } : { apiVersion, kind, namespace, name };
}

/** `Deployment/web`, as kubectl accepts it. */
export function labelOf({ kind, name }: Pick<Ref, 'kind' | 'name'>): string {
  return `${kind}/${name}`;
}
