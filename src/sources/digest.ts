import { createHash } from 'node:crypto';

export function digestOf(...inputs: unknown[]): string {
  return createHash('sha256').update(JSON.stringify(inputs)).digest('hex');
}
