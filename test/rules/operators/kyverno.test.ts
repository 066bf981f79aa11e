import { ERROR, freshly, READY, reads, UNREADY, UNREPORTED } from './readings.ts';

reads('ClusterPolicy.kyverno.io', [
  [READY, 'Ready=True', { ...freshly('Ready=True'), autogen: { rules: [{ state: 'Failed' }] } }],
  [UNREPORTED, 'not said', undefined],
]);

reads('ClusterPolicy.kyverno.io', [[UNREADY, 'Not Ready', freshly('Ready=False/Failed: Not Ready')]]);
const reported = (ready, ...texts) => ({ conditionStatus: { ready, ...freshly(...texts) } });
reads('ValidatingPolicy.policies.kyverno.io', [
  [READY, 'ready: true', reported(true, 'WebhookConfigured=True')],
  [UNREADY, 'not configured', reported(false, 'WebhookConfigured=False/Failed: not configured')],
  [ERROR, 'missing permissions', reported(false, 'RBACPermissionsGranted=False/Failed: missing permissions')],
]);
