import { expect, test } from 'vitest';
import { made } from '../../support/objects.ts';
import { BLOCKED, EXISTS, freshly, judge, reads } from './readings.ts';

test.each([
  'Middleware.traefik.containo.us',
  'AuthorizationPolicy.security.istio.io',
  'GlobalNetworkPolicy.crd.projectcalico.org',
  'CiliumNetworkPolicy.cilium.io',
  'IPAddressPool.metallb.io',
  'VolumeSnapshotClass.snapshot.storage.k8s.io',
  'SecretProviderClass.secrets-store.csi.x-k8s.io',
  'Pipeline.tekton.dev',
  'OperatorGroup.operators.coreos.com',
  'SecurityContextConstraints.security.openshift.io',
  'VirtualMachineInstancetype.instancetype.kubevirt.io',
  'PolicyException.kyverno.io',
  'Assign.mutations.gatekeeper.sh',
  'Instrumentation.opentelemetry.io',
  'DeviceClass.resource.k8s.io',
  'ResourceClaim.resource.k8s.io',
  'EnvoyProxy.gateway.envoyproxy.io',
])('%s needs no status', (type) => {
  expect(judge(made(type))).toMatchObject({ status: 'Healthy', reason: 'Exists' });
});

reads('CiliumNetworkPolicy.cilium.io', [[BLOCKED, 'bad port', freshly('Valid=False: bad port')]]);
reads('CiliumLoadBalancerIPPool.cilium.io', [
  [EXISTS, 'configuration', freshly('cilium.io/IPsAvailable=Unknown/noreason: 14')],
]);
reads('KongPlugin.configuration.konghq.com', [[EXISTS, 'configuration', freshly('Programmed=Unknown/Pending')]]);
reads('VerticalPodAutoscaler.autoscaling.k8s.io', [
  [EXISTS, 'configuration', freshly('RecommendationProvided=False/NoPodsMatched')],
  [BLOCKED, 'no target', freshly('ConfigUnsupported=True: no target')],
]);

reads('ConfigurationState.metallb.io', [
  [BLOCKED, 'pools overlap', { result: 'Invalid', errorSummary: 'pools overlap' }],
]);
