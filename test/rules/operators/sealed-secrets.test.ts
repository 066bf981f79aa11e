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

test.each([
  [
    'failed update: Resource "one" already exists and is not managed by SealedSecret',
    'annotate secret/one sealedsecrets.bitnami.com/managed=true',
  ],
  ['Secret "one" is invalid: data: Forbidden: field is immutable when `immutable` is set', 'delete secret/one'],
  ['Secret "one" is invalid: type: Invalid value: "kubernetes.io/tls": field is immutable', 'delete secret/one'],
])('sealing again is not the fix for: %s', (message, command) => {
  const { cause } = judge(made('SealedSecret.bitnami.com', { status: saying(`Synced=False: ${message}`) }));
  expect(cause.fix).toContain(command);
  expect(cause.fix).not.toContain('kubeseal');
});
