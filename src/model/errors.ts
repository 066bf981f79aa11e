import { redactText } from './redact.ts';

/** An error that users read. Its message often quotes a server or a program, so it is redacted. */
export class RedactedError extends Error {
  constructor(message: string, options?: ErrorOptions) {
    super(redactText(message), options);
  }
}

/** Bad usage or unreadable input. The message names the cause; the command exits 2. */
export class InputError extends RedactedError {
  override readonly name: string = 'InputError';
}

/** The cluster is unreachable, or refused what was needed. The command exits 4. */
export class ClusterError extends RedactedError {
  override readonly name: string = 'ClusterError';
}

export function messageOf(error: unknown): string {
  return redactText(error instanceof Error ? error.message : String(error));
}
