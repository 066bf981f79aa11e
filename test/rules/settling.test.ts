import { expect, test } from 'vitest';
import { Graph } from '../../src/graph/graph.ts';
import { resourceOf } from '../../src/graph/resource-of.ts';
import { Judge } from '../../src/judge/judge.ts';
import { RuleBook } from '../../src/rules/rule-book.ts';
import { DEFAULT_SETTINGS } from '../../src/rules/settings.ts';
import { ago, judge, NOW } from '../support/judging.ts';
import { ended } from '../support/objects.ts';

const podWith = (container, metadata = {}) => ({
  apiVersion: 'v1',
  kind: 'Pod',
  metadata: { name: 'web', namespace: 'shop', ...metadata },
  spec: { nodeName: 'one', containers: [{ name: 'app', image: 'private/web' }] },
  status: {
    phase: 'Running',
    conditions: [{ type: 'Ready', status: 'True' }],
    containerStatuses: [{ name: 'app', ...container }],
  },
});

/** As `wait` judges it: a first start has to settle too. */
function judgeWhileWaiting(object, settle = DEFAULT_SETTINGS.settle) {
  const pod = resourceOf(object);
  const graph = new Graph();
  graph.put(pod);
  const settings = { ...DEFAULT_SETTINGS, settle, settlesFirstStart: true };
  return new Judge({ graph, rules: new RuleBook(), settings, now: NOW.getTime() }).of(pod);
}

test.each([
  ['within the second that its start time leaves open', 12, 10, 10, 'Settling'],
  ['after that second', 12, 11, 11, 'Ready'],
  ['when its start was reported late', 40, 30, 15, 'Settling'],
  ["when its node's clock is behind", 5, 603, 3, 'Settling'],
  ["when its node's clock is ahead", 30, -580, 20, 'Ready'],
  ['when an old pod had its status written again', 3600, 3590, 1, 'Ready'],
])('a container with no probe, %s', (_, created, started, reported, reason) => {
  const metadata = { creationTimestamp: ago(created), managedFields: [{ subresource: 'status', time: ago(reported) }] };
  const pod = podWith({ ready: true, state: { running: { startedAt: ago(started) } } }, metadata);
  expect(judgeWhileWaiting(pod).reason).toBe(reason);
});

test.each([
  [0, 2, 0, 'Degraded'],
  [0, 11, 0, 'Healthy'],
  [30, 11, 0, 'Degraded'],
  [0, 2, 3600, 'Healthy'],
])('with a settle time of %i s, a container up for %i s after a run of %i s is %s', (settle, up, lastRun, status) => {
  const state = { running: { startedAt: ago(up) } };
  const pod = podWith({ ready: true, restartCount: 4, state, lastState: ended(1, up + 40, lastRun) });
  expect(judgeWhileWaiting(pod, settle * 1000).status).toBe(status);
});

test.each([
  [10, 'Progressing'],
  [100, 'Degraded'],
])('a pull that was denied 60 s ago, with its Secret created %i s ago, is %s', (created, status) => {
  const event = (reason, message) => ({
    ...{
      apiVersion: 'v1',
      kind: 'Event',
      metadata: { name: reason, namespace: 'shop' },
      type: 'Warning',
      reason,
      message,
    },
    ...{
      involvedObject: { kind: 'Pod', name: 'web', namespace: 'shop' },
      firstTimestamp: ago(200),
      lastTimestamp: ago(60),
      count: 4,
    },
  });
  const objects = [
    podWith({ state: { waiting: { reason: 'ImagePullBackOff' } } }),
    event('Failed', 'Failed to pull image "private/web": unauthorized'),
    event(
      'FailedToRetrieveImagePullSecret',
      'Unable to retrieve some image pull secrets (other, login); attempting to pull the image may not succeed.',
    ),
    {
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: { name: 'login', namespace: 'shop', creationTimestamp: ago(created) },
    },
  ];
  expect(judge(objects).status).toBe(status);
});
