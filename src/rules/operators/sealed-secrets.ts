import { SECRET } from '../../graph/kinds/configuration.ts';
import { fixIn } from './parts/declaring.ts';
import { operator } from './parts/operator.ts';

export const sealedSecrets = operator('sealed-secrets', [
  // https://github.com/bitnami-labs/sealed-secrets/blob/86671a8851/pkg/controller/controller.go
  {
    kinds: ['SealedSecret.bitnami.com'],
    conditions: { 'Synced=False': 'blocked' },
    owns: false,
    produces: { kind: SECRET, namedBy: ({ name }) => [name] },
    fix: fixIn("Seal it again with kubeseal, for this cluster's key, name and namespace, and use the new value"),
  },
]);
