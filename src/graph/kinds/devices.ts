import type * as resource from 'kubernetes-models/resource.k8s.io/v1';
import { listAt, textAt } from '../../model/untrusted.ts';
import { builtIn, derived } from '../kind.ts';
import type { Projection } from '../projection.ts';

const RESOURCE = 'resource.k8s.io/v1';
const namespaced = false;

/** `deviceClassName` stands directly in a request of `v1beta1`. */
const REQUEST = { deviceClassName: 'text', exactly: { deviceClassName: 'text' } } as const;

export const RESOURCE_CLAIM = builtIn(RESOURCE, 'ResourceClaim', {
  spec: { devices: { requests: [REQUEST] } },
  status: { allocation: {} },
} satisfies Projection<resource.ResourceClaim>);

export const RESOURCE_CLAIM_TEMPLATE = builtIn(RESOURCE, 'ResourceClaimTemplate', {});

/** The driver that a class selects, where its CEL asks for exactly one. */
const driver = derived('text', (deviceClass) =>
  listAt(deviceClass, 'spec', 'selectors')
    .map((selector) => textAt(selector, 'cel', 'expression') ?? '')
    .filter((expression) => !expression.includes('||'))
    .map((expression) => /^device\.driver == ["']([^"']+)["']/.exec(expression)?.[1])
    .find((name) => name !== undefined),
);

export const DEVICE_CLASS = builtIn(RESOURCE, 'DeviceClass', {}, { namespaced, derive: { driver } });

export const RESOURCE_SLICE = builtIn(
  RESOURCE,
  'ResourceSlice',
  { spec: { driver: 'text' } } satisfies Projection<resource.ResourceSlice>,
  { namespaced },
);
