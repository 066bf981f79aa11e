import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, it } from 'vitest';
import { hasCluster } from '../support/cluster.ts';
import { broken, configMap, exited, manifest, site, wave } from '../support/deploying.ts';
import { verdict as offline, scratch } from '../support/process.ts';

const outline = ({ resources: [release] }) =>
  [release, ...release.children].map(({ name, status }) => `${name}: ${status}`);

describe.skipIf(!hasCluster).concurrent('release/NAME', () => {
  it('shows the plan with the cause under the stuck step, also from a snapshot', async ({ expect }) => {
    const { apply, verdict } = await site();
    const secret = manifest('v1', 'Secret', 'db', { stringData: { password: 'correct-horse' } });
    exited(await apply([secret, broken('web', wave(1)), configMap('last', undefined, wave(2))]), 1);
    const checked = await verdict(['check', 'release/app', '-o', 'json']);
    exited(checked, 1);
    const report = JSON.parse(checked.stdout);
    expect(outline(report)).toEqual([
      'app: Degraded',
      'app 1. Sync/wave 0: Healthy',
      'app 2. Sync/wave 1: Degraded',
      'app 3. Sync/wave 2: Suspended',
    ]);
    expect(report.resources[0].children[1].cause).toMatchObject({ kind: 'Pod', reason: 'InvalidImageName' });
    expect(report.resources[0].cause.fix).toContain('the source of release app');

    const file = join(scratch(), 'snapshot');
    const snapshot = await verdict(['snapshot', 'release/app']);
    expect(exited(snapshot)).not.toContain('H4sI');
    writeFileSync(file, snapshot.stdout);
    expect(outline(JSON.parse((await offline(['check', '--from', file, '-o', 'json'])).stdout))).toEqual(
      outline(report),
    );
  });

  it('follows a deploy, and then its objects', async ({ expect }) => {
    const { write, startApply, held, open, verdict, kubectl, startVerdict } = await site();
    expect(exited(await verdict(['check', 'release/app']), 1)).toContain('Missing');
    write([held('web'), configMap('last', undefined, wave(1))]);
    const applying = startApply();
    await expect.poll(() => applying.output.stderr).toContain('waiting: Deployment/web');
    expect(exited(await verdict(['check', 'release/app']), 3)).toContain('Revision 1 is being deployed');
    const waiting = startVerdict(['wait', 'release/app', '--settle', '0', '--timeout', '3m']);
    open();
    exited(await applying.done);
    exited(await waiting.done);

    await kubectl(['delete', 'cm/last']);
    expect(exited(await verdict(['check', 'release/app', '--grace', '0']), 1)).toMatch(/Cause +ConfigMap\/last/);
    exited(await startApply().done);
    exited(await verdict(['check', 'release/app']));
  });

  it('does not take a killed deploy for one that is under way', async ({ expect }) => {
    const { write, startApply, held, verdict } = await site();
    write([held('web')]);
    const { child, output } = startApply();
    await expect.poll(() => output.stderr).toContain('waiting: Deployment/web');
    child.kill('SIGKILL');
    expect(exited(await verdict(['wait', 'release/app', '--timeout', '3m']), 1)).toContain(
      'To continue, run the same verdict apply again',
    );
  });
});
