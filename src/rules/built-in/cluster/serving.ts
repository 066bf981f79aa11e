import { SERVICE } from '../../../graph/kinds/network.ts';
import type { Finding, Link, LinkRole } from '../../finding.ts';
import type { Context } from '../../rule.ts';

// What the kinds that extend the API server have in common.

export function serviceLinks(
  references: readonly ({ namespace?: string; name?: string } | undefined)[],
  role: LinkRole,
): Link[] {
  return references.flatMap((reference) => {
    const { name, namespace } = reference ?? {};
    return name ? { to: { apiVersion: SERVICE.apiVersion, kind: SERVICE.kind, namespace, name }, role } : [];
  });
}

/** Its objects look the same before and after a server starts to listen, so a probe decides. */
export function withProbe(finding: Finding, context: Context): Finding {
  const probe = context.probe();
  if (!probe) {
    const message = 'Has not been probed yet';
    return context.settings.probes
      ? { ...finding, state: 'waiting', reason: 'NotServing', message, since: context.now }
      : finding;
  }
  if (probe.outcome === 'serving') return { ...finding, message: probe.message };
  if (probe.outcome === 'unproven') return { ...finding, notes: [`Unproven: ${probe.message}`] };
  return {
    ...finding,
    state: 'waiting',
    reason: 'NotServing',
    message: 'Does not answer the API server',
    since: probe.since,
    evidence: [probe.message],
    fix: 'Check that the server behind it listens on the port of its Service, with a certificate that caBundle signs',
  };
}
