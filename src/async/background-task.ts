/** Runs one request at a time beside a wait's loop, so that a slow server cannot hold up a timeout. */
export class BackgroundTask {
  readonly #pause: number;
  readonly #onEnd: () => void;
  #isRunning = false;
  #endedAt = -Infinity;
  #failure: { error: unknown } | undefined;

  constructor(pause: number, onEnd: () => void) {
    this.#pause = pause;
    this.#onEnd = onEnd;
  }

  /** Starts `work`, unless it runs or has only just run. Gives the milliseconds until it is worth asking again. Throws what the last run threw. */
  ask(work: () => Promise<void>): number {
    if (this.#failure) throw this.#failure.error;
    if (this.#isRunning) return Infinity;
    const rest = this.#endedAt + this.#pause - performance.now();
    if (rest > 0) return rest;
    this.#isRunning = true;
    void work()
      .catch((error: unknown) => {
        this.#failure = { error };
      })
      .finally(() => {
        this.#isRunning = false;
        this.#endedAt = performance.now();
        this.#onEnd();
      });
    return Infinity;
  }
}
