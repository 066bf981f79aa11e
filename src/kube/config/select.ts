import { ClusterError, InputError } from '../../model/errors.ts';
import { didYouMean, listing } from '../../model/wording.ts';
import type { PodIdentity } from './in-cluster.ts';
import { type Kubeconfig, type KubeconfigEntry, nameAt } from './kubeconfig.ts';

export interface SelectedContext {
  context: string | undefined;
  namespace: string;
  cluster: KubeconfigEntry;
  user: KubeconfigEntry;
}

/** Picks the context to use. The pod's own identity serves only where no context names a cluster. */
export function selectContext(
  config: Kubeconfig,
  wanted: string | undefined,
  pod: PodIdentity | undefined,
): SelectedContext {
  const name = wanted || config.currentContext;
  const known = [...config.contexts.keys()];
  if (name === undefined) {
    if (pod) return { ...pod, context: undefined, namespace: pod.namespace ?? 'default' };
    throw new ClusterError(
      known.length > 0
        ? `No context is chosen in ${config.origin}; pass --context with one of ${listing(known, 5)}`
        : `No cluster is configured: found no context in ${config.origin}. Pass --kubeconfig or set KUBECONFIG`,
    );
  }
  const context = config.contexts.get(name);
  if (!context) throw new InputError(`There is no context "${name}" in ${config.origin}${didYouMean(name, known)}`);
  const namespace = nameAt(context.fields, 'namespace') ?? pod?.namespace ?? 'default';
  // `kubectl config set-context --namespace` in a pod makes such a context.
  if (pod && !nameAt(context.fields, 'cluster') && !nameAt(context.fields, 'user'))
    return { ...pod, context: name, namespace };

  const named = (role: 'cluster' | 'user', entries: Map<string, KubeconfigEntry>): KubeconfigEntry => {
    const entryName = nameAt(context.fields, role) ?? '';
    const entry = entries.get(entryName);
    if (entry) return entry;
    if (role === 'user' && (entryName === '' || !needsUser())) return { fields: {}, folder: context.folder };
    const hint = didYouMean(entryName, entries.keys());
    throw new InputError(`Context "${name}" names the ${role} "${entryName}", which is not in ${config.origin}${hint}`);
  };
  // Over plain HTTP, as to `kubectl proxy`, no credential is sent.
  const needsUser = (): boolean => /^https:/i.test(nameAt(named('cluster', config.clusters).fields, 'server') ?? '');
  return {
    context: name,
    namespace,
    cluster: named('cluster', config.clusters),
    user: named('user', config.users),
  };
}
