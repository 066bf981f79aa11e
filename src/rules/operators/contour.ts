import { SERVICE } from '../../graph/kinds/network.ts';
import type { Ref } from '../../model/ref.ts';
import type { Resource } from '../../model/resource.ts';
import { at, flagAt, listAt, numberAt, textAt } from '../../model/untrusted.ts';
import { conditionOf } from '../conditions.ts';
import { conditionSignal } from '../generic/condition-signals.ts';
import { refIn } from '../generic/references.ts';
import type { Signal } from '../generic/signal.ts';
import { fixIn, kindsIn } from './parts/declaring.ts';
import { servedThrough } from './parts/linking.ts';
import { operator } from './parts/operator.ts';

/** The condition itself only says that there are errors. */
function validitySignals({ body }: Resource): Signal[] {
  const valid = conditionOf(body, 'Valid');
  if (valid?.holds !== false) return [];
  const errors = listAt(valid.entry, 'errors').flatMap((error) => textAt(error, 'message') ?? []);
  return [{ ...conditionSignal(valid, 'blocked'), text: errors.join('; ') || valid.message }];
}

/** A service with no weight gets no traffic, unless no other has a weight either. */
function servingIn(route: unknown): unknown[] {
  const services = listAt(route, 'services').filter((service) => !flagAt(service, 'mirror'));
  const weighted = services.filter((service) => numberAt(service, 'weight'));
  return weighted.length > 0 ? weighted : services;
}

function servicesOf({ body, namespace }: Resource): Ref[] {
  return [...listAt(body, 'spec', 'routes'), at(body, 'spec', 'tcpproxy')]
    .flatMap(servingIn)
    .flatMap((service) => refIn(service, { ...SERVICE, namespace }));
}

export const contour = operator('contour', [
  // https://github.com/projectcontour/contour/blob/31c4bb38e0/internal/status/proxystatus.go
  // https://github.com/projectcontour/contour/blob/31c4bb38e0/internal/envoy/v3/route.go
  {
    kinds: kindsIn('projectcontour.io', 'HTTPProxy', 'ExtensionService'),
    conditions: { 'Valid=True': 'ready', '*': 'ignore' },
    fields: { currentStatus: { valid: 'ready', invalid: 'error', orphaned: 'error', '*': 'busy' } },
    signals: validitySignals,
    owns: false,
    amend: servedThrough(servicesOf),
    fix: fixIn('Correct the service, secret or include that the error names'),
  },
  {
    kinds: kindsIn('projectcontour.io', 'TLSCertificateDelegation', 'ContourConfiguration', 'ContourDeployment'),
    configuration: true,
  },
]);
