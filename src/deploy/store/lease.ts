import { pause } from '../../async/abort.ts';
import type { ApiObject } from '../../kube/api-object.ts';
import type { KubeClient } from '../../kube/client.ts';
import { hasCode } from '../../kube/errors.ts';
import type { ApiResponse } from '../../kube/http/transport.ts';
import { createObject, deleteObject, getObject, updateObject } from '../../kube/objects.ts';
import { ClusterError, messageOf } from '../../model/errors.ts';
import { SECOND, timeOf } from '../../model/time.ts';
import { type Fields, numberAt, textAt } from '../../model/untrusted.ts';
import { LEASES } from '../../objects/core-types.ts';
import { DeployError, DeployTimeout } from '../../plan/errors.ts';
import type { ReleaseName } from '../../releases/record.ts';
import { leaseName } from '../../releases/record-secrets.ts';
import { type Session, stoppable, withTimeout } from '../session.ts';
import { holderAnnotations, holderHasDied, holderOf, newHolder } from './lease-holder.ts';

const DURATION = 20 * SECOND;
/** The holder stops writing this long after its last renewal, well before another may take over. */
const TRUSTED_FOR = 15 * SECOND;
const RENEW_EVERY = 2 * SECOND;
/** How long writes wait for a renewal to get through. */
const LONGEST_DOUBT = 30 * SECOND;
const LOOK_EVERY = 500;

export interface LeasedSession extends Session {
  /** Renews the Lease now, and fails if it is lost. */
  confirmLease(): Promise<void>;
  /** For the record, which must still be written after a timeout or an interrupt. */
  recordClient: KubeClient;
}

class Lease {
  readonly #session: Session;
  readonly #client: KubeClient;
  readonly #name: { name: string; namespace: string };
  readonly #holder = newHolder();
  #held: ApiObject | undefined;
  /** By both clocks: one can be set back, and the other stops while a laptop sleeps. */
  #renewedAt = { wall: 0, steady: 0 };
  /** Shared, or each write in the queue would wait as long again. */
  #waitingSince: number | undefined;
  #renewing: Promise<void> | undefined;
  #lost: DeployError | undefined;
  #lastError = '';

  constructor(session: Session) {
    this.#session = session;
    // Behind a few thousand writes, a renewal would come too late.
    this.#client = {
      ...session.client,
      request: (request): Promise<ApiResponse> => session.client.request({ ...request, urgent: true }),
    };
    this.#name = { name: leaseName(session.release), namespace: session.release.namespace };
  }

  async acquire({ signal }: Session): Promise<void> {
    let seen: { version?: string; at: number; holder?: string } = { at: 0 };
    try {
      for (;;) {
        const live = await getObject(this.#client, LEASES, this.#name, { signal });
        const version = live?.metadata.resourceVersion;
        const holder = holderOf(live);
        const at = version === seen.version ? seen.at : performance.now();
        if (!live || this.#isFree(live, performance.now() - at)) {
          if (await this.#write(live, signal)) return;
          continue;
        }
        const message = `Waiting for another deploy of this release, by ${holder}`;
        if (holder !== seen.holder) this.#session.emit({ type: 'note', message });
        seen = { version, at, holder };
        await pause(LOOK_EVERY, [signal]);
      }
    } catch (error) {
      if (!(error instanceof DeployTimeout)) throw error;
      const holder = seen.holder ?? 'another';
      throw new DeployTimeout(`${error.message} waiting for the release's Lease, which ${holder} holds`);
    }
  }

  #isFree(live: ApiObject, unchangedFor: number): boolean {
    const holder = holderOf(live);
    if (holder === undefined || holder === this.#holder || holderHasDied(live)) return true;
    const duration = (numberAt(live, 'spec', 'leaseDurationSeconds') ?? 0) * SECOND;
    const age = this.#client.now() - (timeOf(textAt(live, 'spec', 'renewTime')) ?? Infinity);
    return Math.max(age, unchangedFor) > duration;
  }

  /** False when someone else wrote first. */
  async #write(over: ApiObject | undefined, signal: AbortSignal): Promise<boolean> {
    const started = { wall: Date.now(), steady: performance.now() };

    const lease: Fields = {
      apiVersion: LEASES.apiVersion,
      kind: LEASES.kind,
      metadata: {
        ...this.#name,
        uid: over?.metadata.uid,
        resourceVersion: over?.metadata.resourceVersion,
        annotations: holderAnnotations(),
      },
      spec: {
        holderIdentity: this.#holder,
        leaseDurationSeconds: DURATION / SECOND,
        renewTime: new Date(this.#client.now()).toISOString().replace('Z', '000Z'),
      },
    };
    try {
      const send = over ? updateObject : createObject;
      this.#held = (await send(this.#client, LEASES, lease, { signal, retry: true })).object;
      this.#renewedAt = started;
      this.#waitingSince = undefined;
      return true;
    } catch (error) {
      if (hasCode(error, 409) || (over && hasCode(error, 404))) return false;
      throw error;
    }
  }

  get #isInDoubt(): boolean {
    const { wall, steady } = this.#renewedAt;
    return Math.max(Date.now() - wall, performance.now() - steady) > TRUSTED_FOR;
  }

  /** A renewal only succeeds on our own last version, so even a late one proves that nobody came between. */
  async awaitCertainty(): Promise<void> {
    for (let tries = 0; this.#isInDoubt; tries++) {
      this.#waitingSince ??= performance.now();
      if (tries > 0 && performance.now() - this.#waitingSince > LONGEST_DOUBT) {
        throw new ClusterError(`Cannot renew the Lease of release ${this.#session.release.name}: ${this.#lastError}`);
      }
      if (tries > 0) await pause(LOOK_EVERY, [this.#session.signal]);
      await this.renew();
    }
    if (this.#lost) throw this.#lost;
  }

  #lose(why: string): void {
    const { name } = this.#session.release;
    this.#lost ??= new DeployError(`Lost the Lease of release ${name}, and stopped writing: ${why}`);
  }

  async renew(): Promise<void> {
    if (this.#lost) throw this.#lost;
    this.#renewing ??= this.#renewOnce().finally(() => {
      this.#renewing = undefined;
    });
    await this.#renewing;
    if (this.#lost) throw this.#lost;
  }

  async #renewOnce(): Promise<void> {
    const signal = AbortSignal.timeout(TRUSTED_FOR / 2);
    try {
      if (await this.#write(this.#held, signal)) return;
      const live = await getObject(this.#client, LEASES, this.#name, { signal });
      // A write whose answer was lost conflicts with its own retry.
      if (holderOf(live) === this.#holder) this.#held = live;
      else this.#lose(holderOf(live) ? `${holderOf(live)} has taken it` : 'it was deleted');
    } catch (error) {
      // The next renewal may get through.
      this.#lastError = messageOf(error);
    }
  }

  async release(): Promise<void> {
    await this.#renewing;
    if (this.#lost || !this.#held) return;
    const { uid, resourceVersion } = this.#held.metadata;
    const signal = AbortSignal.timeout(2 * RENEW_EVERY);
    // One that cannot be deleted expires.
    await deleteObject(this.#client, LEASES, this.#name, { uid, resourceVersion, signal }).catch(() => {});
  }
}

export async function hasLease(client: KubeClient, release: ReleaseName): Promise<boolean> {
  return (await getObject(client, LEASES, { name: leaseName(release), namespace: release.namespace })) !== undefined;
}

/** Waits for the release's Lease, and holds it during `work`. Once it is lost, no further write is sent. */
export async function withLease<T>(session: Session, work: (leased: LeasedSession) => Promise<T>): Promise<T> {
  const lease = new Lease(session);
  await withTimeout(session, (timed) => lease.acquire(timed));
  const recordClient: KubeClient = {
    ...session.client,
    request(request): Promise<ApiResponse> {
      const isRead = (request.method ?? 'GET') === 'GET';
      return session.client.request(isRead ? request : { ...request, beforeSend: () => lease.awaitCertainty() });
    },
  };
  const leased = { ...session, client: recordClient, recordClient, confirmLease: (): Promise<void> => lease.renew() };
  return stoppable(leased, async (inner, stop) => {
    const timer = setInterval(() => lease.renew().catch(stop), RENEW_EVERY);
    try {
      return await work(inner);
    } finally {
      clearInterval(timer);
      await lease.release();
    }
  });
}
