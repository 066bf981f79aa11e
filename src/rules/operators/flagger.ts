import { DEPLOYMENT, REPLICA_SET } from '../../graph/kinds/workloads.ts';
import type { Resource } from '../../model/resource.ts';
import { latest, timeOf } from '../../model/time.ts';
import { at, flagAt, numberAt, textAt } from '../../model/untrusted.ts';
import { conditionOf } from '../conditions.ts';
import type { Finding } from '../finding.ts';
import { kubectlOn } from '../fixes.ts';
import { operatorFix } from '../generic/build-finding.ts';
import { refIn } from '../generic/references.ts';
import type { Context } from '../rule.ts';
import { createdAt } from '../timestamps.ts';
import { kindsIn, markUndelivered } from './parts/declaring.ts';
import { operator } from './parts/operator.ts';

/** Flagger looks at its target once in each interval. Until then, the phase is about the revision before. */
function readNewRevision(canary: Resource, context: Context): Finding | undefined {
  const { body } = canary;
  const hasEnded = /^(Initialized|Succeeded|Failed)$/.test(textAt(body, 'status', 'phase') ?? '');
  const ended = timeOf(at(conditionOf(body, 'Promoted')?.entry, 'lastUpdateTime'));
  const name = textAt(body, 'spec', 'targetRef', 'name');
  if (!hasEnded || !ended || !name || flagAt(body, 'spec', 'suspend')) return undefined;
  const target = at(body, 'spec', 'targetRef', 'kind') === DEPLOYMENT.kind && context.get(DEPLOYMENT, name);
  // A new template gets its ReplicaSet even while the target is scaled to zero.
  const since = target ? latest(context.owned(REPLICA_SET, target).map(createdAt)) : undefined;
  if (since === undefined || since <= ended) return undefined;
  return {
    state: 'slow',
    reason: 'NotObserved',
    message: `Flagger has not yet begun on the new revision of Deployment ${name}`,
    since,
    fix: operatorFix(canary, context),
  };
}

/** After a failed promotion the canary keeps the traffic. */
const remedyFor = ({ body }: Resource): string =>
  numberAt(body, 'status', 'canaryWeight')
    ? 'The primary did not become ready, so the canary has the traffic. Its events say why; fix that and deploy again'
    : 'The new revision was rolled back. Its events name the check that failed; fix that and deploy again';

export const flagger = operator('flagger', [
  // https://github.com/fluxcd/flagger/blob/15bd6ad555/pkg/canary/status.go
  // https://github.com/fluxcd/flagger/blob/15bd6ad555/pkg/controller/scheduler.go
  {
    kinds: ['Canary.flagger.app'],
    read: readNewRevision,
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
      text: remedyFor(canary),
      command: kubectlOn(context, 'describe', canary),
    }),
  },
  { kinds: kindsIn('flagger.app', 'MetricTemplate', 'AlertProvider'), configuration: true },
]);
