import type { Resource } from '../../model/resource.ts';
import { listAt, numberAt, textAt } from '../../model/untrusted.ts';
import { conditionsOf } from '../conditions.ts';
import { conditionSignal } from '../generic/condition-signals.ts';
import type { Signal } from '../generic/signal.ts';
import { fixIn, kindsIn } from './parts/declaring.ts';
import { operator } from './parts/operator.ts';

/** Each of Gatekeeper's pods says whether it could load the object. */
function loadingSignals({ body, metadata: { generation = 0 } }: Resource): Signal[] {
  return listAt(body, 'status', 'byPod').flatMap((pod): Signal[] => {
    const id = textAt(pod, 'id') ?? 'a pod';
    if ((numberAt(pod, 'observedGeneration') || generation) < generation)
      return [{ level: 'busy', source: `${id} has not loaded generation ${generation} yet` }];
    const [error] = listAt(pod, 'errors');
    const source = `${id} ${error ? 'refused' : 'loaded'} it`;
    return [{ level: error ? 'blocked' : 'ready', source, text: textAt(error, 'message') }];
  });
}

// What a policy finds in other objects is no fault of the policy.

export const gatekeeper = operator('gatekeeper', [
  // https://github.com/open-policy-agent/gatekeeper/blob/dd8507eb97/pkg/controller/constraint/constraint_controller.go
  {
    kinds: ['*.*.gatekeeper.sh'],
    configuration: true,
    fields: {},
    signals: loadingSignals,
    fix: fixIn('Correct the policy'),
  },
  // https://github.com/open-policy-agent/gatekeeper/blob/dd8507eb97/pkg/controller/constrainttemplate/constrainttemplate_controller.go
  {
    kinds: ['ConstraintTemplate.templates.gatekeeper.sh'],
    fields: {},
    signals: loadingSignals,
    owns: false,
    fix: fixIn('Correct the Rego or CEL'),
  },
]);

export const kyverno = operator('kyverno', [
  // https://github.com/kyverno/kyverno/blob/111e07bbec/api/kyverno/v1/policy_status.go
  // https://github.com/kyverno/kyverno/blob/111e07bbec/pkg/controllers/webhook/controller.go
  {
    kinds: kindsIn('kyverno.io', 'Policy', 'ClusterPolicy'),
    // The reason is Failed whenever the policy is not in the webhook yet, as each new one is not.
    conditions: { 'Ready=False': 'unready' },
    fields: { ready: { true: 'ready', false: 'unready' } },
    owns: false,
    fix: fixIn('Correct the rule, or give Kyverno the permissions that it needs'),
  },
  // https://github.com/kyverno/kyverno/blob/111e07bbec/pkg/controllers/policystatus/vpol.go
  // https://github.com/kyverno/kyverno/blob/111e07bbec/pkg/controllers/policystatus/controller.go
  {
    kinds: ['Validating', 'ImageValidating', 'Mutating', 'Generating'].flatMap((job) =>
      kindsIn('policies.kyverno.io', `${job}Policy`, `Namespaced${job}Policy`),
    ),
    fields: { 'conditionStatus.ready': { true: 'ready', false: 'unready' } },
    signals: ({ body }) =>
      conditionsOf(body, ['status', 'conditionStatus', 'conditions'])
        .filter(({ holds }) => holds === false)
        .map((unmet) => conditionSignal(unmet, unmet.type === 'RBACPermissionsGranted' ? 'error' : 'unready')),
    owns: false,
    fix: () => 'Give Kyverno the permissions that the message names',
  },
  {
    kinds: [
      'PolicyException.policies.kyverno.io',
      ...kindsIn('kyverno.io', 'PolicyException', 'CleanupPolicy', 'ClusterCleanupPolicy'),
      '*.wgpolicyk8s.io',
      '*.reports.kyverno.io',
    ],
    configuration: true,
    fields: {},
  },
]);
