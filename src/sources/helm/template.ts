import { InputError } from '../../model/errors.ts';
import { fieldsAt } from '../../model/untrusted.ts';
import type { Manifest } from '../../plan/plan.ts';
import type { Values } from '../../plan/values.ts';
import { parseOutput } from '../manifest.ts';
import type { ClusterChoice } from '../options.ts';
import { failedTo, type RunOptions, runProgram } from '../program.ts';
import { withScratch } from '../scratch.ts';
import { assemble } from './assemble.ts';
import type { Chart } from './chart.ts';
import { renderLive } from './live-render.ts';
import { revisionSetter } from './revision.ts';
import { valueFlags } from './values.ts';

export interface TemplateRequest {
  release: string;
  namespace: string;
  /** By default 1, as under Argo CD. */
  revision?: number;
  values: Values;
  /** Further flags for `helm template`, each in one word. */
  flags: string[];
  /** Absent for a render with no cluster. */
  cluster?: ClusterChoice;
}

export interface ChartObject {
  manifest: Manifest;
  inCrdsFolder: boolean;
}

/** Helm 4 marks each object with its file for the post-renderer, and has no comments. */
const FILE_MARK = 'postrenderer.helm.sh/postrender-filename';
const CRDS_FOLDER = /^[^/]+\/(charts\/[^/]+\/)*crds\//;

export async function renderChart(chart: Chart, request: TemplateRequest, options: RunOptions): Promise<ChartObject[]> {
  const { release, namespace, revision, values, flags, cluster } = request;
  if (!/^[a-z0-9]/.test(release)) throw new InputError(`"${release}" cannot be the name of a Helm release`);
  const output = await withScratch(async (scratch) => {
    const args = [...flags, ...(await valueFlags(values, scratch)), `--namespace=${namespace}`];
    args.push('--', release, await assemble(chart, scratch, revisionSetter(chart, revision)));
    return cluster ? renderLive(args, cluster, scratch, options) : runProgram('helm', ['template', ...args], options);
  }).catch(failedTo(`render the chart ${chart.name}`));

  return output.split(/^(?=---\r?\n# Source: )/m).flatMap((part) => {
    const file = /^# Source: (.*)$/m.exec(part)?.[1] ?? `the chart ${chart.name}`;
    return parseOutput(part, file).map((manifest) => ({
      inCrdsFolder: CRDS_FOLDER.test(takeFileMark(manifest) ?? file),
      manifest,
    }));
  });
}

function takeFileMark({ metadata }: Manifest): string | undefined {
  const { [FILE_MARK]: file, ...others } = fieldsAt(metadata, 'annotations');
  if (typeof file !== 'string') return undefined;
  if (Object.keys(others).length > 0) metadata.annotations = others;
  else delete metadata.annotations;
  return file;
}

export function callsLookup({ templates }: Chart): boolean {
  return /(\{\{-?|\(|:?=|\b(if|with|range))\s*lookup\s/.test(templates);
}

/** Whether the same chart and values may render differently as the cluster changes. */
export function readsCluster(chart: Chart): boolean {
  return callsLookup(chart) || chart.templates.includes('.Capabilities');
}
