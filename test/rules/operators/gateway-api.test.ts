import { describe, expect, test } from 'vitest';
import { blamed } from '../../support/judging.ts';
import { HOUR, made, saying, stated } from '../../support/objects.ts';
import { freshly, judge, READY, reads, UNREADY } from './readings.ts';

describe('Gateway API', () => {
  const GROUP = 'gateway.networking.k8s.io';
  const answer = (name, text, observedGeneration = 2) => ({
    parentRef: { name },
    ancestorRef: { name },
    conditions: [stated(text, HOUR, { observedGeneration })],
  });
  const route = (names, parents, rules) =>
    made(`HTTPRoute.${GROUP}`, {
      metadata: { generation: 2 },
      spec: { parentRefs: names.map((name) => ({ name })), rules },
      status: { parents },
    });
  const accepted = [answer('public', 'Accepted=True')];

  test('a route needs a current answer from each parent that it names, and no other', () => {
    expect(judge(route(['public'], [answer('gone', 'Accepted=False'), ...accepted])).status).toBe('Healthy');
    expect(judge(route(['public', 'inner'], accepted)).message).toContain('no status from Gateway shop/inner');
    expect(judge(route(['public'], [answer('public', 'Accepted=True', 1)])).status).toBe('Degraded');
  });

  test('a route that was moved is not served by the undated word of its old Gateway', () => {
    const old = { parentRef: { name: 'gone' }, ...saying('Accepted=True') };
    expect(judge(route(['public'], [old])).message).toContain('no status from Gateway shop/public');
  });

  test('resolved references do not make a route accepted, nor acceptance a Gateway programmed', () => {
    expect(judge(route(['public'], [answer('public', 'ResolvedRefs=True')])).message).toContain('not accepted by');
    const gateway = (...texts) => judge(made(`Gateway.${GROUP}`, { age: 5, status: freshly(...texts) })).status;
    expect([gateway('Accepted=True'), gateway('Scheduled=True', 'Ready=True')]).toEqual(['Progressing', 'Healthy']);
  });

  test('a route needs its Gateway to be programmed, but not its other listeners', () => {
    const gateway = (status) => made(`Gateway.${GROUP}`, { name: 'public', status });
    const conflicted = gateway({ ...saying('Programmed=True'), listeners: [saying('Conflicted=True')] });
    expect(judge(conflicted).status).toBe('Degraded');
    expect(judge([route(['public'], accepted), conflicted]).status).toBe('Healthy');
    expect(blamed(judge([route(['public'], accepted), gateway(saying('Programmed=False/Invalid'))]))).toBe(
      'Gateway/public',
    );
  });

  test('a route needs the backends that it sends traffic to', () => {
    const service = made('Service', { name: 'web', spec: { selector: { app: 'web' } } });
    const slice = made('EndpointSlice.discovery.k8s.io', {
      metadata: { labels: { 'kubernetes.io/service-name': 'web' } },
    });
    const weighted = (weight) =>
      judge([route(['public'], accepted, [{ backendRefs: [{ name: 'web', weight }] }]), service, slice]);
    expect([blamed(weighted(1)), weighted(0).status]).toEqual(['Service/web', 'Healthy']);
  });

  test('a policy waits a minute for an ancestor with an old answer', () => {
    const ancestors = [...accepted, answer('inner', 'Accepted=True', 1)];
    const aged = (age) =>
      judge(made(`BackendTLSPolicy.${GROUP}`, { age, metadata: { generation: 2 }, status: { ancestors } })).status;
    expect([aged(30), aged(90)]).toEqual(['Progressing', 'Healthy']);
  });
});

test('an accepted route is not served by a listener that is not programmed', () => {
  const listeners = [
    { name: 'http', ...saying('Programmed=True') },
    { name: 'https', ...saying('Programmed=False/Invalid', 'ResolvedRefs=False/InvalidCertificateRef') },
  ];
  const gateway = made('Gateway.gateway.networking.k8s.io', { status: { ...saying('Programmed=True'), listeners } });
  const through = (sectionName) => {
    const parentRef = { name: 'one', sectionName };
    const status = { parents: [{ parentRef, ...saying('Accepted=True') }] };
    return judge([made('HTTPRoute.gateway.networking.k8s.io', { spec: { parentRefs: [parentRef] }, status }), gateway]);
  };
  expect(blamed(through('https'))).toBe('Gateway/one');
  expect([through('http').status, through(undefined).status]).toEqual(['Healthy', 'Healthy']);
});

reads('GatewayClass.gateway.networking.k8s.io', [
  [READY, 'Accepted=True', freshly('Accepted=True', 'SupportedVersion=False/UnsupportedVersion')],
]);
reads('ListenerSet.gateway.networking.k8s.io', [[UNREADY, 'no Programmed', freshly('Accepted=True')]]);

test('a route that is only partly valid is not Healthy', () => {
  const parentRef = { name: 'one' };
  const parents = [{ parentRef, ...saying('Accepted=True', 'PartiallyInvalid=True/UnsupportedValue: Dropped Rule 2') }];
  const route = made('HTTPRoute.gateway.networking.k8s.io', { spec: { parentRefs: [parentRef] }, status: { parents } });
  expect(judge(route)).toMatchObject({ status: 'Degraded', message: expect.stringContaining('Dropped Rule 2') });
});

const serving = ['Accepted=True', 'Programmed=True'];
reads('Gateway.gateway.networking.k8s.io', [
  [READY, '=True', freshly(...serving, 'InsecureFrontendValidationMode=True/ConfigurationChanged')],
  [
    READY,
    '=True',
    { ...freshly(...serving), listeners: [freshly(...serving, 'OverlappingTLSConfig=True/OverlappingHostnames')] },
  ],
]);
