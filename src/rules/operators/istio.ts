import { SERVICE } from '../../graph/kinds/network.ts';
import type { Ref } from '../../model/ref.ts';
import type { Resource } from '../../model/resource.ts';
import { fieldsAt, listAt, numberAt, textAt } from '../../model/untrusted.ts';
import { shellWord } from '../../model/wording.ts';
import { conditionsOf } from '../conditions.ts';
import { type Finding, withNotes } from '../finding.ts';
import type { KindConventions } from '../generic/conventions.ts';
import type { Signal } from '../generic/signal.ts';
import type { Context } from '../rule.ts';
import { servedThrough } from './parts/linking.ts';
import { operator } from './parts/operator.ts';

/** What Istio's analysis found, where that is switched on. Newer versions give only the name of each finding. */
function analysisSignals({ body }: Resource): Signal[] {
  return listAt(body, 'status', 'validationMessages')
    .filter((found) => /^error$/i.test(textAt(found, 'level') ?? ''))
    .map((found) => {
      const code = textAt(found, 'code') ?? textAt(found, 'type', 'code') ?? 'an error';
      const text = textAt(found, 'message') ?? textAt(found, 'type', 'name');
      return { level: 'blocked', source: `Analysis found ${code}`, text: text && `${text} (${code})` };
    });
}

/** The destinations that are Services of this cluster. Any other host may be a ServiceEntry's, or in another cluster. */
function destinationsOf({ body, namespace }: Resource, context: Context): Ref[] {
  return ['http', 'tcp', 'tls']
    .flatMap((protocol) => listAt(body, 'spec', protocol))
    .map((rule) => listAt(rule, 'route'))
    .flatMap((routes) => routes.filter((route) => routes.length === 1 || numberAt(route, 'weight')))
    .flatMap((route) => {
      const host = textAt(route, 'destination', 'host') ?? '';
      const [, name, elsewhere] = /^([\w-]+)(?:\.([\w-]+)\.svc(?:\..*)?)?$/.exec(host) ?? [];
      return (name && context.get(SERVICE, name, elsewhere ?? namespace)) || [];
    });
}

const WAYPOINT_FIX =
  'Check that the waypoint is ready, and that targetRefs and the label istio.io/use-waypoint name the right objects';

/** Istio writes what ambient mode cannot apply even where only sidecars are meant, so that is just a note. */
function withAmbientAdvice(finding: Finding, { body }: Resource): Finding {
  const conditions = conditionsOf(body);
  const notes = conditions
    .filter(({ type, holds, reason }) =>
      type === 'ZtunnelAccepted' ? reason === 'UnsupportedValue' : type === 'istio.io/WaypointMissing' && holds,
    )
    .map(({ message, reason }) => `For ambient workloads: ${message ?? reason}`);
  const isUnbound = finding.reason === 'Unhealthy' && finding.evidence?.some((line) => line.includes('Waypoint'));
  return withNotes(isUnbound ? { ...finding, fix: WAYPOINT_FIX } : finding, notes);
}

const configuration: KindConventions = {
  configuration: true,
  // The status is rewritten only when the findings change.
  generation: 'lags',
  conditions: {
    'Reconciled=False': 'busy',
    'Healthy=False': 'unhealthy',
    // These are also what a waypoint that is still starting looks like.
    'WaypointAccepted=False': 'unhealthy',
    'WaypointAccepted=True/PartiallyInvalid': 'unhealthy',
    'istio.io/WaypointBound=False': 'unhealthy',
    '*': 'ignore',
  },
  fields: {},
  signals: analysisSignals,
  fix: ({ namespace = 'default' }) => ({
    text: 'Fix what the analysis reports',
    command: `istioctl analyze -n ${shellWord(namespace)}`,
  }),
};

export const istio = operator('istio', [
  // https://github.com/istio/api/blob/b8f8791d96/meta/v1alpha1/status.proto
  // https://github.com/istio/api/blob/b8f8791d96/analysis/v1alpha1/message.proto
  // https://github.com/istio/istio/blob/86c9f01fd7/pilot/pkg/model/service.go
  // https://github.com/istio/istio/blob/86c9f01fd7/pilot/pkg/serviceregistry/ambient/policies.go
  {
    ...configuration,
    kinds: ['networking', 'security', 'telemetry', 'extensions'].map((area) => `*.${area}.istio.io`),
    amend: withAmbientAdvice,
  },
  { ...configuration, kinds: ['VirtualService.networking.istio.io'], amend: servedThrough(destinationsOf) },
  {
    kinds: ['IstioOperator.install.istio.io'],
    // One that istioctl installed is only a record, with no controller.
    reports: false,
    fields: { status: { HEALTHY: 'ready', ERROR: 'error', ACTION_REQUIRED: 'blocked', '*': 'busy' } },
    explanation: ({ body }) =>
      Object.values(fieldsAt(body, 'status', 'componentStatus'))
        .map((component) => textAt(component, 'error'))
        .find(Boolean),
  },
]);
