import { labelOf } from '../model/ref.ts';
import { listing } from '../model/wording.ts';
import { awaitHealth } from './await-health.ts';
import { DeployError } from './errors.ts';
import { findLive } from './remove.ts';
import type { Run } from './run.ts';
import { allEnded } from './session.ts';

const TITLE = 'whole release';

/** A plan other than `deploy` gates only what it writes, which is too little to call the release healthy. */
export async function checkWhole(run: Run): Promise<void> {
  const expected = run.journal.objects.filter((owned) => owned.expected);
  const found = await allEnded(expected.map((owned) => findLive(run, owned)));
  const missing = expected.filter((_, index) => !found[index]).map(labelOf);
  if (missing.length > 0) {
    const { name, namespace } = run.release;
    throw new DeployError(
      `Release ${name} lacks ${listing(missing)}. Restore that with: verdict run release/${name} deploy -n ${namespace}`,
    );
  }
  const objects = found.flatMap((each) => each?.live ?? []);
  await awaitHealth(run, { phase: TITLE, name: TITLE, state: 'running' }, objects, []);
}
