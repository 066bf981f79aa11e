import type { Pod } from '../graph/kinds/pods.ts';
import type { Ref } from '../model/ref.ts';
import type { Patience, Status } from '../model/report.ts';
import type { Reason } from '../rules/reasons.ts';
import type { LogRequest, ProbeRequest } from '../rules/rule.ts';
import type { RootCause } from './root-cause.ts';

export interface Child {
  judgement: Judgement;
  /** Whether it affects its parent's status. */
  counts: boolean;
}

/** A verdict as the judge holds it. It never changes: a new judgement replaces it. Parents share their children. */
export interface Judgement {
  ref: Ref;
  key: string;
  rule: string;
  /** Set when the object is not in the graph: it provably does not exist, or it could not be seen. */
  absence?: 'proven' | 'unseen';
  status: Status;
  reason: Reason;
  message: string;
  since?: number;
  /** When Progressing: the time at which it turns Degraded, or Infinity. */
  deadline?: number;
  patience?: Patience;
  /** Present unless it is Healthy or Suspended. */
  root?: RootCause;
  /** Degraded in a way that cannot recover by itself. */
  isFinal?: boolean;
  /** It, or something that it needs, is paused with a revision undelivered. */
  undelivered?: boolean;
  /** Ignored by the user. */
  ignored?: boolean;
  /** Its own, and those of the children that count. */
  advisories?: RootCause[];
  /** The logs that its rule asked for. */
  logRequests?: (LogRequest & { pod: Pod })[];
  probeRequests?: ProbeRequest[];
  notes?: string[];
  children: Child[];
}

/** These judgements and all beneath them that count, each once. */
export function countedUnder(targets: readonly Judgement[]): Judgement[] {
  const found = new Set(targets.filter(({ ignored }) => !ignored));
  for (const { children } of found) for (const { judgement, counts } of children) if (counts) found.add(judgement);
  return [...found];
}
