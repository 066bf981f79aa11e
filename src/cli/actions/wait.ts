import { applicationIn } from '../../check/check-argocd.ts';
import { isFailure } from '../../model/status.ts';
import { formatDuration } from '../../model/time.ts';
import type { Format } from '../../report/formats.ts';
import { withFirstCause } from '../../report/phrases.ts';
import { runWait, type WaitRequest, type WaitResult } from '../../wait/run-wait.ts';
import { runArgoWait } from '../../wait/wait-argocd.ts';
import { withArgoCd, withCluster } from '../cluster.ts';
import { EXIT } from '../exit-codes.ts';
import type { ArgoCdFlags, ClusterFlags, JudgingFlags, OutputFlags, TargetFlags } from '../flags/common.ts';
import { readQuery } from '../flags/selection.ts';
import { loadJudging } from '../judging.ts';
import { complain, print } from '../terminal/output.ts';
import { printReport } from '../terminal/print-report.ts';
import { canRedraw } from '../terminal/redraw.ts';
import { changeLines, type Display, jsonLine, jsonLines } from '../terminal/waiting/change-lines.ts';
import { tellGithubActions } from '../terminal/waiting/github-actions.ts';
import { liveTree } from '../terminal/waiting/live-tree.ts';

export interface WaitFlags extends ArgoCdFlags, ClusterFlags, TargetFlags, JudgingFlags, OutputFlags<Format | 'jsonl'> {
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
export function problemOf(
  { outcome, trouble }: WaitResult,
  { timeout }: Pick<WaitFlags, 'timeout'>,
): string | undefined {
  const lost = trouble ? `, disconnected from the cluster: ${trouble.message}` : '';
  return {
    passed: undefined,
    failed: 'The wait failed',
    paused: 'A rollout is paused with its new revision undelivered; resume it, or pass --allow-paused',
    undecided: 'Nothing shows whether everything works, and waiting would not change that',
    timeout: `Timed out after ${formatDuration(timeout)}${lost}`,
    stopped: `Interrupted${lost}`,
  }[outcome];
}

export function exitCodeOfWait({ outcome, trouble, report }: WaitResult): number {
  if (outcome === 'passed') return EXIT.ok;
  if (trouble) return EXIT.noCluster;
  return isFailure(report.status) ? EXIT.failed : EXIT.undecided;
}

async function waitWhereAsked(request: WaitRequest, flags: WaitFlags): Promise<WaitResult> {
  if (!flags.argocd) return withCluster(flags, (client) => runWait(client, request));
  const name = applicationIn(request);
  return withArgoCd(flags, (connection) => runArgoWait(connection, name, request));
}

export async function wait(words: readonly string[], flags: WaitFlags): Promise<number> {
  const request = { ...flags, ...(await loadJudging(flags)), ...(await readQuery(words, flags)) };
  const display = displayFor(flags);
  const warned = new Set<string>();
  const onWarning = (warning: string): void => {
    warned.add(warning);
    display.warn(warning);
  };
  const interruption = new AbortController();
  const interrupt = (): void => interruption.abort();
  process.once('SIGINT', interrupt).once('SIGTERM', interrupt);
  const waited = await waitWhereAsked(
    { ...request, onChange: display.show, onWarning, signal: interruption.signal },
    flags,
  ).finally(() => {
    display.close();
    process.off('SIGINT', interrupt).off('SIGTERM', interrupt);
  });

  const { report } = waited;
  const problem = problemOf(waited, flags);
  const exitCode = exitCodeOfWait(waited);
  if (flags.output === 'jsonl') await print(jsonLine({ type: 'result', outcome: waited.outcome, exitCode, report }));
  else await printReport(report, { ...flags, output: flags.output }, warned);
  if (problem) complain(withFirstCause(problem, report));
  await tellGithubActions(report, problem);
  return exitCode;
}
