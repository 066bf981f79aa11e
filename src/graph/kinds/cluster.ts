import type * as admission from 'kubernetes-models/admissionregistration.k8s.io/v1';
import type * as extensions from 'kubernetes-models/apiextensions.k8s.io/v1';
import type * as registration from 'kubernetes-models/apiregistration.k8s.io/v1';
import type * as certificates from 'kubernetes-models/certificates.k8s.io/v1';
import type * as core from 'kubernetes-models/v1';
import type { Resource } from '../../model/resource.ts';
import { at, flagAt, listAt, textsAt } from '../../model/untrusted.ts';
import { type BodyOf, builtIn, derived } from '../kind.ts';
import type { Projected, Projection } from '../projection.ts';
import { CONDITION } from './common.ts';

const namespaced = false;
const SERVICE_REFERENCE = { namespace: 'text', name: 'text', port: 'number' } as const;

const TAINT = { key: 'text', value: 'text', effect: 'text' } as const;

export const NODE = builtIn(
  'v1',
  'Node',
  {
    spec: { unschedulable: 'flag', taints: [TAINT] },
    status: { allocatable: 'map', conditions: [CONDITION] },
  } satisfies Projection<core.Node>,
  { namespaced, shortNames: ['no'] },
);

export type ClusterNode = Resource<BodyOf<typeof NODE>>;
export type Taint = Projected<typeof TAINT>;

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

export const API_SERVICE = builtIn(
  'apiregistration.k8s.io/v1',
  'APIService',
  {
    spec: { group: 'text', version: 'text', service: SERVICE_REFERENCE },
    status: { conditions: [CONDITION] },
  } satisfies Projection<registration.APIService>,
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
