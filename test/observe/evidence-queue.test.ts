import { expect, test } from 'vitest';
import { EvidenceQueue } from '../../src/observe/evidence-queue.ts';

test.each([
  ['a failure is', 500, 2],
  ['a refusal is not', 403, 1],
])('%s tried again after the refresh time', async (_, code, wanted) => {
  let [now, tries] = [0, 0];
  async function fetch() {
    tries += 1;
    throw Object.assign(new Error('no answer'), { code });
  }
  const request = { key: 'log', subject: 'pod', version: '1', alike: 'web', source: 'pod logs', fetch };
  const queue = new EvidenceQueue({ graph: { resource: () => ({}) }, client: { now: () => now } }, () => [request], 5);
  const triesAt = async (time) => {
    now = time;
    await queue.want([{ status: 'Degraded', children: [] }]).fetch();
    return tries;
  };
  expect([await triesAt(0), await triesAt(4), await triesAt(5)]).toEqual([1, 1, wanted]);
});
