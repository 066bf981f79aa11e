import { labelOf, type Ref } from '../../model/ref.ts';
import { listing } from '../../model/wording.ts';
import { DeployError } from '../../plan/errors.ts';
import type { ReleaseRecord } from '../../releases/record.ts';
import { findLive } from '../prune/remove.ts';
import { allEnded } from '../session.ts';
import { readHistory } from '../store/record-store.ts';
import { awaitHealth } from './await-health.ts';
import type { Run } from './run-context.ts';

const TITLE = 'whole release';

/** A plan other than `deploy` gates only what it writes, which is too little to call the release healthy. */
export async function checkWhole(run: Run): Promise<void> {
  const { name, namespace } = run.release;
  const expected: Ref[] = [];
  const missing: string[] = [];
  const seen = new Set([`${namespace}/${name}`]);
  const gather = async ({ objects, children }: Pick<ReleaseRecord, 'objects' | 'children'>): Promise<void> => {
    expected.push(...objects.filter((owned) => owned.expected));
    for (const child of children.filter((each) => !seen.has(`${each.namespace}/${each.name}`))) {
      seen.add(`${child.namespace}/${child.name}`);
      const latest = (await readHistory(run.client, child)).at(-1);
      if (latest) await gather(latest);
      else missing.push(`release/${child.name}`);
    }
  };
  await gather({ objects: run.journal.objects, children: run.journal.record.children });

  const found = await allEnded(expected.map((ref) => findLive(run, ref)));
  missing.push(...expected.filter((_, index) => !found[index]).map(labelOf));
  if (missing.length > 0) {
    const command = `verdict run release/${name} deploy -n ${namespace}`;
    throw new DeployError(`Release ${name} is missing ${listing(missing)}. Restore that with: ${command}`);
  }
  const objects = found.flatMap((each) => each?.live ?? []);
  await awaitHealth(run, { phase: TITLE, name: TITLE, state: 'running' }, objects, []);
}
