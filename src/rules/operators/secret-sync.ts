import { SECRET } from '../../graph/kinds/configuration.ts';
import { flagAt, listAt, textAt } from '../../model/untrusted.ts';
import { kindsIn } from './parts/declaring.ts';
import { operator } from './parts/operator.ts';

/** Operators that copy a secret from elsewhere. The general rule fits them, but cannot guess which Secret they make. */
export const secretSync = operator('secret-sync', [
  // https://github.com/hashicorp/vault-secrets-operator/blob/9b840a5a0c/api/v1beta1/common.go
  {
    kinds: kindsIn('secrets.hashicorp.com', 'VaultStaticSecret', 'VaultDynamicSecret', 'VaultPKISecret'),
    // Older versions write no conditions.
    reports: false,
    warnsInEvents: true,
    produces: {
      kind: SECRET,
      // Without `create`, it only fills a Secret that someone else has made.
      namedBy: ({ body: { spec } }) =>
        flagAt(spec, 'destination', 'create') ? [textAt(spec, 'destination', 'name')] : [],
    },
  },
  // https://github.com/1Password/onepassword-operator/blob/9c3b1b940d/internal/controller/onepassworditem_controller.go
  { kinds: ['OnePasswordItem.onepassword.com'], produces: { kind: SECRET, namedBy: ({ name }) => [name] } },
  // https://github.com/DopplerHQ/kubernetes-operator/blob/bdec485ff8/api/v1alpha1/dopplersecret_types.go
  {
    kinds: ['DopplerSecret.secrets.doppler.com'],
    produces: {
      kind: SECRET,
      namedBy: ({ body: { spec }, namespace }) =>
        (textAt(spec, 'managedSecret', 'namespace') ?? namespace) === namespace
          ? [textAt(spec, 'managedSecret', 'name')]
          : [],
    },
  },
  // https://github.com/isindir/sops-secrets-operator/blob/2cfc1e0a66/api/v1alpha3/sopssecret_types.go
  {
    kinds: ['SopsSecret.isindir.github.com'],
    produces: {
      kind: SECRET,
      namedBy: ({ body }) => listAt(body, 'spec', 'secretTemplates').map((template) => textAt(template, 'name')),
    },
  },
]);
