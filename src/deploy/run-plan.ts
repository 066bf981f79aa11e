import { InputError } from '../model/errors.ts';
import { didYouMean, listing } from '../model/wording.ts';
import { DeployError } from '../plan/errors.ts';
import { isUnfinished, lastDeployed, type ReleaseName } from '../releases/record.ts';
import { redeploy } from './apply.ts';
import { newRevision, resume } from './runner/choose-revision.ts';
import type { Deployed } from './runner/run-revision.ts';
import { type DeployOptions, openSession } from './session.ts';
import { readRendering } from './store/record-store.ts';

/** Runs one of the recorded plans from its start, as a new revision. One that was interrupted is carried on. */
export function runNamedPlan(release: ReleaseName, plan: string, options: DeployOptions): Promise<Deployed> {
  return redeploy(openSession(release, options), async (session, history) => {
    const latest = history.at(-1);
    const deployed = lastDeployed(history);
    if (latest?.status === 'deleting') throw new DeployError(`Release ${release.name} is being deleted`);
    // Or a plan that succeeds would pass a half-deployed source off as deployed.
    if (!latest || !deployed || latest.source.digest !== deployed.source.digest) {
      throw new DeployError(
        `The last apply of release ${release.name} did not succeed. Apply again or roll back first`,
      );
    }
    const compiled = await readRendering(session.client, deployed);
    if (!Object.hasOwn(compiled.plans, plan)) {
      if (plan === 'cleanup' && compiled.beforeDelete)
        throw new InputError('Only verdict delete runs the plan cleanup');
      const names = Object.keys(compiled.plans);
      throw new InputError(
        `Release ${release.name} has no plan ${plan}${didYouMean(plan, names) || `; it has ${listing(names, 20)}`}`,
      );
    }
    if (isUnfinished(latest) && latest.plan === plan) return resume(session, latest);
    return { ...newRevision(history), event: 'upgrade', plan, source: deployed.source, compiled };
  });
}
