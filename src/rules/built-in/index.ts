import type { Rule } from '../rule.ts';
import { apiServiceRule } from './cluster/api-service.ts';
import { crdRule } from './cluster/crd.ts';
import { namespaceRule } from './cluster/namespace.ts';
import { nodeRule } from './cluster/node.ts';
import { signingRequestRule } from './cluster/signing-request.ts';
import { webhookConfigurationRule } from './cluster/webhook-configuration.ts';
import { ingressRule } from './network/ingress.ts';
import { serviceRule } from './network/service.ts';
import { podRule } from './pod/pod.ts';
import { helmReleaseRule } from './releases/helm-release.ts';
import { releaseRule } from './releases/release.ts';
import { resourceClaimRule } from './scheduling/devices.ts';
import { volumeRule } from './storage/persistent-volume.ts';
import { pvcRule } from './storage/pvc.ts';
import { volumeAttachmentRule } from './storage/volume-attachment.ts';
import { cronJobRule } from './workloads/cron-job.ts';
import { daemonSetRule } from './workloads/daemon-set.ts';
import { deploymentRule } from './workloads/deployment.ts';
import { disruptionBudgetRule } from './workloads/disruption-budget.ts';
import { hpaRule } from './workloads/hpa.ts';
import { jobRule } from './workloads/job.ts';
import { replicaSetRule } from './workloads/replica-set.ts';
import { statefulSetRule } from './workloads/stateful-set.ts';

export const BUILT_IN_RULES: readonly Rule[] = [
  podRule,
  apiServiceRule,
  hpaRule,
  pvcRule,
  cronJobRule,
  daemonSetRule,
  crdRule,
  deploymentRule,
  disruptionBudgetRule,
  helmReleaseRule,
  ingressRule,
  jobRule,
  namespaceRule,
  nodeRule,
  releaseRule,
  replicaSetRule,
  resourceClaimRule,
  serviceRule,
  signingRequestRule,
  statefulSetRule,
  volumeAttachmentRule,
  volumeRule,
  webhookConfigurationRule,
];
