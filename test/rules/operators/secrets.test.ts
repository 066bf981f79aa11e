import { describe, expect, test } from 'vitest';
import { ago } from '../../support/judging.ts';
import { blamed, condition, HOUR, made, saying } from '../generic/objects.ts';
import { judge } from './readings.ts';

const waiting = { reason: 'CreateContainerConfigError', message: 'secret "keys" not found' };
const pod = made('Pod', {
  spec: { nodeName: 'node', containers: [{ name: 'main' }] },
  status: { phase: 'Pending', ...saying('Ready=False'), containerStatuses: [{ name: 'main', state: { waiting } }] },
});

describe('cert-manager', () => {
  const spec = { secretName: 'keys', issuerRef: { name: 'ca' } };
  const certificate = (status, age) => made('Certificate.cert-manager.io', { spec, status, age });
  const issuing = (age) =>
    certificate(
      { conditions: ['Ready=False/DoesNotExist', 'Issuing=True/DoesNotExist'].map((text) => condition(text, age)) },
      age,
    );

  test('a pod waits for its Secret for as long as the Certificate may take', () => {
    expect(judge(pod).status).toBe('Degraded');
    expect(judge([pod, issuing(120)])).toMatchObject({ status: 'Progressing', deadline: ago(-480) });
  });

  test('a Certificate blames its issuer only while it needs it', () => {
    const issuer = made('Issuer.cert-manager.io', { name: 'ca', status: saying('Ready=False/ErrGetKeyPair') });
    expect(blamed(judge([issuing(30), issuer]))).toBe('Issuer/ca');
    expect(judge([certificate(saying('Ready=True')), issuer]).status).toBe('Healthy');
  });

  test('a challenge that never passes is the cause, with what to check', () => {
    const top = issuing(HOUR);
    const request = made('CertificateRequest.cert-manager.io', {
      owner: top,
      age: HOUR,
      status: saying('Ready=False/Pending'),
    });
    const order = made('Order.acme.cert-manager.io', { owner: request, age: HOUR, status: { state: 'pending' } });
    const challenge = made('Challenge.acme.cert-manager.io', {
      owner: order,
      age: HOUR,
      spec: { type: 'DNS-01', dnsName: 'shop.example.com' },
      status: { state: 'pending', processing: true, presented: true, reason: 'not yet propagated' },
    });
    const { cause } = judge([top, request, order, challenge]);
    expect(cause).toMatchObject({
      kind: 'Challenge',
      fix: expect.stringContaining('_acme-challenge.shop.example.com'),
    });
  });

  test('a Certificate is Degraded from the second at which it expires', () => {
    const ending = (seconds) => judge(certificate({ ...saying('Ready=True'), notAfter: ago(seconds) }));
    expect(ending(-1).status).toBe('Healthy');
    expect(ending(0)).toMatchObject({ status: 'Degraded', reason: 'CertificateExpired' });
  });
});

test('a missing Secret leads to the SealedSecret that cannot be opened', () => {
  const sealed = made('SealedSecret.bitnami.com', {
    name: 'keys',
    status: saying('Synced=False: no key could decrypt secret'),
  });
  expect(judge([pod, sealed]).cause).toMatchObject({ kind: 'SealedSecret', fix: expect.stringContaining('kubeseal') });
});

test('a missing Secret leads to its ExternalSecret, and on to a store that is broken', () => {
  const spec = { secretStoreRef: { name: 'vault' }, target: { name: 'keys' } };
  const external = made('ExternalSecret.external-secrets.io', {
    spec,
    status: saying('Ready=False/SecretSyncedError'),
  });
  const store = (ready) => made('SecretStore.external-secrets.io', { name: 'vault', status: saying(ready) });
  expect(blamed(judge([pod, external, store('Ready=True')]))).toBe('ExternalSecret/one');
  expect(blamed(judge([pod, external, store('Ready=False/InvalidProviderConfig')]))).toBe('SecretStore/vault');
});

test('an ExternalSecret that was synced before its last change is not ready yet, unless it is synced only once', () => {
  const status = { ...saying('Ready=True/SecretSynced'), syncedResourceVersion: '1-0af3' };
  const reason = (generation, spec) =>
    judge(made('ExternalSecret.external-secrets.io', { metadata: { generation }, spec, status })).reason;
  expect([reason(1), reason(2)]).toEqual(['Ready', 'NotObserved']);
  for (const spec of [{ refreshPolicy: 'CreatedOnce' }, { refreshInterval: '0s' }, { target: { immutable: true } }])
    expect(reason(2, spec)).toBe('Ready');
});
