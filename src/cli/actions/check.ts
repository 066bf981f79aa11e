import { buildReport } from '../../judge/build-report.ts';
import { worstOf } from '../../model/status.ts';
import { type ExamineFlags, examine } from '../examine.ts';
import { EXIT, exitCodeOf } from '../exit-codes.ts';
import type { JudgingFlags, OutputFlags } from '../flags/common.ts';
import { loadJudging } from '../judging.ts';
import { printReport } from '../terminal/print-report.ts';

export interface CheckFlags extends ExamineFlags, JudgingFlags, OutputFlags {
  exitZero?: boolean;
}

export async function check(targets: readonly string[], flags: CheckFlags): Promise<number> {
  const judging = await loadJudging(flags);
  const { judgements, now, warnings, wereNeverApplied } = await examine(targets, flags, judging);
  const report = buildReport(judgements, { now, warnings, strict: judging.strict });
  if (wereNeverApplied) report.status = worstOf([report.status, 'Unknown']);
  await printReport(report, flags);
  return flags.exitZero ? EXIT.ok : exitCodeOf(report.status);
}
