import { BUSY, ERROR, READY, reads, UNREADY } from './readings.ts';

const ELASTICSEARCH = 'Elasticsearch.elasticsearch.k8s.elastic.co';
const nodes = (count) => ({ spec: { nodeSets: [{ count }] } });
reads(ELASTICSEARCH, [
  [READY, 'Ready', { phase: 'Ready', health: 'yellow', availableNodes: 1 }, nodes(1)],
  [UNREADY, 'yellow', { phase: 'Ready', health: 'yellow', availableNodes: 3 }, nodes(3)],
  [UNREADY, '2 of 3', { phase: 'Ready', health: 'green', availableNodes: 2 }, nodes(3)],
  [BUSY, 'ApplyingChanges', { phase: 'ApplyingChanges', health: 'red' }, nodes(3)],
]);

reads('Logstash.logstash.k8s.elastic.co', [
  [ERROR, 'shop/search is Failed', { health: 'green', elasticsearchAssociationsStatus: { 'shop/search': 'Failed' } }],
]);
