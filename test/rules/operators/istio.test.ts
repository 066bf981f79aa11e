import { expect, test } from 'vitest';
import { made, saying } from '../../support/objects.ts';
import { BLOCKED, ERROR, EXISTS, freshly, judge, reads, UNHEALTHY } from './readings.ts';

const VIRTUAL_SERVICE = 'VirtualService.networking.istio.io';
const analysed = (level) => ({
  validationMessages: [{ level, type: { code: 'IST0101', name: 'ReferencedResourceNotFound' } }],
});
reads(VIRTUAL_SERVICE, [
  [BLOCKED, 'ReferencedResourceNotFound (IST0101)', analysed('ERROR')],
  [EXISTS, 'configuration', { ...analysed('WARNING'), observedGeneration: '1' }, { metadata: { generation: 4 } }],
]);
reads('IstioOperator.install.istio.io', [
  [ERROR, 'no istiod', { status: 'ERROR', componentStatus: { Base: {}, Pilot: { error: 'no istiod' } } }],
  [BLOCKED, 'ACTION_REQUIRED', { status: 'ACTION_REQUIRED' }],
]);

reads('AuthorizationPolicy.security.istio.io', [
  [
    UNHEALTHY,
    'not bound to a waypoint',
    freshly('WaypointAccepted=False/AncestorNotBound: Service shop/web is not bound to a waypoint'),
  ],
  [
    UNHEALTHY,
    'Invalid targetRefs',
    freshly('WaypointAccepted=True/PartiallyInvalid: Invalid targetRefs: Service.core:shop/wbe'),
  ],
  [EXISTS, '', freshly('WaypointAccepted=True/Accepted: bound to shop/waypoint')],
]);

test('an entry whose waypoint is refused is Degraded, and the fix names the label', () => {
  const status = saying('istio.io/WaypointBound=False/AttachmentDenied: not permitted to attach');
  expect(judge(made('ServiceEntry.networking.istio.io', { status }))).toMatchObject({
    status: 'Degraded',
    cause: { fix: expect.stringContaining('istio.io/use-waypoint') },
  });
});

test.each([
  ['AuthorizationPolicy.security.istio.io', 'ZtunnelAccepted=False/UnsupportedValue'],
  ['AuthorizationPolicy.security.istio.io', 'ZtunnelAccepted=True/UnsupportedValue'],
  ['ServiceEntry.networking.istio.io', 'istio.io/WaypointMissing=True/NoWaypointForWildcardService'],
])('%s with %s may be meant for sidecars, so it gets a note', (type, condition) => {
  expect(judge(made(type, { status: saying(`${condition}: not in effect`) }))).toMatchObject({
    status: 'Healthy',
    notes: ['For ambient workloads: not in effect'],
  });
});
