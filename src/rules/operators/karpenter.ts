import type { Ref } from '../../model/ref.ts';
import type { Resource } from '../../model/resource.ts';
import { MINUTE } from '../../model/time.ts';
import { at, textAt } from '../../model/untrusted.ts';
import { EXISTS } from '../built-in/plain.ts';
import { conditionOf, conditionsOf } from '../conditions.ts';
import { linksTo } from '../finding.ts';
import { editFix, kubectlOn } from '../fixes.ts';
import { conditionSignal } from '../generic/condition-signals.ts';
import type { KindConventions } from '../generic/conventions.ts';
import { refIn } from '../generic/references.ts';
import type { Signal } from '../generic/signal.ts';
import { fixIn } from './parts/declaring.ts';
import { operator } from './parts/operator.ts';

const STEPS = ['Launched', 'Registered', 'Initialized'];

/** Karpenter gives a node this long to join, and then replaces it. */
const REGISTRATION = 15 * MINUTE;

const nodeClassOf = ({ body }: Resource): Ref[] =>
  refIn(at(body, 'spec', 'nodeClassRef') ?? at(body, 'spec', 'template', 'spec', 'nodeClassRef'), {});

/** Reasons such as NodeNotFound are ordinary while a node boots. Only the launch can fail, or a node that was up. */
function claimSignals({ body }: Resource): Signal[] {
  const steps = STEPS.flatMap((type) => conditionOf(body, type) ?? []);
  const unmet = steps.find(({ holds }) => !holds);
  if (unmet) {
    const isRefused =
      unmet.type === 'Launched' && (unmet.reason ?? 'AwaitingReconciliation') !== 'AwaitingReconciliation';
    return [conditionSignal(unmet, isRefused || unmet.reason === 'MultipleNodesFound' ? 'error' : 'busy')];
  }
  const ready = conditionOf(body, 'Ready');
  if (!ready) return steps.map((step) => conditionSignal(step, 'busy')).slice(-1);
  if (ready.holds === undefined) return [conditionSignal(ready, 'busy')];
  return [conditionSignal(ready, ready.holds ? 'ready' : 'error')];
}

/** Ready only lists the conditions that are False, and those say why. */
function settingSignals({ body }: Resource): Signal[] {
  const ready = conditionOf(body, 'Ready');
  if (ready?.holds !== false) return [];
  const unmet = conditionsOf(body).filter(({ type, holds }) => holds === false && type !== 'Ready');
  if (unmet.length === 0) return [conditionSignal(ready, 'error')];
  // A pool says False, not Unknown, while its class is still being checked.
  return unmet.map((part) => conditionSignal(part, part.reason === 'NodeClassReadinessUnknown' ? 'busy' : 'blocked'));
}

const settings: KindConventions = {
  conditions: { 'Ready=True': 'ready', 'Ready=Unknown': 'busy', '*': 'ignore' },
  fields: {},
  signals: settingSignals,
  owns: false,
  // Before v1 these had no conditions.
  read: ({ apiVersion, body }) =>
    apiVersion.endsWith('/v1beta1') && conditionsOf(body).length === 0 ? EXISTS : undefined,
};

export const karpenter = operator('karpenter', [
  // https://github.com/kubernetes-sigs/karpenter/blob/2266468104/pkg/controllers/nodeclaim/lifecycle/launch.go
  // https://github.com/kubernetes-sigs/karpenter/blob/2266468104/pkg/controllers/nodeclaim/lifecycle/registration.go
  {
    kinds: ['NodeClaim.karpenter.sh'],
    conditions: { '*': 'ignore' },
    fields: {},
    signals: claimSignals,
    budget: () => REGISTRATION,
    owns: false,
    dependencies: nodeClassOf,
    links: ({ body }, _context, { state }) =>
      linksTo(
        refIn({ name: textAt(body, 'status', 'nodeName') }, { apiVersion: 'v1', kind: 'Node' }),
        state === 'working' ? 'watches' : 'shows',
      ),
    fix: (claim, context) =>
      conditionOf(claim.body, 'Launched')?.holds
        ? {
            text: 'Replace the node (warning: this evicts its pods)',
            destructive: true,
            command: kubectlOn(context, 'delete', claim),
          }
        : editFix("Raise the cloud account's quota, or allow more instance types or zones", claim, context),
  },
  // https://github.com/kubernetes-sigs/karpenter/blob/2266468104/pkg/apis/v1/nodepool_status.go
  // https://github.com/kubernetes-sigs/karpenter/blob/2266468104/pkg/controllers/nodepool/readiness/controller.go
  {
    ...settings,
    kinds: ['NodePool.karpenter.sh'],
    // Ready leaves this out: the pool is valid, but its nodes do not launch or join.
    conditions: { ...settings.conditions, 'NodeRegistrationHealthy=False': 'unhealthy' },
    dependencies: nodeClassOf,
    fix: fixIn('Correct the requirements or nodeClassRef'),
  },
  {
    ...settings,
    kinds: ['EC2NodeClass.karpenter.k8s.aws', 'AKSNodeClass.karpenter.azure.com'],
    fix: fixIn('Correct the selectors for subnets, security groups and images, or the role'),
  },
]);
