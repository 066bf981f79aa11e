import { kindOf } from '../../graph/kind.ts';
import type { Resource } from '../../model/resource.ts';
import { at, numberAt, textAt } from '../../model/untrusted.ts';
import { EXISTS } from '../built-in/plain.ts';
import { conditionOf } from '../conditions.ts';
import { type Link, linksTo } from '../finding.ts';
import type { KindConventions } from '../generic/conventions.ts';
import { refIn } from '../generic/references.ts';
import type { Signal } from '../generic/signal.ts';
import { EVERYWHERE } from '../rule.ts';
import { fixIn, kindsIn } from './parts/declaring.ts';
import { operator } from './parts/operator.ts';

const CORE_PROVIDER = kindOf('operator.cluster.x-k8s.io/v1alpha2', 'CoreProvider');

/** By Cluster API's contract, these fields are set only for a failure that needs someone to act. */
function failureSignals({ body }: Resource): Signal[] {
  const text = textAt(body, 'status', 'failureMessage') ?? textAt(body, 'status', 'failureReason');
  return text ? [{ level: 'failed', source: 'failureMessage is set', text }] : [];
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

const lifecycle: KindConventions = {
  // It fails until the control plane is up, and Available sums it up.
  conditions: { RemoteConnectionProbe: 'ignore' },
  signals: failureSignals,
  links: providerLinks,
};

function healthCheckSignals({ body }: Resource): Signal[] {
  const expected = numberAt(body, 'status', 'expectedMachines');
  const healthy = numberAt(body, 'status', 'currentHealthy') ?? 0;
  if (expected === undefined) return [];
  return [
    { level: healthy < expected ? 'unhealthy' : 'ready', source: `${healthy} of ${expected} machines are healthy` },
  ];
}

export const clusterApi = operator('cluster-api', [
  {
    ...lifecycle,
    kinds: kindsIn('cluster.x-k8s.io', 'Cluster', 'MachineDeployment', 'MachineSet', 'MachinePool'),
  },
  {
    ...lifecycle,
    kinds: ['Machine.cluster.x-k8s.io'],
    // A provisioned machine has yet to become a node.
    fields: { phase: { Provisioned: 'busy' } },
  },
  {
    kinds: ['MachineHealthCheck.cluster.x-k8s.io'],
    conditions: { 'RemediationAllowed=True': 'ready', 'RemediationAllowed=False': 'blocked' },
    fields: {},
    signals: healthCheckSignals,
    owns: false,
    fix: () => 'Repair or delete the unhealthy Machines: too many are down, so it does not replace them',
  },
  {
    kinds: ['ClusterClass.cluster.x-k8s.io', 'ClusterResourceSetBinding.addons.cluster.x-k8s.io'],
    configuration: true,
  },
  {
    kinds: ['infrastructure', 'controlplane', 'bootstrap', 'addons'].map(
      (contract) => `*.${contract}.cluster.x-k8s.io`,
    ),
    read: ({ kind }) => (/(Template|Identity)$/.test(kind) ? EXISTS : undefined),
    signals: failureSignals,
    owns: false,
  },
  {
    kinds: ['*.operator.cluster.x-k8s.io'],
    // Installed only means that its manifests were applied. Ready follows its Deployment, which serves its webhooks.
    requires: ['Ready'],
    conditions: {
      'PreflightCheckPassed=False/WaitingForCoreProviderReady': 'busy',
      'PreflightCheckPassed=False': 'blocked',
      'ProviderInstalled=False': 'error',
      'Ready=False': 'unready',
    },
    links: ({ body }, context) =>
      conditionOf(body, 'PreflightCheckPassed')?.reason === 'WaitingForCoreProviderReady'
        ? linksTo(context.all(CORE_PROVIDER, EVERYWHERE), 'explains')
        : [],
    fix: fixIn('Fix the reported error (providers need a working cert-manager), or correct the version'),
  },
]);
