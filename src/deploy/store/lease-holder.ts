/** Names this process as a Lease's holder, in such a way that the next one on this machine can tell if it has died. */

import { randomBytes } from 'node:crypto';
import { readFileSync, readlinkSync } from 'node:fs';
import { hostname } from 'node:os';
import { textAt } from '../../model/untrusted.ts';

const PROCESS = 'kube-verdict/process';

/** Stands for the set of processes that this one can see. Only Linux says. */
function processSpace(): string | undefined {
  try {
    return `${readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim()} ${readlinkSync('/proc/self/ns/pid')}`;
  } catch {
    return undefined;
  }
}

export const newHolder = (): string => `${hostname()}_${process.pid}_${randomBytes(4).toString('hex')}`;

export const holderOf = (lease: unknown): string | undefined => textAt(lease, 'spec', 'holderIdentity');

export function holderAnnotations(): Record<string, string> {
  const space = processSpace();
  return space === undefined ? {} : { [PROCESS]: `${process.pid}@${space}` };
}

export function holderHasDied(lease: unknown): boolean {
  const [pid, space] = textAt(lease, 'metadata', 'annotations', PROCESS)?.split('@') ?? [];
  if (space === undefined || space !== processSpace() || !(Number(pid) > 0)) return false;
  if (!holderOf(lease)?.includes(`_${pid}_`)) return false;
  try {
    // Signal 0 only asks whether the process exists.
    process.kill(Number(pid), 0);
    return false;
  } catch (error) {
    return textAt(error, 'code') === 'ESRCH';
  }
}
