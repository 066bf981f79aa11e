import { expect, test } from 'vitest';
import { made, saying } from '../../support/objects.ts';
import { judge, podWithoutSecret } from './readings.ts';

test('a missing Secret leads to the SealedSecret that cannot be opened', () => {
  const sealed = made('SealedSecret.bitnami.com', {
    name: 'keys',
    status: saying('Synced=False: no key could decrypt secret'),
  });
  expect(judge([podWithoutSecret, sealed]).cause).toMatchObject({
    kind: 'SealedSecret',
    fix: expect.stringContaining('kubeseal'),
  });
});
