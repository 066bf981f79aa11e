/** The client's patience, in milliseconds. */
export interface RequestTiming {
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
  /** How long a server that is still starting is waited for. */
  startup: number;
}

export const DEFAULT_TIMING: RequestTiming = {
  connect: 5000,
  readStall: 10_000,
  writeStall: 40_000,
  backoff: 100,
  retryFor: 45_000,
  watch: 15_000,
  watchOverdue: 5000,
  refusal: 5000,
  startup: 15_000,
};

/** Doubles with each failure, with jitter so that many requests do not return together. */
export function backoff(first: number, failures: number, limit: number): number {
  return Math.min(limit, first * 2 ** (failures - 1)) * (0.75 + Math.random() / 2);
}

/** A timeout that first lets waiting input be read, so that a busy process does not blame the server. */
export function watchdog(ms: number, expire: () => void): () => void {
  if (!Number.isFinite(ms)) return () => {};
  let timer = setTimeout(() => {
    timer = setTimeout(expire, 50);
  }, ms);
  return () => clearTimeout(timer);
}
