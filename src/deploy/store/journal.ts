import type { KubeClient } from '../../kube/client.ts';
import { hasCode } from '../../kube/errors.ts';
import { applyObject, type Written } from '../../kube/objects.ts';
import { type Ref, refKey } from '../../model/ref.ts';
import { SECOND } from '../../model/time.ts';
import type { Fields } from '../../model/untrusted.ts';
import { LEASES, SECRETS } from '../../objects/core-types.ts';
import { DeployError } from '../../plan/errors.ts';
import type { Rendering } from '../../plan/plan.ts';
import { progressLease } from '../../releases/progress.ts';
import type { OwnedObject, ReleaseRecord } from '../../releases/record.ts';
import { encodeHead, encodeRender } from '../../releases/record-secrets.ts';

/** The record of the revision under way. Change `record`, then `save`. */
export class Journal {
  readonly record: ReleaseRecord;
  readonly #client: KubeClient;
  readonly #objects: Map<string, OwnedObject>;
  #saved: string;
  #shown = '';
  #saving: Promise<unknown> = Promise.resolve();
  #next: Promise<void> | undefined;

  constructor(client: KubeClient, record: ReleaseRecord) {
    this.record = record;
    this.#client = client;
    this.#objects = new Map(record.objects.map((owned) => [refKey(owned), owned]));
    this.#saved = JSON.stringify(record);
  }

  /** Stores the render. The revision exists from the first `save`, so a record never lacks its render. */
  static async begin(client: KubeClient, draft: Omit<ReleaseRecord, 'render'>, rendering: Rendering): Promise<Journal> {
    const { render, secrets } = encodeRender(draft, rendering);
    const journal = new Journal(client, { ...draft, render });
    journal.#saved = '';
    for (const secret of secrets) await journal.#store(secret);
    return journal;
  }

  get objects(): OwnedObject[] {
    return [...this.#objects.values()];
  }

  find(ref: Ref): OwnedObject | undefined {
    return this.#objects.get(refKey(ref));
  }

  own(owned: OwnedObject): void {
    this.#objects.set(refKey(owned), owned);
  }

  forget(ref: Ref): void {
    this.#objects.delete(refKey(ref));
  }

  /** Writes nothing if nothing has changed. All who ask during one write share the next. */
  save(): Promise<void> {
    this.#next ??= this.#saving.then(() => {
      this.#next = undefined;
      return this.#write();
    });
    this.#saving = this.#next.catch(() => {});
    return this.#next;
  }

  async #write(): Promise<void> {
    this.record.objects = this.objects;
    const text = JSON.stringify(this.record);
    if (text === this.#saved) return;
    const stored = await this.#store(encodeHead(this.record));
    this.#saved = text;
    await this.#show(progressLease(this.record, stored.object.metadata.uid));
  }

  /** Only `verdict serve` reads it, so a deploy does not fail for its sake. */
  async #show(lease: Fields): Promise<void> {
    const text = JSON.stringify(lease);
    if (text === this.#shown) return;
    try {
      const signal = AbortSignal.timeout(2 * SECOND);
      await applyObject(this.#client, LEASES, lease, { fieldManager: 'verdict', force: true, signal });
      this.#shown = text;
    } catch {
      // The next save tries again.
    }
  }

  async #store(secret: Fields): Promise<Written> {
    try {
      return await applyObject(this.#client, SECRETS, secret, { fieldManager: 'verdict', force: true });
    } catch (error) {
      if (!hasCode(error, 413, 422)) throw error;
      throw new DeployError(
        `The record of release ${this.record.name} cannot be stored: ${error.message.slice(0, 200)}`,
      );
    }
  }
}
