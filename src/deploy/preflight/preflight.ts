/** Tries every object with a dry run before anything is written. */

import type { ApiObject } from '../../kube/api-object.ts';
import { ApiError, hasCode } from '../../kube/errors.ts';
import { ClusterError, messageOf } from '../../model/errors.ts';
import { groupKindOf, groupOf, kindKey, refKey } from '../../model/ref.ts';
import { textAt } from '../../model/untrusted.ts';
import { count } from '../../model/wording.ts';
import { DeployError } from '../../plan/errors.ts';
import type { Manifest, PlannedObject, Task } from '../../plan/plan.ts';
import { keyOfManifest, kindKeyDefinedBy, labelOfManifest, objectsOf } from '../../plan/plan-contents.ts';
import { inspectHook } from '../runner/hooks.ts';
import { inspectPipe } from '../runner/tasks/pipe-pod.ts';
import type { Session } from '../session.ts';
import { withConfigHash } from '../write/config-hash.ts';
import { explained, isNamespaceStarting, isTransientRefusal, isWebhookDown, UnservedKind } from '../write/refusals.ts';
import { type Inspection, inspect } from './inspect.ts';
import { readInBulk } from './read-in-bulk.ts';

export interface Checked {
  object: PlannedObject;
  task: Task;
  inspection?: Inspection;
  /** Why it can only be tried later. */
  unchecked?: string;
  error?: unknown;
}

const MOST_REFUSALS_SHOWN = 20;

const keyOf = ({ manifest }: PlannedObject): string => keyOfManifest(manifest);

const isWebhook = (manifest: Manifest): boolean => /^(Validating|Mutating)WebhookConfiguration$/.test(manifest.kind);

/** What this deploy has yet to make or change, and so may be the reason why another object is refused now. */
class PendingChanges {
  readonly #manifests: Manifest[];
  readonly #deleted: Set<string>;
  readonly #hasWebhooks: boolean;
  readonly #hasChildren: boolean;

  constructor(tasks: readonly Task[], checked: readonly Checked[]) {
    const changing = checked.filter(({ inspection }) => inspection?.change !== 'none');
    this.#manifests = changing.map(({ object }) => object.manifest);
    this.#deleted = new Set(tasks.flatMap((task) => (task.kind === 'delete' ? task.objects.map(refKey) : [])));
    this.#hasWebhooks = checked.some(({ object }) => isWebhook(object.manifest));
    this.#hasChildren = tasks.some(({ kind }) => kind === 'child');
  }

  get changesWebhooks(): boolean {
    return this.#manifests.some(isWebhook);
  }

  whyPostponed({ object, error }: Checked): string | undefined {
    const { manifest } = object;
    if (!(error instanceof ApiError || error instanceof UnservedKind)) return this.#deletedFirst(manifest);
    const definer = this.#manifests.find(
      (other) =>
        kindKeyDefinedBy(other) === kindKey(groupKindOf(manifest)) ||
        (other.kind === 'APIService' && textAt(other, 'spec', 'group') === groupOf(manifest.apiVersion)),
    );
    if (definer) return `it needs ${labelOfManifest(definer)} first`;
    if (error instanceof UnservedKind) {
      return object.kindComesLater || this.#hasChildren ? 'its kind is not served yet' : undefined;
    }
    const awaitsWebhook = object.awaitsWebhook && (this.changesWebhooks || isWebhookDown(error));
    if (awaitsWebhook || (this.#hasWebhooks && isWebhookDown(error))) return 'its webhook does not serve yet';
    const needed = hasCode(error, 403, 404) ? this.#namedAsAbsent(error.message, manifest) : undefined;
    return needed ? `it needs ${labelOfManifest(needed)} first` : this.#deletedFirst(manifest);
  }

  #deletedFirst(manifest: Manifest): string | undefined {
    return this.#deleted.has(keyOfManifest(manifest)) ? 'this plan also deletes it' : undefined;
  }

  /** `namespaces "shop" not found`, `no PriorityClass with name high was found`, and the like. */
  #namedAsAbsent(message: string, refused: Manifest): Manifest | undefined {
    const lower = message.toLowerCase();
    return this.#manifests.find((other) => {
      const { name } = other.metadata;
      const isNamed = message.includes(`"${name}" not found`) || message.includes(`name ${name} was found`);
      return other !== refused && isNamed && lower.includes(other.kind.toLowerCase());
    });
  }
}

export function outdatedCrdsIn(checked: readonly Checked[]): Manifest[] {
  return checked.filter(({ inspection }) => inspection?.isOutdated).map(({ object }) => object.manifest);
}

export function describeOutdatedCrd(crd: Manifest): string {
  return `${labelOfManifest(crd)} differs from the chart's, but crds/ is never upgraded without --upgrade-crds`;
}

async function tryOne(session: Session, task: Task, object: PlannedObject, seen?: ApiObject): Promise<Checked> {
  try {
    if (task.kind === 'pipe') return { object, task, inspection: await inspectPipe(session, task) };
    const inspection = await (task.kind === 'hook'
      ? inspectHook(session, task)
      : inspect(session, await withConfigHash(session, object), seen));
    return { object, task, inspection };
  } catch (error) {
    session.signal.throwIfAborted();
    return { object, task, error };
  }
}

/** `known` is given just before a step, for its objects: transient errors are then left to the write's retries. */
export async function tryAll(
  session: Session,
  tasks: readonly Task[],
  known?: ReadonlyMap<PlannedObject, Inspection>,
): Promise<Checked[]> {
  const triedIn = (task: Task): PlannedObject[] => (task.kind === 'pipe' ? [{ manifest: task.pod }] : objectsOf(task));
  const wanted = tasks
    .filter(({ kind }) => !known || kind === 'apply')
    .flatMap((task) => triedIn(task).flatMap((object) => (known?.has(object) ? [] : { task, object })));
  const live = await readInBulk(
    session,
    wanted.map(({ object }) => object.manifest),
  );
  const checked = await Promise.all(
    wanted.map(({ task, object }) => tryOne(session, task, object, live.get(keyOf(object)))),
  );
  const pending = new PendingChanges(tasks, checked);
  const { changesWebhooks } = pending;
  const outdatedCrds = outdatedCrdsIn(checked);
  return checked.map((each) => {
    const { object, task, error, inspection } = each;
    if (error === undefined) {
      const isEarly = object.awaitsWebhook && changesWebhooks && inspection?.change !== 'none';
      return isEarly ? { ...each, unchecked: 'its webhook does not serve yet' } : each;
    }
    const awaitsNamespace =
      !known &&
      session.options.createNamespace &&
      hasCode(error, 404) &&
      error.message === `namespaces "${session.release.namespace}" not found`;
    if (awaitsNamespace) return { object, task, unchecked: `it needs Namespace/${session.release.namespace} first` };
    const isTooEarly = known ? isTransientRefusal(error) : isNamespaceStarting(error);
    const unchecked = pending.whyPostponed(each) ?? (isTooEarly ? 'it is too early' : undefined);
    if (unchecked) return { object, task, unchecked };
    const refusal = explained(session, object.manifest, error);
    const crd = outdatedCrds.find((other) => kindKeyDefinedBy(other) === kindKey(groupKindOf(object.manifest)));
    if (!crd || !(refusal instanceof DeployError)) return { object, task, error: refusal };
    return { object, task, error: new DeployError(`${refusal.message}. ${describeOutdatedCrd(crd)}`) };
  });
}

/** Fails with every refusal at once, so that one round of edits fixes them all. */
export function requireAccepted(checked: readonly Checked[], consequence: string): void {
  const errors = checked.flatMap(({ error }) => (error === undefined ? [] : [error]));
  if (errors.length === 0) return;
  const foreign = errors.find((error) => !(error instanceof DeployError) && !(error instanceof ClusterError));
  if (foreign) throw foreign;
  const lines = errors.slice(0, MOST_REFUSALS_SHOWN).map((error) => `  ${messageOf(error)}`);
  const more = errors.length > lines.length ? [`  and ${errors.length - lines.length} more`] : [];
  const head = `${count(errors.length, 'object was', 'objects were')} refused, ${consequence}:`;
  const message = [head, ...lines, ...more].join('\n');
  throw errors.some((error) => error instanceof ClusterError) ? new ClusterError(message) : new DeployError(message);
}

/** The dry runs that a write can rely on: not a hook's, which is made afresh, nor one of two for the same object. */
export function inspectionsIn(checked: readonly Checked[], tasks: readonly Task[]): Map<PlannedObject, Inspection> {
  const writes = new Map<string, number>();
  for (const key of tasks.flatMap(objectsOf).map(keyOf)) writes.set(key, (writes.get(key) ?? 0) + 1);
  return new Map(
    checked.flatMap(({ object, task, inspection, unchecked }) =>
      inspection && !unchecked && task.kind === 'apply' && writes.get(keyOf(object)) === 1
        ? [[object, inspection]]
        : [],
    ),
  );
}
