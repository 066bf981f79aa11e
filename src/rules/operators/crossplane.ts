import { fixIn, kindsIn } from './parts/declaring.ts';
import { operator } from './parts/operator.ts';

const PROVIDER_SETTINGS = ['ProviderConfig', 'ClusterProviderConfig', 'ProviderConfigUsage'];

// Claims, composites and managed resources can be in any group: see ../generic/crossplane.ts.
export const crossplane = operator('crossplane', [
  {
    kinds: kindsIn('pkg.crossplane.io', 'Provider', 'Configuration', 'Function'),
    requires: ['Installed', 'Healthy'],
    fix: fixIn('Correct the package, its version or its pull secret'),
  },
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
