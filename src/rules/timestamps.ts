import type { Resource } from '../model/resource.ts';
import { latest, SECOND, timeOf } from '../model/time.ts';
import type { Finding } from './finding.ts';

export function createdAt({ metadata }: Resource<unknown>): number | undefined {
  return timeOf(metadata.creationTimestamp);
}

/** When something other than its status was last written, as far as the object shows. */
export function editedAt(resource: Resource<unknown>): number | undefined {
  const edits = (resource.metadata.managedFields ?? []).filter(({ subresource }) => subresource !== 'status');
  return latest([createdAt(resource), ...edits.map(({ time }) => timeOf(time))]);
}

/** A finding, if the status was written for an older generation and so is no evidence. */
export function staleStatus(resource: Resource<unknown>, observed: number | undefined): Finding | undefined {
  const { generation } = resource.metadata;
  if (generation === undefined || observed === undefined || observed >= generation) return undefined;
  return {
    state: 'slow',
    reason: 'NotObserved',
    message: `Its controller has not yet acted on generation ${generation}`,
    evidence: [`The status was written for generation ${observed}`],
  };
}

/** A field in seconds, as a budget in milliseconds. */
export function fromSeconds(seconds: number | undefined): number | undefined {
  return seconds === undefined ? undefined : seconds * SECOND;
}
