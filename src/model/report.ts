import type { Ref } from './ref.ts';

export type Status = 'Healthy' | 'Suspended' | 'Progressing' | 'Degraded' | 'Missing' | 'Unknown';

/** How strong the evidence against a Progressing object is, and so how long Verdict waits. */
export type Patience = 'blocked' | 'struggling' | 'slow';

/** One thing to do. Its command is printed, never run. */
export interface FixStep {
  text: string;
  command?: string;
  /** It deletes something that cannot be brought back. */
  destructive?: true;
}

/** How a failing revision differs from the last one that worked. */
export interface RevisionChange {
  revision: string;
  previous: string;
  at?: string;
  /** The field manager that made the change. */
  by?: string;
  previousServes: boolean;
  /** Env values and arguments are named, and have no `from` or `to`. */
  fields: { path: string; from?: string; to?: string }[];
}

/** The object that someone has to fix, at the end of the chain. */
export interface Cause extends Ref {
  reason: string;
  /** A stable code that is finer than the reason. docs/reference/diagnoses.md lists them. */
  diagnosis?: string;
  message: string;
  evidence: string[];
  /** The steps as one line. */
  fix: string;
  steps: FixStep[];
  /** For a pod or a ReplicaSet: the workload that it belongs to, which stays while pods are replaced. */
  workload?: Ref;
  /** A log or a probe agrees with the objects. */
  confirmed?: true;
  change?: RevisionChange;
}

/** A failure does not work. A suspect best explains a delay. An advisory works, but is wrong or about to break. */
export type Severity = 'failure' | 'suspect' | 'advisory';

export interface RankedCause extends Cause {
  severity: Severity;
  /** The targets that it affects. */
  blocks: Ref[];
}

export interface Verdict extends Ref {
  status: Status;
  /** A stable CamelCase code. */
  reason: string;
  /** One sentence. */
  message: string;
  /** The rule that gave this verdict. */
  rule: string;
  since?: string;
  /** Present when Progressing: when it turns Degraded, or null for never. */
  deadline?: string | null;
  /** Present when Progressing. */
  patience?: Patience;
  /** Present when Degraded or Missing. */
  cause?: Cause;
  /** Present when Progressing: the best explanation so far. */
  suspect?: Cause;
  /** Its own, and those of what it needs. They never change a status. */
  advisories?: Cause[];
  /** What else is worth knowing: another tool disagrees, or something could not be verified. */
  notes?: string[];
  /** Shown, but not counted toward its parent or the report: ignored by the user, or a leftover. */
  ignored?: true;
  children: Verdict[];
}

export interface Report {
  schemaVersion: 1;
  now: string;
  /** The worst status among the resources that count. */
  status: Status;
  /** Each root cause once, the most important first. An ordinary start is not among them. */
  causes: RankedCause[];
  /** One for each target, in order. */
  resources: Verdict[];
  /** What could not be seen, and what was judged on no evidence. */
  warnings: string[];
}
