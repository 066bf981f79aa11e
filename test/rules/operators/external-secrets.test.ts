import { expect, test } from 'vitest';
import { blamed } from '../../support/judging.ts';
import { made, saying } from '../../support/objects.ts';
import { judge, podWithoutSecret } from './readings.ts';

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
