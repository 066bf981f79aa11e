import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT, verdict } from '../support/process.ts';

test.each(['README.md', 'docs/guide/find-out-why.md'])('the tree in %s is what the command prints', async (page) => {
  const [, shown] = /```text\n(.*?)```/s.exec(readFileSync(join(ROOT, page), 'utf8'));
  const { stdout } = await verdict(['check', '--from', join(ROOT, 'examples/troubled-cluster.json')]);
  expect(stdout).toContain(shown);
});
