/**
 * Charts ship headless Services only so that Prometheus can find pods that a cluster may not have, such as a managed
 * cluster's scheduler. One that selects nothing is a fault only if something shows that it should.
 */

import { type Kind, kindOf } from '../../../graph/kind.ts';
import { API_SERVICE, MUTATING_WEBHOOKS, VALIDATING_WEBHOOKS } from '../../../graph/kinds/cluster.ts';
import { POD } from '../../../graph/kinds/pods.ts';
import { DAEMON_SET, DEPLOYMENT, STATEFUL_SET } from '../../../graph/kinds/workloads.ts';
import type { LabelSet } from '../../../graph/pod-label-index.ts';
import { type GroupKind, labelOf } from '../../../model/ref.ts';
import type { Resource } from '../../../model/resource.ts';
import { formatLabels, type Labels } from '../../../model/selector.ts';
import { listAt, textAt } from '../../../model/untrusted.ts';
import { nearMatch } from '../../../model/wording.ts';
import { indexOf } from '../../look-ups.ts';
import type { Context } from '../../rule.ts';
import { type Service, workloadsWith } from './backends.ts';
import { ingressesTo } from './ingress.ts';

const ROUTES = ['HTTPRoute', 'GRPCRoute'].map((kind) => kindOf('gateway.networking.k8s.io/v1', kind));
const NAME_LABELS = ['app', 'name', 'app.kubernetes.io/name'];

const setsGovernedBy = indexOf(STATEFUL_SET, 'serviceName', ({ body }) => [body.spec?.serviceName]);

function findUser(service: Service, context: Context): Resource<unknown> | undefined {
  const isThis = (reference: unknown): boolean =>
    textAt(reference, 'name') === service.name &&
    (textAt(reference, 'namespace') ?? service.namespace) === service.namespace;
  const routesHere = ({ body }: Resource): boolean =>
    listAt(body, 'spec', 'rules').some((rule) => listAt(rule, 'backendRefs').some(isThis));
  return (
    setsGovernedBy(service.name, context)[0] ??
    ingressesTo(service.name, context)[0] ??
    ROUTES.flatMap((kind) => context.all(kind)).find(routesHere) ??
    context.all(API_SERVICE).find(({ body }) => isThis(body.spec?.service)) ??
    [...context.all(VALIDATING_WEBHOOKS), ...context.all(MUTATING_WEBHOOKS)].find(({ body }) =>
      body.webhooks?.some(({ clientConfig }) => isThis(clientConfig?.service)),
    )
  );
}

/** All labels but one match, or the only one has a typo or a synonym for its key. */
function nearlySelects(selector: Labels, labels: Labels = {}): boolean {
  const [miss, ...more] = Object.entries(selector).filter(([key, value]) => labels[key] !== value);
  if (!miss || more.length > 0) return false;
  if (Object.keys(selector).length > 1) return true;
  const [key, value] = miss;
  const keys = Object.keys(labels).filter((other) => labels[other] === value);
  const hasSynonym = NAME_LABELS.includes(key) && keys.some((other) => NAME_LABELS.includes(other));
  return hasSynonym || Boolean(nearMatch(key, keys) ?? nearMatch(value, [labels[key] ?? ''].filter(Boolean)));
}

/** The sets of labels of a kind that the selector nearly matches. */
function nearlySelected(kind: GroupKind, selector: Labels, context: Context): LabelSet[] {
  const index = context.podLabels(kind);
  const values = Object.entries(selector).flatMap(([label, value]) => [value, index.nearValue(label, value) ?? value]);
  return index.withValues(values).filter(({ labels }) => nearlySelects(selector, labels));
}

function describeSlip(service: Service, selector: Labels, context: Context): string | undefined {
  const stem = service.name.replace(/-(headless|hl)$/, '');
  const suspect = <Body>(kind: Kind<Body>): Resource<Body> | undefined =>
    context.get(kind, stem) ?? workloadsWith(kind, nearlySelected(kind, selector, context).slice(0, 1), context)[0];
  const workload = suspect(DEPLOYMENT) ?? suspect(STATEFUL_SET) ?? suspect(DAEMON_SET);
  if (workload)
    return `The pods of ${labelOf(workload)} have the labels ${formatLabels(workload.body.spec?.template?.metadata?.labels ?? {})}`;
  const [near] = nearlySelected(POD, selector, context);
  const [pod] = near ? context.select(POD, { matchLabels: near.labels }) : [];
  return pod && `${labelOf(pod)} has the labels ${formatLabels(pod.metadata.labels ?? {})}`;
}

/** What shows that a headless Service should select pods, if anything does. */
export function whyPodsAreExpected(service: Service, selector: Labels, context: Context): string | undefined {
  const slip = describeSlip(service, selector, context);
  const user = slip ? undefined : findUser(service, context);
  return slip ?? (user && `${labelOf(user)} needs it`);
}
