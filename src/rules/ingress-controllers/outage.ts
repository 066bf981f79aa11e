/** An Ingress or a route keeps its address and its status when the pods that carry its traffic are gone. */

import { POD, type Pod } from '../../graph/kinds/pods.ts';
import { labelOf } from '../../model/ref.ts';
import { latest, MINUTE } from '../../model/time.ts';
import { at, numberAt, textMapAt } from '../../model/untrusted.ts';
import { containersOf, isLive, isReady, startedAt } from '../built-in/pod/containers.ts';
import { lastPodChange } from '../built-in/workloads/owned-pods.ts';
import { type Finding, linksTo, withLinks } from '../finding.ts';
import { kubectlOn } from '../fixes.ts';
import type { Context } from '../rule.ts';
import { editedAt } from '../timestamps.ts';
import { type Controller, isScaledToZero } from './find.ts';

/** After this long a restart is no crash loop. */
const STEADY_AFTER = 10 * MINUTE;

function podsOf({ workload }: Controller, context: Context): Pod[] {
  const { body, namespace } = workload;
  const selector = textMapAt(body, 'spec', 'selector', 'matchLabels');
  const matchLabels =
    Object.keys(selector).length > 0 ? selector : textMapAt(body, 'spec', 'template', 'metadata', 'labels');
  return Object.keys(matchLabels).length > 0 ? context.ifAllowed().select(POD, { matchLabels }, namespace) : [];
}

/** When a controller or one of its pods last changed. What it has not done yet, it has had no time for before that. */
export function lastChangeOf(controllers: readonly Controller[], context: Context): number | undefined {
  return latest(controllers.flatMap((one) => [editedAt(one.workload), lastPodChange(podsOf(one, context))]));
}

function isSteady(pod: Pod, context: Context): boolean {
  return containersOf(pod).every(
    (one) =>
      one.role === 'init' || !one.status.restartCount || context.hasPassed((startedAt(one) ?? Infinity) + STEADY_AFTER),
  );
}

/** One ready pod of any of the controllers is enough. `title` is such as `The controller for class nginx`. */
export function withOutageCheck(
  finding: Finding,
  controllers: readonly Controller[],
  title: string,
  context: Context,
): Finding {
  const [first] = controllers;
  if (!first) return finding;
  const ready: Pod[] = [];
  for (const controller of controllers) {
    const { body } = controller.workload;
    const pods = podsOf(controller, context);
    ready.push(...pods.filter((pod) => isLive(pod) && isReady(pod)));
    // A file may hold only some of the pods, or a manifest with no status.
    const counted = numberAt(body, 'status', 'readyReplicas') ?? numberAt(body, 'status', 'numberAvailable') ?? 0;
    if (counted > pods.length || at(body, 'status') === undefined) return finding;
  }
  if (ready.some((pod) => isSteady(pod, context))) return finding;
  // A crash loop is ready between its crashes, so the pods have the last word.
  if (ready.length > 0) return withLinks(finding, linksTo(ready, 'one-of'));
  const outage = {
    reason: 'ControllerDown',
    message: `${title} has no ready pod`,
    since: lastChangeOf(controllers, context),
    links: finding.links,
  } as const;
  const running = controllers.filter((one) => !isScaledToZero(one)).map(({ workload }) => workload);
  if (running.length > 0) return withLinks({ ...outage, state: 'waiting' }, linksTo(running, 'explains'));
  const { workload } = first;
  return {
    ...outage,
    state: 'blocked',
    diagnosis: 'ScaledToZero',
    blames: {
      ref: workload,
      reason: 'ScaledToZero',
      message: 'Is scaled to zero, so nothing serves its Ingresses and routes',
    },
    fix: { text: `Scale ${labelOf(workload)} up`, command: kubectlOn(context, 'scale', workload, '--replicas=1') },
  };
}
