import { readFileSync, symlinkSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { describe, it } from 'vitest';
import { parseYaml } from '../../src/syntax/yaml.ts';
import { hasCluster } from '../support/cluster.ts';
import { broken, configMap, exited, site, workload } from '../support/deploying.ts';
import { runAction } from '../support/github-action.ts';
import { COMMAND, ROOT, run, scratch } from '../support/process.ts';

describe.skipIf(!hasCluster).concurrent('integrations', () => {
  it('the GitHub Action gates a deploy, with an annotation and a summary', async ({ expect }) => {
    const { create, kubeconfig, namespace } = await site('action');
    const options = { env: { KUBECONFIG: kubeconfig } };
    for (const object of [configMap('fine'), broken('web')]) await create(object);
    expect(await runAction({ targets: 'cm/fine', namespace }, options)).toMatchObject({
      code: 0,
      output: 'exit-code=0\n',
      summary: expect.stringContaining('Healthy'),
    });
    const failed = await runAction({ targets: 'cm/fine deploy/web', namespace }, options);
    expect(exited(failed, 1)).toMatch(/^::error title=Pod\/web-.*NOT\/an::image.*Fix: /m);
    expect([failed.output, failed.summary]).toEqual(['exit-code=1\n', expect.stringContaining('Degraded')]);
  });

  it('the GitHub Action stops a source that cannot work', async ({ expect }) => {
    const { write, folder, kubeconfig, namespace } = await site('action');
    write([workload('Deployment', 'web', { container: { envFrom: [{ secretRef: { name: 'db' } }] } })]);
    const inputs = { command: 'preflight', source: folder, namespace };
    const failed = await runAction(inputs, { env: { KUBECONFIG: kubeconfig } });
    expect(exited(failed, 1)).toMatch(/^::error title=Deployment\/web.*SecretMissing/m);
    expect(failed.summary).toContain('cannot work here');
  });

  it('the k9s plugin checks the selected object', async ({ expect }) => {
    const { create, kubectl, kubeconfig, namespace } = await site('k9s');
    await create(configMap('fine'));
    const [{ plugins }] = parseYaml(readFileSync(join(ROOT, 'integrations/k9s/plugins.yaml'), 'utf8'), 'plugins');
    const bin = scratch();
    symlinkSync(COMMAND, join(bin, 'verdict'));
    const cluster = { KUBECONFIG: kubeconfig, CONTEXT: (await kubectl(['config', 'current-context'])).trim() };
    const press = async (selected) => {
      const variables = { ...cluster, ...selected };
      const args = plugins.verdict.args.map((arg) => arg.replace(/\$(\w+)/g, (_, name) => variables[name]));
      const env = { PATH: bin + delimiter + process.env.PATH };
      return exited(await run(plugins.verdict.command, args, { env, input: '\n' }));
    };
    expect(
      await press({ RESOURCE_NAME: 'configmaps', RESOURCE_GROUP: '', NAMESPACE: namespace, NAME: 'fine' }),
    ).toContain(`ConfigMap/fine in ${namespace}  Healthy`);
    const role = { RESOURCE_NAME: 'clusterroles', RESOURCE_GROUP: 'rbac.authorization.k8s.io', NAME: 'view' };
    expect(await press({ ...role, NAMESPACE: '' })).toContain('ClusterRole/view  Healthy');
  });
});
