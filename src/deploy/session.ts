import { onAbort } from '../async/abort.ts';
import type { KubeClient } from '../kube/client.ts';
import type { Ref } from '../model/ref.ts';
import type { Report } from '../model/report.ts';
import { formatDuration } from '../model/time.ts';
import { Mask } from '../objects/mask.ts';
import { DeployTimeout } from '../plan/errors.ts';
import type { Resolver } from '../plan/source.ts';
import type { ReleaseName, ReleaseRecord, StepRecord } from '../releases/record.ts';
import type { PvcOwners } from './prune/dependent-pvcs.ts';
import type { GateOptions } from './runner/gate.ts';

/** What is never deleted without a flag of its own. */
export type Protected = 'namespaces' | 'crds' | 'claims' | 'kept';

export type Action =
  'created' | 'configured' | 'unchanged' | 'recreated' | 'adopted' | 'took over' | 'deleted' | 'released';

export type DeployEvent =
  | { type: 'plan'; title: string; steps: readonly StepRecord[]; record?: ReleaseRecord }
  | { type: 'step'; step: StepRecord; state: StepRecord['state'] }
  | { type: 'object'; step?: StepRecord; ref: Ref; action: Action }
  | { type: 'waiting'; step: StepRecord; report: Report; note?: string }
  | { type: 'log'; from: string; line: string }
  | { type: 'note' | 'warning'; message: string };

export interface DeployOptions {
  client: KubeClient;
  /** In milliseconds. It bounds the plan. The wait for the Lease, the checks, and what follows the plan each get as long again. */
  timeout: number;
  judging: GateOptions;
  onEvent(event: DeployEvent, release: ReleaseName): void;
  resolver?: Resolver;
  signal?: AbortSignal;
  prune?: boolean;
  force?: boolean;
  adopt?: boolean;
  /** Start from the values of the deployed revision, or of the Helm release that is adopted. */
  reuseValues?: boolean;
  /** Dropping those values is intended. */
  resetValues?: boolean;
  /** Prune although a part of the source was not read. */
  allowSkippedFiles?: boolean;
  /** Also write the CRDs in a chart's `crds/` that differ from the live ones. */
  upgradeCrds?: boolean;
  /** Render again and make a revision, even if the source is unchanged. */
  newRevision?: boolean;
  recreate?: boolean;
  rollbackOnFailure?: boolean;
  createNamespace?: boolean;
  mayDelete?: readonly Protected[];
  /** Nothing will be written, so what would need a flag is inspected as if it had one, with a warning. */
  isDiff?: boolean;
  /** The releases that this one is being deployed for, outermost first. */
  parents?: readonly ReleaseName[];
}

/** One command's work on one release. */
export interface Session {
  release: ReleaseName;
  options: DeployOptions;
  /** Its requests end with `signal`. */
  client: KubeClient;
  signal: AbortSignal;
  mask: Mask;
  /** The searches that are under way, by namespace. */
  pvcSearches: Map<string | undefined, Promise<PvcOwners>>;
  emit(event: DeployEvent): void;
}

/** Records and steps hold only names. They are never copied: a listener knows a step by its identity. */
function masked(event: DeployEvent, mask: Mask): DeployEvent {
  if (event.type === 'object' || event.type === 'step' || event.type === 'plan') return event;
  return event.type === 'waiting' ? { ...mask.texts(event), step: event.step } : mask.texts(event);
}

export function openSession(release: ReleaseName, options: DeployOptions): Session {
  const mask = new Mask();
  const emit = (event: DeployEvent): void => options.onEvent(masked(event, mask), release);
  const signal = options.signal ?? new AbortController().signal;
  return { release, options, client: options.client, signal, mask, emit, pvcSearches: new Map() };
}

/** Runs `work` with a signal and a client that `stop` ends, as does the end of the work. */
export async function stoppable<S extends Session, T>(
  session: S,
  work: (inner: S, stop: (reason: unknown) => void) => Promise<T>,
): Promise<T> {
  const controller = new AbortController();
  const { signal } = controller;
  const stop = (reason: unknown): void => controller.abort(reason);
  const stopListening = onAbort([session.signal], stop);
  const client: KubeClient = {
    ...session.client,
    request: (request) => session.client.request({ ...request, signal: request.signal ?? signal }),
    discover: (asked) => session.client.discover({ ...asked, signal: asked?.signal ?? signal }),
  };
  try {
    return await work({ ...session, client, signal }, stop);
  } finally {
    stopListening();
    controller.abort();
  }
}

/** Node's timers fire at once when given more. */
const LONGEST_TIMER = 2 ** 31 - 1;

/** `doing` ends the message, for work that does not itself say where it was. */
export function withTimeout<S extends Session, T>(session: S, work: (inner: S) => Promise<T>, doing = ''): Promise<T> {
  const { timeout } = session.options;
  return stoppable(session, async (inner, stop) => {
    const expire = (): void => stop(new DeployTimeout(`Timed out after ${formatDuration(timeout)} ${doing}`.trim()));
    const timer = setTimeout(expire, Math.min(timeout, LONGEST_TIMER));
    return work(inner).finally(() => clearTimeout(timer));
  });
}

/** Like `Promise.all`, but nothing is still under way when it fails. */
export async function allEnded<T>(work: readonly Promise<T>[]): Promise<T[]> {
  await Promise.allSettled(work);
  return Promise.all(work);
}
