import { expect, test } from 'vitest';
import { outcome } from '../../support/judging.ts';
import { made, saying } from '../../support/objects.ts';
import { EXISTS, freshly, IDLE, judge, PAUSED, READY, reads, UNREADY } from './readings.ts';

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
