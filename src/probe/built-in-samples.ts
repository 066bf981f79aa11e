import type { Fields } from '../model/untrusted.ts';
import { PROBE_NAME } from './sample.ts';

const matchLabels = { app: PROBE_NAME };

/** Meets the restricted Pod Security Standard, which is enforced ahead of validating webhooks. */
const POD_SPEC = {
  securityContext: { runAsNonRoot: true, seccompProfile: { type: 'RuntimeDefault' } },
  containers: [
    {
      name: 'probe',
      image: 'probe.invalid/probe:1',
      securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: ['ALL'] } },
    },
  ],
};
const WORKLOAD = { selector: { matchLabels }, template: { metadata: { labels: matchLabels }, spec: POD_SPEC } };
const JOB_SPEC = { template: { spec: { ...POD_SPEC, restartPolicy: 'Never' } } };

/** The least that the API server accepts of its own kinds, by kind key. For a webhook that takes many, the first is sent. */
export const BUILT_IN_SAMPLES = new Map<string, Fields>([
  ['ConfigMap', {}],
  ['ServiceAccount', {}],
  ['Secret', {}],
  ['Namespace', {}],
  ['Pod', { spec: POD_SPEC }],
  ['Service', { spec: { ports: [{ port: 80 }] } }],
  ['PersistentVolumeClaim', { spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Mi' } } } }],
  ['Deployment.apps', { spec: WORKLOAD }],
  ['ReplicaSet.apps', { spec: WORKLOAD }],
  ['DaemonSet.apps', { spec: WORKLOAD }],
  ['StatefulSet.apps', { spec: { ...WORKLOAD, serviceName: PROBE_NAME } }],
  ['Job.batch', { spec: JOB_SPEC }],
  ['CronJob.batch', { spec: { schedule: '0 0 1 1 *', jobTemplate: { spec: JOB_SPEC } } }],
  ['Ingress.networking.k8s.io', { spec: { rules: [{ host: 'probe.invalid' }] } }],
  ['NetworkPolicy.networking.k8s.io', { spec: { podSelector: { matchLabels } } }],
  ['PodDisruptionBudget.policy', { spec: { selector: { matchLabels }, maxUnavailable: 1 } }],
  ['Role.rbac.authorization.k8s.io', {}],
]);
