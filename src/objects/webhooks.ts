import type { LabelSelector } from '../model/selector.ts';
import { at, type Fields, fieldsAt, listAt, textAt, textMapAt, textsAt } from '../model/untrusted.ts';

export const NAMESPACE_NAME_LABEL = 'kubernetes.io/metadata.name';

interface RequestType {
  group: string;
  /** Without it, any version will do: by default the API server converts a request to one that the rule names. */
  version?: string;
  plural: string;
  namespaced: boolean;
}

/** Whether one of a webhook's rules takes one of the operations on a type. */
export function matchesRules(webhook: unknown, type: RequestType, ...operations: string[]): boolean {
  return listAt(webhook, 'rules').some((rule) => {
    const lists = (field: string, ...wanted: string[]): boolean =>
      textsAt(rule, field).some((value) => value === '*' || wanted.includes(value));
    return (
      lists('operations', ...operations) &&
      lists('apiGroups', type.group) &&
      (type.version === undefined || lists('apiVersions', type.version)) &&
      lists('resources', type.plural, `${type.plural}/*`, '*/*') &&
      textAt(rule, 'scope') !== (type.namespaced ? 'Cluster' : 'Namespaced')
    );
  });
}

export function selectorAt(holder: unknown, field: string): Required<LabelSelector> {
  const matchExpressions = listAt(holder, field, 'matchExpressions').map((expression) => ({
    key: textAt(expression, 'key'),
    operator: textAt(expression, 'operator'),
    values: textsAt(expression, 'values'),
  }));
  return { matchLabels: textMapAt(holder, field, 'matchLabels'), matchExpressions };
}

/** The parts of a webhook configuration, a CRD or an APIService that hold a `caBundle`. */
export function clientConfigsOf(manifest: Fields): Fields[] {
  if (manifest.kind === 'APIService') return [fieldsAt(manifest, 'spec')];
  const isCrd = manifest.kind === 'CustomResourceDefinition';
  const webhooks = isCrd ? [at(manifest, 'spec', 'conversion', 'webhook')] : listAt(manifest, 'webhooks');
  return webhooks.map((webhook) => fieldsAt(webhook, 'clientConfig'));
}

/** Nothing, or what charts write until a controller injects the CA: Kubebuilder's `Cg==` is a line feed. */
export function isPlaceholderCa(caBundle: unknown): boolean {
  if (typeof caBundle !== 'string') return !caBundle;
  if (!/^[A-Za-z\d]*={0,2}$/.test(caBundle)) return false;
  // Not Buffer, as the rules also run in a browser. `atob` throws where one character is left over.
  const digits = caBundle.replaceAll('=', '').slice(0, 100);
  const text = atob(digits.length % 4 === 1 ? digits.slice(0, -1) : digits).trim();
  return /^(\\n|placeholder|ca_?bundle)?$/i.test(text);
}
