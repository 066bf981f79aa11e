import { expect, test } from 'vitest';
import { made, saying } from '../../support/objects.ts';
import { judge, podWithoutSecret } from './readings.ts';

const FAILING = saying('Ready=False/SyncError: permission denied');
const VAULT = 'VaultStaticSecret.secrets.hashicorp.com';
const DOPPLER = 'DopplerSecret.secrets.doppler.com';

test.each([
  [VAULT, { spec: { destination: { name: 'keys', create: true } }, status: FAILING }],
  ['OnePasswordItem.onepassword.com', { name: 'keys', status: FAILING }],
  [DOPPLER, { spec: { managedSecret: { name: 'keys' } }, status: FAILING }],
  [
    'SopsSecret.isindir.github.com',
    { spec: { secretTemplates: [{ name: 'keys' }] }, status: { message: 'Decryption error' } },
  ],
])('a missing Secret leads to the %s that should make it', (type, options) => {
  const maker = made(type, options);
  const { cause } = judge([podWithoutSecret, maker]);
  expect(cause.kind).toBe(maker.kind);
  expect(cause.fix).not.toContain('create secret');
});

test.each([
  [VAULT, { destination: { name: 'keys' } }],
  [DOPPLER, { managedSecret: { name: 'keys', namespace: 'other' } }],
])('a %s with %j does not make it', (type, spec) => {
  expect(judge([podWithoutSecret, made(type, { spec, status: FAILING })]).cause.fix).toContain('create secret');
});
