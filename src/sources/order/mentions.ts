/** What could name another object. It guesses, also in custom kinds, as a wrong guess only changes the order. */

import { isFields, listAt, textAt, textsAt } from '../../model/untrusted.ts';
import { containersOf, podTemplateOf } from '../../objects/pod-template.ts';
import type { Item } from './item.ts';

export interface Mention {
  kind: string;
  name: string;
  /** By default, that of the object which refers. */
  namespace?: string;
}

/** The kind that a field refers to, whether it holds a name or an object with one. Custom kinds follow the custom. */
const KIND_BY_FIELD: readonly [RegExp, string][] = [
  [/secret(s|Name|(Key)?Ref)?$/i, 'Secret'],
  [/configMap(Name|(Key)?Ref)?$/i, 'ConfigMap'],
  [/^serviceAccount(Name|Ref)?$/, 'ServiceAccount'],
  [/^(service|backendRefs)$/, 'Service'],
  [/^claimName$/, 'PersistentVolumeClaim'],
  [/^volumeName$/, 'PersistentVolume'],
  [/^storageClassName$/, 'StorageClass'],
  [/^priorityClassName$/, 'PriorityClass'],
  [/^runtimeClassName$/, 'RuntimeClass'],
  [/^ingressClassName$/, 'IngressClass'],
  [/^issuerRef$/, 'Issuer'],
  [/^secretStoreRef$/, 'SecretStore'],
];

/** These hold no references, and can be large. */
const OPAQUE = /^(metadata|status|data|binaryData|stringData|versions|rules)$/;

export function mentionsIn({ manifest, kind }: Item): Mention[] {
  const found: Mention[] = [];
  const visit = (value: unknown, field: string): void => {
    if (Array.isArray(value)) for (const element of value) visit(element, field);
    const name = typeof value === 'string' ? value : textAt(value, 'name');
    const kind = name && (textAt(value, 'kind') ?? KIND_BY_FIELD.find(([pattern]) => pattern.test(field))?.[1]);
    if (name && kind) found.push({ kind, name, namespace: textAt(value, 'namespace') });
    if (!isFields(value)) return;
    for (const [key, inner] of Object.entries(value)) if (key !== 'versions') visit(inner, key);
  };
  for (const [key, value] of Object.entries(manifest)) if (!OPAQUE.test(key)) visit(value, key);

  const injected = textAt(manifest, 'metadata', 'annotations', 'cert-manager.io/inject-ca-from')?.split('/');
  if (injected) found.push({ kind: 'Certificate', namespace: injected[0], name: injected[1] ?? '' });
  if (podTemplateOf(manifest) && !found.some((reference) => reference.kind === 'ServiceAccount')) {
    found.push({ kind: 'ServiceAccount', name: 'default' });
  }
  if (kind !== 'Role') return found;
  for (const rule of listAt(manifest, 'rules')) {
    const kinds = ['Secret', 'ConfigMap'].filter((it) => textsAt(rule, 'resources').includes(`${it.toLowerCase()}s`));
    for (const name of textsAt(rule, 'resourceNames')) found.push(...kinds.map((kind) => ({ kind, name })));
  }
  return found;
}

/** What could be names in the commands, arguments and variables of a workload: `--tls-secret=webhook-tls`. */
export function wordsOf({ manifest }: Item): Set<string> {
  const texts = containersOf(podTemplateOf(manifest)).flatMap((container) => [
    ...textsAt(container, 'command'),
    ...textsAt(container, 'args'),
    ...listAt(container, 'env').flatMap((variable) => textAt(variable, 'value') ?? []),
  ]);
  const words = texts.flatMap((text) => text.match(/[\w.-]+/g) ?? []);
  return new Set(words.flatMap((word) => [word, word.split('.')[0] ?? '']));
}
