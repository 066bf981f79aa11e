import { expect, test } from 'vitest';
import { Graph } from '../../../src/graph/graph.ts';
import { GraphWriter } from '../../../src/observe/graph-writer.ts';
import { RuleBook } from '../../../src/rules/rule-book.ts';
import { DEFAULT_SETTINGS } from '../../../src/rules/settings.ts';
import { snapshotItems } from '../../../src/snapshot/write.ts';
import { judge as judgeOnce, NOW, outcome } from '../../support/judging.ts';
import { made, saying, stated } from '../../support/objects.ts';

function snapshotOf(objects) {
  const graph = new Graph();
  const writer = new GraphWriter(graph, new RuleBook());
  for (const object of objects) writer.add(object);
  const [_header, ...saved] = snapshotItems(
    { graph, rules: new RuleBook(), settings: DEFAULT_SETTINGS, judgements: [], now: NOW.getTime() },
    { logs: false },
  );
  const isFirst = ({ kind, metadata }) => kind === objects[0].kind && metadata.name === objects[0].metadata.name;
  return JSON.parse(JSON.stringify([...saved.filter(isFirst), ...saved.filter((object) => !isFirst(object))]));
}

const gistOf = (verdict) => ({
  outcome: outcome(verdict),
  reason: verdict.reason,
  deadline: verdict.deadline,
  cause: verdict.cause && [verdict.cause.kind, verdict.cause.name, verdict.cause.reason, verdict.cause.message],
  children: verdict.children.map(gistOf),
});

/** The verdict on the first object. A snapshot leaves out what could be secret, and must still give the same. */
export function judge(objects, options) {
  const verdict = judgeOnce(objects, options);
  const replayed = judgeOnce(snapshotOf([objects].flat()), options);
  expect(gistOf(replayed), 'replayed from a snapshot').toEqual(gistOf(verdict));
  return verdict;
}

/** Conditions that changed five seconds ago, so that no patience has run out. */
export const freshly = (...texts) => ({ conditions: texts.map((text) => stated(text, 5)) });

export const annotated = (annotations) => ({ metadata: { annotations } });
export const labelled = (labels) => ({ metadata: { labels } });

/**
 * One test for each row of `[outcome and reason, part of the message, status, the rest of the object]`.
 * The objects are model-labelled, and five seconds old.
 */
export function reads(type, rows) {
  test.each(rows)(`${type} is %s: %s`, (expected, words, status, rest = {}) => {
    const verdict = judge(made(type, { age: 5, status, ...rest }));
    expect(`${outcome(verdict)} ${verdict.reason}`).toBe(expected);
    expect(verdict.message).toContain(words);
    expect(verdict.rule).not.toBe('general');
  });
}

export const READY = 'Healthy Ready';
export const IDLE = 'Healthy Idle';
export const DONE = 'Healthy Completed';
export const EXISTS = 'Healthy Exists';
export const PAUSED = 'Suspended Paused';
export const BUSY = 'Progressing slow Reconciling';
export const UNREADY = 'Progressing slow NotReady';
export const RUNNING = 'Progressing slow Running';
export const UNREPORTED = 'Progressing slow NotReconciled';
export const STALE = 'Progressing slow NotObserved';
export const UNHEALTHY = 'Progressing struggling Unhealthy';
export const ERROR = 'Progressing struggling ReconcileError';
export const BLOCKED = 'Progressing blocked ReconcileError';
export const FAILED = 'Degraded Failed';

/** Waits for the Secret `keys`. */
const noSecret = { reason: 'CreateContainerConfigError', message: 'secret "keys" not found' };
export const podWithoutSecret = made('Pod', {
  spec: { nodeName: 'node', containers: [{ name: 'main' }] },
  status: {
    phase: 'Pending',
    ...saying('Ready=False'),
    containerStatuses: [{ name: 'main', state: { waiting: noSecret } }],
  },
});
