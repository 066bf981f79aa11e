/** Bad usage or unreadable input. The message names the cause; the command exits 2. */
export class InputError extends Error {
  override readonly name: string = 'InputError';
}

/** The cluster is unreachable, or refused what was needed. The command exits 4. */
export class ClusterError extends Error {
  override readonly name: string = 'ClusterError';
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
