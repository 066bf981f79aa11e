import type { Kind } from '../../../graph/kind.ts';
import { API_SERVICE, CRD, MUTATING_WEBHOOKS, VALIDATING_WEBHOOKS } from '../../../graph/kinds/cluster.ts';
import { SERVICE } from '../../../graph/kinds/network.ts';
import { objectKey } from '../../../model/ref.ts';
import type { Resource } from '../../../model/resource.ts';
import { at, listAt, textAt } from '../../../model/untrusted.ts';
import type { Finding, Link, LinkRole } from '../../finding.ts';
import type { Context } from '../../rule.ts';

// What the kinds that extend the API server have in common.

/** The references to the Services through which the API server calls it. */
export function serviceReferencesOf({ body }: Resource<unknown>): unknown[] {
  const converts = listAt(body, 'spec', 'versions').length > 1;
  return [
    ...listAt(body, 'webhooks').map((webhook) => at(webhook, 'clientConfig', 'service')),
    at(body, 'spec', 'service'),
    converts ? at(body, 'spec', 'conversion', 'webhook', 'clientConfig', 'service') : undefined,
  ].filter((reference) => reference !== undefined);
}

/** The keys of the Services that these extensions are called through. */
export function serviceKeysOf(extensions: readonly Resource<unknown>[]): Set<string> {
  const references = extensions.flatMap(serviceReferencesOf);
  return new Set(references.map((one) => objectKey(SERVICE, textAt(one, 'namespace'), textAt(one, 'name') ?? '')));
}

/** Whether a Service has a better probe than that of its ports: that of the extension that it serves. */
export function servesExtension({ key }: Resource<unknown>, context: Context): boolean {
  const atHand = context.atHand();
  const kinds: readonly Kind<unknown>[] = [VALIDATING_WEBHOOKS, MUTATING_WEBHOOKS, API_SERVICE, CRD];
  return (
    context.probe() !== undefined ||
    kinds.some((kind) => atHand.memo(kind, 'services', undefined, () => serviceKeysOf(atHand.all(kind))).has(key))
  );
}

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
