import { at } from '../../model/untrusted.ts';
import { conditionOf } from '../conditions.ts';
import { kubectlOn } from '../fixes.ts';
import { refIn } from '../generic/references.ts';
import { kindsIn, markUndelivered } from './parts/declaring.ts';
import { operator } from './parts/operator.ts';

export const flagger = operator('flagger', [
  // https://github.com/fluxcd/flagger/blob/15bd6ad555/pkg/canary/status.go
  {
    kinds: ['Canary.flagger.app'],
    conditions: { '*': 'ignore' },
    // An analysis lasts as long as its steps say, and Flagger itself gives up on it.
    fields: {
      phase: {
        Initialized: 'ready',
        Succeeded: 'ready',
        Progressing: 'running',
        Waiting: 'paused',
        WaitingPromotion: 'paused',
        Failed: 'failed',
        '*': 'busy',
      },
    },
    explanation: ({ body }) => conditionOf(body, 'Promoted')?.message,
    dependencies: ({ body, namespace }) => refIn(at(body, 'spec', 'targetRef'), { apiVersion: 'apps/v1', namespace }),
    amend: markUndelivered,
    fix: (canary, context) => ({
      text: 'The new revision was rolled back. Its events name the check that failed; fix that and deploy again',
      command: kubectlOn(context, 'describe', canary),
    }),
  },
  { kinds: kindsIn('flagger.app', 'MetricTemplate', 'AlertProvider'), configuration: true },
]);
