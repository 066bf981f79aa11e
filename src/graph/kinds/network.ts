import type * as discovery from 'kubernetes-models/discovery.k8s.io/v1';
import type * as networking from 'kubernetes-models/networking.k8s.io/v1';
import type * as core from 'kubernetes-models/v1';
import { textAt } from '../../model/untrusted.ts';
import { builtIn, derived } from '../kind.ts';
import type { Projection } from '../projection.ts';
import { CONDITION, SELECTOR } from './common.ts';

const ADDRESSES = {
  loadBalancer: { ingress: [{ ip: 'text', hostname: 'text', ports: [{ port: 'number', error: 'text' }] }] },
} as const;

export const SERVICE = builtIn(
  'v1',
  'Service',
  {
    spec: {
      type: 'text',
      selector: 'map',
      clusterIP: 'text',
      externalName: 'text',
      externalIPs: ['text'],
      ports: [{ name: 'text', port: 'number', targetPort: 'scalar', protocol: 'text', appProtocol: 'text' }],
    },
    status: { ...ADDRESSES, conditions: [CONDITION] },
  } satisfies Projection<core.Service>,
  { shortNames: ['svc'] },
);

export const ENDPOINT_SLICE = builtIn('discovery.k8s.io/v1', 'EndpointSlice', {
  endpoints: [{ conditions: { ready: 'flag' }, targetRef: { name: 'text' } }],
} satisfies Projection<discovery.EndpointSlice>);

const ADDRESS = { targetRef: { name: 'text' } } as const satisfies Projection<core.EndpointAddress>;

export const ENDPOINTS = builtIn(
  'v1',
  'Endpoints',
  { subsets: [{ addresses: [ADDRESS], notReadyAddresses: [ADDRESS] }] } satisfies Projection<core.Endpoints>,
  { shortNames: ['ep'] },
);

/** Before `networking.k8s.io/v1`, a backend had two flat fields and the default one was `spec.backend`. */
type Backend = networking.IngressBackend & { serviceName?: string; servicePort?: string | number };

const BACKEND = {
  service: { name: 'text', port: { name: 'text', number: 'number' } },
  serviceName: 'text',
  servicePort: 'scalar',
} as const satisfies Projection<Backend>;

/** Google's controller keeps the result of its health checks in an annotation, as a JSON map from backend to state. */
const UNHEALTHY_BACKENDS = derived(['text'], (ingress) =>
  textAt(ingress, 'metadata', 'annotations', 'ingress.kubernetes.io/backends')
    ?.split(',')
    .flatMap((entry) => /^[\s{]*"([\w-]+)":\s*"UNHEALTHY"/.exec(entry)?.[1] ?? []),
);

export const INGRESS = builtIn(
  'networking.k8s.io/v1',
  'Ingress',
  {
    spec: {
      ingressClassName: 'text',
      defaultBackend: BACKEND,
      backend: BACKEND,
      rules: [{ host: 'text', http: { paths: [{ backend: BACKEND }] } }],
      tls: [{ hosts: ['text'], secretName: 'text' }],
    },
    status: ADDRESSES,
  } satisfies Projection<networking.Ingress & { spec?: { backend?: Backend } }>,
  { shortNames: ['ing'], derive: { unhealthyBackends: UNHEALTHY_BACKENDS } },
);

export const INGRESS_CLASS = builtIn(
  'networking.k8s.io/v1',
  'IngressClass',
  { spec: { controller: 'text' } } satisfies Projection<networking.IngressClass>,
  { namespaced: false },
);

const PEER = { podSelector: SELECTOR, namespaceSelector: SELECTOR, ipBlock: {} } as const;
const POLICY_PORT = { protocol: 'text', port: 'scalar', endPort: 'number' } as const;

export const NETWORK_POLICY = builtIn(
  'networking.k8s.io/v1',
  'NetworkPolicy',
  {
    spec: {
      podSelector: SELECTOR,
      policyTypes: ['text'],
      ingress: [{ from: [PEER], ports: [POLICY_PORT] }],
      egress: [{ to: [PEER], ports: [POLICY_PORT] }],
    },
  } satisfies Projection<networking.NetworkPolicy>,
  { shortNames: ['netpol'] },
);
