import type { BodyOf } from '../../../graph/kind.ts';
import { MUTATING_WEBHOOKS, VALIDATING_WEBHOOKS } from '../../../graph/kinds/cluster.ts';
import type { Resource } from '../../../model/resource.ts';
import { count } from '../../../model/wording.ts';
import { isPlaceholderCa } from '../../../objects/webhooks.ts';
import type { Finding } from '../../finding.ts';
import { editFix } from '../../fixes.ts';
import type { Context, Rule } from '../../rule.ts';
import { editedAt } from '../../timestamps.ts';
import { serviceLinks, withProbe } from './serving.ts';

type Configuration = Resource<BodyOf<typeof VALIDATING_WEBHOOKS>>;

function read(configuration: Configuration, context: Context): Finding {
  const webhooks = configuration.body.webhooks ?? [];
  if (webhooks.length === 0) return { state: 'working', reason: 'Idle', message: 'Has no webhooks' };
  const links = serviceLinks(
    webhooks.map(({ clientConfig }) => clientConfig?.service),
    'needs',
  );
  // No public authority signs a Service's name.
  const untrusted = webhooks.find(
    ({ clientConfig }) => clientConfig?.service && isPlaceholderCa(clientConfig.caBundle),
  );
  if (untrusted && context.probe()?.outcome !== 'serving') {
    const source = configuration.metadata.annotations?.['cert-manager.io/inject-ca-from'];
    const [namespace, name] = source?.split('/') ?? [];
    const certificate = name
      ? [{ to: { apiVersion: 'cert-manager.io/v1', kind: 'Certificate', namespace, name }, role: 'explains' as const }]
      : [];
    return {
      state: 'slow',
      reason: 'CaBundleMissing',
      message: `Webhook ${untrusted.name} has no caBundle, so the API server cannot trust it`,
      since: editedAt(configuration),
      fix: source
        ? `Check that cert-manager's cainjector runs and that Certificate ${source} is issued`
        : editFix('Start what injects the caBundle, or set it', configuration, context),
      links: [...links, ...certificate],
    };
  }
  return withProbe(
    { state: 'working', reason: 'Ready', message: `Registers ${count(webhooks.length, 'webhook')}`, links },
    context,
  );
}

export const webhookConfigurationRule: Rule<Configuration['body']> = {
  name: 'webhook-configuration',
  kinds: [VALIDATING_WEBHOOKS, MUTATING_WEBHOOKS],
  read,
};
