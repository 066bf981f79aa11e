import { API_SERVICE, CRD, NAMESPACE } from '../graph/kinds/cluster.ts';
import { acceptMetadata, asObject } from '../kube/api-object.ts';
import { hasCode } from '../kube/errors.ts';
import { createObject, deleteObject, patchObject } from '../kube/objects.ts';
import { pathOf } from '../kube/paths.ts';
import { kindKey } from '../model/ref.ts';
import type { ResourceType } from '../model/resource-type.ts';
import { type LabelSelector, type Labels, selects } from '../model/selector.ts';
import { at, type Fields, fieldsAt, listAt, textAt, textMapAt, textsAt } from '../model/untrusted.ts';
import { isCustomGroup } from '../objects/api-groups.ts';
import { matchesRules, NAMESPACE_NAME_LABEL, selectorAt } from '../objects/webhooks.ts';
import { BUILT_IN_SAMPLES } from './built-in-samples.ts';
import { type Probing, wholeObject } from './probing.ts';
import { PROBE_NAME, sampleOf } from './sample.ts';

/** Sends a write with `dryRun=All`, so that nothing is stored. It throws what the server answers. */
export interface DryRun {
  title: string;
  send(): Promise<unknown>;
}

const MOST_TYPES = 4;
/** These never reach a webhook, or are no stored objects, for which a dry run would be the real thing. */
const EXEMPT = /^(admissionregistration|authentication|authorization)\.k8s\.io$/;

function labelsFor({ matchLabels, matchExpressions = [] }: LabelSelector): Labels {
  const needed = matchExpressions.filter(({ operator }) => operator === 'In' || operator === 'Exists');
  return {
    ...Object.fromEntries(needed.map(({ key = '', values = [] }) => [key, values[0] ?? 'probe'])),
    ...matchLabels,
  };
}

/** One page of a list, which is plenty to choose from. Undefined if it is not allowed. */
async function someOf(
  { client, signal }: Probing,
  type: ResourceType,
  namespace?: string,
): Promise<Fields[] | undefined> {
  try {
    const accept = acceptMetadata('PartialObjectMetadataList');
    const { body } = await client.request({
      path: pathOf(type, { namespace }),
      query: { limit: 500 },
      accept,
      signal,
      retry: false,
    });
    return listAt(body, 'items').map((item) => asObject(item, type));
  } catch (error) {
    if (hasCode(error, 403, 404, 405)) return undefined;
    throw error;
  }
}

async function namespacesFor(probing: Probing, selector: LabelSelector): Promise<string[]> {
  const keys = [...Object.keys(selector.matchLabels ?? {}), ...(selector.matchExpressions ?? []).map(({ key }) => key)];
  const named = [...probing.namespaces, labelsFor(selector)[NAMESPACE_NAME_LABEL] ?? 'default'];
  if (keys.every((key) => key === NAMESPACE_NAME_LABEL))
    return [...new Set(named)].filter((name) => selects(selector, { [NAMESPACE_NAME_LABEL]: name }));
  const type = probing.served.byKind(NAMESPACE);
  const own = await Promise.all(probing.namespaces.map((name) => wholeObject(probing, NAMESPACE, name)));
  const matching = [...own, ...((type && (await someOf(probing, type))) ?? [])].filter(
    (one) =>
      one && !at(one, 'metadata', 'deletionTimestamp') && selects(selector, textMapAt(one, 'metadata', 'labels')),
  );
  return [...new Set(matching.flatMap((one) => textAt(one, 'metadata', 'name') ?? []))];
}

/** The least objects of a custom kind: with a spec, which webhooks expect, and then without. */
export function customSamples(definition: unknown, version: string): Fields[] {
  const entry = listAt(definition, 'spec', 'versions').find((one) => textAt(one, 'name') === version);
  const schema = fieldsAt(entry, 'schema', 'openAPIV3Schema');
  const withSpec = { ...schema, required: [...textsAt(schema, 'required'), 'spec'] };
  return [withSpec, schema].map((one) => fieldsAt(sampleOf(one)));
}

export function creation({ client, signal }: Probing, type: ResourceType, sample: Fields, metadata: Fields): DryRun {
  const object = {
    ...sample,
    apiVersion: type.apiVersion,
    kind: type.kind,
    metadata: { name: PROBE_NAME, ...metadata },
  };
  const options = { dryRun: true, retry: false, fieldValidation: 'Ignore', signal } as const;
  return { title: `create of a ${type.kind}`, send: () => createObject(client, type, object, options) };
}

async function* requestsFor(
  probing: Probing,
  webhook: unknown,
  type: ResourceType,
  namespace: string | undefined,
): AsyncGenerator<DryRun> {
  const { client, signal } = probing;
  // A Namespace is matched by its own labels.
  const selectors = ['objectSelector', ...(kindKey(type) === 'Namespace' ? ['namespaceSelector'] : [])].map((field) =>
    selectorAt(webhook, field),
  );
  const isSelected = (labels: Labels): boolean => selectors.every((selector) => selects(selector, labels));
  const labels: Labels = Object.assign({}, ...selectors.map(labelsFor));
  const name = (kindKey(type) === 'Namespace' ? labels[NAMESPACE_NAME_LABEL] : undefined) ?? PROBE_NAME;
  if (matchesRules(webhook, type, 'CREATE') && isSelected(labels)) {
    const builtIn = BUILT_IN_SAMPLES.get(kindKey(type));
    const definition = builtIn ? undefined : await wholeObject(probing, CRD, `${type.plural}.${type.group}`);
    for (const sample of builtIn ? [builtIn] : customSamples(definition, type.version)) {
      yield creation(probing, type, sample, { name, namespace, labels });
    }
  }
  const operation = ['UPDATE', 'DELETE'].find((one) => matchesRules(webhook, type, one));
  const existing =
    operation &&
    (await someOf(probing, type, namespace))?.find((one) => isSelected(textMapAt(one, 'metadata', 'labels')));
  if (!existing) return;
  const named = { namespace, name: textAt(existing, 'metadata', 'name') ?? '' };
  const options = { dryRun: true, retry: false, signal };
  yield operation === 'UPDATE'
    ? {
        title: `update of ${type.kind} ${named.name}`,
        send: (): Promise<unknown> => patchObject(client, type, named, {}, options),
      }
    : {
        title: `delete of ${type.kind} ${named.name}`,
        send: (): Promise<unknown> => deleteObject(client, type, named, options),
      };
}

/** An aggregated API is free to ignore `dryRun`, so a write goes only where the API server itself is known to take it. */
async function honoursDryRuns(probing: Probing, type: ResourceType): Promise<boolean> {
  if (!isCustomGroup(type.group)) return true;
  const registration = await wholeObject(probing, API_SERVICE, `${type.version}.${type.group}`);
  if (registration) return !at(registration, 'spec', 'service');
  return (await wholeObject(probing, CRD, `${type.plural}.${type.group}`)) !== undefined;
}

/** The dry runs that a webhook's rules and selectors let through to it, the most promising first. */
export async function* requestsReaching(probing: Probing, webhook: unknown): AsyncGenerator<DryRun> {
  const order = [...BUILT_IN_SAMPLES.keys()];
  const rank = (type: ResourceType): number =>
    order.includes(kindKey(type)) ? order.indexOf(kindKey(type)) : order.length;
  const types = probing.served.all
    .filter(({ group, verbs }) => !EXEMPT.test(group) && verbs.includes('watch'))
    .filter((type) => matchesRules(webhook, type, 'CREATE', 'UPDATE', 'DELETE'))
    .sort((a, b) => rank(a) - rank(b))
    .slice(0, MOST_TYPES);
  const isNamespaced = types.some(({ namespaced }) => namespaced);
  const namespaces = isNamespaced ? await namespacesFor(probing, selectorAt(webhook, 'namespaceSelector')) : [];
  for (const type of types) {
    if (!(await honoursDryRuns(probing, type))) continue;
    for (const namespace of type.namespaced ? namespaces.slice(0, 2) : [undefined])
      yield* requestsFor(probing, webhook, type, namespace);
  }
}
