import { expect, test } from 'vitest';
import { isStuck } from '../../src/deploy/write/stuck-pods.ts';

const pod = (revision, { ready = 'False', owner = 'set' } = {}) => ({
  metadata: { name: 'db-1', labels: { 'controller-revision-hash': revision }, ownerReferences: [{ uid: owner }] },
  status: { conditions: [{ type: 'Ready', status: ready }] },
});
const partition = (from) => ({ updateStrategy: { rollingUpdate: { partition: from } } });

test.each([
  ['of an abandoned rollout', pod('abandoned'), {}, [true, true]],
  ['of the settled revision', pod('settled'), {}, [false, true]],
  ['of the new revision', pod('new'), {}, [false, false]],
  ['that is ready', pod('abandoned', { ready: 'True' }), {}, [false, false]],
  ['of another owner', pod('abandoned', { owner: 'other' }), {}, [false, false]],
  ['under OnDelete', pod('abandoned'), { updateStrategy: { type: 'OnDelete' } }, [false, false]],
  ['below the partition', pod('abandoned'), partition(2), [false, false]],
  ['at the partition', pod('abandoned'), partition(1), [true, true]],
  [
    'below the partition, counted from ordinals.start',
    pod('abandoned'),
    { ...partition(1), ordinals: { start: 1 } },
    [false, false],
  ],
])('whether an upgrade and a rollback delete a pod %s', (_, given, spec, expected) => {
  const set = { metadata: { uid: 'set' }, spec, status: { currentRevision: 'settled', updateRevision: 'new' } };
  expect([false, true].map((isRollback) => isStuck(given, set, isRollback))).toEqual(expected);
});
