import {
  BLOCKED,
  BUSY,
  ERROR,
  EXISTS,
  FAILED,
  freshly,
  IDLE,
  READY,
  RUNNING,
  reads,
  UNREADY,
  UNREPORTED,
} from './readings.ts';

const rolledOut = (availableReplicas) => ({
  availableReplicas,
  ...freshly('Progressing=True/NewReplicationControllerAvailable'),
});
reads('DeploymentConfig.apps.openshift.io', [
  [IDLE, '0 of 0', rolledOut(0), { spec: { replicas: 0 } }],
  [UNREADY, '1 of 2', rolledOut(1), { spec: { replicas: 2 } }],
  [BUSY, 'Progressing=Unknown', freshly('Available=True', 'Progressing=Unknown')],
  [FAILED, 'was cancelled', freshly('Progressing=False/RolloutCancelled: was cancelled')],
]);
reads('Build.build.openshift.io', [
  [RUNNING, 'Running', { phase: 'Running', ...freshly('Pending=False') }],
  [BLOCKED, 'no stream', { phase: 'New', reason: 'InvalidOutputReference', message: 'no stream' }],
  [FAILED, 'push refused', { phase: 'Failed', message: 'push refused' }],
]);
reads('ImageStream.image.openshift.io', [
  [ERROR, 'no such tag', { tags: [freshly('ImportSuccess=False: no such tag')] }],
  [EXISTS, 'configuration', { tags: [{ items: [{}], ...freshly('ImportSuccess=False') }] }],
]);
reads('ClusterOperator.config.openshift.io', [
  [READY, 'Available', freshly('Available=True', 'Upgradeable=False/AdminAckRequired')],
]);

const ROUTE = 'Route.route.openshift.io';
const taken = freshly('Admitted=False/HostAlreadyClaimed: an older route has it');
reads(ROUTE, [
  [READY, 'Admitted=True', { ingress: [taken, freshly('Admitted=True')] }],
  [BLOCKED, 'an older route has it', { ingress: [taken] }],
  [UNREPORTED, 'not said', { ingress: [] }],
]);

reads('MachineConfigPool.machineconfiguration.openshift.io', [
  [ERROR, 'ImageBuildDegraded', freshly('Updated=True', 'ImageBuildDegraded=True')],
]);
