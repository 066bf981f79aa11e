import { setMaxListeners } from 'node:events';

export type Signals = readonly (AbortSignal | undefined)[];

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
