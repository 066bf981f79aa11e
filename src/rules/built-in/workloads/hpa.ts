import { type BodyOf, kindOf } from '../../../graph/kind.ts';
import { HPA } from '../../../graph/kinds/workloads.ts';
import type { Resource } from '../../../model/resource.ts';
import { latest, MINUTE } from '../../../model/time.ts';
import { count } from '../../../model/wording.ts';
import { type Condition, conditionOf, conditionsOf, describeCondition } from '../../conditions.ts';
import { type Finding, linksTo } from '../../finding.ts';
import { editFix, kubectl } from '../../fixes.ts';
import type { Context, Rule } from '../../rule.ts';

type Autoscaler = Resource<BodyOf<typeof HPA>>;

/** New pods have no samples until the metrics pipeline has scraped them twice. */
const METRICS_GAP = 3 * MINUTE;

/** `autoscaling/v1` keeps the conditions in an annotation. */
function autoscalerConditions({ body, metadata }: Autoscaler): Condition[] {
  const annotated = metadata.annotations?.['autoscaling.alpha.kubernetes.io/conditions'];
  return annotated === undefined ? conditionsOf(body) : conditionsOf(JSON.parse(annotated), []);
}

function withoutMetrics(autoscaler: Autoscaler, condition: Condition, context: Context): Finding {
  const lacksRequest = /missing request for (\w+)/.exec(condition.message ?? '')?.[1];
  const services = kubectl(context, ['get', 'apiservices']);
  // Pods that do not run give no samples, so then the fault is the target's.
  const lacksSamples = /unready|no metrics returned|no pods/.test(condition.message ?? '');
  const { apiVersion = 'apps/v1', kind, name } = autoscaler.body.spec?.scaleTargetRef ?? {};
  const targets = lacksSamples && kind && name ? [{ apiVersion, kind, name, namespace: autoscaler.namespace }] : [];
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
      ? `Give every container of ${targetOf(autoscaler)} a request for ${lacksRequest}`
      : `Check that the metrics API is available and has that metric: ${services}`,
    links: linksTo(targets, 'explains'),
  };
}

function targetOf({ body }: Autoscaler): string {
  return `${body.spec?.scaleTargetRef?.kind}/${body.spec?.scaleTargetRef?.name}`;
}

function read(autoscaler: Autoscaler, context: Context): Finding {
  const conditions = autoscalerConditions(autoscaler);
  const [able, active, limited] = ['AbleToScale', 'ScalingActive', 'ScalingLimited'].map((wanted) =>
    conditions.find(({ type }) => type === wanted),
  );
  if (able?.holds === false && able.reason?.startsWith('Failed')) {
    return {
      state: able.reason === 'FailedGetScale' ? 'blocked' : 'struggling',
      reason: 'CannotScale',
      message: `Cannot scale ${targetOf(autoscaler)}`,
      since: able.since,
      evidence: [describeCondition(able)],
      fix: editFix(`Create ${targetOf(autoscaler)}, or correct scaleTargetRef`, autoscaler, context),
    };
  }
  if (active?.reason === 'ScalingDisabled')
    return { state: 'working', reason: 'Idle', message: 'Its target is scaled to zero' };
  if (active?.holds === false && active.reason === 'AmbiguousSelector') {
    return {
      state: 'blocked',
      reason: 'CannotScale',
      message: `Another autoscaler selects the pods of ${targetOf(autoscaler)} too`,
      since: active.since,
      evidence: [describeCondition(active)],
      fix: {
        text: 'Keep one autoscaler for those pods, or give each workload a selector of its own',
        command: kubectl(context, ['get', 'hpa'], autoscaler.namespace),
      },
    };
  }
  if (active?.holds === false) return withoutMetrics(autoscaler, active, context);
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
    message: `Keeps ${targetOf(autoscaler)} at ${count(autoscaler.body.status?.desiredReplicas ?? 0, 'replica')}`,
    notes: isCapped ? [`It would scale beyond its maximum of ${autoscaler.body.spec?.maxReplicas}`] : undefined,
  };
}

export const hpaRule: Rule<Autoscaler['body']> = { name: 'autoscaler', kinds: [HPA], read };
