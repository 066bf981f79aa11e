import { ClusterError } from '../model/errors.ts';
import type { Status } from '../model/report.ts';
import { isFailure, isHealthyOrSuspended } from '../model/status.ts';

export const EXIT = { ok: 0, failed: 1, badInput: 2, undecided: 3, noCluster: 4 } as const;

export function exitCodeOf(status: Status): number {
  if (isHealthyOrSuspended(status)) return EXIT.ok;
  return isFailure(status) ? EXIT.failed : EXIT.undecided;
}

export function exitCodeOfError(error: unknown): number {
  return error instanceof ClusterError ? EXIT.noCluster : EXIT.badInput;
}
