import { textAt } from '../../model/untrusted.ts';
import { fixIn } from './parts/declaring.ts';
import { operator } from './parts/operator.ts';

export const minio = operator('minio', [
  // https://github.com/minio/operator/blob/0ee2c25467/pkg/controller/main-controller.go
  // https://github.com/minio/operator/blob/0ee2c25467/pkg/apis/minio.min.io/v2/types.go
  {
    kinds: ['Tenant.minio.min.io'],
    // Any other state is a step under way or an error's text, and is read by its words.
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
    explanation: ({ body }) =>
      textAt(body, 'status', 'currentState') === 'Initialized' ? textAt(body, 'status', 'healthMessage') : undefined,
    fix: fixIn('Correct the pools or the configuration Secret'),
  },
  { kinds: ['PolicyBinding.sts.min.io'], configuration: true, fields: {} },
]);
