import type { Fields } from '../../model/untrusted.ts';
import { printableJson } from '../../report/safe-text.ts';
import { snapshotItems } from '../../snapshot/write.ts';
import { type ExamineFlags, examine } from '../examine.ts';
import { print, warn } from '../terminal/output.ts';

/** A List with one item on each line, so that it can be read through before it is shared. */
function* listChunks(items: Iterable<Fields>): Generator<string> {
  let separator = '{"apiVersion":"v1","kind":"List","items":[\n';
  for (const item of items) {
    yield separator + printableJson(JSON.stringify(item));
    separator = ',\n';
  }
  yield '\n]}\n';
}

export async function snapshot(targets: readonly string[], flags: ExamineFlags): Promise<void> {
  const examined = await examine(targets, flags);
  await print(listChunks(snapshotItems(examined, { context: examined.context, logs: flags.logs === true })));
  for (const warning of examined.warnings) warn(warning);
}
