import { expect, test } from 'vitest';
import { outcome } from '../../support/judging.ts';
import { made, saying } from '../../support/objects.ts';
import { BLOCKED, BUSY, ERROR, EXISTS, freshly, IDLE, judge, PAUSED, READY, reads, UNREADY } from './readings.ts';

reads('Provider.pkg.crossplane.io', [[UNREADY, 'no Healthy condition', freshly('Installed=True')]]);
reads('ProviderConfig.aws.upbound.io', [[EXISTS, 'configuration', { users: 3 }]]);

test.each([
  ['Progressing slow', freshly('Synced=True')],
  ['Progressing struggling', freshly('Ready=True', 'Synced=True', 'LastAsyncOperation=False/ApplyFailure')],
])('a managed resource is %s with %j', (wanted, status) => {
  expect(outcome(judge(made('Bucket.storage.example.com', { age: 5, status, spec: { forProvider: {} } })))).toBe(
    wanted,
  );
});

test('a Crossplane composite leads to its resource, whose fix names the claim', () => {
  const resourceRefs = [{ apiVersion: 'storage.example.com/v1', kind: 'Bucket', name: 'one' }];
  const composite = made('Store.example.com', { spec: { crossplane: { resourceRefs } }, status: saying('Ready=True') });
  const labels = { 'crossplane.io/claim-name': 'photos', 'crossplane.io/claim-namespace': 'team' };
  const status = saying('Ready=True', 'Synced=False/ReconcileError');
  const bucket = made('Bucket.storage.example.com', { metadata: { labels }, spec: { forProvider: {} }, status });
  expect(judge([composite, bucket]).cause).toMatchObject({
    kind: 'Bucket',
    fix: expect.stringContaining('claim team/photos'),
  });
});

reads('ManagedResourceDefinition.apiextensions.crossplane.io', [
  [IDLE, 'Inactive', freshly('Established=False/InactiveManagedResource')],
  [READY, 'Established', freshly('Established=True/EstablishedManagedResource')],
]);

reads('Provider.pkg.crossplane.io', [
  [PAUSED, 'Inactive', freshly('Installed=False/InactivePackageRevision', 'Healthy=True')],
]);
reads('ProviderRevision.pkg.crossplane.io', [
  [
    IDLE,
    'AwaitingActivation',
    freshly('RevisionHealthy=True', 'RuntimeHealthy=True', 'RuntimeActive=False/AwaitingActivation'),
  ],
]);

const installed = { ...freshly('Installed=True', 'Healthy=True'), currentIdentifier: 'acme/aws:v1' };
reads('Provider.pkg.crossplane.io', [
  [BUSY, 'acme/aws:v2', installed, { spec: { package: 'acme/aws:v2' } }],
  [READY, '=True', installed, { spec: { package: 'acme/aws:v1' } }],
  [READY, '=True', freshly('Installed=True', 'Healthy=True/AwaitingActivation')],
  [ERROR, 'cannot unpack', freshly('Installed=False/UnpackingPackage: cannot unpack package: DENIED')],
]);
const withClaim = { spec: { claimNames: { kind: 'Store' } } };
reads('CompositeResourceDefinition.apiextensions.crossplane.io', [
  [UNREADY, 'no Offered condition', freshly('Established=True'), withClaim],
  [READY, 'Established', freshly('Established=True', 'Offered=True/WatchingCompositeResourceClaim'), withClaim],
  [READY, 'Established', freshly('Established=True')],
]);
reads('ManagedResourceDefinition.apiextensions.crossplane.io', [
  [ERROR, 'unable to apply', freshly('Established=False/PendingManagedResource: unable to apply it, see events')],
]);
reads('CompositionRevision.apiextensions.crossplane.io', [
  [BLOCKED, 'lacks composition', freshly('Synced=True', 'ValidPipeline=False/MissingCapabilities: lacks composition')],
]);
