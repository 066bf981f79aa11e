import type { Rule } from '../rule.ts';
import { argoCd } from './argo-cd.ts';
import { argoRollouts } from './argo-rollouts.ts';
import { argoWorkflows } from './argo-workflows.ts';
import { certManager } from './cert-manager.ts';
import { cloudnativePg } from './cloudnative-pg.ts';
import { clusterApi } from './cluster-api.ts';
import { configuration } from './configuration.ts';
import { confluent } from './confluent.ts';
import { contour } from './contour.ts';
import { crossplane } from './crossplane.ts';
import { elastic } from './elastic.ts';
import { externalSecrets } from './external-secrets.ts';
import { flagger } from './flagger.ts';
import { flink } from './flink.ts';
import { flux } from './flux.ts';
import { gatewayApi } from './gateway-api.ts';
import { githubRunners } from './github-runners.ts';
import { gitopsPromoter } from './gitops-promoter.ts';
import { gloo } from './gloo.ts';
import { istio } from './istio.ts';
import { karpenter } from './karpenter.ts';
import { keda } from './keda.ts';
import { kiali } from './kiali.ts';
import { knative } from './knative.ts';
import { kruise } from './kruise.ts';
import { kubevirt } from './kubevirt.ts';
import { kudo } from './kudo.ts';
import { minio } from './minio.ts';
import { nifikop } from './nifikop.ts';
import { olm } from './olm.ts';
import { openTelemetry } from './open-telemetry.ts';
import { openshift } from './openshift.ts';
import { percona } from './percona.ts';
import { gatekeeper, kyverno } from './policy-engines.ts';
import { prometheus } from './prometheus.ts';
import { rabbitmq } from './rabbitmq.ts';
import { sealedSecrets } from './sealed-secrets.ts';
import { secretSync } from './secret-sync.ts';
import { spark } from './spark.ts';
import { strimzi } from './strimzi.ts';
import { tekton } from './tekton.ts';
import { traefik } from './traefik.ts';
import { velero } from './velero.ts';

// biome-ignore format: one operator a line, in order
export const CATALOGUE: readonly Rule[] = [
  ...argoCd,
  ...argoRollouts,
  ...argoWorkflows,
  ...certManager,
  ...cloudnativePg,
  ...clusterApi,
  ...configuration,
  ...confluent,
  ...contour,
  ...crossplane,
  ...elastic,
  ...externalSecrets,
  ...flagger,
  ...flink,
  ...flux,
  ...gatekeeper,
  ...gatewayApi,
  ...githubRunners,
  ...gitopsPromoter,
  ...gloo,
  ...istio,
  ...karpenter,
  ...keda,
  ...kiali,
  ...knative,
  ...kruise,
  ...kubevirt,
  ...kudo,
  ...kyverno,
  ...minio,
  ...nifikop,
  ...olm,
  ...openshift,
  ...openTelemetry,
  ...percona,
  ...prometheus,
  ...rabbitmq,
  ...sealedSecrets,
  ...secretSync,
  ...spark,
  ...strimzi,
  ...tekton,
  ...traefik,
  ...velero,
];
