import { previewRollback, rollback as rollBack } from '../../deploy/rollback.ts';
import { openSession } from '../../deploy/session.ts';
import { deploying, releaseNamed } from '../deploying.ts';
import type { DeployFlags } from '../flags/deploy.ts';
import { describeDeploy } from '../terminal/dry-run.ts';

export function rollback(name: string, revision: number | undefined, flags: DeployFlags): Promise<number> {
  return deploying(flags, async ({ options, printDryRun, conclude, health }) => {
    const release = releaseNamed(name, flags, options.client);
    if (flags.dryRun) {
      const session = openSession(release, options);
      return printDryRun(await describeDeploy(session, await previewRollback(session, revision)));
    }
    const { record } = await rollBack(release, revision, options);
    return conclude(
      `Release ${record.name} is rolled back to revision ${record.rollback?.to}, and ${health()} at revision ${record.revision}`,
    );
  });
}
