import { describe, expect, test } from 'vitest';
import { ago, judge } from '../../support/judging.ts';
import {
  condition,
  crashLooping,
  deployment,
  ended,
  endpointSlice,
  object,
  ownedBy,
  pod,
  running,
  service,
} from '../../support/objects.ts';

describe('Service', () => {
  test('alone in a file it proves nothing, and says so', () => {
    expect(judge(service())).toMatchObject({ status: 'Healthy', message: 'Exists; its endpoints could not be seen' });
  });

  test('an endpoint that does not say whether it is ready is ready', () => {
    expect(judge([service({ selector: undefined }), endpointSlice({ a: undefined })]).status).toBe('Healthy');
  });

  test('one working pod is enough', () => {
    expect(judge([service(), endpointSlice({ a: true, b: false }), pod('a'), pod('b', crashLooping())]).status).toBe(
      'Healthy',
    );
  });

  test('a ready endpoint that is a crash loop between crashes is not enough', () => {
    const flapping = pod('a', running(2, { restartCount: 5, lastState: ended(1, 3, 5) }));
    expect(judge([service(), endpointSlice({ a: true }), flapping]).cause.name).toBe('a');
  });

  test('a file that holds only the broken pod does not fail it', () => {
    expect(judge([service(), endpointSlice({ a: true, b: false }), pod('b', crashLooping())]).status).toBe('Healthy');
  });

  test('old-style Endpoints count too', () => {
    const endpoints = object('v1', 'Endpoints', 'web', { subsets: [{ notReadyAddresses: [{ ip: '10.0.0.1' }] }] });
    expect(judge([service(), endpoints])).toMatchObject({ status: 'Degraded', reason: 'NoEndpoints' });
  });

  test('is idle when its workload is scaled to zero', () => {
    expect(judge([service(), endpointSlice({}), ...deployment([])])).toMatchObject({
      status: 'Healthy',
      reason: 'Idle',
    });
  });

  test('a misspelt selector or port gets a near match', () => {
    expect(judge([service({ selector: { app: 'wep' } }), endpointSlice({}), pod('a')]).message).toContain(
      'did you mean app=web?',
    );
    const named = pod('a', running(3000), { container: { ports: [{ name: 'http' }] } });
    expect(judge([service({ ports: [{ port: 80, targetPort: 'htp' }] }), named]).cause.message).toContain(
      'did you mean http?',
    );
  });

  test('a load balancer waits for its address until the deadline', () => {
    const balancer = (age) => service({ type: 'LoadBalancer' }, { metadata: { creationTimestamp: ago(age) } });
    expect(judge(balancer(500))).toMatchObject({ status: 'Progressing', reason: 'NoAddress' });
    expect(judge(balancer(700))).toMatchObject({ status: 'Degraded', reason: 'NoAddress' });
  });
});

describe('Ingress', () => {
  const ingress = (ingressClassName, status, number = 80) =>
    object('networking.k8s.io/v1', 'Ingress', 'web', {
      spec: { ingressClassName, defaultBackend: { service: { name: 'web', port: { number } } } },
      status,
    });
  const served = { loadBalancer: { ingress: [{ ip: '192.0.2.1' }] } };
  const backend = [service(), endpointSlice({ a: true }), pod('a')];
  const waiver = { overrides: [{ match: { reason: 'NoAddress' }, ignore: true }] };

  test.each([
    ['traefik', 'publishedService'],
    ['nginx', '--publish-service'],
  ])('with no address it says that the backend is ready, and how %s publishes one', (name, setting) => {
    const { cause } = judge([ingress(name), ...backend]);
    expect(cause.message).toContain('though its backend is ready');
    expect(cause.fix).toContain(setting);
  });

  test('the missing address can be waived, but not a broken backend behind it', () => {
    expect(judge([ingress('traefik'), ...backend], waiver)).toMatchObject({ status: 'Degraded', ignored: true });
    const broken = judge(
      [ingress('traefik'), service(), endpointSlice({ a: false }), pod('a', crashLooping())],
      waiver,
    );
    expect(broken.ignored).toBeUndefined();
    expect(broken.cause.kind).toBe('Pod');
  });

  test('a port that the Service lacks is named', () => {
    expect(judge([ingress('nginx', served, 8080), ...backend]).cause.message).toBe('Service web has no port 8080');
  });

  test('it needs the Certificate that makes its TLS Secret, and no other', () => {
    const secured = ingress('nginx', served);
    secured.spec.tls = [{ hosts: ['default.example.com'] }, { secretName: 'web-tls' }];
    const failing = (secretName) =>
      object('cert-manager.io/v1', 'Certificate', 'site', {
        spec: { secretName },
        status: {
          conditions: [condition('Ready', 'False', 900), condition('Issuing', 'False', 900, { reason: 'Failed' })],
        },
      });
    expect(judge([secured, ...backend, failing('web-tls')])).toMatchObject({
      status: 'Degraded',
      cause: { kind: 'Certificate', name: 'site' },
    });
    expect(judge([secured, ...backend, failing('other-tls')]).status).toBe('Healthy');
    expect(judge([secured, ...backend, failing(undefined)]).status).toBe('Healthy');

    // A snapshot may lack `spec.tls`.
    const annotated = ingress('nginx', served);
    annotated.metadata.annotations = { 'cert-manager.io/issuer': 'ca' };
    const owned = failing('web-tls');
    Object.assign(owned.metadata, ownedBy(annotated));
    expect(judge([annotated, ...backend, owned]).cause.kind).toBe('Certificate');
  });

  test('a Service that the file lacks is not Missing', () => {
    expect(judge(ingress('nginx', served))).toMatchObject({ status: 'Healthy', children: [] });
  });
});

describe('partial and old files', () => {
  test('a Service is not Healthy beside a workload that is down, or a pod that it just misses', () => {
    const [down] = deployment([crashLooping()]);
    expect(judge([service(), down]).cause.kind).toBe('Deployment');
    expect(judge([service({ selector: { app: 'wob' } }), pod('a')])).toMatchObject({
      status: 'Unknown',
      message: expect.stringContaining('did you mean app=web?'),
    });
  });

  test.each([
    [{ backend: { serviceName: 'web', servicePort: 80 } }, 'CrashLoop'],
    [{ rules: [{ http: { paths: [{ backend: { serviceName: 'web', servicePort: 'http' } }] } }] }, 'PortMissing'],
  ])('the backends of an Ingress from before v1 count: %j', (spec, reason) => {
    const status = { loadBalancer: { ingress: [{ ip: '192.0.2.1' }] } };
    const old = object('extensions/v1beta1', 'Ingress', 'web', { spec, status });
    const backend = pod('a', reason === 'CrashLoop' ? crashLooping() : undefined);
    expect(judge([old, service(), backend]).cause.reason).toBe(reason);
  });
});
