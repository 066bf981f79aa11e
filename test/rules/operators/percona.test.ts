import { HOUR, stated } from '../../support/objects.ts';
import { BUSY, ERROR, PAUSED, READY, reads } from './readings.ts';

const history = [
  stated('error=True/ErrorReconcile: yesterday', 24 * HOUR),
  stated('paused=True', 2 * HOUR),
  stated('ready=True'),
];
const now = (state, text) => ({ state, conditions: [...history, stated(text, 5)] });
reads('PerconaXtraDBCluster.pxc.percona.com', [
  [READY, 'state: ready', { state: 'ready', conditions: history }],
  [BUSY, 'initializing', now('initializing', 'initializing=True')],
  [ERROR, 'today', now('error', 'error=True/ErrorReconcile: today')],
  [PAUSED, 'paused', now('paused', 'paused=True')],
]);
