import { expect, test } from 'vitest';
import { made } from '../../support/objects.ts';
import { BLOCKED, BUSY, ERROR, FAILED, freshly, judge, PAUSED, READY, reads, UNHEALTHY } from './readings.ts';

const SUBSCRIPTION = 'Subscription.operators.coreos.com';
const VERSION = 'ClusterServiceVersion.operators.coreos.com';
const latest = { state: 'AtLatestKnown', installedCSV: 'db.v1' };
const approval = { state: 'UpgradePending', ...freshly('InstallPlanPending=True/RequiresApproval') };
reads(SUBSCRIPTION, [
  [READY, 'AtLatestKnown', { ...latest, ...freshly('InstallPlanMissing=True', 'CatalogSourcesUnhealthy=True') }],
  [BLOCKED, 'InstallPlanMissing', { state: 'UpgradePending', ...freshly('InstallPlanMissing=True') }],
  [
    UNHEALTHY,
    'is missing',
    { ...latest, ...freshly('CatalogSourcesUnhealthy=True: targeted catalogsource is missing') },
  ],
  [PAUSED, 'needs approval', approval],
  [READY, 'db.v1 is installed', { ...approval, installedCSV: 'db.v1' }],
  [ERROR, 'no channel', freshly('ResolutionFailed=True: no channel')],
  [FAILED, 'UpgradeFailed', { state: 'UpgradeFailed' }],
]);
const unmet = {
  reason: 'RequirementsNotMet',
  requirementStatus: [{ kind: 'ServiceAccount', name: 'db', status: 'NotPresent' }],
};
reads(VERSION, [
  [READY, 'Succeeded', { phase: 'Succeeded', conditions: [{ phase: 'Failed' }] }],
  [BUSY, 'InstallReady', { phase: 'InstallReady' }],
  [BUSY, 'ServiceAccount db is NotPresent', { phase: 'Pending', ...unmet }],
]);
reads('InstallPlan.operators.coreos.com', [
  [FAILED, 'bad CRD', { phase: 'Failed', ...freshly('Installed=False: bad CRD') }],
]);
reads('CatalogSource.operators.coreos.com', [
  [READY, 'READY', { connectionState: { lastObservedState: 'READY' } }],
  [UNHEALTHY, 'TRANSIENT_FAILURE', { connectionState: { lastObservedState: 'TRANSIENT_FAILURE' } }],
]);

test('a Subscription at the latest version needs that version to work', () => {
  const version = made(VERSION, { name: 'db.v1', status: { phase: 'Failed', message: 'no operator group found' } });
  expect(judge([made(SUBSCRIPTION, { status: latest }), version]).cause.message).toContain('no operator group found');
});

reads('CatalogSource.operators.coreos.com', [
  [READY, 'READY', { connectionState: { lastObservedState: 'READY' }, reason: 'InvalidIntervalError' }],
]);
reads('OperatorGroup.operators.coreos.com', [
  [BLOCKED, 'ServiceAccountNotFound', freshly('OperatorGroupServiceAccount=True/ServiceAccountNotFound')],
]);

reads('InstallPlan.operators.coreos.com', [
  [BUSY, 'Installing', { phase: 'Installing', ...freshly('Installed=False/Unknown') }],
  [ERROR, 'is forbidden', { phase: 'Installing', message: 'retrying execution due to error: roles is forbidden' }],
]);
