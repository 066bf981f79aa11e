/** An address that names no Service, or a port that its Service does not have. */

import { SERVICE } from '../../graph/kinds/network.ts';
import type { Pod } from '../../graph/kinds/pods.ts';
import { DEPLOYMENT, STATEFUL_SET } from '../../graph/kinds/workloads.ts';
import { labelOf } from '../../model/ref.ts';
import type { FixStep } from '../../model/report.ts';
import { listing } from '../../model/wording.ts';
import type { Explanation } from '../explanation.ts';
import { editFix } from '../fixes.ts';
import { indexOf, nameMeant } from '../look-ups.ts';
import { type Context, EVERYWHERE } from '../rule.ts';
import { type Destination, describeSetting, fullServiceQuota, type KnownCall, offersPort } from './calls.ts';

/** Where a call's address is set, as far as can be seen. */
export function correctSetting(instruction: string, pod: Pod, call: KnownCall, context: Context): FixStep {
  if (call.configMap) return editFix(`${instruction} (then restart the pods)`, call.configMap, context);
  return editFix(instruction, pod, context);
}

/** `a-b-c` can be cut into `a` and `b-c`, or into `a-b` and `c`. */
function cutsOf(name: string): { start: string; end: string }[] {
  const dashes = [...name.matchAll(/-/g)];
  return dashes.map(({ index }) => ({ start: name.slice(0, index), end: name.slice(index + 1) }));
}

const servicesNamed = indexOf(SERVICE, 'name', ({ name }) => [name]);
const servicesEndingIn = indexOf(SERVICE, 'end of name', ({ name }) => cutsOf(name).map(({ end }) => end));

function likelyMeant({ name, namespace }: Destination, context: Context): string | undefined {
  const elsewhere = servicesNamed(name, context.atHand(), EVERYWHERE);
  const [extended, ...others] = [
    ...cutsOf(name).flatMap(({ start }) => servicesNamed(start, context, namespace)),
    ...servicesEndingIn(name, context, namespace),
  ];
  const inOtherNamespace = elsewhere.length === 1 ? `${name}.${elsewhere[0]?.namespace}` : undefined;
  const near = nameMeant(SERVICE, name, context, namespace);
  return near ?? (others.length === 0 ? extended?.name : undefined) ?? inOtherNamespace;
}

function explainAbsent(pod: Pod, call: KnownCall, destination: Destination, context: Context): Explanation {
  const { name, namespace } = destination;
  const setting = describeSetting(call);
  const service = `Service ${name}${namespace === pod.namespace ? '' : ` in namespace ${namespace}`}`;
  const why = `${setting ? `${setting} names` : 'it calls'} ${service}, which does not exist`;
  // Where its workload is there, the name is right and the Service is what is missing.
  const workload = context.get(DEPLOYMENT, name, namespace) ?? context.get(STATEFUL_SET, name, namespace);
  const meant = workload ? undefined : likelyMeant(destination, context);
  if (meant) {
    const fix = correctSetting(
      `Change the host ${name} to ${meant}${call.setting ? ` in ${call.setting},` : ''}`,
      pod,
      call,
      context,
    );
    return { diagnosis: 'ServiceNotFound', why: `${why}; did you mean ${meant}?`, fix };
  }
  const full = fullServiceQuota(namespace, context);
  if (!full) {
    const fix = workload
      ? { text: `Create ${service} for ${labelOf(workload)}` }
      : correctSetting(`Create ${service}, or correct ${call.setting ?? 'the address'}`, pod, call, context);
    return { diagnosis: 'ServiceNotFound', why, fix };
  }
  const message = `Is full, with ${full.limit}, so ${service} does not exist and cannot be created`;
  return {
    diagnosis: 'ServiceQuotaFull',
    why,
    blames: { ref: full.quota, reason: 'QuotaExceeded', message },
    evidence: [`In pod ${pod.name}, ${why}`],
    fix: [editFix('Raise the quota for Services', full.quota, context), { text: `Deploy ${service} again` }],
  };
}

export function explainWrongAddress(
  pod: Pod,
  call: KnownCall,
  destination: Destination,
  context: Context,
): Explanation | undefined {
  const { service, isAbsent } = destination;
  if (isAbsent) return explainAbsent(pod, call, destination, context);
  if (!service || offersPort(service, call.port)) return undefined;
  const ports = service.body.spec?.ports ?? [];
  const behind = ports.find(({ targetPort }) => targetPort === String(call.port));
  const offered = listing([...new Set(ports.map(({ port }) => String(port)))]);
  const right = behind?.port ?? (ports.length === 1 ? ports[0]?.port : 'one of those');
  const holder = call.portSetting ?? call.setting;
  const setting = describeSetting({ ...call, setting: holder });
  return {
    diagnosis: 'ServicePortWrong',
    why: `${setting ? `${setting} names` : 'it calls'} port ${call.port} of Service ${service.name}, which has only ${offered}`,
    fix: correctSetting(
      `Change the port ${call.port} to ${right}${holder ? ` in ${holder},` : ''}`,
      pod,
      call,
      context,
    ),
  };
}
