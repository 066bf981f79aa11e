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

/** The object that someone has to fix, at the end of the chain. */
export interface Cause extends Ref {
  reason: string;
  message: string;
  evidence: string[];
  /** One concrete next step. It is printed, never run. */
  fix: string;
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
  /** Present when Degraded. */
  cause?: Cause;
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
  /** One for each target, in order. */
  resources: Verdict[];
  /** What could not be seen, and what was judged on no evidence. */
  warnings: string[];
}
