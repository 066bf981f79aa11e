import type { Resource } from '../../model/resource.ts';
import { at, fieldsAt, textAt } from '../../model/untrusted.ts';
import { refIn } from '../generic/references.ts';
import type { Signal } from '../generic/signal.ts';
import { fixIn } from './parts/declaring.ts';
import { operator } from './parts/operator.ts';

function taskSignals({ body }: Resource): Signal[] {
  const failed = Object.entries(fieldsAt(body, 'status', 'failedTasks'));
  return failed.map(([name, task]) => ({
    level: 'error',
    source: `${name} has failed`,
    text: textAt(task, 'errorMessage'),
  }));
}

export const confluent = operator('confluent', [
  // Confluent's operator is closed source, so this rests on published examples of its status.
  {
    kinds: ['Connector.platform.confluent.io'],
    fields: {
      state: { CREATED: 'ready', ERROR: 'error' },
      connectorState: { RUNNING: 'ready', PAUSED: 'paused', FAILED: 'failed', '*': 'busy' },
    },
    signals: taskSignals,
    dependencies: ({ apiVersion, namespace, body }) =>
      refIn(at(body, 'spec', 'connectClusterRef'), { apiVersion, kind: 'Connect', namespace }),
    fix: fixIn("Fix the task's error, or correct the connector's configs"),
  },
]);
