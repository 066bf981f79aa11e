import type { DeployOptions, Protected } from '../deploy/session.ts';
import type { KubeClient } from '../kube/client.ts';
import { ClusterError, InputError } from '../model/errors.ts';
import { DeployError, DeployTimeout } from '../plan/errors.ts';
import type { ReleaseName } from '../releases/record.ts';
import { resolverFor } from '../sources/open-source.ts';
import type { SourceOptions } from '../sources/options.ts';
import { withCluster } from './cluster.ts';
import { EXIT, exitCodeOf } from './exit-codes.ts';
import type { ClusterFlags } from './flags/common.ts';
import { DEFAULT_TIMEOUT, type DeployFlags } from './flags/deploy.ts';
import { standardInput } from './flags/selection.ts';
import { type SourceFlags, sourceOptionsOf } from './flags/source.ts';
import { Interrupted, interruptSignal } from './interruption.ts';
import { loadJudging } from './judging.ts';
import { DeployResult } from './terminal/deploy-result.ts';
import { type DryRun, dryRunLines } from './terminal/dry-run.ts';
import { PlanView } from './terminal/plan-view.ts';

/** Takes `shop` or `release/shop`. */
export function releaseNamed(word: string, { namespace }: ClusterFlags, client: KubeClient): ReleaseName {
  if (word.startsWith('helm/'))
    throw new InputError(`${word} is a Helm release: adopt it first, with verdict apply --adopt`);
  return { name: word.replace(/^releases?\//, ''), namespace: namespace || client.namespace };
}

function mayDelete({ deleteNamespaces, deleteCrds, deleteClaims, deleteKept }: DeployFlags): Protected[] {
  const allowed = { namespaces: deleteNamespaces, crds: deleteCrds, claims: deleteClaims, kept: deleteKept };
  return (Object.keys(allowed) as Protected[]).filter((what) => allowed[what]);
}

export interface Deploying {
  options: DeployOptions;
  sourceOptions: SourceOptions;
  result: DeployResult;
  printDryRun(dryRun: DryRun): Promise<number>;
  /** Prints the summary of a command that has succeeded. */
  conclude(summary: string): Promise<number>;
  /** `healthy`, unless nothing in the release has a status to show that. */
  health(): string;
}

async function explainFailure(error: unknown, result: DeployResult): Promise<number> {
  if (error instanceof InputError || error instanceof ClusterError) await result.annotate(error);
  if (!(error instanceof DeployError || error instanceof Interrupted)) throw error;
  await result.printFailure(error);
  if (error instanceof Interrupted) return error.exitCode;
  return error instanceof DeployTimeout ? EXIT.undecided : EXIT.failed;
}

/** Runs a command that works on a release: with a cluster, the live view, and a clean stop on the first signal. */
export async function deploying(
  flags: DeployFlags & SourceFlags,
  work: (given: Deploying) => Promise<number>,
): Promise<number> {
  const judging = await loadJudging(flags);
  const settings = { ...judging.settings, settle: flags.settle ?? judging.settings.settle, probes: flags.probe };
  const view = new PlanView(process.stderr, process.env);
  const signal = interruptSignal('Interrupted. Run the same command to continue');
  const result = new DeployResult(flags);
  const warn = (message: string): void => {
    view.warn(message);
    result.addWarning(message);
  };

  const conclude = async (summary: string): Promise<number> => {
    view.close();
    await result.printSuccess(summary, view.lastReport);
    return view.lastReport ? exitCodeOf(view.lastReport.status) : EXIT.ok;
  };
  const printDryRun = async (dryRun: DryRun): Promise<number> => {
    await result.printData(dryRun, dryRunLines(dryRun));
    return EXIT.ok;
  };
  const health = (): string => (view.lastReport?.status === 'Unknown' ? 'of unknown health' : 'healthy');
  const run = (client: KubeClient): Promise<number> => {
    const sourceOptions = { ...sourceOptionsOf(flags, { warn, signal }), stdin: standardInput() };
    const { prune, force, adopt, recreate, rollbackOnFailure, createNamespace } = flags;
    const { reuseValues, resetValues, allowSkippedFiles, upgradeCrds, newRevision } = flags;
    const options: DeployOptions = {
      client,
      signal,
      timeout: flags.timeout ?? DEFAULT_TIMEOUT,
      judging: { ...judging, settings, allowPaused: flags.allowPaused },
      onEvent: (event, release) => {
        view.show(event, release);
        result.observe(event, release);
      },
      resolver: resolverFor(sourceOptions),
      mayDelete: mayDelete(flags),
      ...{ prune, force, adopt, recreate, rollbackOnFailure, createNamespace },
      ...{ reuseValues, resetValues, allowSkippedFiles, upgradeCrds, newRevision },
    };
    return work({ options, sourceOptions, result, conclude, printDryRun, health });
  };
  return withCluster(flags, run)
    .finally(() => view.close())
    .catch((error: unknown) => explainFailure(signal.aborted ? signal.reason : error, result));
}
