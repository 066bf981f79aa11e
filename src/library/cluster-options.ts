import type { ClientNodeKubeConfig } from '../kube/config/client-node.ts';
import { InputError } from '../model/errors.ts';
import type { Ref } from '../model/ref.ts';
import { textAt } from '../model/untrusted.ts';
import { parseTargets, type Query, type Target as Wanted } from '../observe/targets.ts';
import { itemsOf } from './typed-objects.ts';

/** `'deploy/web'` as on the command line, a `Ref`, or an object or list, typed or plain. */
export type Target =
  | string
  | Ref
  | { apiVersion?: string; kind?: string; metadata?: { name?: string; namespace?: string } }
  | { items: readonly object[] };

/** What to judge, and on which cluster. */
export interface ClusterOptions {
  /** By default, the namespace's top-level objects. An empty list is an error. */
  targets?: readonly Target[];
  /** By default the context's. */
  namespace?: string;
  allNamespaces?: boolean;
  /** A label selector, as for kubectl's `-l`. */
  selector?: string;
  /** A path, or a `KubeConfig` of @kubernetes/client-node. By default, what kubectl would read. */
  kubeconfig?: string | ClientNodeKubeConfig;
  context?: string;
  /** The user and the groups to impersonate. */
  as?: string;
  asGroups?: readonly string[];
  /** Rejects the call with the signal's reason. */
  signal?: AbortSignal;
}

function wantedBy(target: Target): Wanted[] {
  if (typeof target === 'string') return parseTargets([target]);
  return itemsOf(target).map((item) => {
    const field = (key: string): string | undefined => textAt(item, 'metadata', key) ?? textAt(item, key);
    const apiVersion = textAt(item, 'apiVersion');
    const kind = textAt(item, 'kind');
    const name = field('name');
    const namespace = field('namespace');
    if (!kind || !name) throw new InputError('A target needs a kind and a name');
    return apiVersion ? { apiVersion, kind, name, namespace } : { spelling: kind, name, namespace };
  });
}

export function parseQuery({ targets, namespace, allNamespaces, selector }: ClusterOptions): Query {
  if (targets && !Array.isArray(targets)) throw new InputError("targets must be an array, such as ['deploy/web']");
  const wanted = (targets ?? []).flatMap(wantedBy);
  // A list that came back empty must not turn into the whole namespace.
  if (targets && wanted.length === 0)
    throw new InputError('targets is empty; leave it out to judge the whole namespace');
  return { targets: wanted, namespace, allNamespaces, selector };
}
