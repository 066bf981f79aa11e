import type { GroupKind } from '../model/ref.ts';
import type { Resource } from '../model/resource.ts';
import { at } from '../model/untrusted.ts';
import { type Scope, scopeKey } from './facts.ts';
import type { Pod } from './kinds/pods.ts';

// A topic names one question that the graph answers. A change announces every topic whose answer it may alter. An
// object's own key and a fact's key are topics too.

export function kindTopic({ group, kind }: GroupKind, namespace: string | undefined): string {
  return `kind:${scopeKey({ group, kind, namespace })}`;
}

/** For one namespace: many may each have their own `app=web`, and a change in one is no news to the others. */
export function labelTopic(scope: Scope, label: string, value: string): string {
  return `label:${scopeKey(scope)}/${label}=${value}`;
}

/** Which labels the pods or the pod templates of a scope have. */
export function podLabelsTopic(scope: Scope): string {
  return `pod-labels:${scopeKey(scope)}`;
}

export function ownerTopic(kind: string, namespace: string | undefined, name: string): string {
  return `owner:${kind}/${namespace ?? '*'}/${name}`;
}

export function eventTopic({ kind, name }: { kind: string; name: string }): string {
  return `events:${kind}/${name}`;
}

/** The logs of a namespace, and those of a pod and its replicas, whose names differ only in their last part. */
export function logTopics(podKey: string): [namespace: string, replicas: string] {
  return [`logs:${podKey.slice(0, podKey.lastIndexOf('/'))}`, `logs:${podKey.replace(/-\w{1,63}$/, '')}-`];
}

/** The pods whose settings name a host that may be this Service. */
export function callerTopic(namespace: string | undefined, service: string): string {
  return `callers:${namespace}/${service}`;
}

export function callerTopicsOf(resource: Resource): string[] {
  if (resource.kind !== 'Pod' || resource.group !== '') return [];
  const calls = ((resource as Pod).body.derived?.setup ?? []).flatMap(({ calls = [] }) => calls);
  return calls.map(({ host = '' }) => {
    const [service = '', namespace = resource.namespace] = host.split('.', 2);
    return callerTopic(namespace, service);
  });
}

export const INGRESS_CONTROLLERS_TOPIC = 'ingress-controllers';

export function isIngressController({ group, body }: Resource): boolean {
  return group === 'apps' && at(body, 'derived', 'controller', 'program') !== undefined;
}

/** An owner is in its dependent's namespace or in none, and the reference does not say which. */
function ownerTopicsOf({ metadata, namespace }: Resource): string[] {
  return (metadata.ownerReferences ?? []).flatMap(({ kind = '', name = '' }) => [
    ownerTopic(kind, namespace, name),
    ownerTopic(kind, undefined, name),
  ]);
}

export function topicsOf(resource: Resource): string[] {
  return [
    resource.key,
    kindTopic(resource, resource.namespace),
    kindTopic(resource, undefined),
    ...ownerTopicsOf(resource),
    ...callerTopicsOf(resource),
    ...(isIngressController(resource) ? [INGRESS_CONTROLLERS_TOPIC] : []),
    ...Object.entries(resource.metadata.labels ?? {}).map(([label, value]) => labelTopic(resource, label, value)),
  ];
}
