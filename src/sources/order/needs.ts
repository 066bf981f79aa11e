/** What each object needs in order to work, so that no step is gated on something that a later one brings. */

import { selects } from '../../model/selector.ts';
import { textAt, textMapAt } from '../../model/untrusted.ts';
import { type Permissions, permissionsAmong } from './controllers.ts';
import { groupBy, type Item } from './item.ts';
import { isDefinition, isInert, isWebhookConfiguration } from './kinds.ts';
import { podTemplateOf } from './pod-template.ts';
import { type Reference, referencesOf, secretMadeFrom, wordsOf } from './references.ts';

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
    const secret = secretMadeFrom(item);
    return [keyOf(item.kind, item.namespace, item.name), ...(secret ? [keyOf('Secret', item.namespace, secret)] : [])];
  });
  const find = (from: Item, { kind, name, namespace = from.namespace }: Reference): Item[] =>
    providers.get(keyOf(kind, namespace, name)) ?? providers.get(keyOf(kind, undefined, name)) ?? [];

  function ofWorkload(item: Item, references: Reference[]): Item[] {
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
      const references = referencesOf(item);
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
  return item.group.includes('.') && !isInert(item) ? permissions.writersOf(item.group, item.plural) : [];
}

/** It names a Service, but not the CA to trust: something has to fill that in. */
export function lacksAuthority({ manifest, kind }: Item): boolean {
  const spec = manifest.spec;
  const webhooks = Array.isArray(manifest.webhooks) ? manifest.webhooks : [];
  const bundles =
    kind === 'APIService'
      ? [textAt(spec, 'caBundle')]
      : kind === 'CustomResourceDefinition'
        ? [textAt(spec, 'conversion', 'webhook', 'clientConfig', 'caBundle')]
        : webhooks.map((webhook) => textAt(webhook, 'clientConfig', 'caBundle'));
  // Placeholders such as "Cg==" are common.
  return bundles.some((bundle) => (bundle?.length ?? 0) < 100);
}
