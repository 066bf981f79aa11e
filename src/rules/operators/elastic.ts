import type { Resource } from '../../model/resource.ts';
import { at, fieldsAt, listAt, numberAt } from '../../model/untrusted.ts';
import type { KindConventions } from '../generic/conventions.ts';
import { refIn } from '../generic/references.ts';
import type { Signal } from '../generic/signal.ts';
import { annotationPause } from './parts/declaring.ts';
import { operator } from './parts/operator.ts';

function nodeSignals({ body }: Resource): Signal[] {
  const sets = listAt(body, 'spec', 'nodeSets').map((set) => numberAt(set, 'count') ?? 0);
  const inSets = sets.length > 0 ? sets.reduce((sum, amount) => sum + amount) : undefined;
  const wanted = inSets ?? numberAt(body, 'status', 'expectedNodes') ?? numberAt(body, 'spec', 'count');
  if (wanted === undefined || Object.keys(fieldsAt(body, 'status')).length === 0) return [];
  const available = numberAt(body, 'status', 'availableNodes') ?? 0;
  return [{ level: available < wanted ? 'unready' : 'ready', source: `${available} of ${wanted} nodes available` }];
}

/** Yellow lacks only copies of shards, which one node alone has nowhere to put. */
function replicaSignals({ body }: Resource): Signal[] {
  if (at(body, 'status', 'health') !== 'yellow') return [];
  return [{ level: numberAt(body, 'status', 'availableNodes') === 1 ? 'ready' : 'unready', source: 'health: yellow' }];
}

const ASSOCIATION = { Pending: 'busy', Failed: 'error', '*': 'ignore' } as const;

/** Agents and Logstash can write to several clusters. */
function associationSignals({ body }: Resource): Signal[] {
  return Object.entries(fieldsAt(body, 'status', 'elasticsearchAssociationsStatus')).flatMap(([cluster, state]) =>
    state === 'Pending' || state === 'Failed'
      ? [{ level: ASSOCIATION[state], source: `its association with ${cluster} is ${state}` }]
      : [],
  );
}

/** These are red whenever no pod is available, as on every first start. */
const application: KindConventions = {
  fields: {
    health: { green: 'ready', yellow: 'unready', red: 'unhealthy', '*': 'unknown' },
    associationStatus: ASSOCIATION,
    elasticsearchAssociationStatus: ASSOCIATION,
    kibanaAssociationStatus: ASSOCIATION,
    fleetServerAssociationStatus: ASSOCIATION,
  },
  signals: (resource) => [...nodeSignals(resource), ...associationSignals(resource)],
  pausedBy: (resource) =>
    annotationPause(resource, {
      'eck.k8s.elastic.co/managed': 'false',
      'eck.k8s.elastic.co/pause-orchestration': 'true',
    }),
};

export const elastic = operator('elastic', [
  // https://github.com/elastic/cloud-on-k8s/blob/7b93383d8e/pkg/apis/elasticsearch/v1/status.go
  // https://github.com/elastic/cloud-on-k8s/blob/7b93383d8e/pkg/controller/common/pause_orchestration.go
  {
    ...application,
    kinds: ['Elasticsearch.elasticsearch.k8s.elastic.co'],
    signals: (cluster) => [...nodeSignals(cluster), ...replicaSignals(cluster)],
    conditions: { 'ReconciliationComplete=False': 'busy', '*': 'ignore' },
    fields: {
      health: { green: 'ready', yellow: 'ignore', red: 'unhealthy', '*': 'unready' },
      phase: { Ready: 'ready', ApplyingChanges: 'busy', MigratingData: 'busy', Stalled: 'blocked', Invalid: 'failed' },
    },
  },
  // https://github.com/elastic/cloud-on-k8s/blob/7b93383d8e/pkg/apis/agent/v1alpha1/agent_types.go
  {
    ...application,
    kinds: [
      'Kibana.kibana.k8s.elastic.co',
      'ApmServer.apm.k8s.elastic.co',
      'Beat.beat.k8s.elastic.co',
      'Agent.agent.k8s.elastic.co',
      'Logstash.logstash.k8s.elastic.co',
      'EnterpriseSearch.enterprisesearch.k8s.elastic.co',
      'ElasticMapsServer.maps.k8s.elastic.co',
    ],
    dependencies: ({ body, namespace }) =>
      [at(body, 'spec', 'elasticsearchRef'), ...listAt(body, 'spec', 'elasticsearchRefs')].flatMap((cluster) =>
        refIn(cluster, { apiVersion: 'elasticsearch.k8s.elastic.co/v1', kind: 'Elasticsearch', namespace }),
      ),
  },
]);
