import type { Command } from 'commander';
import type { ExamineFlags } from '../examine.ts';
import {
  withArgoCdFlag,
  withClusterFlags,
  withExamples,
  withJudgingFlags,
  withSavedFlags,
  withTargets,
} from '../flags/common.ts';

export function defineSnapshot(program: Command): void {
  const command = program.command('snapshot').description('save what the verdicts rest on, without secret values');
  for (const add of [withTargets, withSavedFlags]) add(command);
  command.option('--logs', 'include the last log lines of crashed containers, which may hold secrets');
  for (const add of [withJudgingFlags, withClusterFlags, withArgoCdFlag]) add(command);
  withExamples(command, [
    ['snapshot deploy/web > web.json', 'Save it for a bug report'],
    ['check --from web.json', 'Judge it later, anywhere'],
    ['snapshot --from cluster-dump/ > safe.json', 'Strip the values from a dump'],
  ]).action(async (targets: string[], flags: ExamineFlags) => {
    const { snapshot } = await import('../actions/snapshot.ts');
    await snapshot(targets, flags);
  });
}
