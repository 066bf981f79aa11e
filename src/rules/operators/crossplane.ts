import type { Resource } from '../../model/resource.ts';
import { at, textAt } from '../../model/untrusted.ts';
import { conditionOf } from '../conditions.ts';
import type { Signal } from '../generic/signal.ts';
import { fixIn, kindsIn } from './parts/declaring.ts';
import { operator } from './parts/operator.ts';

const PROVIDER_SETTINGS = ['ProviderConfig', 'ClusterProviderConfig', 'ProviderConfigUsage'];

/** Where the conditions have no generation, only this shows that they are about the package before. */
function packageSignals({ body }: Resource): Signal[] {
  const wanted = textAt(body, 'spec', 'package');
  const seen = textAt(body, 'status', 'currentIdentifier');
  return wanted && seen && wanted !== seen ? [{ level: 'busy', source: `it has not unpacked ${wanted}` }] : [];
}

/** A second controller sets up the claim, and writes no condition until it has succeeded. */
function claimSignals({ body }: Resource): Signal[] {
  const isAwaited = at(body, 'spec', 'claimNames') && conditionOf(body, 'Established') && !conditionOf(body, 'Offered');
  return isAwaited ? [{ level: 'unready', source: 'no Offered condition yet' }] : [];
}

// Claims, composites and managed resources can be in any group: see ../generic/crossplane.ts.
export const crossplane = operator('crossplane', [
  // https://github.com/crossplane/crossplane/blob/2d040d2daf/apis/pkg/v1/conditions.go
  // https://github.com/crossplane/crossplane/blob/2d040d2daf/internal/controller/pkg/manager/reconciler.go
  {
    kinds: kindsIn('pkg.crossplane.io', 'Provider', 'Configuration', 'Function'),
    requires: ['Installed', 'Healthy'],
    conditions: { 'Installed=False/InactivePackageRevision': 'paused' },
    signals: packageSignals,
    fix: fixIn('Correct the package, its version or its pull secret'),
  },
  // https://github.com/crossplane/crossplane/blob/2d040d2daf/internal/controller/pkg/runtime/reconciler.go
  {
    kinds: kindsIn('pkg.crossplane.io', 'ProviderRevision', 'FunctionRevision'),
    // A provider runs no pod until one of its kinds is activated.
    conditions: { 'RuntimeActive=False/AwaitingActivation': 'idle' },
  },
  // https://github.com/crossplane/crossplane/blob/2d040d2daf/apis/apiextensions/v1alpha1/conditions.go
  // https://github.com/crossplane/crossplane/blob/2d040d2daf/internal/controller/apiextensions/offered/reconciler.go
  {
    kinds: kindsIn('apiextensions.crossplane.io', 'CompositeResourceDefinition', 'ManagedResourceDefinition'),
    requires: ['Established'],
    conditions: { 'Established=True': 'ready', 'Established=False/InactiveManagedResource': 'idle' },
    signals: claimSignals,
    owns: false,
  },
  {
    kinds: [
      ...kindsIn('apiextensions.crossplane.io', 'Composition', 'CompositionRevision', 'EnvironmentConfig'),
      ...kindsIn('pkg.crossplane.io', 'DeploymentRuntimeConfig', 'ControllerConfig', 'ImageConfig', 'Lock'),
      ...PROVIDER_SETTINGS.flatMap((kind) => [`${kind}.*.crossplane.io`, `${kind}.*.upbound.io`]),
    ],
    configuration: true,
  },
]);
