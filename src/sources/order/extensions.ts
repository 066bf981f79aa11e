/** Admission webhooks, conversion webhooks and APIServices: what they see waits until they serve. */

import { kindKey } from '../../model/ref.ts';
import { listAt, textAt, textMapAt } from '../../model/untrusted.ts';
import { isCustomGroup } from '../../objects/api-groups.ts';
import { directWrites, intercepts, laterWrites, type NamespaceLabels, type Write } from './interception.ts';
import { closureOf, type Item, type Node } from './item.ts';
import { CRD, isWebhookConfiguration, kindDefinedBy } from './kinds.ts';
import { wordsOf } from './mentions.ts';
import { lacksAuthority, type Needs } from './needs.ts';
import { compareStages, type Stage } from './placement.ts';

/** Stands for the moment at which an extension serves. */
interface Serving extends Node {
  owner: Item;
  sees(item: Item): boolean;
}

export function isExtension(item: Item): boolean {
  if (item.kind === CRD) return textAt(item.manifest, 'spec', 'conversion', 'strategy') === 'Webhook';
  if (item.kind === 'APIService') return textAt(item.manifest, 'spec', 'service', 'name') !== undefined;
  return isWebhookConfiguration(item);
}

/**
 * Many charts fill in a webhook's CA with a post-install Job. Gated any earlier, the webhook could never serve, so its
 * configuration joins that Job.
 */
export function joinPatchJobs(items: readonly Item[]): void {
  for (const config of items.filter((item) => isWebhookConfiguration(item) && lacksAuthority(item))) {
    const job = items.find((it) => it.kind === 'Job' && compareStages(it, config) > 0 && patches(it, config));
    if (!job) continue;
    Object.assign(config, { phase: job.phase, wave: job.wave });
    config.needs.add(job);
    job.needs.add(config);
  }
}

function patches(job: Item, config: Item): boolean {
  const words = wordsOf(job);
  return words.has(config.name) && (words.has('patch') || words.has('caBundle'));
}

/** Links the items, whose other needs are known by now, and gives the nodes that it added. */
export function linkExtensions(items: readonly Item[], needs: Needs): Node[] {
  const namespaces: NamespaceLabels = new Map(
    items
      .filter(({ kind }) => kind === 'Namespace')
      .map((it) => [it.name, textMapAt(it.manifest, 'metadata', 'labels')]),
  );
  const servings = items.filter(isExtension).map((owner) => servingOf(owner, needs, namespaces));
  // A custom resource cannot do without its operator's webhook, but that operator's pods can do without another's.
  for (const wantsCustom of [true, false]) {
    const candidates = items.filter(({ group }) => isCustomGroup(group) === wantsCustom);
    for (const serving of servings) holdBack(candidates, serving);
  }
  for (const { owner } of servings) {
    if (owner.kind === CRD) joinConversionServer(owner, needs);
    else followWhatItWouldBlock(owner, items, namespaces);
  }
  return servings;
}

function servingOf(owner: Item, needs: Needs, namespaces: NamespaceLabels): Serving {
  const direct = needs.of(owner);
  const services = direct.filter(({ kind }) => kind === 'Service');
  const backend: Stage[] = [owner, ...services, ...services.flatMap((service) => needs.of(service))];
  const { phase, wave } = backend.reduce((last, next) => (compareStages(next, last) > 0 ? next : last));
  const node = { phase, wave, owner, needs: new Set<Node>([owner, ...direct]), follows: new Set<Node>() };
  if (owner.kind === CRD) {
    const converted = kindKey(kindDefinedBy(owner.manifest));
    return { ...node, sees: (item) => kindKey(item) === converted };
  }
  if (owner.kind === 'APIService') {
    return { ...node, sees: (item) => item.group === textAt(owner.manifest, 'spec', 'group') };
  }
  const webhooks = listAt(owner.manifest, 'webhooks');
  // An operator does not start without its CRDs, and nothing in the source shows which are its own.
  const writesOf = (item: Item): Write[] => (item.kind === CRD ? [] : [...directWrites(item), ...podWrites(item)]);
  return { ...node, sees: (item) => seesAny(webhooks, writesOf(item), namespaces) };
}

function podWrites(item: Item): Write[] {
  return laterWrites(item).filter(({ plural }) => !plural.startsWith('endpoint'));
}

function seesAny(webhooks: unknown[], writes: Write[], namespaces: NamespaceLabels): boolean {
  return writes.some((write) => webhooks.some((webhook) => intercepts(webhook, write, namespaces)));
}

function holdBack(candidates: readonly Item[], serving: Serving): void {
  const needed = closureOf(serving);
  // What it needs through an earlier stage must be in place too.
  for (const node of needed) if (node !== serving) serving.needs.add(node);
  for (const item of candidates) {
    if (needed.has(item) || compareStages(item, serving) < 0 || !serving.sees(item)) continue;
    item.follows.add(serving);
    if (serving.owner.kind === 'APIService') item.planned.kindComesLater = true;
    else item.planned.awaitsWebhook = true;
  }
}

/** In one step with its server, the CRD's gate proves that conversion works. */
function joinConversionServer(crd: Item, needs: Needs): void {
  const wanted = needs.of(crd);
  const closures = wanted.map(closureOf);
  if (closures.some((closure) => closure.has(crd))) return;
  for (const node of wanted) crd.needs.add(node);
}

/** A webhook that would refuse its own pods while it is down is registered once they run. */
function followWhatItWouldBlock(config: Item, items: readonly Item[], namespaces: NamespaceLabels): void {
  const blocking = listAt(config.manifest, 'webhooks').filter((it) => textAt(it, 'failurePolicy') !== 'Ignore');
  const needed = closureOf(config);
  for (const item of items) {
    if (!needed.has(item) || !seesAny(blocking, laterWrites(item), namespaces)) continue;
    if (!closureOf(item).has(config)) config.follows.add(item);
  }
}
