import type { Resource } from '../../model/resource.ts';
import { at, isFields } from '../../model/untrusted.ts';
import type { Finding } from '../finding.ts';

const isNested = (value: unknown): boolean => typeof value === 'object' && value !== null;

const isCondition = (entry: unknown): boolean => isFields(entry) && !isNested(entry.type) && !isNested(entry.status);

function malformedField({ body }: Resource): string | undefined {
  if (!isFields(body.status ?? {})) return 'status';
  const conditions = at(body, 'status', 'conditions') ?? [];
  const isReadable = isNested(conditions) && Object.values(conditions).every(isCondition);
  return isReadable ? undefined : 'status.conditions';
}

export function malformedStatus(resource: Resource): Finding | undefined {
  const field = malformedField(resource);
  if (field === undefined) return undefined;
  return { state: 'unknown', reason: 'MalformedStatus', message: `Its field ${field} has the wrong type` };
}
