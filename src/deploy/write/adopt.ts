/** Moving an object in from another tool, and out again, by editing who owns its fields. */

import { type ApiObject, refOfObject } from '../../kube/api-object.ts';
import { hasCode } from '../../kube/errors.ts';
import { getObject, patchObject } from '../../kube/objects.ts';
import type { Addressable } from '../../model/resource-type.ts';
import { type Fields, fieldsAt, isFields, listAt, textAt } from '../../model/untrusted.ts';
import { shellWord } from '../../model/wording.ts';
import { isKind } from '../../objects/core-types.ts';
import {
  ARGO_INSTANCE,
  ARGO_MANAGERS,
  ARGO_TRACKING,
  HELM_NAMESPACE,
  HELM_RELEASE,
  HOOK_RUN,
  RELEASE,
  RELEASE_NAMESPACE,
} from '../../objects/managed-by.ts';
import type { Session } from '../session.ts';
import { managerOf, type Owner } from './ownership.ts';

const DEPLOY_TOOLS = [
  'helm',
  ...ARGO_MANAGERS,
  'kubectl',
  'kubectl-client-side-apply',
  'kubectl-create',
  'before-first-apply',
];
const TRIES = 8;

/** Whether the manager's fields came from a manifest that ours now replaces. A controller's stay its own. */
export function isDeployTool(manager: string): boolean {
  return DEPLOY_TOOLS.includes(manager) || manager.startsWith('verdict/') || /^helm[-.\d]*(exe)?$/.test(manager);
}

export function isDeployToolEntry(entry: unknown): boolean {
  return isDeployTool(textAt(entry, 'manager') ?? '') && textAt(entry, 'subresource') === undefined;
}

/** The fields that an adoption takes. Keys that kubectl wrote into a Secret may exist nowhere else, so they stay. */
export function adoptedFieldsOf(live: ApiObject, entry: unknown): Fields {
  const fields = fieldsAt(entry, 'fieldsV1');
  const isByHand = /^(kubectl|before-first-apply)/.test(textAt(entry, 'manager') ?? '');
  if (!isByHand || !isKind(live, 'Secret')) return fields;
  const { 'f:data': _, ...rest } = fields;
  return rest;
}

function union(a: Fields, b: Fields): Fields {
  const merged = { ...a };
  for (const [key, value] of Object.entries(b)) merged[key] = isFields(value) ? union(fieldsAt(a, key), value) : value;
  return merged;
}

/** The list of managers can only be replaced whole, so the patch is tied to the version that it was made from. */
async function editMetadata(
  { client }: Session,
  type: Addressable,
  seen: ApiObject,
  edit: (entries: unknown[]) => Fields,
): Promise<void> {
  const ref = refOfObject(seen);
  for (let tries = 1; ; tries++) {
    const live = await getObject(client, type, ref);
    if (!live || live.metadata.uid !== seen.metadata.uid) return;
    const { resourceVersion } = live.metadata;
    try {
      const metadata = { ...edit(listAt(live, 'metadata', 'managedFields')), resourceVersion };
      await patchObject(client, type, ref, { metadata }, { fieldManager: 'verdict' });
      return;
    } catch (error) {
      if (!hasCode(error, 409) || tries === TRIES) throw error;
    }
  }
}

/** With no manager at all, the next apply would find every field owned by `before-first-apply`, and conflict. */
function placeholder(type: Addressable): Fields {
  const fieldsV1 = { 'f:metadata': { 'f:name': {} } };
  return { manager: 'verdict', operation: 'Update', apiVersion: type.apiVersion, fieldsType: 'FieldsV1', fieldsV1 };
}

/** Makes the old tool's fields ours, so that the next apply removes those that our source lacks. */
export function takeOver(session: Session, type: Addressable, live: ApiObject): Promise<void> {
  return editMetadata(session, type, live, (entries) => {
    const taken = entries.filter(isDeployToolEntry);
    const ours = {
      ...placeholder(type),
      manager: managerOf(session.release),
      operation: 'Apply',
      apiVersion: textAt(taken[0], 'apiVersion') ?? type.apiVersion,
      fieldsV1: taken
        .map((entry) => adoptedFieldsOf(live, entry))
        .reduce(union, fieldsAt(placeholder(type), 'fieldsV1')),
    };
    const marks = [HELM_RELEASE, HELM_NAMESPACE, ARGO_TRACKING, 'kubectl.kubernetes.io/last-applied-configuration'];
    return {
      managedFields: [ours, ...entries.filter((entry) => !isDeployToolEntry(entry))],
      annotations: Object.fromEntries(marks.map((key) => [key, null])),
      labels: { [ARGO_INSTANCE]: null },
    };
  });
}

/** Adds to the fields that the release has applied, and changes no value. */
export function ownFields(session: Session, type: Addressable, live: ApiObject, fields: Fields): Promise<void> {
  const manager = managerOf(session.release);
  return editMetadata(session, type, live, (entries) => {
    const before = entries.find((entry) => textAt(entry, 'manager') === manager);
    const ours = {
      ...placeholder(type),
      manager,
      operation: 'Apply',
      fieldsV1: union(fieldsAt(before, 'fieldsV1'), fields),
    };
    return { managedFields: [ours, ...entries.filter((entry) => entry !== before)] };
  });
}

/** Removes our marks and our ownership of its fields, and changes nothing else. */
export function orphan(session: Session, type: Addressable, live: ApiObject): Promise<void> {
  return editMetadata(session, type, live, (entries) => {
    const others = entries.filter((entry) => textAt(entry, 'manager') !== managerOf(session.release));
    return {
      managedFields: others.length > 0 ? others : [placeholder(type)],
      annotations: { [RELEASE]: null, [RELEASE_NAMESPACE]: null, [HOOK_RUN]: null },
    };
  });
}

/** What to do about the tool that the objects were adopted from. */
export function retirementAdvice({ client, release }: Session, { tool, name, namespace }: Owner): string | undefined {
  const context = client.context ? ['--context', client.context] : [];
  if (tool === 'helm') {
    const words = [
      'kubectl',
      'delete',
      'secret',
      '-l',
      `owner=helm,name=${name}`,
      '-n',
      namespace ?? release.namespace,
    ];
    const command = [...words, ...context].map(shellWord).join(' ');
    return `Helm still has its record of ${name}, and helm uninstall would delete these objects. Remove the record with: ${command}`;
  }
  if (tool !== 'argocd') return undefined;
  const command = `argocd app delete ${shellWord(namespace ? `${namespace}/${name}` : name)} --cascade=false`;
  return `Argo CD will take these objects back at its next sync. Remove its Application with: ${command}`;
}
