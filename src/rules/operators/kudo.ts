import { maxBy } from '../../model/order.ts';
import type { Resource } from '../../model/resource.ts';
import { timeOf } from '../../model/time.ts';
import { at, fieldsAt, listAt, textAt } from '../../model/untrusted.ts';
import type { Signal, SignalLevel } from '../generic/signal.ts';
import { fixIn } from './parts/declaring.ts';
import { operator } from './parts/operator.ts';

const LEVELS = new Map<string | undefined, SignalLevel>([
  ['FATAL_ERROR', 'failed'],
  ['ERROR', 'error'],
  ['IN_PROGRESS', 'busy'],
  ['PENDING', 'busy'],
  ['COMPLETE', 'ready'],
]);

const updatedAt = (plan: unknown): number | undefined => timeOf(at(plan, 'lastUpdatedTimestamp'));

/** The plan that is scheduled, or else the one that ran last. Earlier ones keep their status for good. */
function planSignals({ body }: Resource): Signal[] {
  const plans = fieldsAt(body, 'status', 'planStatus');
  const scheduled = textAt(body, 'spec', 'planExecution', 'planName');
  const ran = Object.values(plans).filter((one) => LEVELS.has(textAt(one, 'status')));
  const plan = scheduled ? at(plans, scheduled) : maxBy(ran, (one) => updatedAt(one) ?? 0);
  const status = textAt(plan, 'status');
  const wanted = textAt(body, 'spec', 'planExecution', 'uid');
  const begun = textAt(plan, 'uid');
  if (scheduled && (!LEVELS.has(status) || (wanted && begun && wanted !== begun))) {
    return [{ level: 'busy', source: `plan ${scheduled} has not started` }];
  }
  const steps = listAt(plan, 'phases').flatMap((phase) => listAt(phase, 'steps').map((step) => ({ phase, step })));
  const current = ['FATAL_ERROR', 'ERROR', 'IN_PROGRESS'].flatMap((word) =>
    steps.filter(({ step }) => at(step, 'status') === word),
  )[0];
  const level = LEVELS.get(status === 'IN_PROGRESS' ? (textAt(current?.step, 'status') ?? status) : status);
  if (!level) return [];
  const place = current ? ` at step ${textAt(current.phase, 'name')}.${textAt(current.step, 'name')}` : '';
  const source = `plan ${textAt(plan, 'name')} is ${status}${place}`;
  const message = textAt(current?.step, 'message') ?? textAt(plan, 'message');
  return [{ level, source, text: message && `${source}: ${message}`, since: updatedAt(plan) }];
}

export const kudo = operator('kudo', [
  // https://github.com/kudobuilder/kudo/blob/50ef72329f/pkg/apis/kudo/v1beta1/instance_types.go
  {
    kinds: ['Instance.kudo.dev'],
    // Unknown only says that a plan runs or has failed, which the plan tells better.
    conditions: { 'Ready=Unknown': 'ignore', 'Ready=False': 'unready' },
    fields: {},
    signals: planSignals,
    fix: fixIn("Fix the operator's package, or correct the parameters"),
  },
  { kinds: ['Operator.kudo.dev', 'OperatorVersion.kudo.dev'], configuration: true },
]);
