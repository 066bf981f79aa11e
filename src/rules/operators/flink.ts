import type { Resource } from '../../model/resource.ts';
import { at, listAt, textAt } from '../../model/untrusted.ts';
import { kubectl } from '../fixes.ts';
import type { KindConventions } from '../generic/conventions.ts';
import { refIn } from '../generic/references.ts';
import type { Signal } from '../generic/signal.ts';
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

function signals(resource: Resource): Signal[] {
  const { body } = resource;
  const text = errorOf(resource);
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
  { ...job, kinds: ['FlinkDeployment.flink.apache.org'] },
  {
    ...job,
    kinds: ['FlinkSessionJob.flink.apache.org'],
    dependencies: ({ apiVersion, namespace, body }) =>
      refIn({ name: textAt(body, 'spec', 'deploymentName') }, { apiVersion, kind: 'FlinkDeployment', namespace }),
  },
]);
