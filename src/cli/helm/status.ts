import { checkLive } from '../../check/check-live.ts';
import { buildReport } from '../../judge/build-report.ts';
import { InputError } from '../../model/errors.ts';
import { EXIT, exitCodeOf } from '../exit-codes.ts';
import type { JudgingFlags, OutputFlags } from '../flags/common.ts';
import { loadJudging } from '../judging.ts';
import { printReport } from '../terminal/print-report.ts';
import { parseHelmArguments } from './arguments.ts';
import { queryForRelease, withRelease } from './release.ts';

export interface StatusFlags extends JudgingFlags, OutputFlags {
  probe?: boolean;
  logs: boolean;
  exitZero?: boolean;
}

export async function status(words: string[], flags: StatusFlags): Promise<number> {
  const { positionals, env, flags: others } = parseHelmArguments('status', words, process.env);
  const [name, ...more] = positionals;
  if (others[0]) throw new InputError(`helm verdict status has no flag ${others[0].name}`);
  if (!name || more.length > 0) throw new InputError('Give one release: helm verdict status NAME');
  const request = { ...(await loadJudging(flags)), probe: flags.probe, logs: flags.logs };
  const result = await withRelease({ name, env }, (release) =>
    checkLive(release.client, { ...request, ...queryForRelease(release) }),
  );
  const report = buildReport(result.judgements, result);
  await printReport(report, flags);
  return flags.exitZero ? EXIT.ok : exitCodeOf(report.status);
}
