import type { Resource } from '../../model/resource.ts';
import { listAt, textAt } from '../../model/untrusted.ts';
import type { Signal } from '../generic/signal.ts';
import { fixIn, kindsIn } from './parts/declaring.ts';
import { operator } from './parts/operator.ts';

/** Each of Gatekeeper's pods says whether it could load the object. */
function loadingSignals({ body }: Resource): Signal[] {
  return listAt(body, 'status', 'byPod').flatMap((pod): Signal[] => {
    const [error] = listAt(pod, 'errors');
    const source = `${textAt(pod, 'id') ?? 'a pod'} ${error ? 'refused' : 'loaded'} it`;
    return [{ level: error ? 'blocked' : 'ready', source, text: textAt(error, 'message') }];
  });
}

// What a policy finds in other objects is no fault of the policy.

export const gatekeeper = operator('gatekeeper', [
  {
    kinds: ['*.*.gatekeeper.sh'],
    configuration: true,
    fields: {},
    signals: loadingSignals,
    fix: fixIn('Correct the policy'),
  },
  {
    kinds: ['ConstraintTemplate.templates.gatekeeper.sh'],
    fields: {},
    signals: loadingSignals,
    owns: false,
    fix: fixIn('Correct the Rego or CEL'),
  },
]);

export const kyverno = operator('kyverno', [
  {
    kinds: kindsIn('kyverno.io', 'Policy', 'ClusterPolicy'),
    fields: { ready: { true: 'ready', false: 'unready' } },
    owns: false,
    fix: fixIn('Correct the rule, or give Kyverno the permissions that it needs'),
  },
  {
    kinds: [
      ...kindsIn('kyverno.io', 'PolicyException', 'CleanupPolicy', 'ClusterCleanupPolicy'),
      '*.wgpolicyk8s.io',
      '*.reports.kyverno.io',
    ],
    configuration: true,
    fields: {},
  },
]);
