import type { Resource } from '../../model/resource.ts';
import { at, listAt, numberAt, textAt } from '../../model/untrusted.ts';
import { type Finding, withNotes } from '../finding.ts';
import { kubectl } from '../fixes.ts';
import type { KindConventions } from '../generic/conventions.ts';
import { refIn } from '../generic/references.ts';
import type { Signal } from '../generic/signal.ts';
import { staleStatus } from '../timestamps.ts';
import { operator } from './parts/operator.ts';

const jobStateOf = ({ body }: Resource): string | undefined => textAt(body, 'status', 'jobStatus', 'state');

/** Newer versions write a Java exception and its causes as JSON. */
function errorOf({ body }: Resource): string | undefined {
  const error = textAt(body, 'status', 'error') ?? textAt(body, 'status', 'reconciliationStatus', 'error');
  if (!error?.startsWith('{')) return error;
  try {
    const thrown: unknown = JSON.parse(error);
    const messages = [thrown, listAt(thrown, 'throwableList').at(-1)].flatMap((one) => textAt(one, 'message') ?? []);
    return [...new Set(messages)].join(': ') || error;
  } catch {
    return error;
  }
}

/** A session job keeps its error after it has recovered. A refused edit leaves the generation behind. */
function hasOldError(resource: Resource): boolean {
  const { kind, body, metadata } = resource;
  const isStable = jobStateOf(resource) === 'RUNNING' && textAt(body, 'status', 'lifecycleState') === 'STABLE';
  return (
    kind === 'FlinkSessionJob' && isStable && numberAt(body, 'status', 'observedGeneration') === metadata.generation
  );
}

function amend(finding: Finding, resource: Resource): Finding {
  const error = errorOf(resource);
  if (error && finding.state === 'working') return withNotes(finding, [`An earlier error: ${error}`]);
  // The edit that fixes a failed job must not be blamed for that failure.
  const isRefused = textAt(resource.body, 'status', 'error')?.includes('ValidationException');
  if (finding.state !== 'failed' || isRefused) return finding;
  return staleStatus(resource, numberAt(resource.body, 'status', 'observedGeneration')) ?? finding;
}

function signals(resource: Resource): Signal[] {
  const { body } = resource;
  const text = hasOldError(resource) ? undefined : errorOf(resource);
  const manager = textAt(body, 'status', 'jobManagerDeploymentStatus');
  const state = jobStateOf(resource);
  const found: Signal[] = text ? [{ level: 'error', source: 'error is set', text }] : [];
  // The JobManager of a job that has finished is removed after a while.
  if (manager === 'MISSING' && state !== 'FINISHED') found.push({ level: 'unready', source: 'it has no JobManager' });
  if (manager && at(body, 'spec', 'job') && !state)
    found.push({ level: 'unready', source: 'its job has no state yet' });
  return found;
}

const job: KindConventions = {
  generation: 'moves-on-success',
  amend,
  conditions: { '*': 'ignore' },
  fields: {
    'jobStatus.state': {
      RUNNING: 'ready',
      FINISHED: 'done',
      FAILED: 'failed',
      FAILING: 'error',
      RESTARTING: 'error',
      CANCELED: 'unready',
      '*': 'busy',
    },
    jobManagerDeploymentStatus: { READY: 'ready', ERROR: 'error', MISSING: 'ignore', '*': 'busy' },
    lifecycleState: { STABLE: 'ready', DEPLOYED: 'ignore', FAILED: 'error', ROLLED_BACK: 'failed', '*': 'busy' },
    'reconciliationStatus.state': { DEPLOYED: 'ignore', ROLLED_BACK: 'failed', '*': 'busy' },
  },
  explanation: errorOf,
  signals,
  // An upgrade suspends the job too, so only the spec tells whether that is meant to last.
  pausedBy: (resource) =>
    textAt(resource.body, 'spec', 'job', 'state') === 'suspended' && jobStateOf(resource) !== 'RUNNING'
      ? 'spec.job.state'
      : undefined,
  fix: (resource, context) => {
    const manager = `deployment/${textAt(resource.body, 'spec', 'deploymentName') ?? resource.name}`;
    return {
      text: "Correct the job or its configuration; the JobManager's log has the whole exception",
      command: kubectl(context, ['logs', manager], resource.namespace),
    };
  },
};

export const flink = operator('flink', [
  // https://github.com/apache/flink-kubernetes-operator/blob/6e9caeb481/flink-kubernetes-operator/src/main/java/org/apache/flink/kubernetes/operator/reconciler/ReconciliationUtils.java
  { ...job, kinds: ['FlinkDeployment.flink.apache.org'] },
  // https://github.com/apache/flink-kubernetes-operator/blob/6e9caeb481/flink-kubernetes-operator/src/main/java/org/apache/flink/kubernetes/operator/observer/deployment/AbstractFlinkDeploymentObserver.java
  {
    ...job,
    kinds: ['FlinkSessionJob.flink.apache.org'],
    dependencies: ({ apiVersion, namespace, body }) =>
      refIn({ name: textAt(body, 'spec', 'deploymentName') }, { apiVersion, kind: 'FlinkDeployment', namespace }),
  },
]);
