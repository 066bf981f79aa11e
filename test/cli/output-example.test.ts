import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT, verdict } from '../support/process.ts';

test('the tree in the manual is what the command prints', async () => {
  const { stdout } = await verdict(['check', '--from', join(ROOT, 'examples/troubled-cluster.json')]);
  expect(readFileSync(join(ROOT, 'docs/reference/output.md'), 'utf8')).toContain(`\`\`\`text\n${stdout}\`\`\``);
});
