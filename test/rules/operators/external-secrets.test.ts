import { expect, test } from 'vitest';
import { blamed } from '../../support/judging.ts';
import { made, saying } from '../../support/objects.ts';
import { freshly, judge, podWithoutSecret, reads, STALE, UNREADY } from './readings.ts';

test('a missing Secret leads to its ExternalSecret, and on to a store that is broken', () => {
  const spec = { secretStoreRef: { name: 'vault' }, target: { name: 'keys' } };
  const external = made('ExternalSecret.external-secrets.io', {
    spec,
    status: saying('Ready=False/SecretSyncedError'),
  });
  const store = (ready) => made('SecretStore.external-secrets.io', { name: 'vault', status: saying(ready) });
  expect(blamed(judge([podWithoutSecret, external, store('Ready=True')]))).toBe('ExternalSecret/one');
  expect(blamed(judge([podWithoutSecret, external, store('Ready=False/InvalidProviderConfig')]))).toBe(
    'SecretStore/vault',
  );
});

test('an ExternalSecret that was synced before its last change is not ready yet, unless it is synced only once', () => {
  const status = { ...saying('Ready=True/SecretSynced'), syncedResourceVersion: '1-0af3' };
  const reason = (generation, spec) =>
    judge(made('ExternalSecret.external-secrets.io', { metadata: { generation }, spec, status })).reason;
  expect([reason(1), reason(2)]).toEqual(['Ready', 'NotObserved']);
  for (const spec of [{ refreshPolicy: 'CreatedOnce' }, { refreshInterval: '0s' }, { target: { immutable: true } }])
    expect(reason(2, spec)).toBe('Ready');
});

const syncedBefore = { ...freshly('Ready=True'), syncedResourceVersion: '1-abc' };
const edited = (spec) => ({ metadata: { generation: 2 }, spec: { refreshInterval: '0s', ...spec } });
reads('ExternalSecret.external-secrets.io', [
  [UNREADY, 'will not be created', freshly('Ready=True/SecretMissing: secret will not be created')],
  [STALE, 'generation 2', syncedBefore, edited({ refreshPolicy: 'OnChange' })],
]);
reads('PushSecret.external-secrets.io', [[STALE, 'generation 2', syncedBefore, edited()]]);

test.each(['ExternalSecret', 'PushSecret'])('a ready Cluster%s waits for those that it made', (kind) => {
  const parent = made(`Cluster${kind}.external-secrets.io`, { namespace: null, status: saying('Ready=True') });
  const withChild = (status) => judge([parent, made(`${kind}.external-secrets.io`, { owner: parent, age: 5, status })]);
  expect([withChild(undefined).status, withChild(freshly('Ready=True')).status]).toEqual(['Progressing', 'Healthy']);
});
