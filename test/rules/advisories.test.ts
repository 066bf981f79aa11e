import { describe, expect, test } from 'vitest';
import { assess } from '../../src/index.ts';
import { advisoryAnnotations } from '../../src/report/github.ts';
import { renderReport } from '../../src/report/render.ts';
import { ago, NOW } from '../support/judging.ts';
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
} from '../support/objects.ts';

const listed = (...kinds) => kinds.map(([kind, group = '']) => ({ fact: 'list', group, kind, namespace: 'shop' }));
const SOURCES = listed(['Secret'], ['ConfigMap']);

/** As a snapshot, which can say that a list was complete. */
function report(objects, facts = SOURCES, options = {}) {
  const targets = objects
    .filter(({ metadata }) => !metadata.ownerReferences)
    .map(({ apiVersion, kind, metadata: { name, namespace } }) => ({ apiVersion, kind, name, namespace }));
  const header = object('kube-verdict/v1', 'Snapshot', 'snapshot', { formatVersion: 1, now: ago(0), targets, facts });
  return assess([header, ...objects], { now: NOW, ...options });
}

const advised = (objects, facts) => report(objects, facts).causes.filter(({ severity }) => severity === 'advisory');
const messages = (objects, facts) => advised(objects, facts).map(({ message }) => message);
const saying = (text) => (text ? [expect.stringContaining(text)] : []);

const template = (container, spec) => ({
  metadata: { labels: { app: 'web' } },
  spec: { containers: [{ name: 'app', ...container }], ...spec },
});
const web = (container, spec) => deployment([running(600)], { spec: { template: template(container, spec) } });
const fromKey = (kind, key, more) => ({
  env: [{ name: 'A', valueFrom: { [`${kind}KeyRef`]: { name: 'db', key, ...more } } }],
});
const ALL_OF_MAP = { envFrom: [{ configMapRef: { name: 'db' } }] };
const MAP_VOLUME = { volumes: [{ name: 'v', configMap: { name: 'db' } }] };
const mount = (subPath) => ({ volumeMounts: [{ name: 'v', mountPath: '/etc/x', subPath }] });

const owning = (names) => Object.fromEntries(names.map((name) => [`f:${name}`, {}]));
const write = (age, keys, labels = []) => ({
  manager: 'alice',
  time: ago(age),
  fieldsV1: { 'f:data': owning(keys), 'f:metadata': { 'f:labels': owning(labels) } },
});
const configMap = (...managedFields) =>
  object('v1', 'ConfigMap', 'db', { metadata: { managedFields }, data: { a: '', b: '' } });
const secret = (...managedFields) => object('v1', 'Secret', 'db', { metadata: { managedFields } });

describe('what the next pod will lack', () => {
  const external = object('external-secrets.io/v1', 'ExternalSecret', 'db');
  const driver = { volumes: [{ name: 'v', csi: { driver: 'secrets-store.csi.k8s.io' } }] };
  const projected = {
    volumes: [{ name: 'v', projected: { sources: [{ configMap: { name: 'db', items: [{ key: 'c' }] } }] } }],
  };
  test.each([
    ['a Secret', web(fromKey('secret', 'pw')), 'Secret db does not exist, so no new pod can start'],
    ['a mounted ConfigMap', web({}, MAP_VOLUME), 'ConfigMap db does not exist'],
    [
      'a key',
      [...web(fromKey('configMap', 'A')), configMap()],
      'has no key A, so no new pod can start; did you mean a?',
    ],
    ['a projected key', [...web({}, projected), configMap()], 'has no key c'],
    ["a Secret's key", [...web(fromKey('secret', 'pw')), secret(write(3600, ['user']))], 'Secret db has no key pw'],
    ['not a key that is there', [...web(fromKey('secret', 'pw')), secret(write(3600, ['pw']))]],
    ['not a key that cannot be seen', [...web(fromKey('secret', 'pw')), secret()]],
    ['not what is optional', web(fromKey('secret', 'pw', { optional: true }))],
    ['not what an operator makes', [...web(fromKey('secret', 'pw')), external]],
    ['not what the secrets driver makes', web(fromKey('secret', 'pw'), driver)],
    ['not for a workload that is off', deployment([], { spec: { template: template(ALL_OF_MAP) } })],
  ])('%s', (_, objects, text) => {
    expect(messages(objects)).toEqual(saying(text));
  });

  test('needs proof of absence', () => {
    expect(messages(web(fromKey('secret', 'pw')), [])).toEqual([]);
  });

  test('has a fix that names the keys', () => {
    const [{ steps }] = advised(web(fromKey('secret', 'pw')));
    expect(steps[0].command).toBe('kubectl create secret generic db --from-literal=pw=VALUE -n shop');
  });
});

test.each([
  ['envFrom', web(ALL_OF_MAP), configMap(write(60, ['a', 'b'], ['app'])), 'env keeps'],
  ['a variable', web(fromKey('configMap', 'a')), configMap(write(60, ['a'])), 'env keeps'],
  ["a Secret's variable", web(fromKey('secret', 'a')), secret(write(60, ['a'])), 'Secret/db changed'],
  ['a subPath', web(mount('a'), MAP_VOLUME), configMap(write(60, ['a'])), 'subPath files keep'],
  ['not a mounted folder', web(mount(), MAP_VOLUME), configMap(write(60, ['a']))],
  ['not another key', web(fromKey('configMap', 'a')), configMap(write(60, ['b']))],
  ['not a write that may be to another key', web(fromKey('configMap', 'a')), configMap(write(60, ['a', 'b']))],
  ['not a write before the start', web(ALL_OF_MAP), configMap(write(900, ['a']))],
  ['not a label', web(ALL_OF_MAP), configMap(write(60, [], ['team']))],
  ['not what may be only a new chart version', web(ALL_OF_MAP), configMap(write(60, ['a'], ['helm.sh/chart']))],
])('goes stale: %s', (_, objects, source, text) => {
  expect(messages([...objects, source])).toEqual(saying(text));
});

test.each([
  ['a crash after an hour of work', 1, ended(1, 1800, 3600), 'exited with code 1 within the last hour'],
  ['running out of memory', 1, ended(137, 1800, 5, 'OOMKilled'), 'ran out of memory'],
  ['clean exits, again and again', 5, ended(0, 1800, 700), 'exited with code 0'],
  ['not crashes while its database was starting', 4, ended(1, 1800, 20)],
  ['not a reboot of its node', 1, ended(255, 1800, 3600, 'Unknown')],
  ['not one orderly stop', 1, ended(143, 1800, 3600)],
  ['not a crash of yesterday', 1, ended(1, 86_400, 3600)],
])('recent restarts: %s', (_, restartCount, lastState, text) => {
  const status = { conditions: [condition('Ready', 'True', 1790)] };
  const objects = [pod('web', running(1795, { restartCount, lastState }), { status })];
  expect(report(objects).status).toBe('Healthy');
  expect(messages(objects)).toEqual(saying(text));
});

describe('a selector', () => {
  const HTTP = { ports: [{ name: 'http', containerPort: 8080 }] };
  const podOf = (kind, name, container, hash = 'abc') =>
    pod(`${name}-${hash}-x`, running(600), {
      container,
      metadata: {
        labels: { app: 'web', tier: name, 'pod-template-hash': hash },
        ...ownedBy(object('apps/v1', kind, `${name}-${hash}`)),
      },
    });
  const to = (targetPort, more) => service({ ports: [{ port: 80, targetPort }], ...more });
  const front = podOf('ReplicaSet', 'front', HTTP);
  const worker = podOf('ReplicaSet', 'worker', {});

  test('that also takes a worker says which label to add', () => {
    expect(advised([to(8080), front, worker])).toMatchObject([
      { message: expect.stringContaining('Deployment/worker'), fix: expect.stringContaining('Add tier=front') },
    ]);
  });

  test.each([
    ['a canary', [to(8080), front, podOf('ReplicaSet', 'canary', HTTP)]],
    ['an older revision', [to(8080), front, podOf('ReplicaSet', 'front', {}, 'old')]],
    ['pods that declare no ports at all', [to(8080), podOf('ReplicaSet', 'front', {}), worker]],
    ['a worker, by a named port', [to('http'), front, worker]],
    ['a worker, when headless', [to(8080, { clusterIP: 'None' }), front, worker]],
    ['a passing Job', [to(8080), front, podOf('Job', 'migrate', {})]],
  ])('may take %s', (_, objects) => {
    expect(messages(objects)).toEqual([]);
  });
});

test.each([
  ['a slip', 'bd', {}, 'did you mean db?'],
  ['no slip', 'other', {}, 'TLS Secret other does not exist'],
  ['not one that exists', 'db', {}],
  ['not one in another namespace', 'certs/wild', {}],
  ['not one that cert-manager will make', 'other', { 'cert-manager.io/issuer': 'ca' }],
  ['not one that Istio keeps elsewhere', 'other', { 'kubernetes.io/ingress.class': 'istio' }],
])('a TLS Secret: %s', (_, secretName, annotations, text) => {
  const ingress = object('networking.k8s.io/v1', 'Ingress', 'web', {
    metadata: { annotations },
    spec: { tls: [{ secretName }] },
  });
  expect(messages([ingress, secret()])).toEqual(saying(text));
});

describe('a budget', () => {
  const budget = (expectedPods, currentHealthy, desiredHealthy, metadata = {}) =>
    object('policy/v1', 'PodDisruptionBudget', 'web', {
      metadata,
      spec: { selector: { matchLabels: { app: 'web' } } },
      status: { expectedPods, currentHealthy, desiredHealthy, disruptionsAllowed: currentHealthy - desiredHealthy },
    });
  const node = (name, unschedulable) =>
    object('v1', 'Node', name, {
      metadata: { namespace: undefined },
      spec: { unschedulable },
      status: { conditions: [condition('Ready', 'True', 600)] },
    });
  test.each([
    ['that asks for all pods', [budget(1, 1, 1)], 1],
    ['with a pod to spare', [budget(2, 2, 1)], 0],
    ['that is used up for the moment', [budget(2, 1, 1)], 0],
    ['of an operator', [budget(1, 1, 1, ownedBy(object('example.io/v1', 'Db', 'db'))), node('worker', true)], 0],
    ['and the cordoned node of its pod', [budget(1, 1, 1), node('worker', true)], 2],
    ['and other nodes', [budget(1, 1, 1), node('worker', false), node('other', true)], 1],
  ])('%s', (_, objects, amount) => {
    expect(advised([...objects, pod('web')]).map(({ reason }) => reason)).toEqual(
      Array(amount).fill('BudgetBlocksDrain'),
    );
  });
});

const policy = (name, spec) =>
  object('networking.k8s.io/v1', 'NetworkPolicy', name, { spec: { podSelector: {}, ...spec } });
const CILIUM = object('cilium.io/v2', 'CiliumNetworkPolicy', 'extra');
const CALLS_DB = { env: [{ name: 'DB_HOST', value: 'db' }] };
const UDP_53 = { port: 53, protocol: 'UDP' };

describe('NetworkPolicies', () => {
  const served = [service({ ports: [{ port: 80, targetPort: 8080 }] }), pod('web')];
  const allowing = (port, app = 'web') =>
    policy('allow', { podSelector: { matchLabels: { app } }, ingress: [{ ports: [{ port }] }] });
  test.each([
    ['deny all', [policy('deny')], 'NetworkPolicy/deny admits no traffic to its pods on port 8080'],
    ["allow the Service's port and not the pod's", [policy('deny'), allowing(80)], 'NetworkPolicy/allow admits no'],
    [
      'have a slip',
      [policy('deny'), allowing(8080, 'wbe')],
      'NetworkPolicy/allow selects no pod (did you mean app=web?)',
    ],
    ['add up', [policy('deny'), allowing(8080)]],
    ["stand beside a plugin's own", [policy('deny'), CILIUM]],
  ])('in front of a Service that %s', (_, policies, text) => {
    expect(messages([...served, ...policies])).toEqual(saying(text));
  });

  test("claim nothing where a plugin's own cannot be listed", () => {
    expect(messages([...served, policy('deny')], listed(['NetworkPolicy', 'networking.k8s.io']))).toEqual([]);
  });

  const inNamespace = (name) => [{ namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': name } } }];
  test.each([
    ['nothing', CALLS_DB, [], true],
    ['only pods, which have names', {}, [{ to: [{ podSelector: {} }] }], true],
    ['port 53 over TCP only', CALLS_DB, [{ ports: [{ port: 53 }] }], true],
    ['port 53 in its own namespace only', CALLS_DB, [{ to: [{ podSelector: {} }], ports: [UDP_53] }], true],
    ['port 53', CALLS_DB, [{ ports: [UDP_53] }], false],
    ['all of kube-system', CALLS_DB, [{ to: inNamespace('kube-system') }], false],
    ["OpenShift's DNS", CALLS_DB, [{ to: inNamespace('openshift-dns'), ports: [{ ...UDP_53, port: 5353 }] }], false],
    ['a DNS cache on the node', CALLS_DB, [{ to: [{ ipBlock: { cidr: '192.0.2.10/32' } }], ports: [UDP_53] }], false],
    ['nothing, to a pod that calls nothing', {}, [], false],
  ])('that allow %s', (_, container, egress, forgetsDns) => {
    const objects = [...web(container), policy('out', { policyTypes: ['Egress'], egress })];
    expect(messages(objects)).toEqual(saying(forgetsDns && 'Allows no DNS'));
  });
});

describe("a failing pod's log and the policies", () => {
  const db = [
    { ...service({ selector: { app: 'db' }, ports: [{ port: 5432 }] }), metadata: { name: 'db', namespace: 'shop' } },
    pod('db', running(3000), { metadata: { labels: { app: 'db' } } }),
  ];
  const out = (...egress) =>
    policy('out', { podSelector: { matchLabels: { app: 'web' } }, policyTypes: ['Egress'], egress });
  const into = (app) =>
    policy('in', {
      podSelector: { matchLabels: { app: 'db' } },
      ingress: [{ from: [{ podSelector: { matchLabels: { app } } }] }],
    });
  const TIMEOUT = 'dial tcp db:5432: i/o timeout';
  const NO_ANSWER = 'getaddrinfo EAI_AGAIN db';
  test.each([
    [NO_ANSWER, [...db, out()], 'NetworkPolicy/out PolicyBlocksDns'],
    [NO_ANSWER, [out()], 'NetworkPolicy/out PolicyBlocksDns'],
    ['lookup db: no such host', [out()], 'Pod/web'],
    [TIMEOUT, [...db, out({ ports: [UDP_53] })], 'NetworkPolicy/out PolicyBlocksCall'],
    [TIMEOUT, [...db, into('api')], 'NetworkPolicy/in PolicyBlocksCall'],
    ['dial tcp pay.example.com:443: i/o timeout', [out({ ports: [UDP_53] })], 'NetworkPolicy/out PolicyBlocksCall'],
    [TIMEOUT, [...db, into('web')], 'Pod/web'],
    [TIMEOUT, [...db, into('api'), CILIUM], 'Pod/web'],
    ['panic: nil map', [...db, out()], 'Pod/web'],
  ])('%s, case %#', (line, objects, wanted) => {
    const log = { fact: 'log', subject: 'Pod/shop/web', container: 'app', lines: [line] };
    const [cause] = report([pod('web', crashLooping(), { container: CALLS_DB }), ...objects], [log]).causes;
    expect(`${cause.kind}/${cause.name} ${cause.diagnosis}`).toContain(wanted);
    expect(cause.severity).toBe('failure');
  });
});

describe('an advisory', () => {
  const objects = [...web(fromKey('secret', 'pw')), service(), endpointSlice({ 'web-1-0': true })];
  const MESSAGE = 'Secret db does not exist';

  test.each(['tree', 'markdown', 'junit', 'json', 'yaml'])('is printed as %s, and changes no status', (format) => {
    expect(report(objects).status).toBe('Healthy');
    expect(renderReport(report(objects), format, { colour: false })).toContain(MESSAGE);
  });

  test('is a warning on GitHub', () => {
    expect(advisoryAnnotations(report(objects))).toEqual([expect.stringMatching(`^::warning .*${MESSAGE}`)]);
  });

  test.each([
    ['SecretMissing', 0],
    ['ConfigStale', 1],
  ])('with reason %s ignored leaves %i', (reason, left) => {
    const { causes, resources } = report(objects, SOURCES, { overrides: [{ match: { reason }, ignore: true }] });
    expect(causes).toHaveLength(left);
    expect(resources.filter(({ ignored }) => ignored)).toEqual([]);
  });
});
