/**
 * The one Plan. Argo CD's waves, Helm's hooks and KUDO's plans all compile to it. It is stored in the release record
 * and resumed from there, so it is plain JSON, and a change to it is a change to that format.
 */

import type { Ref } from '../model/ref.ts';
import type { Fields } from '../model/untrusted.ts';
import type { Values } from './values.ts';

/** The runner fills in a missing namespace, and drops that of a cluster-scoped kind. */
export interface Manifest extends Fields {
  apiVersion: string;
  kind: string;
  /** Only a hook may have `generateName` in place of `name`. */
  metadata: Fields & { name?: string; generateName?: string; namespace?: string };
}

/** Fields that keep their live value once the object exists. */
export interface IgnoredFields {
  /** Each is a list of keys and indexes from the object's root; `*` stands for all of them. */
  paths?: string[][];
  /** Whatever these field managers own. */
  managers?: string[];
  /** Only `diff` disregards them: they are still written. */
  diffOnly?: boolean;
}

export interface PlannedObject {
  manifest: Manifest;
  /** Never deleted without `--delete-kept`. The runner also reads Helm's and Argo CD's annotations for this. */
  keep?: boolean;
  /** Not pruned when it leaves the source, but deleted with the release. */
  noPrune?: boolean;
  /** `update` takes over conflicting fields; `recreate` also does as `--recreate` for this object. */
  replace?: 'update' | 'recreate';
  /** Unknown fields are dropped with a warning, and are no error. */
  skipValidation?: boolean;
  /** Something else installs its kind during the deploy, so it is tried just before its step. */
  kindComesLater?: boolean;
  /** Written only if it is absent, and then not the release's own: `CreateNamespace=true`, a chart's `crds/`. */
  createOnly?: boolean;
  /** A webhook of this deploy intercepts it, so it is tried just before its step. */
  awaitsWebhook?: boolean;
  ignore?: IgnoredFields[];
  /** ConfigMaps and Secrets whose live content is hashed into an annotation of its pod template, as it is written. */
  restartOn?: { annotation: string; changesOf: Ref[] };
}

/** Objects are written in order, and neighbours of one kind at once. */
export interface ApplyTask {
  kind: 'apply';
  objects: PlannedObject[];
}

/** Ends when they are gone. Absent objects and unknown kinds are skipped. */
export interface DeleteTask {
  kind: 'delete';
  objects: Ref[];
}

export type HookEvent = 'install' | 'upgrade' | 'rollback' | 'delete' | 'failure';

/** `succeeded` and `failed` take effect when the plan ends. */
export type HookDeletePolicy = 'before-creation' | 'succeeded' | 'failed';

/** Runs once for each revision. A Job or Pod must end; any other kind must turn Healthy. */
export interface HookTask {
  kind: 'hook';
  object: PlannedObject;
  /** It is left out on any other event. */
  events: HookEvent[];
  deletePolicies: HookDeletePolicy[];
}

/** Runs a pod, and stores files that it wrote in ConfigMaps and Secrets. */
export interface PipeTask {
  kind: 'pipe';
  pod: Manifest;
  /** Each `into` lacks only its data. */
  outputs: { path: string; format: 'file' | 'env'; into: Manifest }[];
}

/** A child Application or operator. It is resolved when its turn comes, and deployed as a release of its own. */
export interface ChildTask {
  kind: 'child';
  /** The child release's name. */
  name: string;
  /** Its namespace, where the parent knows it. A release of this name in another has left the source. */
  namespace?: string;
  /** As for an object. */
  keep?: boolean;
  noPrune?: boolean;
  /** Only the resolver reads this. */
  spec: Fields;
}

/** A step that can never finish. */
export interface FailTask {
  kind: 'fail';
  message: string;
}

export type Task = ApplyTask | DeleteTask | HookTask | PipeTask | ChildTask | FailTask;

/** Its tasks start in order, with no wait for health between them. Then one gate waits for all that they wrote. */
export interface Step {
  name: string;
  tasks: Task[];
}

export type Strategy = 'serial' | 'parallel';

export interface Phase {
  name: string;
  strategy: Strategy;
  steps: Step[];
}

export interface Plan {
  strategy: Strategy;
  phases: Phase[];
}

/** A failed plan is tried again from its unfinished steps. Times are milliseconds. */
export interface Retry {
  /** Negative: until the timeout. */
  limit: number;
  delay: number;
  factor: number;
  maxDelay: number;
}

/** All that a source compiles to. */
export interface Rendering {
  /**
   * `deploy` holds the whole release: an install runs it, and so does a rollback. An object counts as gone from the
   * source when no plan here applies it.
   */
  plans: { deploy: Plan } & Record<string, Plan>;
  /** The plan that this apply runs, if not `deploy`. */
  start?: string;
  /** Run with the event `failure` when the plan has failed. */
  onFailure?: Plan;
  /** Run with the event `delete`, around the deletion of the release's objects. */
  beforeDelete?: Plan;
  afterDelete?: Plan;
  retry?: Retry;
  /** The source asks for `--prune`. */
  prune?: boolean;
  /** What becomes of the dependents of a pruned object. By default a workload's pods are waited for. */
  prunePropagation?: 'Foreground' | 'Background' | 'Orphan';
  /** A chart's or package's version, or a commit. Shown in `history`. */
  version?: string;
  /** The source's own, such as KUDO's parameters. It gets this back at the next apply; if it is equal, nothing has changed. */
  state?: Fields;
  /** What the user gave the chart. Absent for other sources, and in older records. */
  values?: Values;
  /** The result depends on the cluster (Helm's `lookup`), so an equal digest does not prove that nothing changed. */
  readsCluster?: boolean;
}

export function stepsOf(plan: Plan): Step[] {
  return plan.phases.flatMap((phase) => phase.steps);
}

export function tasksOf(plan: Plan): Task[] {
  return stepsOf(plan).flatMap((step) => step.tasks);
}
