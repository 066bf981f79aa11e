import type { Resource } from '../../model/resource.ts';
import { textAt } from '../../model/untrusted.ts';
import type { Signal } from '../generic/signal.ts';
import { fixIn } from './parts/declaring.ts';
import { operator } from './parts/operator.ts';

/** A state that is no step is an error's text, often with no word of failure. The health colour stays as it was. */
function refusalSignals({ body }: Resource): Signal[] {
  const state = textAt(body, 'status', 'currentState');
  if (!state || /^(Initialized|Ready|Provisioning|Waiting|Updating|Restarting)\b/.test(state)) return [];
  // Any other may be a step of a version that we do not know.
  return [{ level: /\b(must|cannot|can't)\b/i.test(state) ? 'error' : 'unready', source: `currentState: ${state}` }];
}

export const minio = operator('minio', [
  // https://github.com/minio/operator/blob/0ee2c25467/pkg/controller/main-controller.go
  // https://github.com/minio/operator/blob/0ee2c25467/pkg/apis/minio.min.io/v2/types.go
  {
    kinds: ['Tenant.minio.min.io'],
    fields: {
      currentState: {
        Initialized: 'ready',
        'Statefulset not controlled by operator': 'blocked',
        'Another MinIO Tenant already exists in the namespace': 'blocked',
        'Tenant credentials are not set properly': 'blocked',
        'Pool Decommissioning Not Allowed': 'blocked',
        'Different versions across MinIO Pools': 'blocked',
      },
      // Yellow has lost drives, but can still be written to.
      healthStatus: { green: 'ready', yellow: 'unready', red: 'unhealthy' },
    },
    signals: refusalSignals,
    explanation: ({ body }) =>
      textAt(body, 'status', 'currentState') === 'Initialized' ? textAt(body, 'status', 'healthMessage') : undefined,
    fix: fixIn('Correct the pools or the configuration Secret'),
  },
  { kinds: ['PolicyBinding.sts.min.io'], configuration: true, fields: {} },
]);
