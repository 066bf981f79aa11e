import type { Checked } from '../../deploy/preflight/preflight.ts';
import type { Preview } from '../../deploy/preflight/preview.ts';
import { WHY_CHILD_IS_KEPT } from '../../deploy/prune/protection.ts';
import type { PrunePlan } from '../../deploy/prune/prune.ts';
import type { Ref } from '../../model/ref.ts';
import { type Step, stepsOf, type Task } from '../../plan/plan.ts';
import { refOfManifest } from '../../plan/plan-contents.ts';
import { type ReleaseName, stepTitle } from '../../releases/record.ts';
import { nameOf } from '../../report/phrases.ts';
import { terminalText } from '../../report/safe-text.ts';

const WORDS = { create: 'create', update: 'configure', none: 'unchanged', recreate: 'recreate' };

/** The plan, step by step, with what would happen to each object. */
export function dryRunLines(release: ReleaseName, preview: Preview, { toDelete, kept }: PrunePlan): string[] {
  const { planned, plan, steps, checked, tasks, prunes, formerChildren } = preview;
  const found = new Map(checked.map((each) => [each.object, each]));
  const row = (word: string, what: Ref | string, remark?: string): string =>
    `    ${word.padEnd(10)}${typeof what === 'string' ? what : nameOf(what, release.namespace)}${remark ? `  (${remark})` : ''}`;
  const objectRow = ({ object, task, inspection, unchecked }: Checked): string => {
    const ref = refOfManifest(object.manifest);
    if (unchecked || !inspection) return row('unchecked', ref, unchecked);
    if (task.kind === 'hook') return row('hook', ref);
    return row(inspection.adopts ? 'adopt' : WORDS[inspection.change], ref);
  };
  const taskRows = (task: Task): string[] => {
    if (task.kind === 'apply' || task.kind === 'hook') {
      return (task.kind === 'hook' ? [task.object] : task.objects).map((object) => {
        const result = found.get(object);
        return result ? objectRow(result) : row('done', refOfManifest(object.manifest));
      });
    }
    if (!tasks.includes(task)) return [];
    if (task.kind === 'delete') return task.objects.map((ref) => row('delete', ref));
    if (task.kind === 'child')
      return [row('unchecked', `release/${task.name}`, 'a child is checked when its step starts')];
    return [task.kind === 'fail' ? row('fail', task.message) : row(task.kind, refOfManifest(task.pod))];
  };
  const stepRows = (step: Step, index: number): string[] => [
    `  ${index + 1}. ${stepTitle(steps[index] ?? { phase: step.name, name: step.name })}`,
    ...step.tasks.flatMap(taskRows),
  ];
  const gone = [...toDelete.map(({ owned }) => owned), ...formerChildren.map(({ name }) => `release/${name}`)];
  const ending = [
    ...gone.map((what) => (prunes ? row('delete', what) : row('leave', what, 'deleted only with --prune'))),
    ...kept.map(({ owned, why }) => row('keep', owned, why)),
    ...preview.keptChildren.map(({ name }) => row('keep', `release/${name}`, WHY_CHILD_IS_KEPT)),
  ];
  return [
    `Release ${release.name} in namespace ${release.namespace}: revision ${planned.revision}, ${planned.resumes ? 'as recorded' : planned.event}`,
    ...stepsOf(plan).flatMap(stepRows),
    ...(ending.length > 0 ? ['  No longer in the source', ...ending] : []),
    'This was a dry run: nothing was changed',
  ].map((line) => `${terminalText(line)}\n`);
}
