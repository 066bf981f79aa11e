import { DEPLOYMENT } from '../../graph/kinds/workloads.ts';
import type { Ref } from '../../model/ref.ts';
import type { Resource } from '../../model/resource.ts';
import { at, listAt, numberAt, textAt } from '../../model/untrusted.ts';
import { type Finding, type Link, linksTo } from '../finding.ts';
import type { KindConventions } from '../generic/conventions.ts';
import { refIn } from '../generic/references.ts';
import type { Context } from '../rule.ts';
import { fixIn, kindsIn } from './parts/declaring.ts';
import { operator } from './parts/operator.ts';

/** Knative keeps Ready Unknown while it works on a thing, so False is a failure. The rest is summed up in it. */
const CONDITIONS = { 'Ready=True': 'ready', 'Ready=False': 'error', Ready: 'busy', '*': 'ignore' } as const;

const reporting: KindConventions = { conditions: CONDITIONS, fields: {} };

/** The newest revision, and those that take traffic. Older ones are leftovers. */
function revisionLinks({ apiVersion, namespace, body }: Resource, _context: Context, { state }: Finding): Link[] {
  const serving = listAt(body, 'status', 'traffic').filter((target) => numberAt(target, 'percent'));
  const names = [
    textAt(body, 'status', 'latestCreatedRevisionName'),
    ...serving.map((target) => textAt(target, 'revisionName')),
  ];
  const revisions = [...new Set(names)].flatMap((name) => refIn({ name }, { apiVersion, kind: 'Revision', namespace }));
  return linksTo(revisions, state === 'working' ? 'watches' : 'explains');
}

function destinationsOf({ apiVersion, kind, namespace, body }: Resource): Ref[] {
  const broker = kind === 'Trigger' ? { name: textAt(body, 'spec', 'broker') } : undefined;
  const references = [
    at(body, 'spec', 'subscriber', 'ref'),
    at(body, 'spec', 'sink', 'ref'),
    at(body, 'spec', 'channel'),
  ];
  return [
    ...refIn(broker, { apiVersion, kind: 'Broker', namespace }),
    ...references.flatMap((reference) => refIn(reference, { namespace })),
  ];
}

const fix = fixIn('Correct the container that the message names');

export const knative = operator('knative', [
  // https://github.com/knative/serving/blob/98e5ef90aa/pkg/apis/serving/v1/service_lifecycle.go
  {
    ...reporting,
    kinds: kindsIn('serving.knative.dev', 'Service', 'Configuration', 'Route'),
    // This has the revision's own error, where Ready may only say that none is ready.
    conditions: { ...CONDITIONS, 'ConfigurationsReady=False': 'blocked' },
    owns: false,
    links: revisionLinks,
    fix,
  },
  // https://github.com/knative/serving/blob/98e5ef90aa/pkg/apis/serving/v1/revision_lifecycle.go
  {
    ...reporting,
    kinds: ['Revision.serving.knative.dev'],
    owns: false,
    // Pods that start for a burst of requests are no delay.
    links: (_revision, context, { state }) =>
      linksTo(context.owned(DEPLOYMENT), state === 'working' ? 'watches' : 'explains'),
    fix,
  },
  // https://github.com/knative/serving/blob/98e5ef90aa/pkg/reconciler/autoscaling/kpa/kpa.go
  {
    ...reporting,
    kinds: ['PodAutoscaler.autoscaling.internal.knative.dev'],
    conditions: { ...CONDITIONS, 'Ready=False/NoTraffic': 'idle' },
    owns: false,
  },
  // https://github.com/knative/eventing/blob/8cf4c4b673/pkg/apis/sources/v1/apiserver_lifecycle.go
  {
    ...reporting,
    kinds: [
      'DomainMapping.serving.knative.dev',
      ...kindsIn('eventing.knative.dev', 'Broker', 'Trigger'),
      '*.messaging.knative.dev',
      '*.sources.knative.dev',
      '*.flows.knative.dev',
    ],
    // A source's own Deployment, or a channel's subscription, is False here while it starts.
    conditions: { ...CONDITIONS, 'Ready=False': 'unhealthy' },
    dependencies: destinationsOf,
  },
]);
