import type * as admission from 'kubernetes-types/admissionregistration/v1.d.ts';
import type * as extensions from 'kubernetes-types/apiextensions/v1.d.ts';
import type * as certificates from 'kubernetes-types/certificates/v1.d.ts';
import type * as core from 'kubernetes-types/core/v1.d.ts';
import { at, flagAt, listAt, textsAt } from '../../model/untrusted.ts';
import { builtIn, derived } from '../kind.ts';
import type { Projection } from '../projection.ts';
import { CONDITION } from './common.ts';

const namespaced = false;
const SERVICE_REFERENCE = { namespace: 'text', name: 'text', port: 'number' } as const;

export const NODE = builtIn(
  'v1',
  'Node',
  { spec: { unschedulable: 'flag' }, status: { conditions: [CONDITION] } } satisfies Projection<core.Node>,
  { namespaced, shortNames: ['no'] },
);

export const NAMESPACE = builtIn(
  'v1',
  'Namespace',
  { status: { phase: 'text', conditions: [CONDITION] } } satisfies Projection<core.Namespace>,
  { namespaced, shortNames: ['ns'] },
);

/** The values that the schema allows for the phase or state of an object. */
const STATE_ENUMS = derived([{ field: 'text', values: ['text'] }], (crd) => {
  const stored = listAt(crd, 'spec', 'versions').find((version) => flagAt(version, 'storage'));
  const fields = at(stored, 'schema', 'openAPIV3Schema', 'properties', 'status', 'properties');
  return ['phase', 'state', 'status']
    .map((field) => ({ field, values: textsAt(fields, field, 'enum') }))
    .filter(({ values }) => values.length > 0);
});

export const CRD = builtIn(
  'apiextensions.k8s.io/v1',
  'CustomResourceDefinition',
  {
    spec: {
      group: 'text',
      scope: 'text',
      names: { kind: 'text', plural: 'text', singular: 'text', shortNames: ['text'] },
      conversion: { strategy: 'text', webhook: { clientConfig: { service: SERVICE_REFERENCE } } },
      versions: [
        {
          name: 'text',
          served: 'flag',
          storage: 'flag',
          additionalPrinterColumns: [{ name: 'text', jsonPath: 'text' }],
          // Just enough of the schema to tell whether the kind reports conditions.
          schema: { openAPIV3Schema: { properties: { status: { properties: { conditions: {} } } } } as never },
        },
      ],
    },
    status: { conditions: [CONDITION] },
  } satisfies Projection<extensions.CustomResourceDefinition>,
  { namespaced, shortNames: ['crd', 'crds'], derive: { states: STATE_ENUMS } },
);

// kubernetes-types has no apiregistration group to check this shape against.
export const API_SERVICE = builtIn(
  'apiregistration.k8s.io/v1',
  'APIService',
  { spec: { group: 'text', version: 'text', service: SERVICE_REFERENCE }, status: { conditions: [CONDITION] } },
  { namespaced },
);

export const SIGNING_REQUEST = builtIn(
  'certificates.k8s.io/v1',
  'CertificateSigningRequest',
  {
    spec: { signerName: 'text' },
    status: { certificate: 'text', conditions: [CONDITION] },
  } satisfies Projection<certificates.CertificateSigningRequest>,
  { namespaced, shortNames: ['csr'] },
);

const WEBHOOKS = {
  webhooks: [{ name: 'text', failurePolicy: 'text', clientConfig: { caBundle: 'text', service: SERVICE_REFERENCE } }],
} as const satisfies Projection<admission.ValidatingWebhookConfiguration> &
  Projection<admission.MutatingWebhookConfiguration>;

const ADMISSION = 'admissionregistration.k8s.io/v1';
export const VALIDATING_WEBHOOKS = builtIn(ADMISSION, 'ValidatingWebhookConfiguration', WEBHOOKS, { namespaced });
export const MUTATING_WEBHOOKS = builtIn(ADMISSION, 'MutatingWebhookConfiguration', WEBHOOKS, { namespaced });
