import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT, run } from './support/process.ts';

test.each([
  ['rules/a.ts', "import type { A } from '../kube/client.ts';", 'imports from kube/'],
  ['rules/pod/a.ts', "const a = await import('../../judge/judge.ts');", 'imports from judge/'],
  ['web/a.tsx', "import { connect } from '../kube/client.ts';", 'imports from kube/'],
  ['report/a.ts', "import { connect } from '../kube/client.ts';", 'imports from kube/'],
  ['sources/kudo/go-template/a.ts', "import { a } from '../package.ts';", 'imports from sources/'],
  ['judge/a.ts', 'const now = Date.now();', 'uses Date.now'],
  ['graph/a.ts', 'const home = process.env.HOME;', 'uses process.e'],
  ['model/a.ts', "import { readFileSync } from 'node:fs';", 'imports node:fs'],
  ['novel/a.ts', '', 'novel/ has no line'],
  ['judge/a.ts', "import { a } from '../rules/rule.ts';\nconst at = new Date(5);", undefined],
])('the layer check reads %s with %s', async (path, text, fault) => {
  const root = mkdtempSync(join(tmpdir(), 'layers-'));
  mkdirSync(dirname(join(root, path)), { recursive: true });
  writeFileSync(join(root, path), text);
  const { code, stderr } = await run(process.execPath, [join(ROOT, 'scripts/check-layers.js'), root]);
  expect({ code, stderr }).toEqual(
    fault ? { code: 1, stderr: expect.stringContaining(fault) } : { code: 0, stderr: '' },
  );
});
