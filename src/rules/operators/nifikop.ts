import type { Resource } from '../../model/resource.ts';
import { at, fieldsAt, flagAt, listAt, textAt } from '../../model/untrusted.ts';
import { EXISTS } from '../built-in/plain.ts';
import type { KindConventions } from '../generic/conventions.ts';
import { refIn } from '../generic/references.ts';
import type { Signal } from '../generic/signal.ts';
import { fixIn, kindsIn, readyCount } from './parts/declaring.ts';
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

/** These report only the id that NiFi gave them. */
const hasId: KindConventions = { ...inCluster, fields: { id: { '*': 'ready' } } };

function updateSignals({ body }: Resource): Signal[] {
  const request = at(body, 'status', 'latestUpdateRequest');
  const text = textAt(request, 'failureReason');
  if (text) return [{ level: 'error', source: 'its last update failed', text }];
  const isRunning = request && !flagAt(request, 'complete') && !flagAt(request, 'notFound');
  return isRunning ? [{ level: 'busy', source: 'NiFi is updating its parameters' }] : [];
}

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
  // https://github.com/konpyutaika/nifikop/blob/b7fab3d630/internal/controller/nifidataflow_controller.go
  // https://github.com/konpyutaika/nifikop/blob/b7fab3d630/api/v1/common_types.go
  {
    ...inCluster,
    kinds: nifi('NifiDataflow'),
    // Ran is set only if the operator had to start something, so a flow that needed no stop stays InSync.
    fields: { state: { Ran: 'ready', InSync: 'ready', '*': 'busy' } },
    read: ({ body }) =>
      textAt(body, 'spec', 'syncMode') === 'never' && textAt(body, 'status', 'state')
        ? {
            state: 'working',
            reason: 'Idle',
            message: 'Was created in NiFi; with syncMode never, the operator leaves it alone',
          }
        : undefined,
  },
  { ...hasId, kinds: nifi('NifiUser', 'NifiUserGroup', 'NifiRegistryClient', 'NifiResource') },
  // https://github.com/konpyutaika/nifikop/blob/b7fab3d630/pkg/clientwrappers/parametercontext/parametercontext.go
  {
    ...hasId,
    kinds: nifi('NifiParameterContext'),
    signals: updateSignals,
    fix: fixIn('Fix the reported error in NiFi, or correct the parameters'),
  },
]);
