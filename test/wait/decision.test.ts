import { describe, expect, test } from 'vitest';
import { Graph } from '../../src/graph/graph.ts';
import { judgeDeletion } from '../../src/judge/deletion.ts';
import { Judge } from '../../src/judge/judge.ts';
import { countedUnder } from '../../src/judge/judgement.ts';
import { parseJudging } from '../../src/library/options.ts';
import { refKey } from '../../src/model/ref.ts';
import { GraphWriter } from '../../src/observe/graph-writer.ts';
import { decide } from '../../src/wait/decision.ts';
import { FinishedJobs } from '../../src/wait/finished-jobs.ts';
import { ignoreLaterSteps } from '../../src/wait/later-steps.ts';
import { RecoveryTracker } from '../../src/wait/recovery-tracker.ts';
import { reportOfWait } from '../../src/wait/wait.ts';
import { crashing as crashingWorkload, logOf, serviceFor, workload } from '../support/diagnosing.ts';
import { ago, NOW } from '../support/judging.ts';
import {
  condition,
  crashLooping,
  deployment,
  ended,
  endpointSlice,
  event,
  object,
  ownedBy,
  pod,
  running,
  service,
  waiting,
} from '../support/objects.ts';

const refTo = ({ apiVersion, kind, metadata: { namespace, name } }) => ({ apiVersion, kind, namespace, name });
const annotated = (annotations) => ({ metadata: { annotations } });

/** A wait's parts on a graph that the test fills. `look` puts objects in, and decides. */
function waitOn(targets, { later, settings, listed = ['Pod'], ...policy } = {}) {
  const graph = new Graph();
  const judging = parseJudging({});
  const writer = new GraphWriter(graph, judging.rules);
  for (const kind of listed) graph.putFact({ fact: 'list', group: kind === 'Job' ? 'batch' : '', kind });
  const refs = targets.map(refTo);
  const ignorePolicy = later && ignoreLaterSteps(later, new Set(refs.map(refKey)), graph);
  const now = NOW.getTime();
  const judge = new Judge({
    ...judging,
    settings: { ...judging.settings, ...settings },
    graph,
    now,
    onDemand() {},
    ignorePolicy,
  });
  const recovery = new RecoveryTracker(graph, judging.settings.grace);
  const jobs = new FinishedJobs(graph);
  const look = (objects = []) => {
    for (const each of objects) writer.replace(each);
    jobs.follow(refs.map((ref) => judge.of(ref)));
    const judgements = refs.map((ref) => (policy.forDeletion ? judgeDeletion(judge.of(ref), graph) : judge.of(ref)));
    recovery.observe(countedUnder(judgements), now);
    return { ...decide(judgements, policy, recovery, now), judgements };
  };
  return { graph, writer, look };
}

const healthy = pod('a');
const crashing = pod('app', crashLooping());
const starting = pod('db', waiting('ContainerCreating'), { age: 5 });
const silent = object('example.com/v1', 'Lamp', 'desk');
const job = (type, spec) =>
  object('batch/v1', 'Job', 'migrate', { spec, status: { conditions: [condition(type, 'True', 5)] } });

describe('what ends a wait', () => {
  test.each([
    ['all is healthy', [healthy], {}, 'passed'],
    ['nothing is selected yet', [], {}, undefined],
    ['something is starting', [healthy, starting], {}, undefined],
    ['a crash loop', [healthy, crashing], {}, 'failed'],
    ['a crash loop, without fail-fast', [crashing], { failFast: false }, undefined],
    [
      'an ignored crash loop',
      [healthy, pod('b', crashLooping(), annotated({ 'kube-verdict/ignore': 'true' }))],
      {},
      'passed',
    ],
    ['a crash loop while another pod starts', [crashing, starting], {}, undefined],
    ['a final failure while a pod starts', [job('Failed'), starting], {}, 'failed'],
    ['only objects with no status', [silent], {}, 'undecided'],
    ['no status beside a healthy pod', [healthy, silent], {}, 'passed'],
    ['the same, when strict', [healthy, silent], { strict: true }, 'undecided'],
    ['deletion, with nothing selected', [], { forDeletion: true }, 'passed'],
    ['deletion, of a healthy pod that stays', [healthy], { forDeletion: true }, undefined],
    ['deletion, of a crash loop that stays', [crashing], { forDeletion: true }, undefined],
  ])('%s', (_, objects, policy, decision) => {
    expect(waitOn(objects, policy).look(objects).decision).toBe(decision);
  });

  test.each([
    [{}, 'paused'],
    [{ allowPaused: true }, 'passed'],
  ])('a paused rollout that is not delivered, with %j', (policy, decision) => {
    const objects = deployment([running(3000)], { spec: { paused: true }, status: { updatedReplicas: 0 } });
    expect(waitOn([objects[0]], policy).look(objects).decision).toBe(decision);
  });

  test.each([
    ['may still come', {}, 'Missing', undefined],
    ['cannot be seen', { listed: [] }, 'Unknown', undefined],
    ['is gone', { forDeletion: true }, 'Healthy', 'passed'],
    ['is not proven gone', { forDeletion: true, listed: [] }, 'Unknown', undefined],
  ])('an absent target that %s', (_, policy, status, decision) => {
    const result = waitOn([healthy], policy).look();
    expect([result.judgements[0].status, result.decision]).toEqual([status, decision]);
  });

  test('a GET that found nothing proves a deletion', () => {
    const { graph, look } = waitOn([healthy], { forDeletion: true, listed: [] });
    expect(look().decision).toBeUndefined();
    graph.putFact({ fact: 'gone', subject: refKey(refTo(healthy)) });
    expect(look().decision).toBe('passed');
  });

  test.each([
    ['Complete', { ttlSecondsAfterFinished: 0 }, 'Completed', 'passed'],
    ['Failed', { ttlSecondsAfterFinished: 0 }, 'JobFailed', 'failed'],
    ['Complete', {}, 'NotFound', undefined],
  ])('a Job that was %s with %j, and is gone', (type, spec, reason, decision) => {
    const finished = job(type, spec);
    const { writer, look } = waitOn([finished], { listed: ['Job'] });
    look([object('batch/v1', 'Job', 'migrate', { spec })]);
    writer.replace(finished);
    writer.remove(finished);
    const result = look();
    expect([result.judgements[0].reason, result.decision]).toEqual([reason, decision]);
  });

  test.each([
    ['4f2a9c1', {}, 'passed'],
    ['0000000', {}, undefined],
    ['0000000', { 'argocd.argoproj.io/ignore-healthcheck': 'true' }, undefined],
    ['0000000', { 'argocd.argoproj.io/skip-reconcile': 'true' }, undefined],
  ])('an Application that must sync 4f2a9c1, and is at %s with %j', (revision, annotations, decision) => {
    const status = { health: { status: 'Healthy' }, sync: { status: 'Synced', revision } };
    const application = object('argoproj.io/v1alpha1', 'Application', 'shop', { ...annotated(annotations), status });
    const settings = { revision: { wanted: '4f2a9c1', applications: ['shop'] }, runsSince: NOW.getTime() };
    expect(waitOn([application], { settings }).look([application]).decision).toBe(decision);
  });

  test.each([
    ['its pods', [pod('web')], 'passed'],
    ['other pods', [pod('web', undefined, { metadata: { labels: { app: 'other' } } })], 'failed'],
  ])('a Service with no pod, when a later step brings %s', (_, later, decision) => {
    expect(waitOn([service()], { later }).look([service(), endpointSlice([])]).decision).toBe(decision);
  });

  test.each([
    ['web', 'passed'],
    ['other', 'failed'],
  ])('a Service that refuses, when a later step brings a webhook of Service %s', (name, decision) => {
    const webhooks = [{ name: 'a.example.com', clientConfig: { service: { namespace: 'shop', name } } }];
    const later = [object('admissionregistration.k8s.io/v1', 'ValidatingWebhookConfiguration', 'guard', { webhooks })];
    const { graph, look } = waitOn([service()], { later, settings: { probes: true } });
    graph.putFact({ fact: 'list', group: 'networking.k8s.io', kind: 'NetworkPolicy' });
    graph.putFact({ fact: 'port', subject: 'Pod/shop/a', version: '/0', port: 80, outcome: 'refused' });
    expect(look([service(), endpointSlice({ a: true }), healthy]).decision).toBe(decision);
  });
});

test.each([
  ['gets a 404', 'Unhealthy', 'Liveness probe failed: HTTP probe failed with statuscode: 404', 2, undefined],
  [
    'got a 404 only at first',
    'Unhealthy',
    'Liveness probe failed: HTTP probe failed with statuscode: 404',
    20,
    'passed',
  ],
  ['was refused before it listened', 'Unhealthy', 'Liveness probe failed: connection refused', 2, 'passed'],
  ['is killing it', 'Killing', 'Container app failed liveness probe, will be restarted', 35, undefined],
])('a Ready container whose liveness probe %s', (_, reason, message, last, decision) => {
  const [readinessProbe, livenessProbe] = ['/', '/live'].map((path) => ({ httpGet: { path, port: 80 } }));
  const web = pod('web', running(60), { age: 60, container: { readinessProbe, livenessProbe } });
  const { look } = waitOn([web], { settings: { settlesFirstStart: true } });
  expect(look([web, event(web, reason, message, { first: last, last })]).decision).toBe(decision);
});

describe('a failure that may still recover', () => {
  test('a crash loop gets one more try after its database has come up', () => {
    const { look } = waitOn([crashing, starting]);
    expect(look([crashing, starting]).extension.why).toContain('Pod/db is advancing');
    expect(look([pod('db')]).extension.why).toContain('one more try');
    const crashedAfter = (seconds) => look([pod('app', { ...crashLooping(), lastState: ended(1, -seconds, 0) })]);
    // The Service may not have routed to the database yet.
    expect(crashedAfter(1).decision).toBeUndefined();
    expect(crashedAfter(2).decision).toBe('failed');
  });

  test('so does one whose log names that database, which makes the database the cause', () => {
    const [api, log] = crashingWorkload('api', 'dial tcp 10.96.0.7:5432: connect: connection refused');
    const db = workload('db', running(30, { ready: false }));
    const { graph, look } = waitOn([api[0], db[0]], { listed: ['Pod', 'Service'] });
    graph.putFact(log);
    db[2].metadata.creationTimestamp = ago(30);
    const { judgements, extension } = look([...api, ...db, ...serviceFor('db', false)]);
    expect([judgements[0].status, judgements[0].root.ref.name]).toEqual(['Degraded', 'db-1-0']);
    expect(extension?.why).toBe('Deployment/api may still recover, as Pod/db-1-0 is advancing');
  });

  test('so does a Job that has attempts left', () => {
    const job = object('batch/v1', 'Job', 'migrate', { status: { failed: 3 } });
    const attempt = (age) => {
      const more = { metadata: ownedBy(job), spec: { restartPolicy: 'Never' }, status: { phase: 'Failed' } };
      return pod(`try-${age}`, { state: ended(1, age, 0) }, { age, ...more });
    };
    const { look } = waitOn([job, starting]);
    expect(look([job, ...[40, 30, 10].map(attempt), starting]).extension?.why).toContain('Pod/db is advancing');
    expect(look([pod('db')]).extension.until - NOW.getTime()).toBe(6 * 60_000);
    expect(look([attempt(-2)]).decision).toBe('failed');
  });

  test('so does one that says nothing, while a Service in its settings is starting and is no target', () => {
    const [api, log] = crashingWorkload('api', 'Terminated', { env: { DB_HOST: 'db' } });
    const db = workload('db', running(30, { ready: false }));
    db[2].metadata.creationTimestamp = ago(30);
    const { graph, look } = waitOn([api[0]], { listed: ['Pod', 'Service'] });
    graph.putFact(log);
    const { judgements, extension } = look([...api, ...db, ...serviceFor('db', false)]);
    expect([judgements[0].root.ref.name, extension?.why]).toEqual(['api-1-0', expect.stringContaining('db-1-0 is')]);
    expect(look([...workload('db', running(0)), ...serviceFor('db', true)]).extension?.why).toContain('one more try');
  });

  test('but not while that Service has failed itself', () => {
    const [api] = crashingWorkload('api', [], { env: { DB_HOST: 'db' } });
    const { look } = waitOn([api[0]], { listed: ['Pod', 'Service'] });
    expect(look([...api, ...workload('db', crashLooping()), ...serviceFor('db', false)]).decision).toBe('failed');
  });

  test('so does one whose database has no readiness probe, and does not listen yet', () => {
    const [api, log] = crashingWorkload('api', 'dial tcp 10.96.0.7:5432: connect: connection refused');
    const db = workload('db', running(50));
    const { graph, look } = waitOn([api[0]], { listed: ['Pod', 'Service'], settings: { probes: true } });
    graph.putFact(log);
    graph.putFact({ fact: 'list', group: 'networking.k8s.io', kind: 'NetworkPolicy' });
    graph.putFact({ fact: 'port', subject: 'Pod/shop/db-1-0', version: '/0', port: 5432, outcome: 'refused' });
    expect(look([...api, ...db, ...serviceFor('db', true)]).extension?.why).toContain('Service/db is advancing');
  });

  test.each([
    ['is refused', 'dial tcp 127.0.0.1:5432: connection refused', 30, undefined],
    ['is refused for minutes', 'dial tcp 127.0.0.1:5432: connection refused', 300, 'failed'],
    ['has a bug', 'panic: runtime error', 30, 'failed'],
  ])('a container that %s while a proxy in its pod is not ready', (_, line, age, decision) => {
    const withProxy = (ready) => {
      const one = pod('app', crashLooping());
      one.spec.containers.push({ name: 'proxy' });
      one.status.containerStatuses.push({ name: 'proxy', ...running(age, { ready }) });
      return one;
    };
    const { graph, look } = waitOn([crashing]);
    graph.putFact(logOf('app', line));
    expect([false, true].map((ready) => look([withProxy(ready)]).decision)).toEqual([decision, decision]);
  });

  test('a rollout under a full quota gets the grace once an old pod has gone', () => {
    const message = 'exceeded quota: team, requested: pods=1, used: pods=3, limited: pods=3';
    const set = object('apps/v1', 'ReplicaSet', 'web-2', {
      spec: { replicas: 1, template: { metadata: { labels: { app: 'web', 'pod-template-hash': '2' } } } },
      status: { observedGeneration: 1, conditions: [condition('ReplicaFailure', 'True', 30, { message })] },
    });
    const old = pod('old', running(3590), { metadata: { deletionTimestamp: ago(0) } });
    const { graph, look } = waitOn([set]);
    expect(look([set, old]).judgements[0].status).toBe('Progressing');
    graph.remove(refKey(refTo(old)));
    expect(look().extension?.why).toBe('ReplicaSet/web-2 gets one more try, now that Pod/old has gone');
  });

  test('a replica in the same trouble is no reason to wait', () => {
    const restarted = waiting('CrashLoopBackOff', '', { restartCount: 1, lastState: ended(1, 2) });
    const metadata = { creationTimestamp: ago(5), ownerReferences: [{ kind: 'ReplicaSet', name: 'web', uid: '1' }] };
    const pods = [pod('a', crashLooping(), { metadata }), pod('b', restarted, { age: 5, metadata })];
    const { decision, judgements } = waitOn(pods).look(pods);
    expect([judgements[1].status, decision]).toEqual(['Progressing', 'failed']);
  });
});

test.each([
  ['passed', [], 'Healthy'],
  ['timeout', [healthy], 'Unknown'],
  ['stopped', [healthy], 'Unknown'],
  ['timeout', [starting], 'Progressing'],
])('the report of a wait that ended as %s: %#', (outcome, objects, status) => {
  const { judgements } = waitOn(objects).look(objects);
  expect(reportOfWait({ outcome, judgements, now: NOW.getTime(), warnings: [] }).status).toBe(status);
});
