/** What each object needs in order to work, so that no step is gated on something that a later one brings. */

import { selects } from '../../model/selector.ts';
import { textMapAt } from '../../model/untrusted.ts';
import { isCustomGroup } from '../../objects/api-groups.ts';
import { podTemplateOf } from '../../objects/pod-template.ts';
import { clientConfigsOf, isPlaceholderCa } from '../../objects/webhooks.ts';
import { secretsMadeFrom } from '../../rules/producers.ts';
import { type Permissions, permissionsAmong } from './controllers.ts';
import { groupBy, type Item } from './item.ts';
import { isDefinition, isWebhookConfiguration } from './kinds.ts';
import { type Mention, mentionsIn, wordsOf } from './mentions.ts';

export interface Needs {
  /** What an object refers to, what makes that, and what acts on it. */
  of(item: Item): Item[];
}

const keyOf = (kind: string, namespace: string | undefined, name: string): string => `${kind}/${namespace}/${name}`;

const GOVERNS_PODS = new Set(['NetworkPolicy', 'ResourceQuota', 'LimitRange']);

export function needsAmong(items: readonly Item[]): Needs {
  const workloads = items.filter(({ manifest }) => podTemplateOf(manifest));
  const workloadsIn = groupBy(workloads, ({ namespace }) => [namespace ?? '']);
  const policiesIn = groupBy(items, ({ kind, namespace }) => (GOVERNS_PODS.has(kind) ? [namespace ?? ''] : []));
  const permissions = permissionsAmong(items, workloads);
  const providers = groupBy(items, (item) => {
    const secrets = (secretsMadeFrom(item.manifest) ?? []).map((name) => keyOf('Secret', item.namespace, name));
    return [keyOf(item.kind, item.namespace, item.name), ...secrets];
  });
  const find = (from: Item, { kind, name, namespace = from.namespace }: Mention): Item[] =>
    providers.get(keyOf(kind, namespace, name)) ?? providers.get(keyOf(kind, undefined, name)) ?? [];

  function ofWorkload(item: Item, references: Mention[]): Item[] {
    const mentioned = [...wordsOf(item)].flatMap((name) =>
      ['Secret', 'ConfigMap', 'Service'].flatMap((kind) => find(item, { kind, name })),
    );
    const lacksSecret = references.some((it) => it.kind === 'Secret' && find(item, it).length === 0);
    return [
      ...mentioned,
      ...permissions.bindingsOf(item),
      ...(policiesIn.get(item.namespace ?? '') ?? []),
      ...(lacksSecret ? permissions.writersOf('', 'secrets', true) : []),
    ];
  }

  return {
    of(item): Item[] {
      const references = mentionsIn(item);
      return [
        ...references.flatMap((reference) => find(item, reference)),
        ...(podTemplateOf(item.manifest) ? ofWorkload(item, references) : []),
        ...selectedBy(item, workloadsIn.get(item.namespace ?? '') ?? []),
        ...controllersOf(item, permissions),
      ];
    },
  };
}

function selectedBy({ kind, manifest }: Item, workloads: Item[]): Item[] {
  if (kind !== 'Service') return [];
  const matchLabels = textMapAt(manifest, 'spec', 'selector');
  if (Object.keys(matchLabels).length === 0) return [];
  return workloads.filter((it) =>
    selects({ matchLabels }, textMapAt(podTemplateOf(it.manifest), 'metadata', 'labels')),
  );
}

function controllersOf(item: Item, permissions: Permissions): Item[] {
  if (isWebhookConfiguration(item) || isDefinition(item) || item.kind === 'APIService') {
    return lacksAuthority(item) ? permissions.writersOf(item.group, item.plural, true) : [];
  }
  // An Ingress is built in, but its controller is not.
  return isCustomGroup(item.group) || item.kind === 'Ingress' ? permissions.writersOf(item.group, item.plural) : [];
}

/** It names a Service, but not the CA to trust: something has to fill that in. */
export function lacksAuthority({ manifest }: Item): boolean {
  return clientConfigsOf(manifest).some(({ caBundle }) => isPlaceholderCa(caBundle));
}
