import { kindOf } from '../../graph/kind.ts';
import type { Resource } from '../../model/resource.ts';
import { at, numberAt, textAt } from '../../model/untrusted.ts';
import { EXISTS } from '../built-in/plain.ts';
import { conditionOf, conditionsOf } from '../conditions.ts';
import { type Finding, type Link, linksTo } from '../finding.ts';
import { operatorFix } from '../generic/build-finding.ts';
import { conditionSignal, conditionSignals } from '../generic/condition-signals.ts';
import type { KindConventions } from '../generic/conventions.ts';
import { isCurrent } from '../generic/generation.ts';
import { refIn } from '../generic/references.ts';
import type { Signal } from '../generic/signal.ts';
import { type Context, EVERYWHERE } from '../rule.ts';
import { staleStatus } from '../timestamps.ts';
import { fixIn, kindsIn } from './parts/declaring.ts';
import { operator } from './parts/operator.ts';

const CORE_PROVIDER = kindOf('operator.cluster.x-k8s.io/v1alpha2', 'CoreProvider');

const failureIn = (holder: unknown): string | undefined =>
  textAt(holder, 'failureMessage') ?? textAt(holder, 'failureReason');

/** Before v1beta2 these fields mean a failure that needs someone to act. From then on they are deprecated, and may clear. */
function failureSignals({ body }: Resource): Signal[] {
  const final = failureIn(body.status);
  const text = final ?? failureIn(at(body, 'status', 'deprecated', 'v1beta1'));
  return text ? [{ level: final ? 'failed' : 'error', source: 'failureMessage is set', text }] : [];
}

const isDeferred = ({ body }: Resource): boolean =>
  conditionOf(body, 'TopologyReconciled')?.reason?.endsWith('UpgradeDeferred') === true;

function clusterSignals(cluster: Resource): Signal[] {
  const current = conditionsOf(cluster.body).filter((condition) => isCurrent(condition, cluster));
  const unavailable = current.filter(({ type, holds }) => type === 'Available' && holds === false);
  // Until the control plane is up, Available quotes a connection probe that must fail.
  const isBooting = !conditionOf(cluster.body, 'ControlPlaneInitialized')?.holds;
  const signals = isBooting
    ? unavailable.map((condition) => conditionSignal(condition, 'unready'))
    : conditionSignals(unavailable, {});
  return [...failureSignals(cluster), ...signals];
}

/** A Cluster that works, and keeps some workers on the old version on purpose. */
function withDeferredUpgrade(finding: Finding, cluster: Resource): Finding {
  if (finding.state !== 'working' || !isDeferred(cluster)) return finding;
  const message = `Its upgrade is deferred: ${conditionOf(cluster.body, 'TopologyReconciled')?.message ?? 'no message'}`;
  return { ...finding, state: 'suspended', reason: 'Paused', message, undelivered: true };
}

/** The providers' objects, whose conditions it only sums up. */
function providerLinks({ body, namespace }: Resource): Link[] {
  const specs = [at(body, 'spec'), at(body, 'spec', 'template', 'spec')];
  const references = specs.flatMap((spec) => [
    at(spec, 'infrastructureRef'),
    at(spec, 'controlPlaneRef'),
    at(spec, 'bootstrap', 'configRef'),
  ]);
  return linksTo(
    references.flatMap((reference) => refIn(reference, { namespace })),
    'explains',
  );
}

const lifecycle: KindConventions = { signals: failureSignals, links: providerLinks };

function healthCheckSignals({ body }: Resource): Signal[] {
  const expected = numberAt(body, 'status', 'expectedMachines');
  const healthy = numberAt(body, 'status', 'currentHealthy') ?? 0;
  if (expected === undefined) return [];
  return [
    { level: healthy < expected ? 'unhealthy' : 'ready', source: `${healthy} of ${expected} machines are healthy` },
  ];
}

/** Installed only means that its manifests were applied. Ready follows its Deployment, which serves its webhooks. */
function providerSignals({ body }: Resource): Signal[] {
  const ready = conditionOf(body, 'Ready');
  if (ready) return [conditionSignal(ready, ready.holds ? 'ready' : 'unready')];
  return conditionsOf(body).length > 0 ? [{ level: 'unready', source: 'no Ready condition yet' }] : [];
}

/** `status.observedGeneration` moves only when a change was applied, so an error goes ahead of it. */
function withProviderGeneration(finding: Finding, provider: Resource, context: Context): Finding {
  if (finding.state !== 'working') return finding;
  const stale = staleStatus(provider, numberAt(provider.body, 'status', 'observedGeneration'));
  return stale ? { ...stale, links: finding.links, fix: operatorFix(provider, context) } : finding;
}

export const clusterApi = operator('cluster-api', [
  // https://github.com/kubernetes-sigs/cluster-api/blob/ae7ff047db/core/reconcilers/topology/cluster/status.go
  // https://github.com/kubernetes-sigs/cluster-api/blob/ae7ff047db/api/core/v1beta2/cluster_types.go
  {
    ...lifecycle,
    kinds: ['Cluster.cluster.x-k8s.io'],
    conditions: {
      // It fails until the control plane is up, and Available sums it up.
      RemoteConnectionProbe: 'ignore',
      'Available=False': 'ignore',
      // Available leaves this out, so it can be the only sign of an upgrade.
      'TopologyReconciled=False': 'busy',
      'TopologyReconciled=False/ReconcileFailed': 'error',
      'TopologyReconciled=False/TopologyReconcileFailed': 'error',
      'TopologyReconciled=False/MachineDeploymentsUpgradeDeferred': 'ignore',
      'TopologyReconciled=False/MachinePoolsUpgradeDeferred': 'ignore',
    },
    signals: clusterSignals,
    amend: withDeferredUpgrade,
  },
  {
    ...lifecycle,
    kinds: kindsIn('cluster.x-k8s.io', 'MachineDeployment', 'MachineSet', 'MachinePool'),
  },
  // https://github.com/kubernetes-sigs/cluster-api/blob/ae7ff047db/api/core/v1beta2/machine_types.go
  {
    ...lifecycle,
    kinds: ['Machine.cluster.x-k8s.io'],
    // A provisioned machine has yet to become a node.
    fields: { phase: { Provisioned: 'busy' } },
  },
  // https://github.com/kubernetes-sigs/cluster-api/blob/ae7ff047db/api/core/v1beta2/machinehealthcheck_types.go
  {
    kinds: ['MachineHealthCheck.cluster.x-k8s.io'],
    conditions: { 'RemediationAllowed=True': 'ready', 'RemediationAllowed=False': 'blocked' },
    fields: {},
    signals: healthCheckSignals,
    owns: false,
    fix: () => 'Repair or delete the unhealthy Machines: too many are down, so it does not replace them',
  },
  // https://github.com/kubernetes-sigs/cluster-api/blob/ae7ff047db/api/core/v1beta2/clusterclass_types.go
  {
    kinds: [
      ...kindsIn('cluster.x-k8s.io', 'ClusterClass', 'MachineDrainRule'),
      'ClusterResourceSetBinding.addons.cluster.x-k8s.io',
    ],
    configuration: true,
    // False only says that a newer API version exists.
    conditions: { RefVersionsUpToDate: 'ignore' },
  },
  {
    kinds: ['infrastructure', 'controlplane', 'bootstrap', 'addons'].map(
      (contract) => `*.${contract}.cluster.x-k8s.io`,
    ),
    read: ({ kind }) => (/(Template|Identity)$/.test(kind) ? EXISTS : undefined),
    signals: failureSignals,
    owns: false,
  },
  // https://github.com/kubernetes-sigs/cluster-api-operator/blob/46918b6571/internal/controller/healthcheck/healthcheck_controller.go
  // https://github.com/kubernetes-sigs/cluster-api-operator/blob/46918b6571/internal/controller/genericprovider_controller.go
  // https://github.com/kubernetes-sigs/cluster-api-operator/blob/46918b6571/api/v1alpha2/conditions_consts.go
  {
    kinds: ['*.operator.cluster.x-k8s.io'],
    // The generation of Ready stays behind for as long as the Deployment stays available.
    generation: 'lags',
    signals: providerSignals,
    amend: withProviderGeneration,
    conditions: {
      'PreflightCheckPassed=False/WaitingForCoreProviderReady': 'busy',
      'PreflightCheckPassed=False': 'blocked',
      'ProviderInstalled=False': 'error',
      Ready: 'ignore',
    },
    links: ({ body }, context) =>
      conditionOf(body, 'PreflightCheckPassed')?.reason === 'WaitingForCoreProviderReady'
        ? linksTo(context.all(CORE_PROVIDER, EVERYWHERE), 'explains')
        : [],
    fix: fixIn('Fix the reported error (providers need a working cert-manager), or correct the version'),
  },
]);
