/** What the server sends beside reports, and the page reads. schema/openapi.json describes the same. */

import type { Ref } from '../model/ref.ts';
import type { Cause, Status, Verdict } from '../model/report.ts';
import type { PlanProgress } from '../releases/progress.ts';

export interface Release {
  tool: 'helm' | 'verdict' | 'argocd';
  /** Absent for an Argo CD Application, whose objects do not say where it is. */
  namespace?: string;
  name: string;
}

/** What the server knows of an object beside its verdict. */
export interface Standing {
  /** The `context` of its source. */
  context: string;
  /** When it took on its status. */
  statusSince?: string;
  release?: Release;
  /** Present while the cluster is disconnected, when the status is Unknown. */
  lastKnown?: Status;
}

export type ServedVerdict = Verdict & Standing;

export interface TracedCause extends Cause {
  /** The Services and workloads between the object and this cause, from the object on. */
  via: Ref[];
}

/** A top-level object without its tree. */
export interface Summary
  extends Ref,
    Standing,
    Pick<Verdict, 'status' | 'reason' | 'message' | 'deadline' | 'ignored' | 'suspect' | 'advisories'> {
  id: string;
  /** When Progressing: what the object at the end of its chain says. */
  waitsFor?: string;
  /** The distinct root causes of a failure, the main one first. */
  causes?: TracedCause[];
}

export interface SourceState {
  /** The kubeconfig context; empty for a pod's own cluster and for files. */
  context: string;
  /** Absent when it covers them all. */
  namespace?: string;
  state: 'loading' | 'live' | 'stale' | 'saved';
  /** When it went stale, or the time at which saved objects are judged. */
  since?: string;
  /** Why it cannot be trusted in full. */
  trouble?: string;
  warnings: string[];
}

export interface Moment extends Pick<Verdict, 'status' | 'reason' | 'message'> {
  at: string;
}

export interface ShownEvent {
  /** `Pod/web-1`. */
  about: string;
  isWarning: boolean;
  reason: string;
  message: string;
  count: number;
  last?: string;
}

export interface Detail {
  now: string;
  verdict: ServedVerdict;
  /** Of the object and the unhealthy ones under it, newest first. */
  events: ShownEvent[];
  /** Newest first. Kept for top-level objects only. */
  timeline: Moment[];
}

export interface ReleasePlan extends PlanProgress {
  id: string;
  context: string;
  namespace: string;
}

/** The data of each server-sent event, by its name. */
export interface StreamEvents {
  /** Forget everything: all that there is follows, up to `synced`. */
  reset: Record<string, never>;
  objects: Summary[];
  plans: ReleasePlan[];
  /** The ids of objects and plans that are gone. */
  removed: string[];
  source: SourceState;
  /** The reader has caught up, after a `reset` or after resuming. */
  synced: Record<string, never>;
  /** The present of each source, by context. It comes at least every five seconds. */
  clock: Record<string, string>;
}
