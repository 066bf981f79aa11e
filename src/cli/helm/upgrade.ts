/** `helm verdict upgrade` and `install`. Helm deploys, and keeps the release. */

import { checkLive } from '../../check/check-live.ts';
import { preflightSource } from '../../deploy/preflight-source.ts';
import { findProtection } from '../../deploy/prune/protection.ts';
import { findLive } from '../../deploy/prune/remove.ts';
import { type DeployEvent, openSession, type Session } from '../../deploy/session.ts';
import { replaceStuckPodsOf } from '../../deploy/write/stuck-pods.ts';
import { buildReport } from '../../judge/build-report.ts';
import { ClusterError, InputError } from '../../model/errors.ts';
import { labelOf, type Ref, refKey } from '../../model/ref.ts';
import type { Cause, Report } from '../../model/report.ts';
import { MINUTE, parseDuration } from '../../model/time.ts';
import { textAt } from '../../model/untrusted.ts';
import type { Query } from '../../observe/targets.ts';
import type { Judging } from '../../observe/view.ts';
import { DeployError } from '../../plan/errors.ts';
import { withFirstCause } from '../../report/phrases.ts';
import { terminalText } from '../../report/safe-text.ts';
import { preflightChunks, treeChunks } from '../../report/tree.ts';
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
import { isOn, parseHelmArguments, valueOfFlag, withPipesSaved, wordsOf } from './arguments.ts';
import {
  queryForObjects,
  queryForRelease,
  type Revision,
  readHistory,
  readObjects,
  runHelm,
  withRelease,
} from './release.ts';
import { type HelmCommand, renderAsHelm } from './render.ts';
import { isRelease, watchHelm } from './watch.ts';

export interface UpgradeFlags extends JudgingFlags {
  rollbackOnFailure?: boolean;
  preflight: boolean;
  settle: number;
  allowPaused?: boolean;
  probe: boolean;
  logs: boolean;
}

interface Upgrade extends HelmCommand {
  flags: UpgradeFlags;
  judging: Judging;
}

const DEFAULT_TIMEOUT = 15 * MINUTE;
/** The flags of an upgrade that mean the same for `helm rollback`. */
const FOR_ROLLBACK = /^(timeout|no-hooks|history-max|force(-replace|-conflicts)?|server-side|qps|burst-limit)$/;
/** Only the preflight's server-side apply is sure to refuse these. Helm 3 accepts them, and Helm 4 speaks for itself. */
const UP_TO_HELM = /unknown field |Server-side apply allows only one/;

const say = (line: string): void => void process.stderr.write(`${terminalText(line)}\n`);

/** With Helm's `-o json` or `-o yaml`, standard output is Helm's alone. */
function printTree({ helmFlags }: Upgrade, report: Report, chunksOf = treeChunks): void {
  const stream = (valueOfFlag(helmFlags, 'output') ?? 'table') === 'table' ? process.stdout : process.stderr;
  stream.write([...chunksOf(report, { colour: wantsColour(stream), width: stream.columns })].join(''));
  for (const warning of report.warnings) warn(warning);
}

async function fail(problem: string, report: Report): Promise<void> {
  complain(withFirstCause(problem, report));
  await tellGithubActions(report, problem);
}

/** One that goes on with "did you mean" stays, as Helm would create the misspelt namespace. */
function withoutNamespaceAdvisory(report: Report, namespace: string): Report {
  const stays = ({ message }: Cause): boolean => !message.endsWith(` has Namespace/${namespace}`);
  const resources = report.resources.map((verdict) => ({ ...verdict, advisories: verdict.advisories?.filter(stays) }));
  return { ...report, resources, causes: report.causes.filter(stays) };
}

/** Tells whether Helm may run. A preflight that cannot be done stops nothing. */
async function passesPreflight(upgrade: Upgrade, before: readonly Revision[]): Promise<boolean> {
  const { release, verb, judging } = upgrade;
  const { client, signal } = release;
  const isNew = verb === 'install' || (before.at(-1)?.status ?? 'uninstalled') === 'uninstalled';
  const event = isNew ? 'install' : 'upgrade';
  const check = async (): Promise<Report> =>
    preflightSource(
      await renderAsHelm(upgrade, event),
      { name: release.name, namespace: release.namespace },
      { client, judging, signal, event },
    );
  const found = await check().catch((error: unknown) => {
    if (!(error instanceof InputError || error instanceof ClusterError || error instanceof DeployError)) throw error;
    warn(`Skipped the preflight: ${error.message}`);
  });
  if (!found) return true;
  const report = isOn(upgrade.helmFlags, 'create-namespace')
    ? withoutNamespaceAdvisory(found, release.namespace)
    : found;
  const blocking = report.causes.filter(({ severity, message }) => severity === 'failure' && !UP_TO_HELM.test(message));
  if (blocking.length > 0) {
    printTree(upgrade, report, preflightChunks);
    await fail('The preflight failed, so Helm was not run (--no-preflight skips it)', { ...report, causes: blocking });
    return false;
  }
  for (const warning of report.warnings) warn(warning);
  for (const cause of report.causes) warn(`${labelOf(cause)}: ${cause.message}`);
  say('The preflight passed');
  return true;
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

function sessionFor(upgrade: Upgrade): Session {
  const { name, namespace, client, signal } = upgrade.release;
  const onEvent = (event: DeployEvent): void => {
    if (event.type === 'note') say(event.message);
    if (event.type === 'warning') warn(event.message);
  };
  const options = { client, signal, onEvent, judging: upgrade.judging, timeout: timeoutOf(upgrade) };
  // Of Verdict's guards, only that of the PVCs applies to what Helm deletes.
  return openSession({ name, namespace }, { ...options, mayDelete: ['namespaces', 'crds', 'kept'] });
}

/** Helm's rollback deletes what the target revision lacks. Says how that would take a bound PVC, if it would. */
async function findPvcAtRisk(upgrade: Upgrade, target: number): Promise<string | undefined> {
  const { release } = upgrade;
  const session = sessionFor(upgrade);
  const placed = (ref: Ref): Ref => ({ ...ref, namespace: ref.namespace ?? release.namespace });
  const [latest, earlier] = await Promise.all([readObjects(release), readObjects(release, target)]);
  const staying = new Set(earlier.map(placed).map(refKey));
  const risks = latest
    .map(placed)
    .filter((ref) => !staying.has(refKey(ref)))
    .map(async (ref) => {
      const live = (await findLive(session, ref))?.live;
      if (!live || textAt(live, 'metadata', 'annotations', 'helm.sh/resource-policy') === 'keep') return undefined;
      const protection = await findProtection(session, live);
      return protection && `Helm would delete ${labelOf(ref)}, and ${protection.why}`;
    });
  return (await Promise.all(risks)).find((risk) => risk !== undefined);
}

/** Helm's rollback leaves a StatefulSet's broken pod in place. This is the plugin's only write. */
async function freeStatefulSets(upgrade: Upgrade, { targets }: Query): Promise<void> {
  const objects = targets.filter((target) => 'kind' in target);
  await replaceStuckPodsOf(sessionFor(upgrade), objects).catch((error: unknown) => {
    if (!(error instanceof DeployError)) throw error;
    warn(error.message);
  });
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
  const risk = await findPvcAtRisk(upgrade, target);
  if (risk) {
    const fix = `To keep it, annotate it with helm.sh/resource-policy=keep. Then use helm rollback to go to revision ${target}`;
    return complain(`Verdict did not roll back: ${risk}. ${fix}`);
  }
  say(`Rolling back ${release.name} to revision ${target}`);
  const kept = wordsOf(helmFlags.filter(({ name }) => FOR_ROLLBACK.test(name)));
  const code = await runHelm(release, ['rollback', ...kept, '--', release.name, String(target)], process.stderr.fd);
  if (code !== 0) return complain(`The rollback to revision ${target} failed too`);
  // The release itself may count as RolledBack, so its objects are asked.
  const query = await queryForObjects(release);
  await freeStatefulSets(upgrade, query);
  const { outcome, report } = await gate(upgrade, query);
  const state = outcome === 'failed' ? 'it does not work either' : 'it is not shown to work yet';
  if (outcome === 'passed') say(`Rolled back to revision ${target}, which works`);
  else await fail(`Rolled back to revision ${target}, but ${state}`, report);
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
  if (flags.preflight && !(await passesPreflight(upgrade, before))) return EXIT.failed;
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
