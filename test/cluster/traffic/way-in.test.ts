import { connect } from 'node:tls';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { makeDatedCertificate } from '../../support/certificate.ts';
import { hasCluster, startOwnCluster, tool } from '../../support/cluster.ts';
import { start, succeed } from '../../support/process.ts';
import { startClient, startTraefik } from '../../support/traffic.ts';
import { deployment, exits, grant, list, reportIn, service, until } from '../wait/objects.ts';
import { DEFINITIONS } from './definitions.ts';

const ENDPOINT = '--providers.kubernetesingress.ingressendpoint';
const ANNOTATION = 'traefik.ingress.kubernetes.io/router';
const GATEWAY_API = 'gateway.networking.k8s.io';

const hostOf = (name) => `${name}.example.com`;
const object = (apiVersion, kind, name, spec, annotations) => ({
  apiVersion,
  kind,
  metadata: { name, annotations },
  spec,
});
const traefiks = (kind, name, spec) => object('traefik.io/v1alpha1', kind, name, spec);

function ingress({ namespace }, name, { annotations, secretName, port = 80 } = {}) {
  const paths = [{ path: '/', pathType: 'Prefix', backend: { service: { name: 'web', port: { number: port } } } }];
  const tls = secretName && [{ hosts: [hostOf(name)], secretName }];
  const spec = { ingressClassName: namespace, rules: [{ host: hostOf(name), http: { paths } }], tls };
  return object('networking.k8s.io/v1', 'Ingress', name, spec, annotations);
}

function ingressRoute(name, route = {}, spec = {}) {
  const routes = [
    { match: `Host(\`${hostOf(name)}\`)`, kind: 'Rule', services: [{ name: 'web', port: 80 }], ...route },
  ];
  return traefiks('IngressRoute', name, { entryPoints: ['web'], routes, ...spec });
}

function gatewayObjects() {
  const listeners = [{ name: 'web', protocol: 'HTTP', port: 8000, allowedRoutes: { namespaces: { from: 'Same' } } }];
  const backendRefs = [{ group: '', kind: 'Service', name: 'web', port: 80, weight: 1 }];
  const route = {
    parentRefs: [{ group: GATEWAY_API, kind: 'Gateway', name: 'edge' }],
    hostnames: [hostOf('gateway')],
    rules: [{ matches: [{ path: { type: 'PathPrefix', value: '/' } }], backendRefs }],
  };
  return [
    object(`${GATEWAY_API}/v1`, 'GatewayClass', 'traefik', { controllerName: 'traefik.io/gateway-controller' }),
    object(`${GATEWAY_API}/v1`, 'Gateway', 'edge', { gatewayClassName: 'traefik', listeners }),
    object(`${GATEWAY_API}/v1`, 'HTTPRoute', 'gateway', route),
  ];
}

function routesIn(space) {
  const annotated = (name, key, value) => ingress(space, name, { annotations: { [`${ANNOTATION}.${key}`]: value } });
  const through = (name) => ({ services: [{ name, kind: 'TraefikService' }] });
  return [
    traefiks('Middleware', 'pack', { compress: {} }),
    traefiks('Middleware', 'chain', { chain: { middlewares: [{ name: 'auth' }] } }),
    traefiks('TraefikService', 'good', { weighted: { services: [{ name: 'web', port: 80 }] } }),
    traefiks('TraefikService', 'bad', { weighted: { services: [{ name: 'web', port: 8080 }] } }),
    ingress(space, 'plain'),
    ingress(space, 'port', { port: 8080 }),
    annotated('packed', 'middlewares', `${space.namespace}-pack@kubernetescrd`),
    annotated('no-middleware', 'middlewares', `${space.namespace}-auth@kubernetescrd`),
    annotated('no-namespace', 'middlewares', 'pack@kubernetescrd'),
    annotated('no-provider', 'middlewares', `${space.namespace}-pack`),
    annotated('no-entry', 'entrypoints', 'http'),
    annotated('one-entry', 'entrypoints', 'http, web'),
    ingressRoute('route'),
    ingressRoute('route-weighted', through('good')),
    ingressRoute('route-port', { services: [{ name: 'web', port: 8080 }] }),
    ingressRoute('route-quoted', { services: [{ name: 'web', port: '80' }] }),
    ingressRoute('route-weighted-port', through('bad')),
    ingressRoute('route-middleware', { middlewares: [{ name: 'auth' }] }),
    ingressRoute('route-chain', { middlewares: [{ name: 'chain' }] }),
    ingressRoute('route-entry', {}, { entryPoints: ['http'] }),
    ingressRoute('route-matcher', { match: `Hostname(\`${hostOf('route-matcher')}\`)` }),
    ingressRoute('route-foreign', { services: [{ name: 'kube-dns', namespace: 'kube-system', port: 53 }] }),
    ...gatewayObjects(),
  ];
}

/** By Secret: the name in the certificate, and its first and last day. `unused` is named by no Ingress. */
const CERTIFICATES = {
  valid: ['*.example.com', -1, 89],
  expired: [hostOf('expired'), -90, -1],
  expiring: [hostOf('expiring'), -85, 5],
  unused: [hostOf('valid'), -90, -1],
  misnamed: ['other.example.org', -1, 89],
};

const tlsSecret = (name, { cert, key }) => ({
  apiVersion: 'v1',
  kind: 'Secret',
  metadata: { name },
  type: 'kubernetes.io/tls',
  stringData: { 'tls.crt': cert, 'tls.key': key },
});

// Traefik's and Gateway API's definitions have fixed names, which other tests give other versions.
describe.skipIf(!hasCluster)('behind real Traefik, on a cluster of its own', () => {
  let own: Awaited<ReturnType<typeof startOwnCluster>>;
  let space: Awaited<ReturnType<typeof own.newNamespace>>;
  let get: Awaited<ReturnType<typeof startClient>>;
  let forward: ReturnType<typeof start>;
  const certificates = {};

  async function newSite(options) {
    const site = await own.newNamespace();
    await site.apply(list(deployment('web'), service('web', 80, 8080)));
    await startTraefik(site, await options(site));
    await site.kubectl(['rollout', 'status', 'deployment/web']);
    return site;
  }

  beforeAll(async () => {
    own = await startOwnCluster();
    await own.apply(list(...DEFINITIONS));
    await own.kubectl(['wait', '--for=condition=Established', 'crd', '--all', '--timeout=120s']);
    space = await newSite(async (site) => {
      for (const [name, dates] of Object.entries(CERTIFICATES))
        certificates[name] = await makeDatedCertificate(...dates);
      const secrets = Object.entries(certificates).map(([name, pair]) => tlsSecret(name, pair));
      const secured = ['valid', 'expired', 'expiring'].map((name) => ingress(site, name, { secretName: name }));
      const misnamed = ingress(site, 'deep.misnamed', { secretName: 'misnamed' });
      await site.apply(list(...routesIn(site), ...secrets, ...secured, misnamed));
      const providers = ['crd', 'gateway'].map((api) => `--providers.kubernetes${api}.namespaces=${site.namespace}`);
      return {
        args: [`${ENDPOINT}.ip=192.0.2.7`, '--providers.kubernetesgateway.statusaddress.ip=192.0.2.7', ...providers],
      };
    });
    get = await startClient(space);
    const aim = ['--kubeconfig', own.kubeconfig, '-n', space.namespace];
    forward = start(tool('kubectl'), [...aim, 'port-forward', 'deploy/traefik', ':8443']);
    await until(() => forward.output.stdout.includes('Forwarding'));
    // Once each provider serves a route, a 404 is no longer a matter of time.
    for (const name of ['plain', 'route', 'gateway']) await answers(name, 200);
  });
  afterAll(async () => {
    forward?.child.kill();
    await own?.stop();
  });

  const answers = (name, expected, { namespace } = space) =>
    until(async () => (await get(`http://traefik.${namespace}/`, hostOf(name))) === expected, 500);
  const wait = async (target, code, { site = space, flags = [] } = {}) => {
    const args = ['wait', target, '--grace', '2s', '--timeout', '3m', '-o', 'json', ...flags];
    return reportIn(await exits(site.verdict(args), code)).resources[0];
  };

  /** What a client that trusts the certificate makes of it. */
  const handshake = (name, { cert }) =>
    new Promise((resolve) => {
      const port = Number(/127\.0\.0\.1:(\d+)/.exec(forward.output.stdout)[1]);
      const options = { host: '127.0.0.1', port, servername: hostOf(name), ca: cert, rejectUnauthorized: false };
      const socket = connect(options, () => {
        resolve(socket.authorizationError ?? 'trusted');
        socket.resume().end();
      }).on('error', (error) => resolve(error.code));
    });

  /** Runs the first command that changes something, as a user would paste it. */
  function follow({ steps }) {
    const { command } = steps.find((step) => step.command?.includes('kubectl patch'));
    const env = { KUBECONFIG: own.kubeconfig, PATH: `${tool('')}:${process.env.PATH}` };
    return succeed('sh', ['-c', command], { env });
  }

  describe.concurrent('while it runs', () => {
    test.each([
      ['publishes nothing', 'ClusterIP', 'Deployment', 'AddressNotPublished'],
      ['publishes a load balancer that is pending', 'LoadBalancer', 'Service', 'PublishedServiceHasNoAddress'],
      ['does not publish the address that it has', 'LoadBalancer', 'Deployment', 'AddressNotPublished'],
    ])('it %s: the printed fix brings the address', async (_story, type, kind, diagnosis) => {
      const isPublished = kind === 'Service';
      const site = await newSite(({ namespace }) => ({
        type,
        args: isPublished ? [`${ENDPOINT}.publishedservice=${namespace}/traefik`] : [],
      }));
      let ip = (await site.get('service', 'traefik')).spec.clusterIP;
      if (type === 'LoadBalancer' && !isPublished) {
        ip = '192.0.2.8';
        const status = JSON.stringify({ status: { loadBalancer: { ingress: [{ ip }] } } });
        await site.kubectl(['patch', 'service/traefik', '--subresource=status', '--type=merge', '-p', status]);
      }
      await site.apply(ingress(site, 'web'));
      await answers('web', 200, site);
      const { cause } = await wait('ingress/web', 1, { site, flags: isPublished ? ['--deadline', '5s'] : [] });
      expect(cause).toMatchObject({ kind, name: 'traefik', reason: 'NoAddress', diagnosis });
      await follow(cause);
      // The controllers need more than the short grace to act on the fix.
      expect((await wait('ingress/web', 0, { site, flags: ['--grace', '2m'] })).message).toBe(`Is served at ${ip}`);
    });

    test.each([
      'ingress/plain',
      'ingress/packed',
      'ingress/one-entry',
      'ingressroute/route',
      'ingressroute/route-weighted',
      'httproute/gateway',
    ])('%s answers, and passes', async (target) => {
      await answers(target.split('/')[1], 200);
      expect((await wait(target, 0)).advisories).toBeUndefined();
    });

    test.each([
      ['ingress/port', 'Ingress', 'Service web has no port 8080'],
      ['ingress/no-middleware', 'Ingress', 'Middleware auth does not exist'],
      ['ingress/no-namespace', 'Ingress', '-pack@kubernetescrd?'],
      ['ingress/no-provider', 'Ingress', '-pack@kubernetescrd?'],
      ['ingress/no-entry', 'Ingress', 'no entry point http'],
      ['ingressroute/route-port', 'IngressRoute', 'Service web has no port 8080'],
      ['ingressroute/route-quoted', 'IngressRoute', 'no port named "80"'],
      ['ingressroute/route-weighted-port', 'TraefikService', 'Service web has no port 8080'],
      ['ingressroute/route-middleware', 'IngressRoute', 'Middleware auth does not exist'],
      ['ingressroute/route-chain', 'Middleware', 'Middleware auth does not exist'],
      ['ingressroute/route-entry', 'IngressRoute', 'no entry point http'],
      ['ingressroute/route-matcher', 'IngressRoute', 'did you mean Host?'],
      ['ingressroute/route-foreign', 'IngressRoute', 'allows no other namespace'],
    ])('%s gets 404, and fails', async (target, kind, words) => {
      await answers(target.split('/')[1], 404);
      expect((await wait(target, 1)).cause).toMatchObject({ kind, message: expect.stringContaining(words) });
    });

    test('a valid wildcard certificate passes, beside an expired one that nothing serves', async () => {
      expect(await handshake('valid', certificates.valid)).toBe('trusted');
      const { advisories, notes } = await wait('ingress/valid', 0);
      expect({ advisories, notes }).toEqual({});
    });

    test.each([
      ['expiring', 'expiring', 'CertificateExpiring', true],
      ['deep.misnamed', 'misnamed', 'CertificateMismatch', false],
    ])('the certificate of %s is an advisory', async (name, secret, reason, isTrusted) => {
      expect((await handshake(name, certificates[secret])) === 'trusted').toBe(isTrusted);
      expect((await wait(`ingress/${name}`, 0)).advisories).toMatchObject([{ reason }]);
    });

    test('an expired certificate fails until it is replaced, and without the permission is unproven', async () => {
      expect(await handshake('expired', certificates.expired)).toBe('CERT_HAS_EXPIRED');
      const verdict = await wait('ingress/expired', 1);
      expect(verdict.cause).toMatchObject({ kind: 'Secret', name: 'expired', reason: 'CertificateExpired' });
      expect(JSON.stringify(verdict)).not.toMatch(/BEGIN|LS0tLS1/);
      const flags = await grant(space, 'reader', [{ apiGroups: ['*'], resources: ['*'], verbs: ['list', 'watch'] }]);
      expect((await wait('ingress/expired', 0, { flags })).notes).toEqual([expect.stringMatching(/^Unproven/)]);

      const renewed = await makeDatedCertificate(hostOf('expired'), -1, 89);
      const waiting = space.startVerdict(['wait', 'ingress/expired', '--no-fail-fast']);
      await until(() => waiting.output.stderr.includes('expired on'));
      await space.apply(tlsSecret('expired', renewed));
      await exits(waiting, 0);
      await until(async () => (await handshake('expired', renewed)) === 'trusted');
    });
  });

  describe('when it is down, although other Traefiks run', () => {
    const TARGETS = ['ingress/plain', 'ingressroute/route', 'httproute/gateway', 'gateway/edge'];
    /** A status may lag, and a container that has just started again shows no crash. */
    const expectOneCause = async (fields) => {
      await answers('plain', 'refused');
      const args = ['check', ...TARGETS, '--grace', '0s', '-o', 'json'];
      const causes = await vi.waitFor(
        async () => {
          const found = reportIn(await space.verdict(args)).causes.filter(({ severity }) => severity !== 'advisory');
          expect(found[0]).toMatchObject(fields);
          return found;
        },
        { timeout: 120_000, interval: 1500 },
      );
      expect(causes.map(({ blocks }) => blocks.length)).toEqual([TARGETS.length]);
    };

    test('scaled to zero, it is the one cause of all', async () => {
      await space.kubectl(['scale', 'deployment/traefik', '--replicas=0']);
      await space.kubectl(['wait', '--for=delete', 'pod', '-l', 'app.kubernetes.io/name=traefik', '--timeout=120s']);
      await expectOneCause({ kind: 'Deployment', name: 'traefik', reason: 'ScaledToZero', severity: 'failure' });
    });

    test('crashing, it is the one cause of all', async () => {
      const patch = [
        { op: 'add', path: '/spec/template/spec/containers/0/args/-', value: '--entrypoints.extra.address=:nowhere' },
        { op: 'replace', path: '/spec/replicas', value: 1 },
      ];
      await space.kubectl(['patch', 'deployment/traefik', '--type=json', '-p', JSON.stringify(patch)]);
      await until(async () => /"restartCount":[2-9]/.test(JSON.stringify(await space.get('pods'))), 1000);
      await expectOneCause({
        workload: { name: 'traefik' },
        evidence: expect.arrayContaining([expect.stringContaining('nowhere')]),
      });
    });
  });
});
