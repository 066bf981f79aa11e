/** A failure that no log explains may still come from what the container calls. That is a lead, not a diagnosis. */

import { WAIT_SETTING } from '../../graph/kinds/container-setup.ts';
import type { Pod } from '../../graph/kinds/pods.ts';
import type { FixStep } from '../../model/report.ts';
import type { Service } from '../built-in/network/backends.ts';
import type { Container } from '../built-in/pod/containers.ts';
import type { Explanation } from '../explanation.ts';
import { kubectlOn } from '../fixes.ts';
import type { Context } from '../rule.ts';
import { hasNoBackend, isOwnService } from './callee.ts';
import { callsOf, describeSetting, findDestination, type KnownCall } from './calls.ts';
import { explainWrongAddress } from './wrong-address.ts';

const MOST_LEADS = 2;

/** An init container whose command waits for a Service that does not exist needs no log to explain it. */
export function explainWait(pod: Pod, container: Container, context: Context): Explanation | undefined {
  const awaited = callsOf(pod, container, context.atHand()).filter(({ setting }) => setting === WAIT_SETTING);
  for (const call of awaited) {
    const destination = findDestination(call.host, pod.namespace, context);
    const wrong = destination && explainWrongAddress(pod, call, destination, context);
    if (wrong) return wrong;
  }
  return undefined;
}

function callsInUse(pod: Pod, container: Container, context: Context): KnownCall[] {
  return callsOf(pod, container, context).filter(({ setting, isOff, isInFile }) => setting && !isOff && !isInFile);
}

function isDown(service: Service | undefined, caller: Pod, context: Context): service is Service {
  return service !== undefined && hasNoBackend(service, context) && !isOwnService(caller, service);
}

/** The Services in its settings that have no ready pod. */
export function downCallees(pod: Pod, container: Container, context: Context): Service[] {
  return callsInUse(pod, container, context)
    .map(({ host }) => findDestination(host, pod.namespace, context)?.service)
    .filter((service) => isDown(service, pod, context));
}

export function leadsInCalls(pod: Pod, container: Container, context: Context): FixStep[] {
  const leads = callsInUse(pod, container, context).flatMap((call): FixStep[] => {
    const destination = findDestination(call.host, pod.namespace, context);
    const wrong = destination && explainWrongAddress(pod, call, destination, context);
    if (wrong) return [{ text: `It may matter that ${wrong.why}` }];
    const service = destination?.service;
    if (!isDown(service, pod, context)) return [];
    const text = `It may matter that ${describeSetting(call)} names Service ${service.name}, which has no ready pod`;
    return [{ text, command: kubectlOn(context, 'describe', service) }];
  });
  return leads.slice(0, MOST_LEADS);
}
