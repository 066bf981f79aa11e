/** Nothing links a custom resource to its operator, or a webhook to what injects its CA, except their permissions. */

import { listAt, textAt, textsAt } from '../../model/untrusted.ts';
import { podTemplateOf } from '../../objects/pod-template.ts';
import { groupBy, type Item } from './item.ts';

function isBinding({ group, kind }: Item): boolean {
  return group === 'rbac.authorization.k8s.io' && kind.endsWith('RoleBinding');
}

function accountsBoundBy(binding: Item): string[] {
  return listAt(binding.manifest, 'subjects')
    .filter((subject) => textAt(subject, 'kind') === 'ServiceAccount')
    .map((subject) => `${textAt(subject, 'namespace') ?? binding.namespace}/${textAt(subject, 'name')}`);
}

function accountOf({ manifest, namespace }: Item): string {
  const field = (name: string): string | undefined => textAt(podTemplateOf(manifest), 'spec', name);
  return `${namespace}/${field('serviceAccountName') ?? field('serviceAccount') ?? 'default'}`;
}

export interface Permissions {
  bindingsOf(workload: Item): Item[];
  /** The workloads that a role of this source lets write a resource, by name or, with `orAnything`, by a wildcard. */
  writersOf(group: string, plural: string, orAnything?: boolean): Item[];
}

export function permissionsAmong(items: readonly Item[], workloads: readonly Item[]): Permissions {
  const bindings = groupBy(items.filter(isBinding), accountsBoundBy);
  const roles = groupBy(items, ({ kind, namespace, name }) => (/Role$/.test(kind) ? [`${namespace}/${name}`] : []));
  const bindingsOf = (workload: Item): Item[] => bindings.get(accountOf(workload)) ?? [];
  const rulesOf = ({ manifest, namespace }: Item): unknown[] => {
    const scope = textAt(manifest, 'roleRef', 'kind') === 'Role' ? namespace : undefined;
    const name = textAt(manifest, 'roleRef', 'name');
    if (name === 'cluster-admin') return [{ apiGroups: ['*'], resources: ['*'], verbs: ['*'] }];
    return (roles.get(`${scope}/${name}`) ?? []).flatMap((role) => listAt(role.manifest, 'rules'));
  };
  const writeRules = workloads
    .map((workload) => ({ workload, rules: bindingsOf(workload).flatMap(rulesOf).filter(allowsWriting) }))
    .filter(({ rules }) => rules.length > 0);
  return {
    bindingsOf,
    writersOf(group, plural, orAnything = false): Item[] {
      const covers = (rule: unknown): boolean =>
        textsAt(rule, 'apiGroups').some((it) => it === group || (orAnything && it === '*')) &&
        textsAt(rule, 'resources').some((it) => it === '*' || it === plural || it === `${plural}/status`);
      return writeRules.filter(({ rules }) => rules.some(covers)).map(({ workload }) => workload);
    },
  };
}

function allowsWriting(rule: unknown): boolean {
  return textsAt(rule, 'verbs').some((verb) => ['*', 'create', 'update', 'patch'].includes(verb));
}
