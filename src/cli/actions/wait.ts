import { buildReport } from '../../judge/build-report.ts';
import type { Report } from '../../model/report.ts';
import { isFailure } from '../../model/status.ts';
import { formatDuration } from '../../model/time.ts';
import type { Format } from '../../report/formats.ts';
import { type Progress, reportOfWait, type Waited } from '../../wait/wait.ts';
import { waitOnce } from '../../wait/wait-once.ts';
import { aimedAt, withCluster } from '../cluster.ts';
import { EXIT } from '../exit-codes.ts';
import type { ClusterFlags, JudgingFlags, OutputFlags, TargetFlags } from '../flags/common.ts';
import { selectionOf } from '../flags/selection.ts';
import { loadJudging } from '../judging.ts';
import { foundNothing, namespaceHint } from '../namespace-hint.ts';
import { complain, print } from '../terminal/output.ts';
import { printReport } from '../terminal/print-report.ts';
import { canRedraw } from '../terminal/redraw.ts';
import { changeLines, jsonLine, jsonLines } from '../terminal/waiting/change-lines.ts';
import type { Display } from '../terminal/waiting/display.ts';
import { tellGithubActions } from '../terminal/waiting/github-actions.ts';
import { liveTree } from '../terminal/waiting/live-tree.ts';

export interface WaitFlags extends ClusterFlags, TargetFlags, JudgingFlags, OutputFlags<Format | 'jsonl'> {
  timeout: number;
  settle: number;
  for: 'healthy' | 'delete';
  revision?: string;
  allowPaused?: boolean;
  failFast: boolean;
  probe: boolean;
  logs: boolean;
}

function displayFor(flags: WaitFlags): Display {
  if (flags.output === 'jsonl') return jsonLines(process.stdout);
  const stderr = process.stderr;
  return canRedraw(stderr, process.env) ? liveTree(stderr, flags) : changeLines(stderr);
}

/** Why the wait did not pass. */
function problemOf({ outcome, trouble }: Waited, { timeout }: WaitFlags): string | undefined {
  const lost = trouble ? `, out of touch with the cluster: ${trouble.message}` : '';
  return {
    passed: undefined,
    failed: 'The wait failed',
    paused: 'A rollout is paused with its new revision undelivered; resume it, or pass --allow-paused',
    undecided: 'Nothing shows whether everything works, and waiting would not change that',
    timeout: `Timed out after ${formatDuration(timeout)}${lost}`,
    stopped: `Interrupted${lost}`,
  }[outcome];
}

function exitCodeOfWait({ outcome, trouble }: Waited, { status }: Report): number {
  if (outcome === 'passed') return EXIT.ok;
  if (trouble) return EXIT.noCluster;
  return isFailure(status) ? EXIT.failed : EXIT.undecided;
}

export async function wait(words: readonly string[], flags: WaitFlags): Promise<number> {
  const { rules, settings, strict } = await loadJudging(flags);
  const selection = await selectionOf(words, flags);
  const display = displayFor(flags);
  const warned = new Set<string>();
  const warnOnce = (warnings: readonly string[]): void => {
    for (const warning of warnings) if (!warned.has(warning) && warned.add(warning)) display.warn(warning);
  };
  const interruption = new AbortController();
  const interrupt = (): void => interruption.abort();
  process.once('SIGINT', interrupt).once('SIGTERM', interrupt);
  const { timeout, revision, allowPaused, failFast, logs } = flags;
  const waited = await withCluster(flags, (client) => {
    const aimed = aimedAt(client, selection, flags);
    let hinting: Promise<void> | undefined;
    const onChange = ({ judgements, now, warnings, note }: Progress): void => {
      warnOnce(warnings);
      if (foundNothing(judgements)) hinting ??= namespaceHint(client, aimed.namespace).then(warnOnce);
      display.show(buildReport(judgements, { now, strict }), note);
    };
    return waitOnce(client, aimed, {
      ...{ rules, strict, timeout, revision, allowPaused, failFast, logs, onChange },
      settings: { ...settings, settle: flags.settle, probes: flags.probe },
      forDeletion: flags.for === 'delete',
      signal: interruption.signal,
    }).finally(() => hinting);
  }).finally(() => {
    display.close();
    process.off('SIGINT', interrupt).off('SIGTERM', interrupt);
  });

  const report = reportOfWait(waited, strict);
  const [problem, exitCode] = [problemOf(waited, flags), exitCodeOfWait(waited, report)];
  if (flags.output === 'jsonl') await print(jsonLine({ type: 'result', outcome: waited.outcome, exitCode, report }));
  else await printReport(report, { ...flags, output: flags.output }, warned);
  if (problem && waited.outcome !== 'failed') complain(problem);
  await tellGithubActions(report, problem);
  return exitCode;
}
