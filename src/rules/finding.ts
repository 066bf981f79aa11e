import type { Ref } from '../model/ref.ts';
import type { FixStep, RevisionChange } from '../model/report.ts';
import type { Diagnosis } from './diagnoses.ts';
import type { Reason } from './reasons.ts';

/** What a rule saw. The judge turns it into a status, with time and links. */
export type State =
  /** Healthy. */
  | 'working'
  /** Suspended. */
  | 'suspended'
  /** Degraded at once. */
  | 'failed'
  /** Degraded after the grace. */
  | 'blocked'
  /** Degraded after a minute, or at once when `repeated`. */
  | 'struggling'
  /** Degraded at the deadline. */
  | 'slow'
  /** Waits only for its links, and takes their latest deadline. With none under way it is `slow`. */
  | 'waiting'
  /** A running task: no deadline but its own. */
  | 'running'
  /** Says nothing of itself, so it is what it needs. With no link to go on it is Unknown after the grace. */
  | 'silent'
  /** Unknown at once. */
  | 'unknown';

/** How a linked object affects the one that links to it. */
export type LinkRole =
  /** Its failure or delay is this object's too. Left out if it cannot be seen. */
  | 'needs'
  /** As `needs`, but one that cannot be seen makes this object Unknown. */
  | 'member'
  /** As `needs`, for the best of the links with this role. */
  | 'one-of'
  /** Its failure is this object's too; its delay is not. */
  | 'watches'
  /** Counts only while this object is unhealthy: its failure is the cause, and its deadline extends this object's. */
  | 'explains'
  /** Shown, and never counted. */
  | 'shows';

export interface Link {
  /** An object from the graph, or the name of one to look up. One that is provably absent is Missing. */
  to: Ref;
  role: LinkRole;
}

/** A command goes in a step's `command`, never in its text. */
export type Fix = string | FixStep | FixStep[];

/** Another object that someone has to change, though it does not fail itself: a RoleBinding, a full quota. */
export interface Blame {
  ref: Ref;
  reason: Reason;
  /** About that object, and the same for all its victims, so that they share one cause. */
  message: string;
}

/** It works as far as can be shown, but this is wrong or about to break. It never changes a status. */
export interface Advisory
  extends Pick<Finding, 'reason' | 'diagnosis' | 'message' | 'evidence' | 'confirmed' | 'blames'> {
  fix: Fix;
}

export interface ChangeFound {
  change: RevisionChange;
  /** How to go back, where that could help. */
  step?: FixStep;
}

export interface Finding {
  state: State;
  reason: Reason;
  /** What is really wrong, where the evidence tells. A delay that has one is explained at once. */
  diagnosis?: Diagnosis;
  /** One sentence with no full stop. Leave the object's own name out, so that a shared cause is printed once. */
  message: string;
  /** When it last made real progress. Without this it is dated from events, links and managedFields. */
  since?: number;
  /** The deadline that the object's own fields set for this state, in milliseconds from `since`. */
  budget?: number;
  /** Its controller says that the deadline has passed. Only a longer one from the user overrides that. */
  expired?: boolean;
  /** For `slow`: what works can look the same, so at the deadline it is Unknown and not Degraded. */
  inconclusive?: boolean;
  /** For `struggling`: the trouble has already repeated. */
  repeated?: boolean;
  /** For `blocked` and `struggling`: a longer wait than usual, where the trouble is known to pass slowly. */
  tolerance?: number;
  /** For `suspended`: it holds back a revision that was never delivered. */
  undelivered?: boolean;
  /** Single lines that back the message. */
  evidence?: string[];
  /** What to do. A finding that has one is its own root cause, unless an `explains` link has failed. */
  fix?: Fix;
  /** The container that it is about. */
  container?: string;
  /** Something was changed after its last failure, and the next try has not ended yet. */
  isRetrying?: boolean;
  /** A log or a probe agrees with the objects. */
  confirmed?: true;
  /** The evidence and the fix are about this other object. */
  blames?: Blame;
  /** It is only the victim of its `explains` links, so while one is unhealthy that is the cause. */
  isVictim?: boolean;
  advisories?: Advisory[];
  /** For a release: its own change, if that may be behind a fault in this part of it. `own` is the part's change. */
  changeBehind?(part: Ref, own: RevisionChange | undefined): ChangeFound | undefined;
  notes?: string[];
  /** What another tool says of the object. Where the verdict differs, a note says so and why. */
  otherOpinion?: { by: string; status: string; why?: string };
  links?: Link[];
  /** Whose deadline applies where the object has no owner: a PVC takes that of its pod. */
  servedBy?: Ref;
}

export function linksTo(targets: readonly Ref[], role: LinkRole): Link[] {
  return targets.map((to) => ({ to, role }));
}

export function withLinks(finding: Finding, links: readonly Link[]): Finding {
  return { ...finding, links: [...(finding.links ?? []), ...links] };
}

export function withAdvisories(finding: Finding, advisories: readonly Advisory[]): Finding {
  return advisories.length === 0 ? finding : { ...finding, advisories: [...(finding.advisories ?? []), ...advisories] };
}

export function withNotes(finding: Finding, notes: readonly string[]): Finding {
  return notes.length === 0 ? finding : { ...finding, notes: [...(finding.notes ?? []), ...notes] };
}

/** What an object consists of: needed while it calls itself healthy, and otherwise the first place to look for the cause. */
export function asParts(parts: readonly Ref[], { state }: Finding): Link[] {
  if (state === 'suspended') return linksTo(parts, 'shows');
  return linksTo(parts, state === 'working' ? 'needs' : 'explains');
}
