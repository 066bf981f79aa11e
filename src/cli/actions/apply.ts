import { deploy, previewSource, resolveRelease } from '../../deploy/apply.ts';
import { openSession } from '../../deploy/session.ts';
import { openSource } from '../../sources/open-source.ts';
import { deploying } from '../deploying.ts';
import type { DeployFlags } from '../flags/deploy.ts';
import type { SourceFlags } from '../flags/source.ts';
import { describeDeploy } from '../terminal/dry-run.ts';

export type ApplyFlags = DeployFlags & SourceFlags;

export function apply(path: string, flags: ApplyFlags): Promise<number> {
  return deploying(flags, async ({ options, sourceOptions, conclude, printDryRun, health }) => {
    const source = await openSource(path, sourceOptions);
    const target = { name: flags.name, namespace: flags.namespace || undefined };
    if (flags.dryRun) {
      const session = openSession(resolveRelease(source, target, options), options);
      return printDryRun(await describeDeploy(session, await previewSource(session, source, target)));
    }
    const { record, wasDeployed } = await deploy(source, target, options);
    const outcome = wasDeployed ? 'has an unchanged source, and is' : 'is deployed and';
    return conclude(`Release ${record.name} ${outcome} ${health()} at revision ${record.revision}`);
  });
}
