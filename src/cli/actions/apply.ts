import { deploy, previewSource, releaseOf } from '../../deploy/deploy.ts';
import { requireAccepted } from '../../deploy/preflight.ts';
import { fatesOfLeftovers } from '../../deploy/preview.ts';
import { openSession } from '../../deploy/session.ts';
import { openSource } from '../../sources/open-source.ts';
import type { DeployFlags } from '../deploy-flags.ts';
import { deploying } from '../deploying.ts';
import { dryRunLines } from '../dry-run.ts';
import { EXIT } from '../exit-codes.ts';
import type { SourceFlags } from '../source-flags.ts';
import { print } from '../terminal.ts';

export interface ApplyFlags extends DeployFlags, SourceFlags {
  dryRun?: boolean;
}

export function apply(path: string, flags: ApplyFlags): Promise<number> {
  return deploying(flags, async ({ options, sourceOptions, conclude, health }) => {
    const source = await openSource(path, sourceOptions);
    const aim = { name: flags.name, namespace: flags.namespace || undefined };
    if (flags.dryRun) {
      const session = openSession(releaseOf(source, aim, options), options);
      const preview = await previewSource(session, source, aim);
      requireAccepted(preview.checked, 'so a deploy would change nothing');
      await print(dryRunLines(session.release, preview, await fatesOfLeftovers(session, preview)));
      return EXIT.ok;
    }
    const { record, wasDeployed } = await deploy(source, aim, options);
    const outcome = wasDeployed ? 'has an unchanged source, and is' : 'is deployed and';
    return conclude(`Release ${record.name} ${outcome} ${health()} at revision ${record.revision}`);
  });
}
