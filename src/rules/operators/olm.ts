import type { Ref } from '../../model/ref.ts';
import type { Resource } from '../../model/resource.ts';
import { at, listAt, textAt } from '../../model/untrusted.ts';
import { conditionOf } from '../conditions.ts';
import { asParts, type Finding, type Link, linksTo, withNotes } from '../finding.ts';
import { kubectl, kubectlOn } from '../fixes.ts';
import { conditionSignal } from '../generic/condition-signals.ts';
import { refIn } from '../generic/references.ts';
import type { Signal } from '../generic/signal.ts';
import type { Context } from '../rule.ts';
import { fixIn, kindsIn, markUndelivered } from './parts/declaring.ts';
import { operator } from './parts/operator.ts';

const GROUP = 'operators.coreos.com';

function named({ apiVersion, namespace }: Resource, kind: string, name: string | undefined): Ref[] {
  return refIn({ name }, { apiVersion, kind, namespace });
}

const awaitsApproval = ({ body }: Resource): boolean =>
  conditionOf(body, 'InstallPlanPending')?.reason === 'RequiresApproval';

function subscriptionSignals(subscription: Resource): Signal[] {
  const { body } = subscription;
  const installed = textAt(body, 'status', 'installedCSV');
  // It is also True for catalogues that the package does not come from.
  const catalogs = conditionOf(body, 'CatalogSourcesUnhealthy');
  if (catalogs?.holds && (!installed || catalogs.message?.startsWith('targeted')))
    return [conditionSignal(catalogs, 'unhealthy')];
  // Manual approval is how people stay on a version.
  if (awaitsApproval(subscription)) {
    return [
      installed
        ? { level: 'ready', source: `${installed} is installed` }
        : { level: 'paused', source: 'its InstallPlan needs approval' },
    ];
  }
  const state = textAt(body, 'status', 'state');
  if (state === 'AtLatestKnown') return [{ level: installed ? 'ready' : 'busy', source: `state: ${state}` }];
  // OLM prunes old plans, so a missing one matters only while it is needed.
  const lost = conditionOf(body, 'InstallPlanMissing');
  if (lost?.holds) return [conditionSignal(lost, 'blocked')];
  return state ? [{ level: state === 'UpgradeFailed' ? 'failed' : 'busy', source: `state: ${state}` }] : [];
}

function subscriptionLinks(subscription: Resource, _context: Context, finding: Finding): Link[] {
  const { status } = subscription.body;
  const version = textAt(status, finding.state === 'working' ? 'installedCSV' : 'currentCSV');
  return [
    ...asParts(named(subscription, 'ClusterServiceVersion', version), finding),
    ...linksTo(named(subscription, 'InstallPlan', textAt(status, 'installPlanRef', 'name')), 'explains'),
  ];
}

/** A plan whose step is forbidden stays Installing for ever, and only its message says so. */
function retrySignals({ body }: Resource): Signal[] {
  const text = textAt(body, 'status', 'message');
  const isRetrying = textAt(body, 'status', 'phase') === 'Installing' && text?.startsWith('retrying execution');
  return isRetrying ? [{ level: 'error', source: 'phase: Installing', text }] : [];
}

function unmetRequirement({ body }: Resource): string | undefined {
  if (textAt(body, 'status', 'reason') !== 'RequirementsNotMet') return undefined;
  const unmet = listAt(body, 'status', 'requirementStatus').find((need) => at(need, 'status') !== 'Present');
  return unmet === undefined
    ? undefined
    : `${textAt(unmet, 'kind')} ${textAt(unmet, 'name')} is ${textAt(unmet, 'status')}`;
}

export const olm = operator('olm', [
  // https://github.com/operator-framework/operator-lifecycle-manager/blob/992bb09774/pkg/controller/operators/catalog/subscription/state.go
  // https://github.com/operator-framework/api/blob/3048ccdc52/pkg/operators/v1alpha1/subscription_types.go
  {
    kinds: [`Subscription.${GROUP}`],
    conditions: {
      'ResolutionFailed=True': 'error',
      'InstallPlanFailed=True': 'failed',
      'BundleUnpackFailed=True': 'error',
      'BundleUnpacking=True': 'busy',
      '*': 'ignore',
    },
    fields: {},
    signals: subscriptionSignals,
    owns: false,
    dependencies: ({ apiVersion, body }) =>
      refIn(
        { name: textAt(body, 'spec', 'source'), namespace: textAt(body, 'spec', 'sourceNamespace') },
        { apiVersion, kind: 'CatalogSource' },
      ),
    links: subscriptionLinks,
    amend: (finding, subscription) => {
      const waiting = textAt(subscription.body, 'status', 'currentCSV') ?? 'A version';
      return withNotes(
        markUndelivered(finding),
        awaitsApproval(subscription) ? [`${waiting} waits for its InstallPlan to be approved`] : [],
      );
    },
    fix: fixIn('Correct the package, channel or source'),
  },
  // https://github.com/operator-framework/api/blob/3048ccdc52/pkg/operators/v1alpha1/clusterserviceversion_types.go
  {
    kinds: [`ClusterServiceVersion.${GROUP}`],
    // OLM calls it Failed whenever its Deployment is down, and tries again.
    fields: { phase: { Succeeded: 'ready', Failed: 'error', Unknown: 'unready', '*': 'busy' } },
    explanation: unmetRequirement,
    fix: ({ namespace }, context) => ({
      text: 'Fix the reported error. The namespace needs exactly one OperatorGroup, with targets that the operator supports',
      command: kubectl(context, ['get', 'operatorgroups', '-o', 'yaml'], namespace),
    }),
  },
  // https://github.com/operator-framework/api/blob/3048ccdc52/pkg/operators/v1alpha1/installplan_types.go
  // https://github.com/operator-framework/operator-lifecycle-manager/blob/992bb09774/pkg/controller/operators/catalog/operator.go
  {
    kinds: [`InstallPlan.${GROUP}`],
    // OLM clears an earlier failure by giving it the reason Unknown.
    conditions: { 'Installed=False/Unknown': 'ignore', 'Installed=False': 'error', '*': 'ignore' },
    signals: retrySignals,
    fields: { phase: { Complete: 'done', Failed: 'failed', RequiresApproval: 'paused', '*': 'busy' } },
    explanation: ({ body }) => conditionOf(body, 'Installed')?.message,
    owns: false,
    amend: markUndelivered,
    fix: (plan, context) => ({
      text: 'Fix the reported error, then delete the plan and its Subscription, and subscribe again',
      destructive: true,
      command: kubectlOn(context, 'delete', plan),
    }),
  },
  // https://github.com/operator-framework/operator-lifecycle-manager/blob/992bb09774/pkg/controller/operators/catalog/operator.go
  {
    kinds: [`CatalogSource.${GROUP}`],
    // The connection fails for as long as the catalogue's pod takes to start.
    fields: {
      'connectionState.lastObservedState': { READY: 'ready', IDLE: 'ready', CONNECTING: 'busy', '*': 'unhealthy' },
      // With an invalid interval it is polled at the default one.
      reason: { InvalidIntervalError: 'ignore', '*': 'error' },
    },
    fix: fixIn('Correct the image or address'),
  },
  // https://github.com/operator-framework/operator-lifecycle-manager/blob/992bb09774/pkg/lib/scoped/syncer.go
  {
    kinds: kindsIn(GROUP, 'OperatorGroup', 'OperatorCondition', 'OLMConfig', 'Operator'),
    configuration: true,
    generation: 'lags',
    conditions: {
      'MultipleOperatorGroup=True': 'blocked',
      'OperatorGroupServiceAccount=True': 'blocked',
      '*': 'ignore',
    },
    fields: {},
  },
]);
