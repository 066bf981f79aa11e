/** What may still make an object that neither the source nor the cluster has: a hook, or an operator. */

import { SECRET } from '../graph/kinds/configuration.ts';
import { groupKindOf, type Ref } from '../model/ref.ts';
import { at, isFields, listAt, textAt, textsAt } from '../model/untrusted.ts';
import { isKind } from '../objects/core-types.ts';
import { containersOf, podTemplateOf } from '../objects/pod-template.ts';
import type { Manifest } from '../plan/plan.ts';
import { labelOfManifest } from '../plan/plan-contents.ts';
import { secretsMadeFrom } from '../rules/producers.ts';
import { RuleBook } from '../rules/rule-book.ts';
import type { Overlay } from './overlay.ts';
import { isActiveCustom } from './templates.ts';

/** In a custom resource, these name what it uses and not what it makes. */
const USES =
  /^(containers|initContainers|volumes|serviceAccountName|priorityClassName|storageClass(Name)?|class|labels|matchLabels)$/;
const POWERFUL_ROLES = ['cluster-admin', 'admin', 'edit'];

function textsIn(value: unknown): string[] {
  if (typeof value === 'string') return [value];
  if (Array.isArray(value)) return value.flatMap(textsIn);
  return isFields(value) ? Object.entries(value).flatMap(([key, inner]) => (USES.test(key) ? [] : textsIn(inner))) : [];
}

function commandOf(job: Manifest): string {
  const parts = containersOf(podTemplateOf(job)).flatMap((container) => [
    ...textsAt(container, 'command'),
    ...textsAt(container, 'args'),
    ...listAt(container, 'env').flatMap((variable) => (textAt(variable, 'value') ? textsIn(variable) : [])),
  ]);
  return parts.join(' ');
}

const isTask = (manifest: Manifest): boolean => isKind(manifest, 'Job.batch', 'CronJob.batch', 'Pod');

/** A custom resource whose rule says what it makes, or that only runs pods, makes nothing else. */
export function operatedIn(overlay: Overlay): Manifest[] {
  return overlay.once('operated', () =>
    overlay.manifests.filter(
      (one) => isActiveCustom(one) && !secretsMadeFrom(one) && !at(one, 'spec', 'selector', 'matchLabels'),
    ),
  );
}

/** The manifests that name an object outside the fields that only read it, by that name. */
function mentions(overlay: Overlay, kind: string): Map<string, Manifest> {
  return overlay.once(`mentions ${kind}`, () => {
    const byWord = new Map<string, Manifest>();
    for (const task of overlay.manifests.filter(isTask)) {
      const command = commandOf(task);
      if (command.toLowerCase().includes(kind.toLowerCase()))
        for (const word of command.split(/[^\w.-]+/)) byWord.set(word, task);
    }
    for (const custom of operatedIn(overlay)) for (const text of textsIn(custom.spec)) byWord.set(text, custom);
    return byWord;
  });
}

/** Operators name what they make after their resource: Cluster `db` makes Secret `db-app`. */
function namesake({ name, namespace }: Ref, user: Manifest, overlay: Overlay): Manifest | undefined {
  const byName = overlay.once(
    'operated by name',
    () =>
      new Map(operatedIn(overlay).map((custom) => [`${custom.metadata.namespace}/${custom.metadata.name}`, custom])),
  );
  const parts = name.split(/([.-])/);
  for (let start = 0; start < parts.length; start += 2) {
    for (let end = start + 1; end <= parts.length; end += 2) {
      const custom = byName.get(`${namespace}/${parts.slice(start, end).join('')}`);
      if (custom && custom !== user) return custom;
    }
  }
  return undefined;
}

function grants(manifest: Manifest, verbs: readonly string[], plural: string): boolean {
  if (manifest.kind.endsWith('Binding')) {
    const role = textAt(manifest, 'roleRef', 'name') ?? '';
    return role === 'cluster-admin' || (POWERFUL_ROLES.includes(role) && !/classes$|^nodes$|^namespaces$/.test(plural));
  }
  return listAt(manifest, 'rules').some(
    (rule) =>
      textsAt(rule, 'verbs').some((verb) => verb === '*' || verbs.includes(verb)) &&
      (textsAt(rule, 'resources').includes(plural) ||
        (textsAt(rule, 'resources').includes('*') && textsAt(rule, 'apiGroups').some((group) => !group.includes('.')))),
  );
}

/** Says which role of the source lets a program do this, if one does. */
export function whoMay(
  verbs: readonly string[],
  plural: string,
  namespace: string | undefined,
  overlay: Overlay,
): string | undefined {
  return overlay.once(`may ${verbs} ${plural} ${namespace}`, () => {
    const role = ['Role', 'RoleBinding', 'ClusterRole', 'ClusterRoleBinding']
      .flatMap((kind) =>
        overlay.allPlanned(
          { apiVersion: 'rbac.authorization.k8s.io/v1', kind },
          kind.startsWith('Role') ? namespace : undefined,
        ),
      )
      .find((manifest) => grants(manifest, verbs, plural));
    return role && `${labelOfManifest(role)} lets a program of the source ${verbs[0]} ${plural}`;
  });
}

/** The rights of a ServiceAccount that the source does not define are not known. */
function hookWithOwnRights(overlay: Overlay): Manifest | undefined {
  return overlay.once('hook with rights', () =>
    overlay.manifests.filter(isTask).find((task) => {
      const isHook = ['helm.sh/hook', 'argocd.argoproj.io/hook'].some((key) =>
        textAt(task, 'metadata', 'annotations', key),
      );
      const name = textAt(podTemplateOf(task), 'spec', 'serviceAccountName') ?? 'default';
      const account = { apiVersion: 'v1', kind: 'ServiceAccount', namespace: task.metadata.namespace, name };
      return isHook && name !== 'default' && !overlay.planned(account);
    }),
  );
}

function bySecret(producers: readonly Manifest[]): Map<string, Manifest> {
  return new Map(
    producers.flatMap((one) =>
      (secretsMadeFrom(one) ?? []).map((name) => [`${one.metadata.namespace}/${name}`, one] as const),
    ),
  );
}

/** A Certificate, an ExternalSecret or the like of the source makes this Secret. */
export function isProduced({ kind, namespace, name }: Ref, overlay: Overlay): boolean {
  return kind === 'Secret' && overlay.once('produced', () => bySecret(overlay.manifests)).has(`${namespace}/${name}`);
}

async function liveProducer({ kind, namespace, name }: Ref, overlay: Overlay): Promise<Manifest | undefined> {
  if (kind !== 'Secret') return undefined;
  const producers = await overlay.once(`producers ${namespace}`, async () => {
    const types = new RuleBook()
      .producersOf(SECRET)
      .flatMap(({ kinds }) => kinds.flatMap((one) => overlay.served.byKind(one) ?? []));
    const lists = await Promise.all(types.map((type) => overlay.allLive(type, { namespace })));
    return bySecret(lists.flatMap((objects) => objects ?? []));
  });
  return producers.get(`${namespace}/${name}`);
}

/**
 * Why an absent object may still come. `looksLikeTypo` says that a near name exists: a mere right to make such objects
 * is then no reason.
 */
export async function whyExpected(
  ref: Ref,
  user: Manifest,
  looksLikeTypo: boolean,
  overlay: Overlay,
): Promise<string | undefined> {
  const named = mentions(overlay, ref.kind).get(ref.name);
  const maker = (named === user ? undefined : named) ?? (await liveProducer(ref, overlay));
  if (maker) return `${labelOfManifest(maker)} names it, and may make it`;
  if (looksLikeTypo) return undefined;
  const hook = ref.namespace === undefined ? undefined : hookWithOwnRights(overlay);
  const possible = namesake(ref, user, overlay) ?? (hook === user ? undefined : hook);
  if (possible) return `${labelOfManifest(possible)} may make it`;
  return whoMay(['create'], overlay.served.byKind(groupKindOf(ref))?.plural ?? '', ref.namespace, overlay);
}
