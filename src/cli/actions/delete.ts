import { deleteRelease } from '../../deploy/delete.ts';
import { previewDelete } from '../../deploy/preview-delete.ts';
import { noSuchRelease } from '../../deploy/store/record-store.ts';
import { deploying, releaseNamed } from '../deploying.ts';
import type { DeployFlags } from '../flags/deploy.ts';
import { describeDelete } from '../terminal/dry-run.ts';

export interface DeleteFlags extends DeployFlags {
  orphan?: boolean;
  hooks: boolean;
  ignoreNotFound?: boolean;
}

export function deleteCommand(name: string, flags: DeleteFlags): Promise<number> {
  return deploying(flags, async ({ options, printDryRun, conclude }) => {
    const release = releaseNamed(name, flags, options.client);
    const { orphan, hooks, ignoreNotFound } = flags;
    const deleteOptions = { ...options, orphan, skipHooks: !hooks };
    if (flags.dryRun) {
      const preview = await previewDelete(release, deleteOptions);
      if (preview) return printDryRun(describeDelete(preview));
    } else if (await deleteRelease(release, deleteOptions)) {
      return conclude(`Release ${release.name} is deleted${orphan ? ', and its objects are left running' : ''}`);
    }
    const error = await noSuchRelease(options.client, release);
    if (!ignoreNotFound) throw error;
    return conclude(error.message);
  });
}
