import { deploy, previewSource, resolveRelease } from '../../deploy/apply.ts';
import { requireAccepted } from '../../deploy/preflight/preflight.ts';
import { planLeftoverPrune } from '../../deploy/preflight/preview.ts';
import { openSession } from '../../deploy/session.ts';
import { openSource } from '../../sources/open-source.ts';
import { deploying } from '../deploying.ts';
import { EXIT } from '../exit-codes.ts';
import type { DeployFlags } from '../flags/deploy.ts';
import type { SourceFlags } from '../flags/source.ts';
import { dryRunLines } from '../terminal/dry-run.ts';
import { print } from '../terminal/output.ts';

export interface ApplyFlags extends DeployFlags, SourceFlags {
  dryRun?: boolean;
}

export function apply(path: string, flags: ApplyFlags): Promise<number> {
  return deploying(flags, async ({ options, sourceOptions, conclude, health }) => {
    const source = await openSource(path, sourceOptions);
    const target = { name: flags.name, namespace: flags.namespace || undefined };
    if (flags.dryRun) {
      const session = openSession(resolveRelease(source, target, options), options);
      const preview = await previewSource(session, source, target);
      requireAccepted(preview.checked, 'so a deploy would change nothing');
      await print(dryRunLines(session.release, preview, await planLeftoverPrune(session, preview)));
      return EXIT.ok;
    }
    const { record, wasDeployed } = await deploy(source, target, options);
    const outcome = wasDeployed ? 'has an unchanged source, and is' : 'is deployed and';
    return conclude(`Release ${record.name} ${outcome} ${health()} at revision ${record.revision}`);
  });
}
