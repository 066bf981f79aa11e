import { SECRET } from '../../graph/kinds/configuration.ts';
import { operator } from '../custom/operator.ts';
import { editFix } from '../fixes.ts';

export const sealedSecrets = operator('sealed-secrets', [
  {
    kinds: ['SealedSecret.bitnami.com'],
    conditions: { 'Synced=False': 'blocked' },
    owns: false,
    produces: { kind: SECRET, namedBy: ({ name }) => [name] },
    fix: (resource, context) =>
      editFix(
        "Seal it again with kubeseal, for this cluster's key, name and namespace, and put the result",
        resource,
        context,
      ),
  },
]);
