import { operator } from '../custom/operator.ts';
import { fixIn } from './parts/declaring.ts';

const PROVIDER_SETTINGS = ['ProviderConfig', 'ClusterProviderConfig', 'ProviderConfigUsage'];

// Claims, composites and managed resources can be in any group: see ../custom/crossplane.ts.
export const crossplane = operator('crossplane', [
  {
    kinds: ['Provider', 'Configuration', 'Function'].map((kind) => `${kind}.pkg.crossplane.io`),
    requires: ['Installed', 'Healthy'],
    fix: fixIn('Correct the package, its version or its pull secret'),
  },
  {
    kinds: ['CompositeResourceDefinition.apiextensions.crossplane.io'],
    requires: ['Established'],
    conditions: { 'Established=True': 'ready' },
    owns: false,
  },
  {
    kinds: [
      ...['Composition', 'CompositionRevision', 'EnvironmentConfig'].map(
        (kind) => `${kind}.apiextensions.crossplane.io`,
      ),
      ...['DeploymentRuntimeConfig', 'ControllerConfig', 'ImageConfig', 'Lock'].map(
        (kind) => `${kind}.pkg.crossplane.io`,
      ),
      ...PROVIDER_SETTINGS.flatMap((kind) => [`${kind}.*.crossplane.io`, `${kind}.*.upbound.io`]),
    ],
    configuration: true,
  },
]);
