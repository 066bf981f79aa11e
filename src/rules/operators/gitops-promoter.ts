import type { Resource } from '../../model/resource.ts';
import { at, flagAt, listAt, textAt } from '../../model/untrusted.ts';
import { conditionOf } from '../conditions.ts';
import type { KindConventions } from '../generic/conventions.ts';
import type { Signal } from '../generic/signal.ts';
import { kindsIn, markUndelivered } from './parts/declaring.ts';
import { operator } from './parts/operator.ts';

const GROUP = 'promoter.argoproj.io';

const environmentsOf = ({ body }: Resource): unknown[] => listAt(body, 'status', 'environments');

/** Ready only says that the last pass had no error. An environment is done when it runs the commit that is proposed for it. */
function promotionSignals(environment: unknown, name: string): Signal[] {
  const [active, proposed] = ['active', 'proposed'].map((side) => textAt(environment, side, 'dry', 'sha'));
  if (active !== undefined && active === proposed) return [];
  const failed = listAt(environment, 'proposed', 'commitStatuses').find((check) => at(check, 'phase') === 'failure');
  if (failed) return [{ level: 'error', source: `check ${textAt(failed, 'key')} keeps a commit out of ${name}` }];
  return [
    {
      level: 'busy',
      source: proposed ? `${name} is not at ${proposed.slice(0, 7)} yet` : `${name} has no proposed commit`,
    },
  ];
}

/** For `pausedBy`. With `autoMerge: false`, a commit that has passed its checks waits for a person. */
function awaitedMerge({ body }: Resource, environment: unknown, settings: unknown): string | undefined {
  const proposed = textAt(environment, 'proposed', 'dry', 'sha');
  const isDue = proposed !== undefined && proposed !== textAt(environment, 'active', 'dry', 'sha');
  const hasPassed = listAt(environment, 'proposed', 'commitStatuses').every(
    (check) => at(check, 'phase') === 'success',
  );
  const waits = isDue && hasPassed && flagAt(settings, 'autoMerge') === false && conditionOf(body, 'Ready')?.holds;
  return waits ? `autoMerge: false, until ${proposed.slice(0, 7)} is merged by hand` : undefined;
}

/** The later environments wait for the first that is not done. */
function strategyPause(strategy: Resource): string | undefined {
  const next = environmentsOf(strategy).find((one) => promotionSignals(one, '').length > 0);
  const settings = listAt(strategy.body, 'spec', 'environments').find(
    (one) => at(one, 'branch') === at(next, 'branch'),
  );
  return awaitedMerge(strategy, next, settings);
}

function strategySignals(strategy: Resource): Signal[] {
  const environments = environmentsOf(strategy);
  const signals = environments.flatMap((one) => promotionSignals(one, textAt(one, 'branch') ?? 'an environment'));
  // A commit that changes nothing in an environment leaves only a note there.
  const rendered = environments.map(
    (one) => textAt(one, 'proposed', 'note', 'drySha') ?? textAt(one, 'proposed', 'dry', 'sha'),
  );
  return new Set(rendered).size > 1
    ? [...signals, { level: 'busy', source: 'some environments have yet to get the newest commit' }]
    : signals;
}

function gateSignals(gate: Resource): Signal[] {
  // A web request that is made once for the whole strategy reports here instead.
  const shared = listAt(gate.body, 'status', 'promotionStrategyContext', 'phasePerBranch');
  return [...environmentsOf(gate), ...shared].flatMap((environment): Signal[] => {
    const phase = textAt(environment, 'phase');
    // A timed gate is meant to stay shut for a while.
    const shut = /^(Timed|Scheduled)/.test(gate.kind) ? 'running' : 'busy';
    const source = `${textAt(environment, 'branch')}: ${phase}`;
    return phase === 'success' ? [] : [{ level: phase === 'failure' ? 'error' : shut, source }];
  });
}

const reporting: KindConventions = { requires: ['Ready'], conditions: { 'Ready=False': 'error' }, fields: {} };

export const gitopsPromoter = operator('gitops-promoter', [
  // https://github.com/argoproj-labs/gitops-promoter/blob/7456cfed13/api/v1alpha1/promotionstrategy_types.go
  {
    ...reporting,
    kinds: [`PromotionStrategy.${GROUP}`],
    signals: strategySignals,
    pausedBy: strategyPause,
    amend: markUndelivered,
  },
  // https://github.com/argoproj-labs/gitops-promoter/blob/7456cfed13/api/v1alpha1/changetransferpolicy_types.go
  // https://github.com/argoproj-labs/gitops-promoter/blob/7456cfed13/internal/controller/changetransferpolicy_controller.go
  {
    ...reporting,
    kinds: [`ChangeTransferPolicy.${GROUP}`],
    signals: ({ body }) =>
      body.status ? promotionSignals(body.status, textAt(body, 'spec', 'activeBranch') ?? 'its branch') : [],
    pausedBy: (policy) => awaitedMerge(policy, policy.body.status, policy.body.spec),
    amend: markUndelivered,
  },
  // https://github.com/argoproj-labs/gitops-promoter/blob/7456cfed13/api/v1alpha1/scheduledcommitstatus_types.go
  // https://github.com/argoproj-labs/gitops-promoter/blob/7456cfed13/internal/webrequest/reconcile.go
  {
    ...reporting,
    kinds: kindsIn(GROUP, 'GitCommitStatus', 'ScheduledCommitStatus', 'TimedCommitStatus', 'WebRequestCommitStatus'),
    signals: gateSignals,
  },
  // https://github.com/argoproj-labs/gitops-promoter/blob/7456cfed13/api/v1alpha1/argocdcommitstatus_types.go
  {
    ...reporting,
    kinds: [`ArgoCDCommitStatus.${GROUP}`],
    signals: ({ body }) =>
      conditionOf(body, 'Ready')?.holds && listAt(body, 'status', 'applicationsSelected').length === 0
        ? [{ level: 'blocked', source: 'its applicationSelector matches no Application' }]
        : [],
  },
  // Its job is to publish a phase, whichever that is.
  { ...reporting, kinds: [`CommitStatus.${GROUP}`] },
  { kinds: [`ControllerConfiguration.${GROUP}`], configuration: true },
]);
