import { onAbort, pause } from '../async/abort.ts';
import { buildReport } from '../judge/build-report.ts';
import type { KubeClient } from '../kube/client.ts';
import { ServerStarting } from '../kube/readiness.ts';
import { ClusterError, InputError } from '../model/errors.ts';
import type { Report } from '../model/report.ts';
import { formatDuration, MINUTE, SECOND } from '../model/time.ts';
import { misspelledMatches } from '../observe/misspellings.ts';
import { foundNothing, namespaceHint } from '../observe/namespace-hint.ts';
import { buildSelection, isApplicationTarget, type Query, spellingOf, type Target } from '../observe/targets.ts';
import type { Judging } from '../observe/view.ts';
import type { Settings } from '../rules/settings.ts';
import {
  FIRST_LOOK,
  observeForWaits,
  reportOfWait,
  type Waited,
  type WaitOptions,
  type WaitProgress,
  waitFor,
} from './wait.ts';

export interface WaitRequest extends Query, Judging, Pick<WaitOptions, 'allowPaused' | 'failFast' | 'logs' | 'signal'> {
  /** In milliseconds, or Infinity. */
  timeout: number;
  /** How long a new container with no probe must stay up. */
  settle?: number;
  for?: 'healthy' | 'delete';
  /** The commit or chart version that the Argo CD and Flux objects among the targets must have delivered. */
  revision?: string;
  /** False probes no ports, certificates or webhooks. */
  probe?: boolean;
  /** `note` says why the wait goes on although something has failed. */
  onChange?(report: Report, note: string | undefined): void;
  /** Hears of each warning once, as it arises. */
  onWarning?(warning: string): void;
}

export interface WaitResult extends Pick<Waited, 'outcome' | 'trouble'> {
  report: Report;
}

/** As kubectl spells Flux's kinds. */
const KUSTOMIZATION = /^(ks|kustomizations?)(\.(v\w+\.)?kustomize(\.toolkit(\.fluxcd(\.io)?)?)?)?$/i;
const FLUX_HELM_RELEASE = /^(hr|helmreleases?)(\.(v\w+\.)?helm(\.toolkit(\.fluxcd(\.io)?)?)?)?$/i;

export function revisionFor({ targets, revision, for: goal }: WaitRequest): Settings['revision'] {
  if (revision === undefined) return undefined;
  // An unset variable in a pipeline must not turn into a wait for any revision.
  if (revision.trim() === '') throw new InputError('The revision is empty');
  const namesOf = (isOfKind: (target: Target) => boolean): string[] =>
    targets.filter(isOfKind).flatMap(({ name }) => name ?? []);
  const held = {
    applications: namesOf(isApplicationTarget),
    kustomizations: namesOf((target) => KUSTOMIZATION.test(spellingOf(target))),
    helmReleases: namesOf((target) => FLUX_HELM_RELEASE.test(spellingOf(target))),
  };
  if (Object.values(held).flat().length === 0 || goal === 'delete')
    throw new InputError(
      'A revision goes with waiting for an Argo CD Application by name, such as application/shop, or for a Flux kustomization/NAME or helmrelease/NAME',
    );
  return { wanted: revision.trim(), ...held };
}

function unlessStarting(error: unknown): undefined {
  if (!(error instanceof ServerStarting)) throw error;
}

/** The timeout and the signal cover the first contact too. False if the signal ended it. */
async function makeContact(client: KubeClient, { timeout, signal }: WaitRequest): Promise<boolean> {
  const limit = Math.max(FIRST_LOOK, Math.min(timeout, 10 * MINUTE));
  const ended = new AbortController();
  const timer = setTimeout(
    () =>
      ended.abort(
        new ClusterError(
          `${client.server} did not answer, or did not finish starting, within ${formatDuration(limit)}`,
        ),
      ),
    limit,
  );
  const stopListening = onAbort([signal], (reason) => ended.abort(reason));
  try {
    while (!(await client.discover({ signal: ended.signal }).catch(unlessStarting)))
      await pause(SECOND, [ended.signal]);
    return true;
  } catch (error) {
    if (signal?.aborted) return false;
    throw error;
  } finally {
    clearTimeout(timer);
    stopListening();
  }
}

/** One wait, with watches of its own. */
export async function runWait(client: KubeClient, request: WaitRequest): Promise<WaitResult> {
  const started = performance.now();
  const {
    rules,
    strict,
    allowPaused,
    failFast,
    logs,
    signal,
    probe = true,
    settle = request.settings.settle,
  } = request;
  const selection = buildSelection(request, client.namespace);
  const settings = { ...request.settings, settle, probes: probe, revision: revisionFor(request) };
  if (!(await makeContact(client, request)))
    return { outcome: 'stopped', report: buildReport([], { now: client.now() }) };

  const observer = await observeForWaits(client, { rules, settings, everywhere: selection.namespace === undefined });
  const withHints = (warnings: string[]): string[] => [
    ...warnings,
    ...misspelledMatches(settings.overrides, observer.types),
  ];
  const warned = new Set<string>();
  const warnOnce = (warnings: readonly string[]): void => {
    for (const warning of warnings) if (!warned.has(warning) && warned.add(warning)) request.onWarning?.(warning);
  };
  let hinting: Promise<void> | undefined;
  const onChange = ({ judgements, now, note, ...progress }: WaitProgress): void => {
    const warnings = withHints(progress.warnings);
    warnOnce(warnings);
    // It stays out of the report, as the namespace may yet be created.
    if (request.onWarning && foundNothing(judgements))
      hinting ??= namespaceHint(client, selection.namespace).then(warnOnce);
    request.onChange?.(buildReport(judgements, { now, warnings, strict }), note);
  };
  try {
    const timeout = request.timeout - (performance.now() - started);
    const forDeletion = request.for === 'delete';
    const options = { strict, allowPaused, failFast, logs, signal, timeout, forDeletion, onChange };
    const { outcome, trouble, ...waited } = await waitFor(observer, selection, options);
    return {
      outcome,
      trouble,
      report: reportOfWait({ ...waited, outcome, warnings: withHints(waited.warnings) }, strict),
    };
  } finally {
    observer.close();
    await hinting;
  }
}
