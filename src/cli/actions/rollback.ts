import { rollback as rollBack } from '../../deploy/rollback.ts';
import { deploying, releaseNamed } from '../deploying.ts';
import type { DeployFlags } from '../flags/deploy.ts';

export function rollback(name: string, revision: number | undefined, flags: DeployFlags): Promise<number> {
  return deploying(flags, async ({ options, conclude, health }) => {
    const { record } = await rollBack(releaseNamed(name, flags, options.client), revision, options);
    return conclude(
      `Release ${record.name} is rolled back to revision ${record.rollback?.to}, and ${health()} at revision ${record.revision}`,
    );
  });
}
