import type { Source } from '../plan/source.ts';
import type { ReleaseName } from '../releases/record.ts';
import { previewSource, type ReleaseTarget, resolveRelease } from './apply.ts';
import { type Difference, diffObjects } from './preflight/object-diff.ts';
import type { Checked } from './preflight/preflight.ts';
import { WHY_CHILD_IS_KEPT } from './prune/protection.ts';
import { openChild } from './runner/tasks/child.ts';
import { type DeployOptions, openSession } from './session.ts';

export interface Comparison {
  release: ReleaseName;
  differences: Difference[];
  checked: Checked[];
}

/** What an apply would change in a release and in its children, theirs included. */
export async function compare(source: Source, target: ReleaseTarget, options: DeployOptions): Promise<Comparison> {
  // A diff shows what stands in the way of an apply too, and needs no flag to look at it.
  const session = openSession(resolveRelease(source, target, options), {
    ...options,
    isDiff: true,
    createNamespace: true,
  });
  const preview = await previewSource(session, source, target);
  const parts = [{ differences: await diffObjects(session, preview), checked: preview.checked }];
  for (const task of preview.tasks.filter((each) => each.kind === 'child')) {
    const { source: child, parents } = await openChild(session, task);
    parts.push(await compare(child, {}, { ...options, parents }));
  }
  const left = ({ name, namespace }: ReleaseName, remark?: string): Difference => ({
    ref: { apiVersion: '', kind: 'release', name, namespace },
    ...(remark ? { change: 'leftover', remark } : { change: 'prune' }),
    lines: [],
  });
  const former = [
    ...preview.formerChildren.map((child) => left(child, preview.prunes ? undefined : 'deleted only with --prune')),
    ...preview.keptChildren.map((child) => left(child, WHY_CHILD_IS_KEPT)),
  ];
  return {
    release: session.release,
    differences: [...parts.flatMap(({ differences }) => differences), ...former],
    checked: parts.flatMap(({ checked }) => checked),
  };
}
