import { ERROR, PAUSED, reads } from './readings.ts';

reads('Connector.platform.confluent.io', [
  [
    ERROR,
    'no topic',
    { state: 'CREATED', connectorState: 'RUNNING', failedTasks: { 'task-1': { errorMessage: 'no topic' } } },
  ],
  [PAUSED, 'PAUSED', { state: 'CREATED', connectorState: 'PAUSED' }],
]);
