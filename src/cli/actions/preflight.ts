import { preflightSource } from '../../deploy/preflight-source.ts';
import { InputError } from '../../model/errors.ts';
import type { Report } from '../../model/report.ts';
import { DeployError, DeployTimeout } from '../../plan/errors.ts';
import { preflightSummary } from '../../report/phrases.ts';
import { preflightChunks } from '../../report/tree.ts';
import { kustomizationIn } from '../../sources/kustomize.ts';
import { openSource, resolverFor } from '../../sources/open-source.ts';
import { withCluster } from '../cluster.ts';
import { EXIT, exitCodeOf } from '../exit-codes.ts';
import type { ClusterFlags, JudgingFlags, OutputFlags } from '../flags/common.ts';
import { standardInput } from '../flags/selection.ts';
import { type SourceFlags, sourceOptionsOf } from '../flags/source.ts';
import { loadJudging } from '../judging.ts';
import { complain, print, wantsColour, warn } from '../terminal/output.ts';
import { printReport } from '../terminal/print-report.ts';
import { tellGithubActions } from '../terminal/waiting/github-actions.ts';

export interface PreflightFlags
  extends SourceFlags,
    ClusterFlags,
    OutputFlags,
    Pick<JudgingFlags, 'ignore' | 'config'> {
  kustomize?: boolean;
  timeout?: number;
}

async function show(report: Report, flags: PreflightFlags): Promise<void> {
  if (flags.output !== 'tree') return printReport(report, flags);
  for (const warning of report.warnings) warn(warning);
  const { stdout } = process;
  await print(preflightChunks(report, { colour: wantsColour(stdout), width: stdout.columns, all: flags.all }));
}

export async function preflight(path: string, flags: PreflightFlags): Promise<number> {
  if (flags.kustomize && !kustomizationIn(path))
    throw new InputError(`-k takes a folder with a kustomization.yaml, and ${path} has none`);
  const judging = await loadJudging(flags);
  const sourceOptions = { ...sourceOptionsOf(flags, { warn }), stdin: standardInput() };
  const source = await openSource(path, sourceOptions);
  const target = { name: flags.name, namespace: flags.namespace || undefined };
  const options = { judging, resolver: resolverFor(sourceOptions), timeout: flags.timeout };
  try {
    const report = await withCluster(flags, (client) => preflightSource(source, target, { ...options, client }));
    await show(report, flags);
    await tellGithubActions(report, report.status === 'Healthy' ? undefined : preflightSummary(report));
    return exitCodeOf(report.status);
  } catch (error) {
    if (!(error instanceof DeployError)) throw error;
    complain(error.message);
    return error instanceof DeployTimeout ? EXIT.undecided : EXIT.failed;
  }
}
