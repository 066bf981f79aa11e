import type { Checked } from '../check/check-live.ts';
import { checkSaved } from '../check/check-saved.ts';
import { readSaved, type Saved } from '../check/read-saved.ts';
import type { Graph } from '../graph/graph.ts';
import { InputError } from '../model/errors.ts';
import { misspelledMatches } from '../observe/misspellings.ts';
import type { Selection } from '../observe/targets.ts';
import type { ClusterFlags, SavedFlags, TargetFlags } from './flags/common.ts';
import { selectionOf, standardInput } from './flags/selection.ts';
import type { Judging } from './judging.ts';
import { progressBar } from './terminal/progress-bar.ts';

export interface ExamineFlags extends ClusterFlags, TargetFlags, SavedFlags {
  logs?: boolean;
  probe?: boolean;
}

export interface Examined extends Checked {
  graph: Graph;
  context: string | undefined;
  wereNeverApplied?: boolean;
}

export async function openSaved(
  paths: readonly string[],
  flags: SavedFlags & ClusterFlags,
  { rules, settings }: Judging,
): Promise<Saved> {
  const bar = progressBar();
  const options = { rules, settings: { ...settings, context: flags.context }, now: flags.now };
  return readSaved(paths, { ...options, stdin: standardInput(), onProgress: bar.update }).finally(bar.clear);
}

async function examineCluster(
  selection: Selection,
  flags: ExamineFlags,
  { rules, settings }: Judging,
): Promise<Examined> {
  const [{ aimedAt, withCluster }, { Observer }, { checkLive }, { foundNothing, namespaceHint }] = await Promise.all([
    import('./cluster.ts'),
    import('../observe/observer.ts'),
    import('../check/check-live.ts'),
    import('./namespace-hint.ts'),
  ]);
  return withCluster(flags, async (client) => {
    const observer = await Observer.open(client, {
      rules,
      settings: { ...settings, probes: flags.probe === true },
      everywhere: flags.allNamespaces,
    });
    try {
      const aimed = aimedAt(client, selection, flags);
      const checked = await checkLive(observer, aimed, { logs: flags.logs === true });
      if (foundNothing(checked.judgements)) checked.warnings.push(...(await namespaceHint(client, aimed.namespace)));
      checked.warnings.push(...misspelledMatches(settings.overrides, observer.types));
      return { ...checked, graph: observer.graph, context: client.context };
    } finally {
      observer.close();
    }
  });
}

/** Judges the targets once, from files or from the cluster. */
export async function examine(words: readonly string[], flags: ExamineFlags, judging: Judging): Promise<Examined> {
  if (flags.from?.includes('-') && flags.filename?.includes('-'))
    throw new InputError('-f and --from cannot both read standard input');
  if (!flags.from && flags.now !== undefined)
    throw new InputError('--now needs --from: a cluster is judged at its own time');
  if (flags.from && flags.probe) throw new InputError('--probe needs a cluster, so it cannot be given with --from');
  const selection = await selectionOf(words, flags);
  if (!flags.from) return examineCluster(selection, flags, judging);
  const saved = await openSaved(flags.from, flags, judging);
  const { graph, snapshot, wereNeverApplied } = saved;
  const checked = checkSaved(saved, selection);
  checked.warnings.push(...misspelledMatches(judging.settings.overrides, saved.types));
  return { ...checked, graph, context: snapshot?.context, wereNeverApplied };
}
