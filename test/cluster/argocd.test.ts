import { describe, it } from 'vitest';
import { REVISION } from '../support/argo-cd/controller.ts';
import { realDestination } from '../support/argo-cd/destinations.ts';
import { openArgoCd } from '../support/argo-cd/page.ts';
import { startArgoCd } from '../support/argo-cd/server.ts';
import { cluster, hasCluster, scenario } from '../support/cluster.ts';
import { verdict } from '../support/process.ts';
import { hasBrowser } from '../support/serving.ts';

/** Deploys a scenario to the real cluster, as the Application `shop` of a stand-in for Argo CD. */
async function deployed(test, name) {
  const space = await cluster.newNamespace('argocd');
  await space.apply(scenario(name));
  const apps = { shop: { cluster: await realDestination(test, space) } };
  const { env } = await startArgoCd(test, apps);
  const run = (command, ...flags) => verdict([command, 'application/shop', '--argocd', ...flags], { env });
  return { space, apps, run };
}

describe.skipIf(!hasCluster).concurrent("through Argo CD's API, with no kubeconfig", () => {
  it('passes the pod with restartPolicy Never that Argo CD calls Progressing for ever', async (test) => {
    const { expect } = test;
    const { apps, run } = await deployed(test, 'bare-pod-never');
    const waited = await run('wait', '--settle', '2s', '--revision', REVISION.slice(0, 7));
    expect(waited.stdout).toContain('Argo CD says Progressing, but Pod/foo is a service that works');
    expect(waited.code).toBe(0);

    if (!hasBrowser) return;
    const { page, item, panel, open, faults } = await openArgoCd(test, apps, { react: 16 });
    await item.getByText('It works, although Argo CD shows Progressing').waitFor();
    await open('Pod foo');
    await panel.getByRole('heading', { name: 'Pod/foo is Healthy' }).waitFor();
    await panel.getByText('Argo CD waits for every pod with restartPolicy Never to exit').waitFor();
    expect(await page.evaluate('React.version')).toMatch(/^16\./);
    expect(faults).toEqual([]);
  });

  it('names the StorageClass that a StatefulSet waits for, from an event', async (test) => {
    const { expect } = test;
    const { space, apps, run } = await deployed(test, 'sts-missing-storageclass');
    const { code, stdout } = await run('wait', '--grace', '2s', '-o', 'json');
    const command = `kubectl delete pvc/data-db-0 pod/db-0 -n ${space.namespace} --context prod`;
    const cause = {
      kind: 'PersistentVolumeClaim',
      reason: 'StorageClassMissing',
      message: 'StorageClass standrad does not exist',
      steps: [{}, { command }],
    };
    expect(JSON.parse(stdout).causes).toMatchObject([cause]);
    expect(code).toBe(1);

    const { stdout: input } = await run('snapshot');
    const replayed = await verdict(['check', '--from', '-', '--grace', '2s', '-o', 'json'], { input });
    expect(JSON.parse(replayed.stdout).causes).toMatchObject([cause]);

    if (!hasBrowser) return;
    const { page, item, panel, faults } = await openArgoCd(test, apps, { react: 19, rootPath: '/argo' });
    await item.getByText('StorageClass standrad does not exist').click();
    await panel.getByText('storageclass.storage.k8s.io "standrad" not found').waitFor();
    await panel.getByRole('button', { name: 'Copy' }).last().click();
    await panel.getByText('Copied').waitFor();
    expect(await page.evaluate(() => navigator.clipboard.readText())).toBe(command);
    expect(await page.evaluate('React.version')).toMatch(/^19\./);
    expect(faults).toEqual([]);
  });

  it('quotes the log of a container that crashes', async (test) => {
    const { run } = await deployed(test, 'crash-loop');
    const causes = async () => JSON.parse((await run('check', '-o', 'json')).stdout).causes;
    await test.expect.poll(causes, { interval: 3000 }).toMatchObject([
      {
        kind: 'Pod',
        evidence: test.expect.arrayContaining([test.expect.stringContaining('DATABASE_URL is not set')]),
      },
    ]);
  });
});
