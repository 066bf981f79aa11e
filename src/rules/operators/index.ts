import type { Rule } from '../rule.ts';
import { argoCd } from './argo-cd.ts';
import { argoRollouts } from './argo-rollouts.ts';
import { argoWorkflows } from './argo-workflows.ts';
import { certManager } from './cert-manager.ts';
import { clusterApi } from './cluster-api.ts';
import { crossplane } from './crossplane.ts';
import { elastic } from './elastic.ts';
import { externalSecrets } from './external-secrets.ts';
import { flux } from './flux.ts';
import { gatewayApi } from './gateway-api.ts';
import { keda } from './keda.ts';
import { kiali } from './kiali.ts';
import { kudo } from './kudo.ts';
import { prometheus } from './prometheus.ts';
import { sealedSecrets } from './sealed-secrets.ts';

// biome-ignore format: one operator a line, in order
export const CATALOGUE: readonly Rule[] = [
  ...argoCd,
  ...argoRollouts,
  ...argoWorkflows,
  ...certManager,
  ...clusterApi,
  ...crossplane,
  ...elastic,
  ...externalSecrets,
  ...flux,
  ...gatewayApi,
  ...keda,
  ...kiali,
  ...kudo,
  ...prometheus,
  ...sealedSecrets,
];
