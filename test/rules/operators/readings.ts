import { expect, test } from 'vitest';
import { judge } from '../../support/judging.ts';
import { condition, made, outcome } from '../custom/objects.ts';

/** Conditions that changed five seconds ago, so that no patience has run out. */
export const freshly = (...texts) => ({ conditions: texts.map((text) => condition(text, 5)) });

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
export const UNWELL = 'Progressing struggling Unhealthy';
export const ERROR = 'Progressing struggling ReconcileError';
export const BLOCKED = 'Progressing blocked ReconcileError';
export const FAILED = 'Degraded Failed';
