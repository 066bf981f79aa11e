import type { Kind } from '../../graph/kind.ts';
import type { Resource } from '../../model/resource.ts';
import { fieldsAt } from '../../model/untrusted.ts';
import type { Context } from '../rule.ts';

// Some operators set no owner references, so that deleting the object keeps its data. They label what they make instead.

const squeezed = (text: string): string => text.toLowerCase().replace(/[^a-z\d]/g, '');

/** `zalan.do` for `acid.zalan.do`. */
const domainOf = (group: string): string => group.split('.').slice(-2).join('.');

/** Whether a label that holds the object's name is its operator's. `app: web` is on everything that belongs to web. */
function namesOwner(key: string, owner: Resource, labels: Record<string, string>): boolean {
  const [name = '', prefix] = key.split('/').reverse();
  const kind = squeezed(owner.kind);
  if (key === 'app.kubernetes.io/instance') {
    const manager = squeezed(labels['app.kubernetes.io/managed-by'] ?? '');
    return /operator|controller/.test(manager) && manager.includes(kind);
  }
  const noun = squeezed(name).replace(/(name|cr)$/, '');
  if (noun === kind) return prefix === undefined || domainOf(prefix) === domainOf(owner.group);
  // A backup or a user may have the name of its cluster, but only the cluster says how many pods to run.
  const isSized = Object.keys(fieldsAt(owner.body, 'spec')).some((field) =>
    /replicas|instances|members|nodes|size/i.test(field),
  );
  const isOperators = prefix === undefined ? noun === 'cluster' : domainOf(prefix) === domainOf(owner.group);
  return (
    isOperators && ((noun !== '' && kind.endsWith(noun)) || (isSized && ['cluster', 'instance', ''].includes(noun)))
  );
}

/** The objects of these kinds that have no owner, and that a label ties to this one. */
export function labelledChildren(owner: Resource, kinds: readonly Kind<unknown>[], context: Context): Resource[] {
  const kind = owner.kind.toLowerCase();
  // Labels are indexed by key, so only the usual keys are tried. One that has the owner's name may use any key.
  const keys = [
    'cluster-name',
    'app.kubernetes.io/instance',
    `${kind}_cr`,
    ...['cluster', 'name', kind].map((name) => `${owner.group}/${name}`),
  ];
  const candidates = kinds.flatMap((type) => [
    context.get(type, owner.name) ?? [],
    ...keys.map((key) => context.select(type, { matchLabels: { [key]: owner.name } })),
  ]);
  return [...new Set(candidates.flat() as Resource[])].filter(
    ({ metadata: { ownerReferences = [], labels = {} } }) =>
      ownerReferences.length === 0 &&
      Object.entries(labels).some(([key, value]) => value === owner.name && namesOwner(key, owner, labels)),
  );
}
