import { FAILED, freshly, PAUSED, READY, RUNNING, reads } from './readings.ts';

reads('Canary.flagger.app', [
  [READY, 'Initialized', { phase: 'Initialized' }],
  [RUNNING, 'Progressing', { phase: 'Progressing' }],
  [PAUSED, 'WaitingPromotion', { phase: 'WaitingPromotion' }],
  [FAILED, 'analysis failed', { phase: 'Failed', ...freshly('Promoted=False: analysis failed') }],
]);
