import type { ApplicationName, ArgoConnection } from '../argocd/api.ts';
import { ApplicationReader, type ReaderOptions } from '../argocd/reader.ts';
import { InputError } from '../model/errors.ts';
import { isApplicationTarget, type Query } from '../observe/targets.ts';
import type { CheckResult } from './check-saved.ts';

/** Applications may deploy the same names to different clusters, so each needs a report of its own. */
export function applicationIn({ targets, namespace, allNamespaces, selector }: Query): ApplicationName {
  const [target, ...more] = targets;
  if (!target?.name || !isApplicationTarget(target) || more.length > 0 || allNamespaces || selector !== undefined)
    throw new InputError('--argocd needs one Application by name, such as application/shop');
  // Such a name would be a step in the path of the request.
  if (/^\.+$/.test(target.name)) throw new InputError(`"${target.name}" is not the name of an Application`);
  return { name: target.name, namespace: target.namespace ?? (namespace || undefined) };
}

/** Judges an Application and what it deploys, once, through Argo CD's API. */
export async function checkArgoCd(
  connection: ArgoConnection,
  name: ApplicationName,
  options: ReaderOptions,
): Promise<CheckResult> {
  const reader = new ApplicationReader(connection, name, options);
  const { application, now, warnings, context } = await reader.look();
  const { rules, settings, strict } = options;
  return {
    judgements: [application],
    now,
    warnings,
    strict,
    graph: reader.graph,
    rules,
    settings: { ...settings, context },
    context,
  };
}
