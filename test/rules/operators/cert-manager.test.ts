import { describe, expect, test } from 'vitest';
import { ago, blamed } from '../../support/judging.ts';
import { HOUR, made, saying, stated } from '../../support/objects.ts';
import { ERROR, freshly, judge, podWithoutSecret, READY, reads } from './readings.ts';

describe('cert-manager', () => {
  const spec = { secretName: 'keys', issuerRef: { name: 'ca' } };
  const certificate = (status, age) => made('Certificate.cert-manager.io', { spec, status, age });
  const issuing = (age) =>
    certificate(
      { conditions: ['Ready=False/DoesNotExist', 'Issuing=True/DoesNotExist'].map((text) => stated(text, age)) },
      age,
    );

  test('a pod waits for its Secret for as long as the Certificate may take', () => {
    expect(judge(podWithoutSecret).status).toBe('Degraded');
    expect(judge([podWithoutSecret, issuing(120)])).toMatchObject({ status: 'Progressing', deadline: ago(-480) });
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

reads('Certificate.cert-manager.io', [
  [ERROR, 'not allowed', freshly('Ready=True', 'Issuing=False/policy.cert-manager.io: not allowed')],
  [READY, 'Ready=True', freshly('Ready=True', 'Issuing=False/Issued')],
]);
