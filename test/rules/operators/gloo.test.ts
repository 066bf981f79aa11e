import { BLOCKED, BUSY, ERROR, READY, reads } from './readings.ts';

reads('VirtualService.gateway.solo.io', [
  [READY, 'state: 1', { state: 1 }],
  [BLOCKED, 'domain is taken', { statuses: { gloo: { state: 2, reason: 'domain is taken' } } }],
  [
    ERROR,
    'no upstream',
    { state: 'Accepted', subresourceStatuses: { proxy: { state: 'Warning', reason: 'no upstream' } } },
  ],
  [BUSY, 'Pending', { reportedBy: 'gloo' }],
]);
