import type { ApiObject } from '../../../kube/api-object.ts';
import { createObject } from '../../../kube/objects.ts';
import { PODS } from '../../../kube/paths.ts';
import { messageOf } from '../../../model/errors.ts';
import { labelOf, type Ref } from '../../../model/ref.ts';
import { at, fieldsAt, listAt, textAt } from '../../../model/untrusted.ts';
import { HOOK_RUN } from '../../../objects/managed-by.ts';
import type { Manifest, PipeTask } from '../../../plan/plan.ts';
import { refOfManifest } from '../../../plan/plan-contents.ts';
import { checkOwner } from '../../preflight/guards.ts';
import { checkCreatable, type Inspection } from '../../preflight/inspect.ts';
import { findOwned } from '../../prune/prune.ts';
import { findLive, remove } from '../../prune/remove.ts';
import type { DeployEvent, Session } from '../../session.ts';
import { retryTransient, writeObject } from '../../write/write-object.ts';
import type { TaskRun } from '../run-context.ts';

const NOBODY = 65534;
/** For the clean-up, which also follows a timeout or an interrupt. */
const CLEAN_UP_MS = 30_000;

/** The dry run of a pipe: its pod is made afresh, and its results must not be someone else's. */
export async function inspectPipe(session: Session, { pod, outputs }: PipeTask): Promise<Inspection> {
  for (const manifest of [pod, ...outputs.map(({ into }) => into)]) {
    const found = await findLive(session, refOfManifest(manifest));
    if (found) checkOwner(session, found.live);
  }
  await checkCreatable(session, { manifest: pod, skipValidation: true }, PODS);
  return { change: 'create', type: PODS, manifest: pod };
}

/**
 * The helper image runs as root, which `runAsNonRoot` forbids unless the pod names a user. OpenShift fills one in and
 * refuses any other, so the server is asked first.
 */
async function withUser({ client }: Session, pod: Manifest): Promise<Manifest> {
  const setting = (object: unknown, field: string): unknown =>
    at(listAt(object, 'spec', 'containers')[0], 'securityContext', field) ??
    at(object, 'spec', 'securityContext', field);
  const lacksUser = (object: unknown): boolean =>
    setting(object, 'runAsNonRoot') === true && setting(object, 'runAsUser') === undefined;
  const options = { dryRun: true, fieldValidation: 'Ignore' } as const;
  if (!lacksUser(pod) || !lacksUser((await createObject(client, PODS, pod, options)).object)) return pod;
  const [helper] = listAt(pod, 'spec', 'containers');
  const securityContext = { ...fieldsAt(helper, 'securityContext'), runAsUser: NOBODY };
  return { ...pod, spec: { ...fieldsAt(pod, 'spec'), containers: [{ ...fieldsAt(helper), securityContext }] } };
}

/** A pod that this very task started before a kill is taken up again. Any other is replaced. */
export async function startPipePod(run: TaskRun, { pod }: PipeTask): Promise<ApiObject> {
  const mark = `${run.journal.record.id}/${run.key}`;
  const found = await findLive(run, refOfManifest(pod));
  if (found) {
    const { live } = found;
    checkOwner(run, live);
    const isOver =
      /^(Succeeded|Failed)$/.test(textAt(live, 'status', 'phase') ?? '') || live.metadata.deletionTimestamp;
    if (!isOver && textAt(live, 'metadata', 'annotations', HOOK_RUN) === mark) return live;
    await remove(run, found);
  }
  const annotations = { ...fieldsAt(pod, 'metadata', 'annotations'), [HOOK_RUN]: mark };
  const marked = { ...pod, metadata: { ...pod.metadata, annotations } };
  const manifest = await retryTransient(run, { manifest: marked }, () => withUser(run, marked));
  // KUDO's names have dots, which the server warns of each time, and which no user can change.
  const emit = (event: DeployEvent): void => {
    if (event.type !== 'warning' || !event.message.includes("used in the Pod's hostname")) run.emit(event);
  };
  return writeObject({ ...run, emit }, { manifest, skipValidation: true });
}

/** A pod that cannot be removed stays in the record, and goes with the next run or with the release. */
export async function removePipePod(run: TaskRun, ref: Ref): Promise<void> {
  const signal = AbortSignal.timeout(CLEAN_UP_MS);
  const { recordClient } = run;
  const request: typeof recordClient.request = (given) => recordClient.request({ ...given, signal });
  const session = { ...run, signal, client: { ...recordClient, request } };
  try {
    const found = run.journal.find(ref) && (await findOwned(session, { ...ref, order: 0 }));
    if (found) {
      await remove(session, found);
      run.emit({ type: 'object', step: run.step, ref, action: 'deleted' });
    }
    run.journal.forget(ref);
  } catch (error) {
    run.emit({ type: 'warning', message: `${labelOf(ref)} was not cleaned up: ${messageOf(error)}` });
  }
}
