import { textAt } from '../../model/untrusted.ts';
import { kindsIn } from './parts/declaring.ts';
import { operator } from './parts/operator.ts';

/** Kinds that only configure something else, and have no health beyond a refusal. */
export const configuration = operator('configuration', [
  {
    kinds: [
      '*.crd.projectcalico.org',
      '*.projectcalico.org',
      '*.metallb.io',
      '*.policy.linkerd.io',
      'ServiceProfile.linkerd.io',
      'NetworkAttachmentDefinition.k8s.cni.cncf.io',
      'VolumeSnapshotClass.snapshot.storage.k8s.io',
      'VolumeGroupSnapshotClass.groupsnapshot.storage.k8s.io',
      '*.secrets-store.csi.x-k8s.io',
      'DNSEndpoint.externaldns.k8s.io',
      '*.elbv2.k8s.aws',
      'ENIConfig.crd.k8s.amazonaws.com',
      'SecurityGroupPolicy.vpcresources.k8s.aws',
      'BackendConfig.cloud.google.com',
      'FrontendConfig.networking.gke.io',
      'EnvoyProxy.gateway.envoyproxy.io',
      'ClusterTrustBundle.certificates.k8s.io',
      'Schedule.astra.netapp.io',
      ...kindsIn('resource.k8s.io', 'DeviceClass', 'ResourceClaimTemplate', 'ResourceSlice'),
    ],
    configuration: true,
    fields: {},
  },
  // https://github.com/metallb/metallb/blob/7938d3f89b/api/v1beta1/configurationstate_types.go
  {
    kinds: ['ConfigurationState.metallb.io'],
    configuration: true,
    conditions: { '*': 'ignore' },
    fields: { result: { Valid: 'ready', Invalid: 'blocked', Unknown: 'busy' } },
    explanation: ({ body }) => textAt(body, 'status', 'errorSummary'),
    fix: () => 'Correct the MetalLB object that the error names',
  },
  // https://github.com/cilium/cilium/blob/00b34c01e3/pkg/k8s/apis/cilium.io/v2/cnp_types.go
  {
    kinds: ['*.cilium.io'],
    configuration: true,
    // Other conditions carry counts of addresses, with the status Unknown.
    conditions: { 'Valid=False': 'blocked', 'cilium.io/PoolConflict=True': 'blocked', '*': 'ignore' },
    fields: {},
  },
  // https://github.com/Kong/kubernetes-configuration/blob/b6e8d4f7c4/api/configuration/v1/kongplugin_types.go
  {
    kinds: ['*.configuration.konghq.com'],
    configuration: true,
    // The definitions default to Unknown, which stays on what no route uses.
    conditions: { 'Programmed=False': 'error', '*': 'ignore' },
    generation: 'lags',
    fields: {},
  },
  // https://github.com/kubernetes/autoscaler/blob/55c37cd5eb/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1/types.go
  {
    kinds: kindsIn('autoscaling.k8s.io', 'VerticalPodAutoscaler', 'VerticalPodAutoscalerCheckpoint'),
    configuration: true,
    // It has no recommendation for as long as its target is idle.
    conditions: { 'ConfigUnsupported=True': 'blocked', '*': 'ignore' },
    generation: 'lags',
    fields: {},
  },
]);
