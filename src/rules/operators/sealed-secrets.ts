import { SECRET } from '../../graph/kinds/configuration.ts';
import type { Resource } from '../../model/resource.ts';
import { conditionOf } from '../conditions.ts';
import type { Fix } from '../finding.ts';
import { editFix, kubectlOn } from '../fixes.ts';
import type { Context } from '../rule.ts';
import { operator } from './parts/operator.ts';

/** The controller gives up after five tries, and a change to the Secret's annotations does not wake it. */
function fix(sealed: Resource, context: Context): Fix {
  const message = conditionOf(sealed.body, 'Synced')?.message ?? '';
  const secret = { ...SECRET, name: sealed.name, namespace: sealed.namespace };
  if (message.includes('is not managed by SealedSecret')) {
    return {
      text: "Let it take over the Secret, then restart the sealed-secrets controller (warning: this replaces the Secret's data)",
      destructive: true,
      command: kubectlOn(context, 'annotate', secret, 'sealedsecrets.bitnami.com/managed=true'),
    };
  }
  if (message.includes('field is immutable')) {
    return {
      text: 'Delete the Secret, so that the controller makes it anew (warning: this drops its present data)',
      destructive: true,
      command: kubectlOn(context, 'delete', secret),
    };
  }
  return editFix(
    "Seal it again with kubeseal, for this cluster's key, name and namespace, and use the new value",
    sealed,
    context,
  );
}

export const sealedSecrets = operator('sealed-secrets', [
  // https://github.com/bitnami-labs/sealed-secrets/blob/86671a8851/pkg/controller/controller.go
  {
    kinds: ['SealedSecret.bitnami.com'],
    conditions: { 'Synced=False': 'blocked' },
    owns: false,
    produces: { kind: SECRET, namedBy: ({ name }) => [name] },
    fix,
  },
]);
