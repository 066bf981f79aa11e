import type { Status } from './report.ts';

/** From best to worst. A known failure outranks a lack of evidence. */
export const STATUSES: readonly Status[] = ['Healthy', 'Suspended', 'Progressing', 'Unknown', 'Missing', 'Degraded'];

export function severityOf(status: Status): number {
  return STATUSES.indexOf(status);
}

export function worstOf(statuses: Iterable<Status>): Status {
  let worst: Status = 'Healthy';
  for (const status of statuses) if (severityOf(status) > severityOf(worst)) worst = status;
  return worst;
}

export function isHealthyOrSuspended(status: Status): boolean {
  return status === 'Healthy' || status === 'Suspended';
}

export function isFailure(status: Status): boolean {
  return status === 'Degraded' || status === 'Missing';
}
