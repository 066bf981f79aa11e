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
      'Schedule.astra.netapp.io',
      ...kindsIn('resource.k8s.io', 'DeviceClass', 'ResourceClaim', 'ResourceClaimTemplate', 'ResourceSlice'),
    ],
    configuration: true,
    fields: {},
  },
  {
    kinds: ['*.cilium.io'],
    configuration: true,
    // Other conditions carry counts of addresses, with the status Unknown.
    conditions: { 'Valid=False': 'blocked', 'cilium.io/PoolConflict=True': 'blocked', '*': 'ignore' },
    fields: {},
  },
  {
    kinds: ['*.configuration.konghq.com'],
    configuration: true,
    // The definitions default to Unknown, which stays on what no route uses.
    conditions: { 'Programmed=False': 'error', '*': 'ignore' },
    generation: 'lags',
    fields: {},
  },
  {
    kinds: kindsIn('autoscaling.k8s.io', 'VerticalPodAutoscaler', 'VerticalPodAutoscalerCheckpoint'),
    configuration: true,
    // It has no recommendation for as long as its target is idle.
    conditions: { 'ConfigUnsupported=True': 'blocked', '*': 'ignore' },
    generation: 'lags',
    fields: {},
  },
]);
