/** Explains a name that does not resolve: the cluster's DNS is down or bypassed, or the name is wrong. */

import { SERVICE } from '../../graph/kinds/network.ts';
import type { Pod } from '../../graph/kinds/pods.ts';
import { addressesIn } from '../../logs/mentions.ts';
import { errorsIn, type LogReading } from '../../logs/read-log.ts';
import { listing } from '../../model/wording.ts';
import { blameScaledToZero, scaledToZero } from '../built-in/network/service-wiring.ts';
import type { LoggedFault } from '../built-in/pod/container-log.ts';
import { type Explanation, quoteLog } from '../explanation.ts';
import { linksTo } from '../finding.ts';
import { editFix, fixSteps, kubectl } from '../fixes.ts';
import type { Context } from '../rule.ts';
import { createdAt, editedAt } from '../timestamps.ts';
import { type Callee, hasNoBackend, isOwnService } from './callee.ts';
import { describeSetting } from './calls.ts';
import { correctSetting } from './wrong-address.ts';

function explainBypassedDns(pod: Pod, isInCluster: boolean, context: Context): Explanation | undefined {
  const { dnsPolicy = 'ClusterFirst', hostNetwork, dnsConfig } = pod.body.spec ?? {};
  const bypass = (why: string, policy: string): Explanation => ({
    diagnosis: 'DnsBypassed',
    why,
    fix: editFix(`Set dnsPolicy to ${policy}`, pod, context),
  });
  const right = hostNetwork ? 'ClusterFirstWithHostNet' : 'ClusterFirst';
  if (dnsPolicy === 'None') {
    const servers = dnsConfig?.nameservers ?? [];
    const clusterDns = context.get(SERVICE, 'kube-dns', 'kube-system')?.body.spec?.clusterIP ?? '';
    return servers.includes(clusterDns)
      ? undefined
      : bypass(
          `its dnsPolicy is None, so it asks ${listing(servers) || 'its own name servers'} and not the cluster's DNS`,
          right,
        );
  }
  if (!isInCluster) return undefined;
  if (dnsPolicy === 'Default')
    return bypass("its dnsPolicy is Default, so it asks the node's name servers and not the cluster's DNS", right);
  return hostNetwork && dnsPolicy === 'ClusterFirst'
    ? bypass("with hostNetwork it asks the node's name servers and not the cluster's DNS", right)
    : undefined;
}

export function explainDns(fault: LoggedFault, callee: Callee | undefined): Explanation {
  const { pod, context } = fault;
  const lookUp = `it cannot resolve ${callee?.call.host ?? 'a name'}`;
  const bypassed = explainBypassedDns(pod, callee?.destination !== undefined, context);
  if (bypassed) return { ...bypassed, why: `${lookUp}, as ${bypassed.why}` };
  const dns = context.get(SERVICE, 'kube-dns', 'kube-system');
  const check = {
    text: "Check the cluster's DNS pods",
    command: kubectl(context, ['get', 'pods', '-l', 'k8s-app=kube-dns'], 'kube-system'),
  };
  if (dns && hasNoBackend(dns, context) && !isOwnService(pod, dns)) {
    const why = `${lookUp}, as the cluster's DNS has no ready pod`;
    const idle = scaledToZero(dns, context);
    if (idle) return { ...blameScaledToZero(dns, idle, context), why };
    return { diagnosis: 'DnsDown', why, fix: check, links: linksTo([dns], 'explains'), isVictim: true };
  }
  const service = callee?.destination?.service;
  if (service?.body.spec?.type === 'ExternalName')
    return {
      diagnosis: 'NameNotResolved',
      why: `${lookUp}, which is an alias for ${service.body.spec.externalName}`,
      fix: editFix('Make that name resolve, or correct externalName', service, context),
      fixedAt: { time: editedAt(service), what: `Service ${service.name} was changed` },
    };
  if (service)
    return {
      diagnosis: 'NameNotResolved',
      why: `${lookUp}, although that Service exists`,
      fix: check,
      fixedAt: { time: createdAt(service), what: `Service ${service.name} was created` },
    };
  const call = callee?.call ?? { host: '' };
  const setting = describeSetting(call);
  const fix = correctSetting(`Correct the host name${call.setting ? ` in ${call.setting},` : ''}`, pod, call, context);
  return { diagnosis: 'NameNotResolved', why: setting ? `${lookUp}, which ${setting} names` : lookUp, fix };
}

/**
 * For a crash that no signature explains, in a pod that bypasses the cluster's DNS. That is the cause if an error in
 * its log names a Service. Otherwise it is one more thing to check.
 */
export function withDnsPolicy(
  crash: Partial<Explanation>,
  pod: Pod,
  log: LogReading,
  context: Context,
): Partial<Explanation> {
  const named = errorsIn(log).findLast((line) => addressesIn(line).some(({ host }) => /\.svc(?:\.|$)/.test(host)));
  const bypassed = explainBypassedDns(pod, named !== undefined, context);
  if (!bypassed) return crash;
  if (named)
    return {
      ...bypassed,
      why: `it cannot find Services by name, as ${bypassed.why}`,
      evidence: [quoteLog(named)],
      confirmed: true,
    };
  const doubt = { text: `If it calls Services by name, correct its DNS settings: ${bypassed.why}` };
  return { ...crash, fix: [...fixSteps(crash.fix ?? []), doubt] };
}
