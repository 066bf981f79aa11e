import { fixIn, kindsIn } from './parts/declaring.ts';
import { operator } from './parts/operator.ts';

const PROVIDER_SETTINGS = ['ProviderConfig', 'ClusterProviderConfig', 'ProviderConfigUsage'];

// Claims, composites and managed resources can be in any group: see ../generic/crossplane.ts.
export const crossplane = operator('crossplane', [
  // https://github.com/crossplane/crossplane/blob/2d040d2daf/apis/pkg/v1/conditions.go
  {
    kinds: kindsIn('pkg.crossplane.io', 'Provider', 'Configuration', 'Function'),
    requires: ['Installed', 'Healthy'],
    conditions: { 'Installed=False/InactivePackageRevision': 'paused' },
    fix: fixIn('Correct the package, its version or its pull secret'),
  },
  // https://github.com/crossplane/crossplane/blob/2d040d2daf/internal/controller/pkg/runtime/reconciler.go
  {
    kinds: kindsIn('pkg.crossplane.io', 'ProviderRevision', 'FunctionRevision'),
    // A provider runs no pod until one of its kinds is activated.
    conditions: { 'RuntimeActive=False/AwaitingActivation': 'idle' },
  },
  // https://github.com/crossplane/crossplane/blob/2d040d2daf/apis/apiextensions/v1alpha1/conditions.go
  {
    kinds: kindsIn('apiextensions.crossplane.io', 'CompositeResourceDefinition', 'ManagedResourceDefinition'),
    requires: ['Established'],
    conditions: { 'Established=True': 'ready', 'Established=False/InactiveManagedResource': 'idle' },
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
