import { type GroupKind, kindKey } from '../model/ref.ts';
import type { RevisionChange } from '../model/report.ts';

/** One kind in one namespace, or everywhere. */
export interface Scope extends GroupKind {
  namespace?: string;
}

/** A scope that a rule asks about. If it is optional, not being able to list it is no fault and no warning. */
export interface Demand extends Scope {
  isOptional?: boolean;
}

/** The outcome of listing a scope. Only a list that was not refused proves that an object is absent. */
export interface ListFact extends Scope {
  fact: 'list';
  refusal?: string;
}

/** The end of a container's log, or the lines of it that matter. */
export interface LogFact {
  fact: 'log';
  /** The pod's key. */
  subject: string;
  container: string;
  lines: string[];
  /** When each line was written, where that is known. */
  times?: number[];
  /** From a container that is still up. Otherwise it is of a run that has ended. */
  running?: boolean;
}

/** What a request through the API server showed of a webhook, an APIService or a CRD. */
export interface ProbeFact {
  fact: 'probe';
  /** The key of the probed object. */
  subject: string;
  outcome: 'serving' | 'failing' | 'unproven';
  message: string;
  /** From when its server has had time to start answering. */
  since?: number;
}

/** Whether anything listens on a TCP port at a pod's address. */
export interface PortFact {
  fact: 'port';
  /** The pod's key. */
  subject: string;
  /** The runs of its containers that this holds for. */
  version: string;
  port: number;
  outcome: 'listening' | 'refused' | 'unproven';
  /** What stood in the way of proof. */
  why?: string;
  /** When it first answered, if it was seen to refuse before. */
  openedAt?: number;
}

/** All that is kept of a TLS Secret: the dates and names of its certificate. */
export interface CertificateFact {
  fact: 'certificate';
  /** The Secret's key. */
  subject: string;
  /** Its resourceVersion, if it was listed. */
  version: string;
  outcome: 'read' | 'absent' | 'damaged' | 'forbidden' | 'unread';
  notBefore?: number;
  notAfter?: number;
  names?: string[];
}

/** An object is known to be gone, without a list: a GET found nothing, or a Job was seen to end before it removed itself. */
export interface GoneFact {
  fact: 'gone';
  /** The object's key. */
  subject: string;
  jobResult?: 'succeeded' | 'failed';
}

/** How two revisions of a Helm release differ. */
export interface ChangeFact extends Pick<RevisionChange, 'by' | 'fields'> {
  fact: 'change';
  /** The release's key. */
  subject: string;
  revision: number;
  previous: number;
}

/** What is known beside objects and events. A snapshot stores these, so that it replays every verdict. */
export type Fact = ListFact | LogFact | ProbeFact | PortFact | CertificateFact | GoneFact | ChangeFact;

export function scopeKey(scope: Scope): string {
  return `${kindKey(scope)}/${scope.namespace ?? '*'}`;
}

export function logKey({ subject, container, running }: Omit<LogFact, 'fact' | 'lines'>): string {
  return `log:${subject}/${container}${running ? '/running' : ''}`;
}

export function answerKey({
  fact,
  subject,
  port,
}: {
  fact: 'port' | 'certificate';
  subject: string;
  port?: number;
}): string {
  return `${fact}:${subject}:${port ?? ''}`;
}

export function factKey(fact: Fact): string {
  if (fact.fact === 'port' || fact.fact === 'certificate') return answerKey(fact);
  if (fact.fact === 'list') return `list:${scopeKey(fact)}`;
  return fact.fact === 'log' ? logKey(fact) : `${fact.fact}:${fact.subject}`;
}
