import type { Resource } from '../../model/resource.ts';
import { at, fieldsAt, flagAt, listAt, textAt } from '../../model/untrusted.ts';
import { EXISTS } from '../built-in/plain.ts';
import type { KindConventions } from '../generic/conventions.ts';
import { refIn } from '../generic/references.ts';
import type { Signal } from '../generic/signal.ts';
import { kindsIn, readyCount } from './parts/declaring.ts';
import { operator } from './parts/operator.ts';

const nifi = (...kinds: string[]): string[] =>
  ['nifi.konpyutaika.com', 'nifi.orange.com'].flatMap((group) => kindsIn(group, ...kinds));

function nodeSignals({ body }: Resource): Signal[] {
  if (textAt(body, 'status', 'state') === undefined) return [];
  const nodes = Object.entries(fieldsAt(body, 'status', 'nodesState'));
  const ready = nodes.filter(([, node]) => flagAt(node, 'podIsReady')).length;
  const changing = nodes.flatMap(([id, node]): Signal[] => {
    const steps = [textAt(node, 'configurationState'), textAt(node, 'gracefulActionState', 'actionState')];
    const step = steps.find((state) => /(OutOfSync|Required|Running)$/.test(state ?? ''));
    return step ? [{ level: 'busy', source: `node ${id}: ${step}` }] : [];
  });
  return [readyCount(ready, Math.max(nodes.length, listAt(body, 'spec', 'nodes').length), 'node'), ...changing];
}

const inCluster: KindConventions = {
  owns: false,
  dependencies: ({ apiVersion, namespace, body }) =>
    refIn(at(body, 'spec', 'clusterRef'), { apiVersion, kind: 'NifiCluster', namespace }),
};

export const nifikop = operator('nifikop', [
  {
    kinds: nifi('NifiCluster'),
    read: ({ body }) => (textAt(body, 'spec', 'type') === 'external' ? EXISTS : undefined),
    // Every pass of the operator goes through ClusterReconciling, so the nodes decide.
    fields: {
      state: { ClusterRunning: 'ready', ClusterReconciling: 'ignore', NifiClusterNoNodes: 'idle', '*': 'busy' },
    },
    signals: nodeSignals,
  },
  { ...inCluster, kinds: nifi('NifiDataflow'), fields: { state: { Ran: 'ready', '*': 'busy' } } },
  {
    ...inCluster,
    kinds: nifi('NifiUser', 'NifiUserGroup', 'NifiRegistryClient', 'NifiParameterContext'),
    // All that these report is the id that NiFi gave them.
    fields: { id: { '*': 'ready' } },
  },
]);
