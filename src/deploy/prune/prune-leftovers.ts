import { labelOf } from '../../model/ref.ts';
import { listing } from '../../model/wording.ts';
import { isSameRelease } from '../../releases/record.ts';
import { deleteRelease } from '../delete.ts';
import { type Preview, planLeftoverPrune } from '../preflight/preview.ts';
import type { Run } from '../runner/run-context.ts';
import { warnOfKeptChild } from './protection.ts';
import { removeAll, warnOfKept } from './prune.ts';

/** Deletes the objects and child releases that have left the source, or without a prune names them. */
export async function pruneLeftovers(run: Run, previewed: Preview): Promise<void> {
  const { journal, options } = run;
  const { formerChildren, keptChildren, prunes } = previewed;
  const { toDelete, kept, lost } = await planLeftoverPrune(run, previewed, journal.objects);
  for (const owned of lost) journal.forget(owned);
  if (!prunes) {
    const names = [
      ...[...toDelete, ...kept].map(({ owned }) => labelOf(owned)),
      ...[...formerChildren, ...keptChildren].map(({ name }) => `release/${name}`),
    ];
    const message = `No longer in the source, and left in place without --prune: ${listing(names, 5)}`;
    if (names.length > 0) run.emit({ type: 'warning', message });
    return;
  }
  for (const child of keptChildren) warnOfKeptChild(run, child);
  const parents = [...(options.parents ?? []), run.release];
  for (const { name, namespace } of formerChildren) {
    await deleteRelease({ name, namespace }, { ...options, signal: run.signal, parents });
    journal.record.children = journal.record.children.filter((each) => !isSameRelease(each, { name, namespace }));
  }
  for (const each of kept) warnOfKept(run, each);
  await removeAll(run, toDelete, previewed.rendering.prunePropagation);
}
