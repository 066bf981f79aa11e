import { podRule } from '../pod/pod.ts';
import type { Rule } from '../rule.ts';
import { apiServiceRule } from './api-service.ts';
import { autoscalerRule } from './autoscaler.ts';
import { claimRule } from './claim.ts';
import { cronJobRule } from './cron-job.ts';
import { daemonSetRule } from './daemon-set.ts';
import { definitionRule } from './definition.ts';
import { deploymentRule } from './deployment.ts';
import { disruptionBudgetRule } from './disruption-budget.ts';
import { helmReleaseRule } from './helm-release.ts';
import { ingressRule } from './ingress.ts';
import { jobRule } from './job.ts';
import { namespaceRule } from './namespace.ts';
import { nodeRule } from './node.ts';
import { releaseRule } from './release.ts';
import { replicaSetRule } from './replica-set.ts';
import { serviceRule } from './service.ts';
import { signingRequestRule } from './signing-request.ts';
import { statefulSetRule } from './stateful-set.ts';
import { volumeRule } from './volume.ts';
import { webhookConfigurationRule } from './webhook-configuration.ts';

export const BUILT_IN_RULES: readonly Rule[] = [
  podRule,
  apiServiceRule,
  autoscalerRule,
  claimRule,
  cronJobRule,
  daemonSetRule,
  definitionRule,
  deploymentRule,
  disruptionBudgetRule,
  helmReleaseRule,
  ingressRule,
  jobRule,
  namespaceRule,
  nodeRule,
  releaseRule,
  replicaSetRule,
  serviceRule,
  signingRequestRule,
  statefulSetRule,
  volumeRule,
  webhookConfigurationRule,
];
