/** Which writes an admission webhook may see. What cannot be told from the source counts as seen. */

import { type LabelRequirement, type Labels, selects } from '../../model/selector.ts';
import { at, listAt, textAt, textMapAt, textsAt } from '../../model/untrusted.ts';
import type { Item } from './item.ts';
import { isWebhookConfiguration } from './kinds.ts';
import { podTemplateOf } from './pod-template.ts';
import { secretMadeFrom } from './references.ts';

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

const NAME_LABEL = 'kubernetes.io/metadata.name';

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
    secretMadeFrom(item) !== undefined && { group: '', plural: 'secrets' },
    kind === 'Certificate' && { group: item.group, plural: 'certificaterequests' },
    kind === 'Service' && { group: '', plural: 'endpoints' },
    kind === 'Service' && { group: 'discovery.k8s.io', plural: 'endpointslices' },
  ];
  return made.flatMap((write) => (write ? { ...write, namespace } : []));
}

export function intercepts(webhook: unknown, write: Write, namespaces: NamespaceLabels): boolean {
  if (!listAt(webhook, 'rules').some((rule) => matchesRule(rule, write))) return false;
  if (write.labels && !selects({ matchExpressions: requirementsOf(webhook, 'objectSelector') }, write.labels)) {
    return false;
  }
  const namespace = write.plural === 'namespaces' && write.group === '' ? write.name : write.namespace;
  if (namespace === undefined) return true;
  const labels = namespaces.get(namespace);
  const decidable = requirementsOf(webhook, 'namespaceSelector').filter(({ key }) => labels || key === NAME_LABEL);
  return selects({ matchExpressions: decidable }, { ...labels, [NAME_LABEL]: namespace });
}

function matchesRule(rule: unknown, { group, plural, namespace }: Write): boolean {
  const lists = (field: string, ...wanted: string[]): boolean =>
    textsAt(rule, field).some((value) => value === '*' || wanted.includes(value));
  return (
    lists('operations', 'CREATE', 'UPDATE') &&
    lists('apiGroups', group) &&
    lists('resources', plural, `${plural}/*`, '*/*') &&
    textAt(rule, 'scope') !== (namespace === undefined ? 'Namespaced' : 'Cluster')
  );
}

function requirementsOf(webhook: unknown, field: string): LabelRequirement[] {
  const selector = at(webhook, field);
  return [
    ...Object.entries(textMapAt(selector, 'matchLabels')).map(([key, it]) => ({ key, operator: 'In', values: [it] })),
    ...listAt(selector, 'matchExpressions').map((expression) => ({
      key: textAt(expression, 'key'),
      operator: textAt(expression, 'operator'),
      values: textsAt(expression, 'values'),
    })),
  ];
}
