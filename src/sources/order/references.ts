/** The names of other objects in one object. */

import { fieldsAt, isFields, listAt, textAt, textMapAt, textsAt } from '../../model/untrusted.ts';
import type { Item } from './item.ts';
import { podTemplateOf } from './pod-template.ts';

export interface Reference {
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

export function referencesOf({ manifest, kind }: Item): Reference[] {
  const found: Reference[] = [];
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

/** The Secret that a controller makes from this object. */
export function secretMadeFrom({ kind, name, manifest }: Item): string | undefined {
  if (kind === 'Certificate') return textAt(manifest, 'spec', 'secretName');
  if (kind === 'ExternalSecret') return textAt(manifest, 'spec', 'target', 'name') ?? name;
  if (kind === 'SealedSecret') return name;
  if (kind !== 'Service') return undefined;
  return textMapAt(manifest, 'metadata', 'annotations')['service.beta.openshift.io/serving-cert-secret-name'];
}

/** What could be names in the commands, arguments and variables of a workload: `--tls-secret=webhook-tls`. */
export function wordsOf({ manifest }: Item): Set<string> {
  const spec = fieldsAt(podTemplateOf(manifest), 'spec');
  const texts = [...listAt(spec, 'initContainers'), ...listAt(spec, 'containers')].flatMap((container) => [
    ...textsAt(container, 'command'),
    ...textsAt(container, 'args'),
    ...listAt(container, 'env').flatMap((variable) => textAt(variable, 'value') ?? []),
  ]);
  const words = texts.flatMap((text) => text.match(/[\w.-]+/g) ?? []);
  return new Set(words.flatMap((word) => [word, word.split('.')[0] ?? '']));
}
