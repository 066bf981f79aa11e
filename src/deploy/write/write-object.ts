import { pause } from '../../async/abort.ts';
import type { ApiObject } from '../../kube/api-object.ts';
import { hasCode } from '../../kube/errors.ts';
import { backoff } from '../../kube/http/timing.ts';
import { applyObject } from '../../kube/objects.ts';
import { MINUTE } from '../../model/time.ts';
import { isKind } from '../../objects/core-types.ts';
import { DeployTimeout } from '../../plan/errors.ts';
import type { PlannedObject } from '../../plan/plan.ts';
import { refOfManifest } from '../../plan/plan-contents.ts';
import { keepsItsPods } from '../preflight/guards.ts';
import { type Inspection, inspect } from '../preflight/inspect.ts';
import { awaitGone, remove } from '../prune/remove.ts';
import type { TaskRun } from '../runner/run-context.ts';
import type { Action, Session } from '../session.ts';
import { ownFields, takeOver } from './adopt.ts';
import { withConfigHash } from './config-hash.ts';
import { isMarkedAs, managerOf } from './ownership.ts';
import { explained, isTransientRefusal, UnservedKind } from './refusals.ts';
import { removeStalePvcs } from './stale-pvcs.ts';
import { isTakeover } from './takeover.ts';

/** Long enough for a webhook's pod to restart, or a CRD to reach every API server. */
const RETRY_FOR = MINUTE;

/** Runs `attempt` again while its error is transient, and words that error for the user. */
export async function retryTransient<T>(
  session: Session,
  object: PlannedObject,
  attempt: () => Promise<T>,
): Promise<T> {
  const started = performance.now();
  let last: unknown;
  for (let failures = 1; ; failures++) {
    try {
      if (last) await pause(backoff(50, failures, 1000), [session.signal]);
      if (last instanceof UnservedKind) await session.client.discover({ refresh: true, signal: session.signal });
      return await attempt();
    } catch (error) {
      if (error instanceof DeployTimeout && last) {
        throw new DeployTimeout(`${error.message}: ${(explained(session, object.manifest, last) as Error).message}`);
      }
      const limit = object.kindComesLater || object.awaitsWebhook ? Infinity : RETRY_FOR;
      if (!isTransientRefusal(error) || performance.now() - started > limit)
        throw explained(session, object.manifest, error);
      last = error;
    }
  }
}

async function prepareForWrite(run: TaskRun, object: PlannedObject, inspection: Inspection): Promise<void> {
  const { change, type, manifest, live, adopts, fieldsToOwn } = inspection;
  if (live?.metadata.deletionTimestamp) await awaitGone(run, { type, live });
  else if (live && change === 'recreate') {
    await remove(run, { type, live }, keepsItsPods(manifest, live) ? 'Orphan' : 'Background');
  } else if (live && adopts) await takeOver(run, type, live);
  if (live && fieldsToOwn) await ownFields(run, type, live, fieldsToOwn);
  // Also when the set is simply absent: a deploy may have been killed just after it deleted the old one.
  if (isKind(manifest, 'StatefulSet.apps') && (run.options.recreate || object.replace === 'recreate')) {
    await removeStalePvcs(run, manifest, change === 'recreate');
  }
}

/** Saves what must be in the record if the process is killed just after the write. */
async function recordBeforeWrite(run: TaskRun, object: PlannedObject, inspection: Inspection): Promise<void> {
  const { change, live, adopts } = inspection;
  const owned = run.journal.find(refOfManifest(object.manifest));
  if (!owned || object.createOnly) return;
  // With the old uid in the record, the new object would be an orphan.
  const losesUid = owned.uid !== undefined && (change === 'create' || change === 'recreate');
  const isTaken = live !== undefined && change !== 'create' && !isMarkedAs(live, run.release);
  if (losesUid) delete owned.uid;
  if (change === 'create') Object.assign(owned, { predates: undefined, adopted: undefined });
  if (isTaken) Object.assign(owned, { predates: true, adopted: adopts === true || change === 'recreate' });
  if (losesUid || isTaken) await run.journal.save();
}

async function write(run: TaskRun, object: PlannedObject, inspection: Inspection): Promise<ApiObject> {
  const { change, type, manifest, live, force } = inspection;
  await recordBeforeWrite(run, object, inspection);
  await prepareForWrite(run, object, inspection);
  if (live && change === 'none') return live;
  return (await applyObject(run.client, type, manifest, { fieldManager: managerOf(run.release), force })).object;
}

function actionOf({ release }: Session, inspection: Inspection): Action {
  const { change, adopts } = inspection;
  if (change === 'update' && adopts) return 'adopted';
  if (change === 'update') return isTakeover(inspection, release) ? 'took over' : 'configured';
  return ({ create: 'created', recreate: 'recreated', none: 'unchanged' } as const)[change];
}

/** Checks one object unless that was done already, applies it, and notes it in the record. */
export async function writeObject(run: TaskRun, planned: PlannedObject): Promise<ApiObject> {
  const { journal, inspections } = run;
  const intended = refOfManifest(planned.manifest);
  const [inspection, written] = await retryTransient(run, planned, async () => {
    const known = planned.restartOn ? undefined : inspections.get(planned);
    inspections.delete(planned);
    const found = known ?? (await inspect(run, await withConfigHash(run, planned)));
    try {
      return [found, await write(run, planned, found)] as const;
    } catch (error) {
      // The object has changed since its dry run, and a new one gives the right refusal.
      if (!known || !hasCode(error, 409, 422)) throw error;
      const fresh = await inspect(run, planned);
      return [fresh, await write(run, planned, fresh)] as const;
    }
  });
  const ref = refOfManifest(inspection.manifest);
  if (!planned.createOnly) {
    const owned = journal.find(intended) ?? { order: 0 };
    if (intended.namespace !== ref.namespace) journal.forget(intended);
    journal.own({ ...owned, ...ref, namespace: ref.namespace, uid: written.metadata.uid });
  }
  run.emit({ type: 'object', step: run.step, ref, action: actionOf(run, inspection) });
  return written;
}
