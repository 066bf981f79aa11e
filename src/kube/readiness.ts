/**
 * An API server answers before it is ready. Until then `/apis` lacks the groups of CRDs, and RBAC refuses what it will
 * allow: https://github.com/kubernetes/kubernetes/pull/89145
 */

import { ClusterError } from '../model/errors.ts';
import { ApiError } from './errors.ts';
import type { Transport } from './http/transport.ts';

/** `forbidden` is either a server that has not loaded its roles yet, or a gateway. `hidden` is a gateway. */
export type Readiness = 'started' | 'starting' | 'forbidden' | 'hidden';

export class ServerStarting extends ClusterError {
  constructor({ endpoint }: Transport) {
    super(`${endpoint.server} is still starting (/readyz gives 500), so it may hide objects; try again in a moment`);
  }
}

const STARTUP_CHECK = /^(poststarthook\/|informer-sync|autoregister-completion)/;

/** Callers that ask at the same time share one request. */
const pending = new WeakMap<Transport, Promise<Readiness>>();

export function readReadiness(transport: Transport): Promise<Readiness> {
  const asked = pending.get(transport) ?? ask(transport).finally(() => pending.delete(transport));
  pending.set(transport, asked);
  return asked;
}

async function ask(transport: Transport): Promise<Readiness> {
  try {
    const { status, body } = await transport.request({ path: '/readyz', expectStatus: 500, urgent: true });
    if (status !== 500) return 'started';
    // A server that is shutting down, or whose KMS is away, is not ready but knows its kinds.
    const lines = typeof body === 'string' ? body.split('\n') : [];
    const failed = lines.filter((line) => line.startsWith('[-]')).map((line) => line.slice('[-]'.length));
    return failed.length === 0 || failed.some((check) => STARTUP_CHECK.test(check)) ? 'starting' : 'started';
  } catch (error) {
    if (!(error instanceof ApiError) || error.code === 401) throw error;
    return error.code === 403 ? 'forbidden' : 'hidden';
  }
}
