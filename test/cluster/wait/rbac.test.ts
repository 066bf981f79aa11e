import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { parseYaml } from '../../../src/syntax/yaml.ts';
import { cluster, hasCluster, scenario } from '../../support/cluster.ts';
import { ROOT, scratch } from '../../support/process.ts';
import { configMap, exits, grant, job, logLine, reportIn } from './objects.ts';

const blocks = [...readFileSync(join(ROOT, 'docs/reference/rbac.md'), 'utf8').matchAll(/```yaml\n(.*?)```/gs)];
const [reader, clusterReader, deployer] = blocks.map(
  ([, text]) => parseYaml(text, 'rbac.md')[0] as { rules: object[] },
);

describe.skipIf(!hasCluster).concurrent('the roles in docs/reference/rbac.md', () => {
  test('let a reader check, wait and take a snapshot, down to the cause', async ({ onTestFinished }) => {
    const space = await cluster.newNamespace('rbac');
    const user = space.namespace;
    const as = await grant(space, user, reader.rules);
    await space.apply(job('migrate', 'echo no such table; exit 3'));
    const { stdout, stderr } = await exits(space.verdict(['wait', 'job/migrate', ...as]), 1);
    expect(stdout + stderr).toMatch(logLine('no such table'));
    await exits(space.verdict(['check', 'job/migrate', ...as]), 1);
    await exits(space.verdict(['snapshot', 'job/migrate', ...as]), 0);

    await cluster.apply({ ...clusterReader, metadata: { name: user } });
    await cluster.kubectl(['create', 'clusterrolebinding', user, '--clusterrole', user, '--user', user]);
    onTestFinished(() => cluster.kubectl(['delete', 'clusterrole,clusterrolebinding', user]).then(() => {}));
    await space.apply(scenario('healthy'));
    expect(
      reportIn(await exits(space.verdict(['wait', 'deploy/web', 'svc/web', '-o', 'json', ...as]), 0)).warnings,
    ).toEqual([]);
  });

  test('let a deployer apply, compare, roll back and delete', async () => {
    const space = await cluster.newNamespace('rbac');
    const folder = scratch({ 'web.yaml': scenario('healthy'), 'more.json': JSON.stringify(configMap('more')) });
    const source = [folder, '--name', 'shop'];
    await exits(space.verdict(['apply', ...source, ...(await grant(space, 'reader', reader.rules))]), 4);
    const as = await grant(space, 'deployer', [...reader.rules, ...deployer.rules]);
    for (const command of [
      ['apply', join(folder, 'more.json'), '--name', 'shop'],
      ['apply', ...source],
      ['diff', ...source],
      ['history', 'shop'],
      ['check', 'release/shop'],
      ['rollback', 'shop'],
      ['delete', 'shop'],
    ]) {
      await exits(space.verdict([...command, ...as]), 0);
    }
  });
});
