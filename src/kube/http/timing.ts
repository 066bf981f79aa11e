import { setMaxListeners } from 'node:events';

/** The client's patience, in milliseconds. */
export interface Timing {
  /** To connect, proxy and TLS included. */
  connect: number;
  /** Silence allowed in a read. It doubles after each stall, so that a slow server still gets to answer. */
  readStall: number;
  /** Silence allowed in a write, which admission webhooks may hold for 30 s. */
  writeStall: number;
  /** The first pause before a retry. */
  backoff: number;
  /** No retry starts later than this after the first try. */
  retryFor: number;
  /** The server is asked to end each watch after about this long, which proves that the connection lives. */
  watch: number;
  /** How late that end may be. */
  watchOverdue: number;
  /** How long a refusal must last to be believed: a server that has just started refuses what it later allows. */
  refusal: number;
}

export const DEFAULT_TIMING: Timing = {
  connect: 5000,
  readStall: 10_000,
  writeStall: 40_000,
  backoff: 100,
  retryFor: 45_000,
  watch: 15_000,
  watchOverdue: 5000,
  refusal: 5000,
};

export type Signals = readonly (AbortSignal | undefined)[];

/** Doubles with each failure, with jitter so that many requests do not return together. */
export function backoff(first: number, failures: number, limit: number): number {
  return Math.min(limit, first * 2 ** (failures - 1)) * (0.75 + Math.random() / 2);
}

/** Calls back when any signal aborts, and returns how to stop listening. `AbortSignal.any` leaks on Node 20. */
export function onAbort(signals: Signals, callback: (reason: unknown) => void): () => void {
  const present = signals.filter((signal) => signal !== undefined);
  const listener = (): void => callback(present.find((signal) => signal.aborted)?.reason);
  for (const signal of present) {
    // One signal serves any number of requests, which is no leak.
    setMaxListeners(0, signal);
    signal.addEventListener('abort', listener);
  }
  if (present.some((signal) => signal.aborted)) listener();
  return () => {
    for (const signal of present) signal.removeEventListener('abort', listener);
  };
}

/** Stops waiting for work that others may share, without stopping the work. */
export function unlessAborted<T>(work: Promise<T>, signals: Signals): Promise<T> {
  return new Promise((resolve, reject) => {
    const stopListening = onAbort(signals, reject);
    work.then(resolve, reject).then(stopListening, stopListening);
  });
}

export function pause(ms: number, signals: Signals): Promise<void> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => {
      stopListening();
      resolve();
    }, ms);
    const stopListening = onAbort(signals, (reason) => {
      clearTimeout(timer);
      queueMicrotask(() => stopListening());
      reject(reason);
    });
  });
}

/** A timeout that first lets waiting input be read, so that a busy process does not blame the server. */
export function watchdog(ms: number, expire: () => void): () => void {
  if (!Number.isFinite(ms)) return () => {};
  let timer = setTimeout(() => {
    timer = setTimeout(expire, 50);
  }, ms);
  return () => clearTimeout(timer);
}
