/** As a shell reports a process that the signal ended. */
const SIGNAL_EXITS = { SIGINT: 130, SIGTERM: 143 } as const;

export class Interrupted extends Error {
  readonly exitCode: number;

  constructor(message: string, exitCode: number) {
    super(message);
    this.exitCode = exitCode;
  }
}

/** Aborts with an `Interrupted` at the first Ctrl-C or SIGTERM. A second one ends the process at once. */
export function interruptSignal(message: string): AbortSignal {
  const interrupt = new AbortController();
  for (const [name, code] of Object.entries(SIGNAL_EXITS))
    process.once(name, () => interrupt.abort(new Interrupted(message, code)));
  return interrupt.signal;
}
