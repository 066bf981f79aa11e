import { type Checked, requireAccepted } from '../../deploy/preflight/preflight.ts';
import { type Preview, planLeftoverPrune } from '../../deploy/preflight/preview.ts';
import { WHY_STRANDED } from '../../deploy/preflight/takeovers.ts';
import type { DeletePreview } from '../../deploy/preview-delete.ts';
import { WHY_CHILD_IS_KEPT } from '../../deploy/prune/protection.ts';
import type { Session } from '../../deploy/session.ts';
import { isTakeover } from '../../deploy/write/takeover.ts';
import { type Ref, refOf } from '../../model/ref.ts';
import { stepsOf, type Task } from '../../plan/plan.ts';
import { objectsOf, refOfManifest } from '../../plan/plan-contents.ts';
import { type ReleaseName, stepTitle } from '../../releases/record.ts';
import { nameOf } from '../../report/phrases.ts';
import { terminalText } from '../../report/safe-text.ts';

interface Row {
  action: string;
  ref?: Ref;
  remark?: string;
}

interface Section {
  title: string;
  rows: Row[];
}

/** `-o json` prints it as it is. */
export interface DryRun {
  release: ReleaseName & { revision?: number; event?: string };
  summary: string;
  sections: Section[];
}

const ACTIONS = { create: 'create', update: 'configure', none: 'unchanged', recreate: 'recreate' };

const row = (action: string, ref: Ref, remark?: string): Row => ({ action, ref: refOf(ref), remark });
const releaseRef = ({ name, namespace }: { name: string; namespace?: string }): Ref => ({
  apiVersion: '',
  kind: 'release',
  name,
  namespace,
});
const unlessEmpty = (title: string, rows: Row[]): Section[] => (rows.length > 0 ? [{ title, rows }] : []);

/** With no dry run on the server to go by. */
function taskRows(task: Task): Row[] {
  if (task.kind === 'delete') return task.objects.map((ref) => row('delete', ref));
  if (task.kind === 'child') return [row('unchecked', releaseRef(task), 'a child is checked when its step starts')];
  if (task.kind === 'fail') return [{ action: 'fail', remark: task.message }];
  if (task.kind === 'pipe') return [row('pipe', refOfManifest(task.pod))];
  return objectsOf(task).map(({ manifest }) => row(task.kind, refOfManifest(manifest)));
}

function checkedRow({ object, task, inspection, unchecked }: Checked, release: ReleaseName): Row {
  const ref = refOfManifest(object.manifest);
  if (unchecked || !inspection) return row('unchecked', ref, unchecked);
  if (task.kind === 'hook') return row('hook', ref);
  if (inspection.isOutdated) return row('skip', ref, 'differs, but is upgraded only with --upgrade-crds');
  if (inspection.adopts) return row('adopt', ref);
  return row(isTakeover(inspection, release) ? 'take over' : ACTIONS[inspection.change], ref);
}

/** The plan of an apply or a rollback, step by step, with what would happen to each object. */
export async function describeDeploy(session: Session, preview: Preview): Promise<DryRun> {
  const { release } = session;
  const { planned, plan, steps, checked, tasks, prunes } = preview;
  requireAccepted(checked, 'so a deploy would change nothing');
  const found = new Map(checked.map((each) => [each.object, checkedRow(each, release)]));
  const rowsOf = (task: Task): Row[] => {
    if (task.kind !== 'apply' && task.kind !== 'hook') return tasks.includes(task) ? taskRows(task) : [];
    return objectsOf(task).map((object) => found.get(object) ?? row('done', refOfManifest(object.manifest)));
  };
  const sections = stepsOf(plan).map((step, index) => ({
    title: `${index + 1}. ${stepTitle(steps[index] ?? { phase: step.name, name: step.name })}`,
    rows: step.tasks.flatMap(rowsOf),
  }));
  const { toDelete, kept } = await planLeftoverPrune(session, preview);
  const gone = [...toDelete.map(({ owned }) => owned), ...preview.formerChildren.map(releaseRef)];
  const ending = [
    ...gone.map((ref) => (prunes ? row('delete', ref) : row('leave', ref, 'deleted only with --prune'))),
    ...kept.map(({ owned, why }) => row('keep', owned, why)),
    ...preview.keptChildren.map((child) => row('keep', releaseRef(child), WHY_CHILD_IS_KEPT)),
    ...preview.stranded.map((ref) => row('leave', ref, WHY_STRANDED)),
  ];
  const event = planned.rollback ? `rollback to revision ${planned.rollback.to}` : planned.event;
  return {
    release: { ...release, revision: planned.revision, event: planned.event },
    summary: `revision ${planned.revision}, ${planned.resumes ? 'as recorded' : event}`,
    sections: [...sections, ...unlessEmpty('No longer in the source', ending)],
  };
}

function deleteSections(preview: DeletePreview): Section[] {
  const { release, whyKept, before = [], children = [], toDelete = [], after = [], kept = [] } = preview;
  const self = releaseRef(release);
  if (whyKept) return [{ title: `Release ${release.name}`, rows: [row('keep', self, whyKept)] }];
  const objects = [
    ...toDelete.map((ref) => row('delete', ref)),
    ...kept.map(({ owned, why }) => row('keep', owned, why)),
  ];
  return [
    ...unlessEmpty(`Pre-delete hooks of release ${release.name}`, before.flatMap(taskRows)),
    ...children.flatMap(deleteSections),
    { title: `Release ${release.name}`, rows: [...objects, row('delete', self, 'its record')] },
    ...unlessEmpty(`Post-delete hooks of release ${release.name}`, after.flatMap(taskRows)),
  ];
}

export function describeDelete(preview: DeletePreview): DryRun {
  return { release: preview.release, summary: 'delete', sections: deleteSections(preview) };
}

export function dryRunLines({ release, summary, sections }: DryRun): string[] {
  const lineOf = ({ action, ref, remark }: Row): string => {
    const subject = ref ? nameOf(ref, release.namespace) + (remark ? `  (${remark})` : '') : remark;
    return `    ${action.padEnd(10)}${subject}`;
  };
  return [
    `Release ${release.name} in namespace ${release.namespace}: ${summary}`,
    ...sections.flatMap(({ title, rows }) => [`  ${title}`, ...rows.map(lineOf)]),
    'This was a dry run: nothing was changed',
  ].map((line) => `${terminalText(line)}\n`);
}
