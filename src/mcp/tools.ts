/** What each tool does: it keeps its arguments in scope, and calls the use case that the command calls. */

import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { checkLive } from '../check/check-live.ts';
import { type CheckResult, checkSaved } from '../check/check-saved.ts';
import type { Saved } from '../check/saved-objects.ts';
import { preflightSource } from '../deploy/preflight-source.ts';
import { buildReport } from '../judge/build-report.ts';
import { countedUnder } from '../judge/judgement.ts';
import { InputError } from '../model/errors.ts';
import { labelOf, refKey } from '../model/ref.ts';
import type { Report } from '../model/report.ts';
import { isHealthyOrSuspended, worstOf } from '../model/status.ts';
import { SECOND } from '../model/time.ts';
import { buildSelection, parseTargets, type Query } from '../observe/targets.ts';
import type { Judging } from '../observe/view.ts';
import { preflightSummary } from '../report/phrases.ts';
import { eventsUnder } from '../server/detail.ts';
import { openSource, resolverFor } from '../sources/open-source.ts';
import type { ClusterChoice } from '../sources/options.ts';
import { runWait } from '../wait/run-wait.ts';
import type { Findings } from './answer.ts';
import { chooseNamespace, chooseNamespaces, chooseScope, type Scope, withScopedClient } from './scope.ts';

export interface ToolOptions {
  scopes: readonly Scope[];
  login: ClusterChoice;
  judging: Required<Judging>;
  logs: boolean;
  /** Judged in place of a cluster. */
  saved?: Saved;
}

export interface Call {
  signal: AbortSignal;
  onChange(report: Report): void;
}

interface Place {
  namespace?: string;
  context?: string;
}

interface Targets extends Place {
  targets?: string[];
  selector?: string;
}

function describePlace(
  { saved }: ToolOptions,
  { context }: Scope,
  namespaces: readonly (string | undefined)[],
): string {
  const where = namespaces[0] === undefined ? 'all namespaces' : `namespace ${namespaces.join(', ')}`;
  if (saved) return `${where}, from saved files`;
  return context === undefined ? where : `${where}, context ${context}`;
}

function queryOf({ targets = [], selector }: Targets, namespace: string | undefined): Query {
  return { targets: parseTargets(targets), selector, namespace, allNamespaces: namespace === undefined };
}

function requireCluster({ saved }: ToolOptions, tool: string): void {
  if (saved) throw new InputError(`${tool} needs a cluster, and this server reads saved files. Use check or explain`);
}

async function judgeOnce(options: ToolOptions, scope: Scope, query: Query, { signal }: Call): Promise<CheckResult> {
  const { saved, login, judging, logs } = options;
  if (saved) return checkSaved(saved, buildSelection(query));
  return withScopedClient(login, scope, signal, (client) => checkLive(client, { ...judging, ...query, logs, signal }));
}

export async function check(options: ToolOptions, args: Targets, call: Call): Promise<Findings> {
  const scope = chooseScope(options.scopes, args.context);
  // A named object would be Missing in every namespace but its own.
  const namespaces = args.targets?.length
    ? [chooseNamespace(scope, args.namespace)]
    : chooseNamespaces(scope, args.namespace);
  const results = await Promise.all(namespaces.map((each) => judgeOnce(options, scope, queryOf(args, each), call)));
  const report = buildReport(
    results.flatMap(({ judgements }) => judgements),
    {
      now: Math.max(...results.map(({ now }) => now)),
      warnings: [...new Set(results.flatMap(({ warnings }) => warnings))],
      strict: options.judging.strict,
      wereNeverApplied: options.saved?.wereNeverApplied,
    },
  );
  return { report, where: describePlace(options, scope, namespaces) };
}

const LAST_LOG_LINES = 10;

/** That of a cause if there is one, as a victim's log says only what it cannot reach. */
function failingLog({ graph, judgements }: CheckResult, { causes }: Report): string[] {
  const failing = countedUnder(judgements).filter(({ status }) => !isHealthyOrSuspended(status));
  const logs = [...graph.facts()].filter((fact) => fact.fact === 'log');
  const bySubject = new Map(logs.toReversed().map((log) => [log.subject, log]));
  const pod = [...causes, ...failing.map(({ ref }) => ref)].find((ref) => bySubject.has(refKey(ref)));
  const log = pod && bySubject.get(refKey(pod));
  if (!log) return [];
  const lines = log.lines.filter((line) => line.trim() !== '').slice(-LAST_LOG_LINES);
  return [`From ${labelOf(pod)}, container ${log.container}:`, ...lines.map((line) => graph.mask.text(line).trim())];
}

export async function explain(options: ToolOptions, args: Place & { target: string }, call: Call): Promise<Findings> {
  const scope = chooseScope(options.scopes, args.context);
  const namespace = chooseNamespace(scope, args.namespace);
  const query = queryOf({ targets: [args.target] }, namespace);
  if (query.targets.some(({ name }) => name === undefined))
    throw new InputError('explain takes one object, as KIND/NAME, such as deploy/web');
  const result = await judgeOnce(options, scope, query, call);
  const events = result.judgements
    .flatMap((judgement) => eventsUnder(result.graph, judgement))
    .map(({ about, reason, message, count }) => `${about} ${reason}${count > 1 ? ` ×${count}` : ''}: ${message}`);
  const where = describePlace(options, scope, [namespace]);
  const report = buildReport(result.judgements, result);
  return { report, where, isDeep: true, events, log: failingLog(result, report) };
}

interface Waiting extends Targets {
  timeoutSeconds: number;
  for?: 'healthy' | 'delete';
  revision?: string;
}

export async function wait(options: ToolOptions, args: Waiting, { signal, onChange }: Call): Promise<Findings> {
  requireCluster(options, 'wait');
  const scope = chooseScope(options.scopes, args.context);
  const namespace = chooseNamespace(scope, args.namespace);
  const request = {
    ...options.judging,
    ...queryOf(args, namespace),
    timeout: args.timeoutSeconds * SECOND,
    for: args.for,
    revision: args.revision,
    logs: options.logs,
    signal,
    onChange,
  };
  const { outcome, trouble, report } = await withScopedClient(options.login, scope, signal, (client) =>
    runWait(client, request),
  );
  const where = describePlace(options, scope, [namespace]);
  if (!trouble) return { report, where, outcome };
  const warnings = [
    `Disconnected from the cluster, so this may be out of date: ${trouble.message}`,
    ...report.warnings,
  ];
  return { report: { ...report, status: worstOf([report.status, 'Unknown']), warnings }, where, outcome };
}

interface Preflighting extends Place {
  source: string;
  name?: string;
  values?: string[];
}

/** A full path cannot be taken for a chart to download, or for `-`: standard input is the agent's. */
function localPath(path: string): string {
  const full = resolve(path);
  if (!existsSync(full) || /^\/(dev|proc)\//.test(full)) throw new InputError(`There is no file or folder ${full}`);
  return full;
}

export async function preflight(options: ToolOptions, args: Preflighting, { signal }: Call): Promise<Findings> {
  requireCluster(options, 'preflight');
  const { login, judging } = options;
  const scope = chooseScope(options.scopes, args.context);
  const given = chooseNamespace(scope, args.namespace);
  const warnings: string[] = [];
  const sourceOptions = {
    valueFiles: args.values?.map(localPath),
    cluster: { ...login, context: scope.context },
    env: process.env,
    signal,
    warn: (warning: string): void => void warnings.push(warning),
  };
  const source = await openSource(localPath(args.source), sourceOptions);
  return withScopedClient(login, scope, signal, async (client) => {
    const request = { client, judging, signal, resolver: resolverFor(sourceOptions) };
    const report = await preflightSource(source, { name: args.name, namespace: given }, request);
    return {
      report: { ...report, warnings: [...report.warnings, ...warnings] },
      summary: preflightSummary(report),
      where: describePlace(options, scope, [given ?? source.namespace ?? client.namespace]),
    };
  });
}
