import { BUSY, EXISTS, READY, reads, UNREADY, UNREPORTED } from './readings.ts';

const nodes = (state, node) => ({
  state,
  nodesState: { 1: { podIsReady: true, configurationState: 'ConfigInSync', ...node } },
});
reads('NifiCluster.nifi.konpyutaika.com', [
  [READY, '1 of 1 node', nodes('ClusterReconciling')],
  [UNREADY, '0 of 1 node', nodes('ClusterRunning', { podIsReady: false })],
  [BUSY, 'ConfigOutOfSync', nodes('ClusterRunning', { configurationState: 'ConfigOutOfSync' })],
  [BUSY, 'ClusterInitialized', nodes('ClusterInitialized')],
  [EXISTS, 'configuration', undefined, { spec: { type: 'external' } }],
]);
reads('NifiDataflow.nifi.orange.com', [
  [READY, 'Ran', { state: 'Ran' }],
  [BUSY, 'Created', { state: 'Created' }],
]);
reads('NifiUser.nifi.konpyutaika.com', [
  [READY, 'id', { id: 'a1' }],
  [UNREPORTED, 'not said', { id: '' }],
]);

reads('NifiDataflow.nifi.konpyutaika.com', [
  [READY, 'InSync', { state: 'InSync' }],
  [UNREPORTED, 'not said', undefined, { spec: { syncMode: 'never' } }],
]);
reads('NifiParameterContext.nifi.konpyutaika.com', [
  [BUSY, 'updating', { id: 'a', latestUpdateRequest: { complete: false } }],
  [READY, 'id: a', { id: 'a', latestUpdateRequest: { complete: true, failureReason: '' } }],
]);
