import { appendFile } from 'node:fs/promises';
import { messageOf } from '../../../model/errors.ts';
import type { Report } from '../../../model/report.ts';
import { advisoryAnnotations, githubAnnotations } from '../../../report/github.ts';
import { renderReport } from '../../../report/render.ts';
import { markdownText } from '../../../report/safe-text.ts';
import { warn } from '../output.ts';

/** GitHub drops a step's summary that is over 1 MiB. */
const LONGEST_SUMMARY = 250_000;

/** On GitHub Actions, adds the report to the job summary, and annotates the run with advisories and with why it did not pass. */
export async function tellGithubActions(report: Report, problem: string | undefined): Promise<void> {
  const { GITHUB_ACTIONS, GITHUB_STEP_SUMMARY } = process.env;
  if (GITHUB_ACTIONS !== 'true') return;
  // The runner reads commands from both streams, and standard output may be JSON.
  const annotations = [...(problem ? githubAnnotations(report, problem) : []), ...advisoryAnnotations(report)];
  for (const annotation of annotations) process.stderr.write(annotation);
  if (!GITHUB_STEP_SUMMARY) return;
  const isEmpty = problem !== undefined && report.resources.length === 0;
  const summary = isEmpty
    ? '## Verdict\n'
    : renderReport(report, 'markdown', { colour: false }).slice(0, LONGEST_SUMMARY);
  await appendFile(GITHUB_STEP_SUMMARY, `${summary}\n${problem ? `${markdownText(problem)}\n\n` : ''}`).catch(
    (error: unknown) => warn(`Could not write the job summary: ${messageOf(error)}`),
  );
}
