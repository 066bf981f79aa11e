import { type BodyOf, kindOf } from '../../../graph/kind.ts';
import { HPA } from '../../../graph/kinds/workloads.ts';
import type { Resource } from '../../../model/resource.ts';
import { earliest, latest, MINUTE } from '../../../model/time.ts';
import { count } from '../../../model/wording.ts';
import { type Condition, conditionOf, conditionsOf, describeCondition } from '../../conditions.ts';
import { withReason } from '../../events.ts';
import { type Finding, linksTo } from '../../finding.ts';
import { editFix, kubectl, kubectlOn } from '../../fixes.ts';
import type { Context, Rule } from '../../rule.ts';

type Hpa = Resource<BodyOf<typeof HPA>>;

/** New pods have no samples until the metrics pipeline has scraped them twice. */
const METRICS_GAP = 3 * MINUTE;

/** `autoscaling/v1` keeps the conditions in an annotation. */
function hpaConditions({ body, metadata }: Hpa): Condition[] {
  const annotated = metadata.annotations?.['autoscaling.alpha.kubernetes.io/conditions'];
  return annotated === undefined ? conditionsOf(body) : conditionsOf(JSON.parse(annotated), []);
}

function withoutMetrics(hpa: Hpa, condition: Condition, context: Context): Finding {
  // https://github.com/kubernetes/kubernetes/blob/df11db1c0f/pkg/controller/podautoscaler/replica_calculator.go
  const lacksRequest = /missing (?:pod-level )?request for (\w+)/.exec(condition.message ?? '')?.[1];
  const holder = condition.message?.includes('pod-level') ? 'the pod-level spec.resources' : 'every container';
  const services = kubectl(context, ['get', 'apiservices']);
  // Pods that do not run give no samples, so then the fault is the target's.
  const lacksSamples = /unready|any ready pods|no metrics returned|no pods/.test(condition.message ?? '');
  const { apiVersion = 'apps/v1', kind, name } = hpa.body.spec?.scaleTargetRef ?? {};
  const targets = lacksSamples && kind && name ? [{ apiVersion, kind, name, namespace: hpa.namespace }] : [];
  // The condition is False at zero replicas too, so its time does not move when the first pod starts.
  const target = targets[0] && context.get(kindOf(apiVersion, targets[0].kind), targets[0].name);
  return {
    state: lacksRequest ? 'blocked' : 'struggling',
    reason: 'MetricsUnavailable',
    message: lacksRequest
      ? `Cannot scale, as the pods request no ${lacksRequest}`
      : 'Cannot get the metrics that it scales by',
    since: latest([condition.since, conditionOf(target?.body, 'Available')?.since]),
    tolerance: lacksRequest ? undefined : METRICS_GAP,
    evidence: [describeCondition(condition)],
    fix: lacksRequest
      ? `Give ${holder} of ${targetOf(hpa)} a request for ${lacksRequest}`
      : { text: 'Check that the metrics API is available and has that metric', command: services },
    links: linksTo(targets, 'explains'),
  };
}

function targetOf({ body }: Hpa): string {
  return `${body.spec?.scaleTargetRef?.kind}/${body.spec?.scaleTargetRef?.name}`;
}

/** Each try reads the scale before it writes, which renews the condition. So only events tell how long writing has failed. */
function rescaleFailsSince(context: Context): number | undefined {
  const { first, last = 0, count: tries = 0 } = withReason(context.events(), 'FailedRescale').at(-1) ?? {};
  // It tries every 15 seconds. A slower count is of separate failures.
  return first !== undefined && tries > 1 && last - first < tries * MINUTE ? first : undefined;
}

function unableToScale(hpa: Hpa, able: Condition, context: Context): Finding {
  const isUnreadable = able.reason === 'FailedGetScale';
  // The same reason is given when the API server only fails to answer.
  const isAbsent =
    isUnreadable && !/Unauthorized|forbidden|time(d )?out|deadline|refused|unable to handle/i.test(able.message ?? '');
  const text = isUnreadable
    ? 'Fix what keeps it from reading its target'
    : 'Fix what refuses the new number of replicas';
  return {
    state: isAbsent ? 'blocked' : 'struggling',
    reason: 'CannotScale',
    message: `Cannot scale ${targetOf(hpa)}`,
    since: isUnreadable ? able.since : earliest([able.since, rescaleFailsSince(context)]),
    evidence: [describeCondition(able)],
    fix: isAbsent
      ? editFix(`Create ${targetOf(hpa)}, or correct scaleTargetRef`, hpa, context)
      : { text, command: kubectlOn(context, 'describe', hpa) },
  };
}

/** https://github.com/kubernetes/kubernetes/blob/df11db1c0f/pkg/controller/podautoscaler/horizontal.go */
function read(hpa: Hpa, context: Context): Finding {
  const conditions = hpaConditions(hpa);
  const [able, active, limited] = ['AbleToScale', 'ScalingActive', 'ScalingLimited'].map((wanted) =>
    conditions.find(({ type }) => type === wanted),
  );
  if (able?.holds === false && able.reason?.startsWith('Failed')) return unableToScale(hpa, able, context);
  if (active?.reason === 'ScalingDisabled')
    return { state: 'working', reason: 'Idle', message: 'Its target is scaled to zero' };
  if (active?.holds === false && active.reason === 'AmbiguousSelector') {
    return {
      state: 'blocked',
      reason: 'CannotScale',
      message: `Another autoscaler selects the pods of ${targetOf(hpa)} too`,
      since: active.since,
      evidence: [describeCondition(active)],
      fix: {
        text: 'Keep one autoscaler for those pods, or give each workload a selector of its own',
        command: kubectl(context, ['get', 'hpa'], hpa.namespace),
      },
    };
  }
  if (active?.holds === false && active.reason === 'InvalidSelector') {
    return {
      state: 'blocked',
      reason: 'CannotScale',
      message: `Cannot find the pods of ${targetOf(hpa)}, whose scale has no valid selector`,
      since: active.since,
      // An operator writes the selector only once it has acted on the target.
      tolerance: METRICS_GAP,
      evidence: [describeCondition(active)],
      fix: `Check that the CRD of ${targetOf(hpa)} sets labelSelectorPath, and that its operator fills that field`,
    };
  }
  if (active?.holds === false) return withoutMetrics(hpa, active, context);
  if (!able?.holds) {
    return {
      state: 'slow',
      reason: 'NotObserved',
      message: 'Has not reported that it can scale yet',
      since: able?.since,
    };
  }
  const isCapped = limited?.holds && limited.reason === 'TooManyReplicas';
  return {
    state: 'working',
    reason: 'Ready',
    message: `Keeps ${targetOf(hpa)} at ${count(hpa.body.status?.desiredReplicas ?? 0, 'replica')}`,
    notes: isCapped ? [`It would scale beyond its maximum of ${hpa.body.spec?.maxReplicas}`] : undefined,
  };
}

export const hpaRule: Rule<Hpa['body']> = { name: 'autoscaler', kinds: [HPA], read };
