/** Which writes an admission webhook may see. What cannot be told from the source counts as seen. */

import { type Labels, selects } from '../../model/selector.ts';
import { listAt, textMapAt } from '../../model/untrusted.ts';
import { podTemplateOf } from '../../objects/pod-template.ts';
import { matchesRules, NAMESPACE_NAME_LABEL, selectorAt } from '../../objects/webhooks.ts';
import { secretsMadeFrom } from '../../rules/producers.ts';
import type { Item } from './item.ts';
import { isWebhookConfiguration } from './kinds.ts';

export interface Write {
  group: string;
  plural: string;
  namespace?: string;
  /** Absent where a controller chooses them. */
  labels?: Labels;
  name?: string;
}

/** The labels of the Namespaces that the source has. */
export type NamespaceLabels = ReadonlyMap<string, Labels>;

export function directWrites(item: Item): Write[] {
  if (isWebhookConfiguration(item) || item.child) return [];
  const { group, plural, namespace, name, manifest } = item;
  return [{ group, plural, namespace, name, labels: textMapAt(manifest, 'metadata', 'labels') }];
}

/** What controllers write some time after the object is applied. */
export function laterWrites(item: Item): Write[] {
  const { kind, namespace, manifest } = item;
  const template = kind === 'Pod' ? undefined : podTemplateOf(manifest);
  const labels = textMapAt(template, 'metadata', 'labels');
  const made: (false | undefined | Write)[] = [
    template && { group: '', plural: 'pods', labels },
    kind === 'Deployment' && { group: 'apps', plural: 'replicasets', labels },
    listAt(manifest, 'spec', 'volumeClaimTemplates').length > 0 && { group: '', plural: 'persistentvolumeclaims' },
    (secretsMadeFrom(manifest) ?? []).length > 0 && { group: '', plural: 'secrets' },
    kind === 'Certificate' && { group: item.group, plural: 'certificaterequests' },
    kind === 'Service' && { group: '', plural: 'endpoints' },
    kind === 'Service' && { group: 'discovery.k8s.io', plural: 'endpointslices' },
  ];
  return made.flatMap((write) => (write ? { ...write, namespace } : []));
}

export function intercepts(webhook: unknown, write: Write, namespaces: NamespaceLabels): boolean {
  if (!matchesRules(webhook, { ...write, namespaced: write.namespace !== undefined }, 'CREATE', 'UPDATE')) return false;
  if (write.labels && !selects(selectorAt(webhook, 'objectSelector'), write.labels)) return false;
  const namespace = write.plural === 'namespaces' && write.group === '' ? write.name : write.namespace;
  if (namespace === undefined) return true;
  const selector = selectorAt(webhook, 'namespaceSelector');
  const name = { [NAMESPACE_NAME_LABEL]: namespace };
  const labels = namespaces.get(namespace);
  if (labels) return selects(selector, { ...labels, ...name });
  // Of a Namespace that the source does not have, only the name is known.
  const matchExpressions = selector.matchExpressions.filter(({ key }) => key === NAMESPACE_NAME_LABEL);
  return selects({ ...selector, matchExpressions }, { ...selector.matchLabels, ...name });
}
