import { expect, test } from 'vitest';
import { made, saying } from '../../support/objects.ts';
import { ERROR, freshly, judge, podWithoutSecret, READY, reads } from './readings.ts';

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

reads('VaultStaticSecret.secrets.hashicorp.com', [
  [
    ERROR,
    'permission denied',
    freshly(
      'SecretSynced=False/Synced: Failed to sync the secret, err=permission denied',
      'Healthy=False/Unhealthy: VaultStaticSecretUnhealthy',
      'Ready=False/Ready: VaultStaticSecretReady',
    ),
  ],
]);

const doppler = (...texts) => freshly(...texts.map((text) => `secrets.doppler.com/${text}`));

reads('DopplerSecret.secrets.doppler.com', [
  [READY, '', doppler('SecretSyncReady=True/OK', 'DeploymentReloadReady=True/OK')],
  [
    ERROR,
    'bad token',
    doppler('SecretSyncReady=False/Error: Secret update failed: bad token', 'DeploymentReloadReady=False/Stopped'),
  ],
]);

reads('SopsSecret.isindir.github.com', [
  [READY, 'Healthy', { message: 'Healthy' }],
  [ERROR, 'Decryption error', { message: 'Decryption error' }],
  [ERROR, 'not owned', { message: 'Child secret is not owned by controller error' }],
]);
