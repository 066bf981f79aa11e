import { type CheckResult, checkSaved } from '../check/check-saved.ts';
import { readSaved } from '../check/read-files.ts';
import type { Saved } from '../check/saved-objects.ts';
import { InputError } from '../model/errors.ts';
import { buildSelection } from '../observe/targets.ts';
import type { Judging } from '../observe/view.ts';
import type { ArgoCdFlags, ClusterFlags, JudgingFlags, SavedFlags, TargetFlags } from './flags/common.ts';
import { readQuery, standardInput } from './flags/selection.ts';
import { loadJudging } from './judging.ts';
import { progressBar } from './terminal/progress-bar.ts';

export interface ExamineFlags extends ArgoCdFlags, ClusterFlags, TargetFlags, SavedFlags, JudgingFlags {
  logs?: boolean;
  probe?: boolean;
}

export async function openSaved(
  paths: readonly string[],
  flags: SavedFlags & ClusterFlags,
  judging: Judging,
): Promise<Saved> {
  const bar = progressBar();
  const options = { ...judging, settings: { ...judging.settings, context: flags.context }, now: flags.now };
  return readSaved(paths, { ...options, stdin: standardInput(), onProgress: bar.update }).finally(bar.clear);
}

/** Judges the targets once, from files, from Argo CD or from the cluster. */
export async function examine(words: readonly string[], flags: ExamineFlags): Promise<CheckResult> {
  const judging = await loadJudging(flags);
  if (flags.from?.includes('-') && flags.filename?.includes('-'))
    throw new InputError('-f and --from cannot both read standard input');
  if (!flags.from && flags.now !== undefined)
    throw new InputError('--now needs --from: a cluster is judged at its own time');
  if (flags.from && flags.probe) throw new InputError('--probe needs a cluster, so it cannot be given with --from');
  if (flags.argocd && flags.probe) throw new InputError('--probe needs a cluster, so it cannot be given with --argocd');
  const query = await readQuery(words, flags);
  if (flags.from) {
    const selection = buildSelection(query);
    return checkSaved(await openSaved(flags.from, flags, judging), selection);
  }
  if (flags.argocd) {
    const [{ withArgoCd }, { applicationIn, checkArgoCd }] = await Promise.all([
      import('./cluster.ts'),
      import('../check/check-argocd.ts'),
    ]);
    const name = applicationIn(query);
    return withArgoCd(flags, (connection) => checkArgoCd(connection, name, { ...judging, logs: flags.logs === true }));
  }
  const [{ withCluster }, { checkLive }] = await Promise.all([
    import('./cluster.ts'),
    import('../check/check-live.ts'),
  ]);
  return withCluster(flags, (client) =>
    checkLive(client, { ...judging, ...query, probe: flags.probe, logs: flags.logs }),
  );
}
