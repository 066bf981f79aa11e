import type { Fields } from '../../model/untrusted.ts';
import { snapshotItems } from '../../observe/snapshot/write.ts';
import { printableJson } from '../../report/safe-text.ts';
import { type ExamineFlags, examine } from '../examine.ts';
import type { JudgingFlags } from '../flags.ts';
import { judgingOf } from '../judging.ts';
import { print, warn } from '../terminal.ts';

export interface SnapshotFlags extends ExamineFlags, JudgingFlags {}

/** A List with one item on each line, so that it can be read through before it is shared. */
function* listChunks(items: Iterable<Fields>): Generator<string> {
  let separator = '{"apiVersion":"v1","kind":"List","items":[\n';
  for (const item of items) {
    yield separator + printableJson(JSON.stringify(item));
    separator = ',\n';
  }
  yield '\n]}\n';
}

export async function snapshot(targets: readonly string[], flags: SnapshotFlags): Promise<void> {
  const examined = await examine(targets, flags, await judgingOf(flags));
  await print(
    listChunks(snapshotItems(examined.graph, examined, { context: examined.context, logs: flags.logs === true })),
  );
  for (const warning of examined.warnings) warn(warning);
}
