import { expect, test } from 'vitest';
import { readCertificate } from '../../src/probe/certificate.ts';
import { base64, makeDatedCertificate } from '../support/certificate.ts';
import { NOW } from '../support/judging.ts';
import { endpointSlice, made, object, pod, running, saying, service } from '../support/objects.ts';
import { judgeProbed } from '../support/probing.ts';

const DAY = 24 * 3600 * 1000;
const certificate = (from, to, names = ['shop.example.com']) => ({
  outcome: 'read',
  notBefore: NOW.getTime() + from * DAY,
  notAfter: NOW.getTime() + to * DAY,
  names,
});

const BACKEND = [
  service(),
  endpointSlice({ a: true }),
  pod('a', running(60), { container: { readinessProbe: { tcpSocket: { port: 80 } } } }),
];
const ingress = (host, routed = host) =>
  object('networking.k8s.io/v1', 'Ingress', 'web', {
    spec: {
      rules: [{ host: routed, http: { paths: [{ backend: { service: { name: 'web' } } }] } }],
      tls: [{ hosts: [host], secretName: 'tls' }],
    },
    status: { loadBalancer: { ingress: [{ ip: '192.0.2.1' }] } },
  });
const summary = ({ status, cause, advisories = [] }) =>
  [
    status,
    cause && `${cause.kind} ${cause.reason}`,
    ...advisories.map(({ reason }) => reason).filter((reason) => reason.startsWith('Certificate')),
  ]
    .filter(Boolean)
    .join(', ');
const serving = (route, answer) => summary(judgeProbed([route, ...BACKEND], () => answer));

test.each([
  ['valid', certificate(-1, 89), 'Healthy'],
  ['due for renewal', certificate(-65, 25), 'Healthy'],
  ['in its last days', certificate(-80, 10), 'Healthy, CertificateExpiring'],
  ['short-lived by design', certificate(-3, 3), 'Healthy'],
  ['expired', certificate(-90, -1), 'Degraded, Secret CertificateExpired'],
  ['from a clock that is a minute ahead', certificate(1 / 1440, 90), 'Healthy'],
  ['not valid yet', certificate(1, 90), 'Degraded, Secret CertificateInvalid'],
  ['damaged', { outcome: 'damaged' }, 'Healthy, CertificateInvalid'],
  ['not readable', { outcome: 'forbidden' }, 'Healthy'],
  ['not read yet', undefined, 'Progressing'],
])('a certificate that is %s', (_title, answer, expected) => {
  expect(serving(ingress('shop.example.com'), answer)).toBe(expected);
});

test.each([
  ['shop.example.com', '*.example.com', true],
  ['shop.example.com', 'SHOP.example.com', true],
  ['*.example.com', '*.example.com', true],
  ['example.com', '*.example.com', false],
  ['a.shop.example.com', '*.example.com', false],
])('whether %s is covered by %s', (host, name, isCovered) => {
  expect(serving(ingress(host), certificate(-1, 89, [name]))).toBe(
    isCovered ? 'Healthy' : 'Healthy, CertificateMismatch',
  );
});

test('a missing address, which users may waive, hides no expired certificate', () => {
  const unpublished = { ...ingress('shop.example.com'), status: {} };
  expect(serving(unpublished, certificate(-90, -1))).toBe('Degraded, Secret CertificateExpired');
  expect(serving(unpublished, undefined)).toBe('Progressing');
});

test('an expired certificate for a host that is not routed is an advisory', () => {
  expect(serving(ingress('old.example.com', 'shop.example.com'), certificate(-90, -1))).toBe(
    'Healthy, CertificateExpired',
  );
});

test.each([
  made('IngressRoute.traefik.io', {
    spec: { routes: [{ match: 'Host(`shop.example.com`)' }], tls: { secretName: 'tls' } },
  }),
  made('Gateway.gateway.networking.k8s.io', {
    spec: {
      listeners: [
        { hostname: 'shop.example.com', tls: { certificateRefs: [{ group: '', kind: 'Secret', name: 'tls' }] } },
      ],
    },
    status: saying('Accepted=True', 'Programmed=True'),
  }),
])('a $kind serves certificates too', (route) => {
  expect(serving(route, certificate(-90, -1))).toBe('Degraded, Secret CertificateExpired');
  expect(serving(route, certificate(-1, 89, ['other.example.com']))).toBe('Healthy, CertificateMismatch');
});

test("of a Secret, only the first certificate's dates and names are read", async () => {
  const [leaf, issuer] = await Promise.all([
    makeDatedCertificate('a.test', -1, 9),
    makeDatedCertificate('ca.test', -9, 99),
  ]);
  const read = (text) => readCertificate({ data: { 'tls.crt': base64(text), 'tls.key': base64(leaf.key) } });
  const plain = read(leaf.cert + issuer.cert);
  expect(plain).toEqual({
    outcome: 'read',
    notBefore: expect.any(Number),
    notAfter: expect.any(Number),
    names: ['a.test'],
  });
  expect(Math.round((plain.notAfter - plain.notBefore) / DAY)).toBe(10);
  for (const saved of [
    leaf.cert.replaceAll('\n', '\r\n'),
    `Bag Attributes\n${leaf.cert}`,
    leaf.key + leaf.cert,
    `\ufeff${leaf.cert}`,
  ])
    expect(read(saved)).toEqual(plain);
  expect([read(leaf.cert.slice(0, 200)), read('')]).toEqual([{ outcome: 'damaged' }, { outcome: 'absent' }]);
});
