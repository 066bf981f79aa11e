import { freshly, READY, reads, UNREPORTED } from './readings.ts';

reads('ClusterPolicy.kyverno.io', [
  [READY, 'Ready=True', { ...freshly('Ready=True'), autogen: { rules: [{ state: 'Failed' }] } }],
  [UNREPORTED, 'not said', undefined],
]);
