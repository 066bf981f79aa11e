/** `helm verdict upgrade` and `install`. Helm does every write and keeps the release; Verdict only looks. */

import { checkLive } from '../../check/check-live.ts';
import { buildReport } from '../../judge/build-report.ts';
import { InputError } from '../../model/errors.ts';
import type { Report } from '../../model/report.ts';
import { MINUTE, parseDuration } from '../../model/time.ts';
import type { Query } from '../../observe/targets.ts';
import type { Judging } from '../../observe/view.ts';
import { withFirstCause } from '../../report/phrases.ts';
import { reportChunks } from '../../report/render.ts';
import { terminalText } from '../../report/safe-text.ts';
import { withScratch } from '../../sources/scratch.ts';
import { runWait, type WaitResult } from '../../wait/run-wait.ts';
import { exitCodeOfWait, problemOf } from '../actions/wait.ts';
import { EXIT } from '../exit-codes.ts';
import type { JudgingFlags } from '../flags/common.ts';
import { Interrupted, interruptSignal } from '../interruption.ts';
import { loadJudging } from '../judging.ts';
import { complain, wantsColour, warn } from '../terminal/output.ts';
import { changeLines } from '../terminal/waiting/change-lines.ts';
import { tellGithubActions } from '../terminal/waiting/github-actions.ts';
import { type HelmFlag, isOn, parseHelmArguments, valueOfFlag, withPipesSaved, wordsOf } from './arguments.ts';
import {
  type HelmRelease,
  queryForObjects,
  queryForRelease,
  type Revision,
  readHistory,
  runHelm,
  withRelease,
} from './release.ts';
import { isRelease, watchHelm } from './watch.ts';

export interface UpgradeFlags extends JudgingFlags {
  rollbackOnFailure?: boolean;
  preflight: boolean;
  settle: number;
  allowPaused?: boolean;
  probe: boolean;
  logs: boolean;
}

export interface Upgrade {
  release: HelmRelease;
  verb: 'upgrade' | 'install';
  chart: string;
  helmFlags: HelmFlag[];
  flags: UpgradeFlags;
  judging: Judging;
}

const DEFAULT_TIMEOUT = 15 * MINUTE;
/** The flags of an upgrade that mean the same for `helm rollback`. */
const FOR_ROLLBACK = /^(timeout|no-hooks|history-max|force(-replace|-conflicts)?|server-side|qps|burst-limit)$/;

const say = (line: string): void => void process.stderr.write(`${terminalText(line)}\n`);

/** With Helm's `-o json` or `-o yaml`, standard output is Helm's alone. */
function printTree({ helmFlags }: Upgrade, report: Report): void {
  const stream = (valueOfFlag(helmFlags, 'output') ?? 'table') === 'table' ? process.stdout : process.stderr;
  stream.write([...reportChunks(report, 'tree', { colour: wantsColour(stream), width: stream.columns })].join(''));
  for (const warning of report.warnings) warn(warning);
}

async function fail(problem: string, report: Report): Promise<void> {
  complain(withFirstCause(problem, report));
  await tellGithubActions(report, problem);
}

function timeoutOf({ helmFlags }: Upgrade): number {
  return parseDuration(valueOfFlag(helmFlags, 'timeout') ?? '') || DEFAULT_TIMEOUT;
}

async function gate(upgrade: Upgrade, query: Query): Promise<WaitResult> {
  const { release, flags, judging } = upgrade;
  const display = changeLines(process.stderr);
  const request = { ...flags, ...judging, ...query, timeout: timeoutOf(upgrade), signal: release.signal };
  const waited = await runWait(release.client, { ...request, onChange: display.show }).finally(display.close);
  release.signal?.throwIfAborted();
  printTree(upgrade, waited.report);
  return waited;
}

/** Goes back to the revision that was deployed before, if the latest one is still the one that this command made. */
async function rollBack(upgrade: Upgrade, before: readonly Revision[], made: Revision): Promise<void> {
  const { release, helmFlags } = upgrade;
  const target = before.findLast(({ status }) => status === 'deployed')?.revision;
  if (target === undefined) return warn('No earlier revision was deployed, so nothing was rolled back or uninstalled');
  const latest = (await readHistory(release)).at(-1);
  if (latest?.revision !== made.revision || latest.status !== made.status) {
    const state = latest ? `at revision ${latest.revision}, which is ${latest.status}` : 'uninstalled';
    return warn(`Verdict did not roll back: release ${release.name} is now ${state}`);
  }
  say(`Rolling back ${release.name} to revision ${target}`);
  const kept = wordsOf(helmFlags.filter(({ name }) => FOR_ROLLBACK.test(name)));
  const code = await runHelm(release, ['rollback', ...kept, '--', release.name, String(target)], process.stderr.fd);
  if (code !== 0) return complain(`The rollback to revision ${target} failed too`);
  // The release itself may count as RolledBack, so its objects are asked.
  const { outcome, report } = await gate(upgrade, await queryForObjects(release));
  if (outcome === 'passed') say(`Rolled back to revision ${target}, which works`);
  else await fail(`Rolled back to revision ${target}, but it does not work either`, report);
}

async function explainHelmFailure(upgrade: Upgrade, before: readonly Revision[], seen?: Report): Promise<void> {
  const { release, verb, flags, judging } = upgrade;
  const next = (before.at(-1)?.revision ?? 0) + 1;
  const latest = (await readHistory(release)).at(-1);
  // Helm's own error says it all, unless an earlier command has left the release pending.
  const hasBegun = seen || (latest && (latest.revision >= next || latest.status.startsWith('pending-')));
  if (!hasBegun) return;
  const look = async (): Promise<Report> => {
    const query = queryForRelease(release);
    const result = await checkLive(release.client, { ...judging, ...query, logs: flags.logs, signal: release.signal });
    return buildReport(result.judgements, result);
  };
  const present = seen && latest?.revision !== next ? seen : await look();
  const isExplained = present.causes.some((cause) => !isRelease(cause) && cause.severity !== 'advisory');
  const report = isExplained ? present : (seen ?? present);
  if (report === seen) say('This is what Verdict saw while Helm ran:');
  printTree(upgrade, report);
  await fail(`helm ${verb} failed`, report);
  if (flags.rollbackOnFailure) await rollBack(upgrade, before, { revision: next, status: 'failed' });
}

async function run(upgrade: Upgrade): Promise<number> {
  const { release, verb, chart, helmFlags, flags, judging } = upgrade;
  const before = await readHistory(release);
  const args = [verb, ...wordsOf(helmFlags), '--', release.name, chart];
  if (isOn(helmFlags, 'dry-run')) return runHelm(release, args);

  const next = (before.at(-1)?.revision ?? 0) + 1;
  const waitsForAll = isOn(helmFlags, 'wait') || isOn(helmFlags, 'atomic');
  const helmEnded = new AbortController();
  const [code, seen] = await Promise.all([
    runHelm(release, args).finally(() => helmEnded.abort()),
    watchHelm(release, { ...flags, ...judging, next, waitsForAll, signal: helmEnded.signal }),
  ]);
  release.signal?.throwIfAborted();
  if (code !== 0) {
    await explainHelmFailure(upgrade, before, seen);
    return EXIT.failed;
  }

  const waited = await gate(upgrade, queryForRelease(release));
  const problem = problemOf(waited, { timeout: timeoutOf(upgrade) });
  if (problem === undefined) await tellGithubActions(waited.report, undefined);
  else await fail(problem, waited.report);
  // A pause is meant, and a lost connection proves nothing.
  const isBad = (waited.outcome === 'failed' || waited.outcome === 'timeout') && !waited.trouble;
  if (!isBad || !flags.rollbackOnFailure) return exitCodeOfWait(waited);
  await rollBack(upgrade, before, { revision: next, status: 'deployed' });
  return EXIT.failed;
}

export async function upgrade(verb: Upgrade['verb'], words: string[], flags: UpgradeFlags): Promise<number> {
  const { positionals, env, flags: typed } = parseHelmArguments(verb, words, process.env);
  const [name, chart, ...more] = positionals;
  if (!name || !chart || more.length > 0)
    throw new InputError(
      `Give a name and a chart: helm verdict ${verb} NAME CHART [FLAGS]. If you did, join each flag to its value: --flag=value`,
    );
  const judging = await loadJudging(flags);
  return withScratch(async (scratch) => {
    const helmFlags = await withPipesSaved(typed, scratch);
    const signal = interruptSignal(`Interrupted. See where the release stands with: helm verdict status ${name}`);
    return withRelease({ name, env, signal }, (release) => run({ release, verb, chart, helmFlags, flags, judging }));
  }).catch((error: unknown) => {
    if (!(error instanceof Interrupted)) throw error;
    complain(error.message);
    return error.exitCode;
  });
}
