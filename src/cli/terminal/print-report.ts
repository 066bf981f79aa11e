import type { Report } from '../../model/report.ts';
import { reportChunks } from '../../report/render.ts';
import type { OutputFlags } from '../flags/common.ts';
import { print, wantsColour, warn } from './output.ts';

/** Prints a report to standard output, and its warnings, but for those in `warned`, to standard error. */
export async function printReport(
  report: Report,
  { output, all }: OutputFlags,
  warned?: ReadonlySet<string>,
): Promise<void> {
  const { stdout } = process;
  await print(reportChunks(report, output, { colour: wantsColour(stdout), width: stdout.columns, all }));
  for (const warning of report.warnings) if (!warned?.has(warning)) warn(warning);
}
