import { stated } from '../../support/objects.ts';
import { BLOCKED, BUSY, reads } from './readings.ts';

const PROXY = 'HTTPProxy.projectcontour.io';
const invalid = stated('Valid=False/ErrorPresent: see errors', 5, { errors: [{ message: 'no Secret tls' }] });
reads(PROXY, [
  [BLOCKED, 'no Secret tls', { currentStatus: 'invalid', conditions: [invalid] }],
  [BUSY, 'NotReconciled', { currentStatus: 'NotReconciled' }],
]);
