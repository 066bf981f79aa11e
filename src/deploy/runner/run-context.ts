import type { ApiObject } from '../../kube/api-object.ts';
import type { Ref } from '../../model/ref.ts';
import type { PlannedObject } from '../../plan/plan.ts';
import type { Source } from '../../plan/source.ts';
import type { StepRecord } from '../../releases/record.ts';
import type { Inspection } from '../preflight/inspect.ts';
import type { DeployOptions } from '../session.ts';
import type { Journal } from '../store/journal.ts';
import type { LeasedSession } from '../store/lease.ts';
import type { Gate } from './gate.ts';

/** What all the plans of one revision share. */
export interface Run extends LeasedSession {
  journal: Journal;
  gate: Gate;
  /** Dry runs that still hold. A task that may change anything in the cluster clears them. */
  inspections: Map<PlannedObject, Inspection>;
  deployChild(source: Source, options: DeployOptions): Promise<unknown>;
}

/** What a task is given. */
export interface TaskRun extends Run {
  step: StepRecord;
  /** The step's place in the revision's own plan. Failure and delete hooks have none. */
  stepIndex: number | undefined;
  /** The task's name in the record's `tasks`. */
  key: string;
  /** The step was finished before, so only what has drifted since is corrected. */
  isRepair: boolean;
  /** Whether a later task of a finished step writes or deletes the object. */
  isSuperseded(ref: Ref): boolean;
  /** Waits at the gate, and fails with the cause. */
  awaitHealth(objects: readonly ApiObject[]): Promise<void>;
}

export interface TaskResult {
  /** For the step's gate. */
  written?: ApiObject[];
  /** Work that goes on beside the step's other tasks. The step waits for it. */
  ongoing?: () => Promise<void>;
}
