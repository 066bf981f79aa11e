/** Dynamic resource allocation: ResourceClaims, and the pods that wait for them. */

import type { BodyOf } from '../../../graph/kind.ts';
import { DEVICE_CLASS, RESOURCE_CLAIM, RESOURCE_SLICE } from '../../../graph/kinds/devices.ts';
import type { Pod } from '../../../graph/kinds/pods.ts';
import type { Resource } from '../../../model/resource.ts';
import { listing } from '../../../model/wording.ts';
import { type Finding, linksTo } from '../../finding.ts';
import { editFix, kubectl } from '../../fixes.ts';
import { nameHint } from '../../look-ups.ts';
import type { Context, Rule } from '../../rule.ts';
import { createdAt } from '../../timestamps.ts';
import type { Explanation } from './explanation.ts';

type ResourceClaim = Resource<BodyOf<typeof RESOURCE_CLAIM>>;

/** The classes that it cannot do without. Before `v1beta2` a request named its class directly. */
function deviceClassesOf({ body }: ResourceClaim): string[] {
  const requests = body.spec?.devices?.requests ?? [];
  return requests.flatMap(({ exactly, deviceClassName }) => exactly?.deviceClassName ?? deviceClassName ?? []);
}

function readResourceClaim(claim: ResourceClaim, context: Context): Finding {
  if (claim.body.status?.allocation)
    return { state: 'working', reason: 'Exists', message: 'Its devices are allocated' };
  const absent = deviceClassesOf(claim).find((name) => !context.get(DEVICE_CLASS, name));
  if (absent === undefined || !context.isListed(DEVICE_CLASS))
    return { state: 'working', reason: 'Exists', message: 'Is allocated when a pod that uses it is scheduled' };
  return {
    state: 'blocked',
    reason: 'DependencyMissing',
    diagnosis: 'DeviceClassMissing',
    message: `DeviceClass ${absent} does not exist${nameHint(DEVICE_CLASS, absent, context)}`,
    since: createdAt(claim),
    fix: editFix(`Install the driver that provides DeviceClass ${absent}, or correct deviceClassName`, claim, context),
  };
}

export const resourceClaimRule: Rule<ResourceClaim['body']> = {
  name: 'resource-claim',
  kinds: [RESOURCE_CLAIM],
  read: readResourceClaim,
};

/** Whether the driver that a class selects, or any driver if it selects none, publishes devices. */
function hasDevices(className: string, context: Context): boolean {
  const driver = context.get(DEVICE_CLASS, className)?.body.derived?.driver;
  const drivers = context.memo(
    RESOURCE_SLICE,
    'drivers',
    undefined,
    () => new Set(context.all(RESOURCE_SLICE).map(({ body }) => body.spec?.driver)),
  );
  return !context.isListed(RESOURCE_SLICE) || (driver === undefined ? drivers.size > 0 : drivers.has(driver));
}

export function explainDevices({ body: { spec, status } }: Pod, context: Context): Explanation | undefined {
  // The name of a ResourceClaim that was made from a template is in the status.
  const named = [...(spec?.resourceClaims ?? []), ...(status?.resourceClaimStatuses ?? [])];
  const claims = named
    .flatMap(({ resourceClaimName }) => (resourceClaimName && context.get(RESOURCE_CLAIM, resourceClaimName)) || [])
    .filter(({ body }) => !body.status?.allocation);
  if (claims.length === 0) return undefined;
  const classes = claims.flatMap(deviceClassesOf);
  const unpublished = classes.find((name) => !hasDevices(name, context));
  const asks = `ResourceClaim ${listing(claims.map(({ name }) => name))} asks for a device of class ${unpublished ?? listing(classes)}`;
  return {
    diagnosis: 'DevicesUnavailable',
    why: `${asks}, and ${unpublished ? 'no driver publishes any' : 'none that matches is free'}`,
    fix: {
      text: unpublished ? 'Start its driver on the nodes that have such devices' : 'Free or add such a device',
      command: kubectl(context, ['get', 'resourceslices']),
    },
    links: linksTo(claims, 'explains'),
  };
}
