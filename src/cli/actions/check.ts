import { buildReport } from '../../judge/build-report.ts';
import { type ExamineFlags, examine } from '../examine.ts';
import { EXIT, exitCodeOf } from '../exit-codes.ts';
import type { OutputFlags } from '../flags/common.ts';
import { printReport } from '../terminal/print-report.ts';

export interface CheckFlags extends ExamineFlags, OutputFlags {
  exitZero?: boolean;
}

export async function check(targets: readonly string[], flags: CheckFlags): Promise<number> {
  const result = await examine(targets, flags);
  const report = buildReport(result.judgements, result);
  await printReport(report, flags);
  return flags.exitZero ? EXIT.ok : exitCodeOf(report.status);
}
