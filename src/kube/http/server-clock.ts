const TOLERANCE_MS = 2000;

/** Tells the API server's time from its Date headers, since the timestamps on objects come from that clock. */
export class ServerClock {
  #offset = 0;

  now(): number {
    return Date.now() + this.#offset;
  }

  /** The header is cut to the second, and was written at some moment between `sent` and `received`. */
  observe(header: string | undefined, sent: number, received: number): void {
    const stamped = Date.parse(header ?? '');
    if (Number.isNaN(stamped)) return;
    const least = stamped - received;
    const most = stamped + 1000 - sent;
    const fits = (offset: number): boolean => offset >= least - TOLERANCE_MS && offset <= most + TOLERANCE_MS;
    if (!fits(this.#offset)) this.#offset = fits(0) ? 0 : least + 500;
  }
}
