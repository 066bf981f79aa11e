import { kindOf } from '../../graph/kind.ts';
import type { Ref } from '../../model/ref.ts';
import type { Resource } from '../../model/resource.ts';
import { at, flagAt, listAt, numberAt, textAt } from '../../model/untrusted.ts';
import { count } from '../../model/wording.ts';
import { EXISTS } from '../built-in/plain.ts';
import { conditionOf } from '../conditions.ts';
import { asParts, linksTo } from '../finding.ts';
import { kubectlOn } from '../fixes.ts';
import { conditionSignal } from '../generic/condition-signals.ts';
import type { KindConventions } from '../generic/conventions.ts';
import { pausedBy } from '../generic/pause.ts';
import { refIn } from '../generic/references.ts';
import type { Signal, SignalLevel } from '../generic/signal.ts';
import { fixIn, kindsIn, readyCount } from './parts/declaring.ts';
import { operator } from './parts/operator.ts';

const GROUP = 'kafka.strimzi.io';
const POD_SET = kindOf('core.strimzi.io/v1beta2', 'StrimziPodSet');

/** A Java stack trace as its first line and its last cause. */
function summarizeTrace(trace: string | undefined): string | undefined {
  const [first, ...rest] = trace?.split('\n') ?? [];
  const cause = rest.findLast((line) => line.startsWith('Caused by:'));
  return cause ? `${first} ${cause}` : first;
}

/** Older versions call a connector Ready once it is configured, whatever became of its tasks. */
function connectorSignals({ body, kind }: Resource): Signal[] {
  const connectors = [at(body, 'status', 'connectorStatus'), ...listAt(body, 'status', 'connectors')];
  const isRetried = at(body, 'spec', 'autoRestart') && flagAt(body, 'spec', 'autoRestart', 'enabled') !== false;
  const levels = new Map<unknown, SignalLevel>([
    ['FAILED', isRetried ? 'blocked' : 'failed'],
    ['UNASSIGNED', 'busy'],
    ['RESTARTING', 'busy'],
  ]);
  // A mirror has several connectors, and works on with one of them paused.
  if (kind === 'KafkaConnector') levels.set('PAUSED', 'paused').set('STOPPED', 'paused');
  return connectors
    .flatMap((connector) => [at(connector, 'connector'), ...listAt(connector, 'tasks')])
    .flatMap((part): Signal[] => {
      const level = levels.get(at(part, 'state'));
      const id = numberAt(part, 'id');
      const source = `${id === undefined ? 'connector' : `task ${id}`}: ${textAt(part, 'state')}`;
      return level ? [{ level, source, text: summarizeTrace(textAt(part, 'trace')) }] : [];
    });
}

/**
 * A topic stays Ready while Cruise Control changes its number of replicas, and also when that fails:
 * https://github.com/strimzi/strimzi-kafka-operator/blob/8541da1e33/topic-operator/src/main/java/io/strimzi/operator/topic/cruisecontrol/CruiseControlHandler.java
 */
function replicasChangeSignals({ body }: Resource): Signal[] {
  const state = textAt(body, 'status', 'replicasChange', 'state');
  if (state === undefined) return [];
  const text = textAt(body, 'status', 'replicasChange', 'message');
  // Copying the data can take hours.
  const level = state === 'ongoing' ? 'running' : 'busy';
  return [{ level: text ? 'error' : level, source: `replicasChange: ${state}`, text }];
}

/** Between two restarts of a roll, every pod is ready. */
function podSetSignals({ body: { status } }: Resource): Signal[] {
  const wanted = numberAt(status, 'pods');
  if (wanted === undefined) return [];
  const ready = readyCount(numberAt(status, 'readyPods') ?? 0, wanted, 'pod');
  const current = numberAt(status, 'currentPods') ?? wanted;
  if (current >= wanted || ready.level !== 'ready') return [ready];
  return [{ level: 'busy', source: `${current} of ${count(wanted, 'pod')} up to date` }];
}

function clusterOf({ apiVersion, namespace, metadata }: Resource, kind: string): Ref[] {
  return refIn({ name: metadata.labels?.['strimzi.io/cluster'] }, { apiVersion, kind, namespace });
}

const reporting: KindConventions = {
  conditions: {
    'Ready=True': 'ready',
    'Ready=False': 'error',
    'NotReady=True/Creating': 'busy',
    'NotReady=True': 'error',
    'ReconciliationPaused=True': 'paused',
    '*': 'ignore',
  },
  fields: {},
  fix: fixIn('Fix the reported error'),
};

const cluster: KindConventions = {
  ...reporting,
  // A Kafka's pod sets belong to its node pools.
  links: ({ kind, name }, context, finding) =>
    asParts(context.select(POD_SET, { matchLabels: { 'strimzi.io/cluster': name, 'strimzi.io/kind': kind } }), finding),
};

export const strimzi = operator('strimzi', [
  // https://github.com/strimzi/strimzi-kafka-operator/blob/8541da1e33/operator-common/src/main/java/io/strimzi/operator/common/model/StatusUtils.java
  { ...cluster, kinds: kindsIn(GROUP, 'Kafka', 'KafkaConnect', 'KafkaBridge', 'KafkaMirrorMaker') },
  { ...cluster, kinds: [`KafkaMirrorMaker2.${GROUP}`], signals: connectorSignals },
  // https://github.com/strimzi/strimzi-kafka-operator/blob/8541da1e33/topic-operator/src/main/java/io/strimzi/operator/topic/BatchingTopicController.java
  {
    ...reporting,
    kinds: kindsIn(GROUP, 'KafkaTopic', 'KafkaUser'),
    conditions: { ...reporting.conditions, 'Unmanaged=True': 'paused' },
    signals: replicasChangeSignals,
    // Their operators also run on their own, with no Kafka object to be absent.
    links: (resource) => linksTo(clusterOf(resource, 'Kafka'), 'explains'),
  },
  // https://github.com/strimzi/strimzi-kafka-operator/blob/8541da1e33/cluster-operator/src/main/java/io/strimzi/operator/cluster/operator/assembly/AbstractConnectOperator.java
  {
    ...reporting,
    kinds: [`KafkaConnector.${GROUP}`],
    signals: connectorSignals,
    pausedBy: (connector) =>
      /^(paused|stopped)$/.test(textAt(connector.body, 'spec', 'state') ?? '') ? 'spec.state' : pausedBy(connector),
    dependencies: (connector) => clusterOf(connector, 'KafkaConnect'),
    fix: (connector, context) => {
      const tasks = listAt(connector.body, 'status', 'connectorStatus', 'tasks');
      const id = numberAt(
        tasks.find((task) => at(task, 'state') === 'FAILED'),
        'id',
      );
      const restart = id === undefined ? 'strimzi.io/restart=true' : `strimzi.io/restart-task=${id}`;
      return {
        text: 'Fix the reported error, then restart it',
        command: kubectlOn(context, 'annotate', connector, restart),
      };
    },
  },
  // https://github.com/strimzi/strimzi-kafka-operator/blob/8541da1e33/api/src/main/java/io/strimzi/api/kafka/model/rebalance/KafkaRebalanceState.java
  {
    ...reporting,
    kinds: [`KafkaRebalance.${GROUP}`],
    read: ({ metadata }) => (metadata.annotations?.['strimzi.io/rebalance-template'] === 'true' ? EXISTS : undefined),
    conditions: {
      ...reporting.conditions,
      'Ready=True': 'done',
      New: 'busy',
      PendingProposal: 'busy',
      ProposalReady: 'ignore',
      Rebalancing: 'running',
      Stopped: 'paused',
    },
    signals: ({ body, metadata }) => {
      const proposal = conditionOf(body, 'ProposalReady');
      const isApproved =
        metadata.annotations?.['strimzi.io/rebalance-auto-approval'] === 'true' ||
        metadata.annotations?.['strimzi.io/rebalance'] === 'approve';
      return proposal ? [conditionSignal(proposal, isApproved ? 'busy' : 'paused')] : [];
    },
  },
  {
    ...reporting,
    kinds: [`KafkaNodePool.${GROUP}`],
    configuration: true,
    links: (_pool, context, finding) => asParts(context.owned(POD_SET), finding),
  },
  // https://github.com/strimzi/strimzi-kafka-operator/blob/8541da1e33/cluster-operator/src/main/java/io/strimzi/operator/cluster/operator/assembly/StrimziPodSetController.java
  {
    kinds: ['StrimziPodSet.core.strimzi.io'],
    fields: {},
    signals: podSetSignals,
  },
]);
