import { kindOf } from '../../graph/kind.ts';
import { POD } from '../../graph/kinds/pods.ts';
import type { Resource } from '../../model/resource.ts';
import { at, fieldsAt, flagAt, numberAt, textAt } from '../../model/untrusted.ts';
import { count } from '../../model/wording.ts';
import { isHook } from '../built-in/pod/lifecycle.ts';
import { linksTo } from '../finding.ts';
import { editFix, kubectl, kubectlOn } from '../fixes.ts';
import type { Signal } from '../generic/signal.ts';
import { readyCount } from './parts/declaring.ts';
import { lastRunLink } from './parts/linking.ts';
import { operator } from './parts/operator.ts';

const APPLICATION = kindOf('sparkoperator.k8s.io/v1beta2', 'SparkApplication');

/** By default the operator leaves executors with a higher id out of the status. */
const TRACKED_EXECUTORS = 1000;

const stateOf = ({ body }: Resource): string | undefined => textAt(body, 'status', 'applicationState', 'state');

/** With dynamic allocation, executors come and go above a minimum. */
function fewestExecutors({ body }: Resource): number {
  const settings = fieldsAt(body, 'spec', 'sparkConf');
  const allocation = at(body, 'spec', 'dynamicAllocation');
  if (flagAt(allocation, 'enabled')) return numberAt(allocation, 'minExecutors') ?? 0;
  const prefix = ['spark.dynamicAllocation', 'spark.streaming.dynamicAllocation'].find((name) =>
    flagAt(settings, `${name}.enabled`),
  );
  if (prefix) return numberAt(settings, `${prefix}.minExecutors`) ?? 0;
  return numberAt(body, 'spec', 'executor', 'instances') ?? 1;
}

/** Nothing in its spec tells a stream from a batch, so it is a task only where it is marked as one. */
function runningSignals(application: Resource): Signal[] {
  if (stateOf(application) !== 'RUNNING') return [];
  const isTask = isHook(application) || application.metadata.annotations?.['kube-verdict/lifecycle'] === 'task';
  if (isTask) return [{ level: 'running', source: 'applicationState.state: RUNNING' }];
  const executors = Object.values(fieldsAt(application.body, 'status', 'executorState'));
  if (executors.length >= TRACKED_EXECUTORS) return [{ level: 'ready', source: 'its driver is running' }];
  const running = executors.filter((state) => state === 'RUNNING').length;
  const fewest = fewestExecutors(application);
  if (running < fewest) return [readyCount(running, fewest, 'executor')];
  return [{ level: 'ready', source: `its driver and ${count(running, 'executor')} are running` }];
}

export const spark = operator('spark', [
  // https://github.com/kubeflow/spark-operator/blob/38082f3318/internal/controller/sparkapplication/controller.go
  {
    kinds: ['SparkApplication.sparkoperator.k8s.io'],
    fields: {
      'applicationState.state': {
        RUNNING: 'ignore',
        COMPLETED: 'done',
        FAILED: 'failed',
        FAILING: 'error',
        SUBMISSION_FAILED: 'error',
        SUSPENDED: 'paused',
        UNKNOWN: 'unready',
        '*': 'busy',
      },
    },
    signals: runningSignals,
    links: (application, context) => {
      const driver = textAt(application.body, 'status', 'driverInfo', 'podName');
      if (driver === undefined || stateOf(application) !== 'RUNNING') return [];
      // Executors belong to the driver, which replaces those that die.
      const matchLabels = { 'sparkoperator.k8s.io/app-name': application.name, 'spark-role': 'executor' };
      const starting = context.select(POD, { matchLabels }).filter(({ body }) => body.status?.phase === 'Pending');
      return linksTo(starting, 'explains');
    },
    fix: (application, context) => {
      const driver = textAt(application.body, 'status', 'driverInfo', 'podName');
      return driver === undefined
        ? editFix('Correct what spark-submit refused', application, context)
        : {
            text: "Fix the error in the driver's log",
            command: kubectl(context, ['logs', driver], application.namespace),
          };
    },
  },
  // https://github.com/kubeflow/spark-operator/blob/38082f3318/internal/controller/scheduledsparkapplication/controller.go
  {
    kinds: ['ScheduledSparkApplication.sparkoperator.k8s.io'],
    fields: { scheduleState: { Scheduled: 'ready', FailedValidation: 'failed', '*': 'busy' } },
    owns: false,
    links: (_schedule, context, finding) =>
      lastRunLink(
        context.owned(APPLICATION).filter((run) => /^(COMPLETED|FAILED)$/.test(stateOf(run) ?? '')),
        context,
        finding,
      ),
    // The controller never leaves FailedValidation.
    fix: (schedule, context) => ({
      text: 'Correct the schedule or time zone. An edit is not enough, so delete it and apply it again (warning: this deletes its runs)',
      destructive: true,
      command: kubectlOn(context, 'delete', schedule),
    }),
  },
]);
