import { pause } from '../async/abort.ts';
import { factKey } from '../graph/facts.ts';
import { API_SERVICE, CRD } from '../graph/kinds/cluster.ts';
import { SERVICE } from '../graph/kinds/network.ts';
import type { Pod } from '../graph/kinds/pods.ts';
import { messageOf } from '../model/errors.ts';
import type { Resource } from '../model/resource.ts';
import { latest, SECOND, timeOf } from '../model/time.ts';
import { at, textAt } from '../model/untrusted.ts';
import type { Observer } from '../observe/observer.ts';
import { serviceReferencesOf } from '../rules/built-in/cluster/serving.ts';
import { hasEnded, isReady, lastStep } from '../rules/built-in/pod/containers.ts';
import { editedAt } from '../rules/timestamps.ts';
import { probeAdmission } from './admission.ts';
import { probeApiService, probeCrd } from './extensions.ts';
import type { Probing, Proof } from './probing.ts';
import { reach } from './reach.ts';
import { podsBehind, servicesOf, webhookPortOf } from './subjects.ts';

const RETRY = { first: SECOND / 2, last: 5 * SECOND, share: 1 / 60 };
/** The API server takes a moment to start calling a new webhook, and until then every dry run succeeds. */
const TAKING_EFFECT = 2 * SECOND;

const probeKey = ({ key }: Resource): string =>
  factKey({ fact: 'probe', subject: key, outcome: 'failing', message: '' });

/** Probes API extensions, and puts what it finds into the graph. */
export class Prober {
  readonly #observer: Observer;
  readonly #namespace: string;
  /** By subject: what its proof is good for, and how to stop seeking it. */
  readonly #jobs = new Map<string, { state: string; stop: AbortController }>();

  constructor(observer: Observer, namespace: string | undefined) {
    this.#observer = observer;
    this.#namespace = namespace ?? observer.client.namespace;
  }

  /** Probes each subject once. */
  async probeOnce(subjects: readonly Resource[], signal: AbortSignal): Promise<void> {
    await Promise.all(
      subjects.map(async (subject) => {
        const since = latest([editedAt(subject), ...this.#podsOf(subject).map(lastStep)]);
        this.#record(subject, await this.#probe(subject, signal), since);
      }),
    );
  }

  /** Keeps probing these subjects until they answer, and anew when they or their pods change. True if it dropped a proof. */
  follow(subjects: readonly Resource[]): boolean {
    const { graph } = this.#observer;
    for (const [key, { stop }] of this.#jobs) {
      if (subjects.some((subject) => subject.key === key)) continue;
      stop.abort();
      this.#jobs.delete(key);
    }
    const changed = subjects.filter((subject) => {
      const pods = this.#podsOf(subject).map((pod) => [
        pod.metadata.uid,
        isReady(pod),
        pod.body.status?.containerStatuses?.map(({ restartCount }) => restartCount),
      ]);
      const state = JSON.stringify([subject.metadata.resourceVersion, pods]);
      if (this.#jobs.get(subject.key)?.state === state) return false;
      this.#jobs.get(subject.key)?.stop.abort();
      this.#jobs.set(subject.key, { state, stop: new AbortController() });
      return true;
    });
    for (const subject of changed) {
      // A Service is not expected to be probed, so it needs a fact to hold it back.
      if (subject.kind === SERVICE.kind)
        this.#record(subject, { outcome: 'failing', message: 'Has not been probed yet' }, this.#observer.client.now());
      else graph.remove(probeKey(subject));
      const signal = this.#jobs.get(subject.key)?.stop.signal;
      // It rejects only when it is stopped.
      if (signal) this.#probeUntilProven(subject, signal).catch(() => undefined);
    }
    return changed.length > 0;
  }

  close(): void {
    this.follow([]);
  }

  async #probeUntilProven(subject: Resource, signal: AbortSignal): Promise<void> {
    const started = performance.now();
    // An upgrade replaces the server and leaves its configuration as it was, so the age of that says nothing.
    const since = this.#observer.client.now();
    const age = since - (editedAt(subject) ?? 0);
    if (at(subject.body, 'webhooks')) await pause(Math.max(0, Math.min(TAKING_EFFECT, TAKING_EFFECT - age)), [signal]);
    for (;;) {
      const proof = this.#oldPodOf(subject) ?? (await this.#probe(subject, signal));
      signal.throwIfAborted();
      this.#record(subject, proof, since);
      if (proof.outcome === 'serving') return;
      // What stands in the way of proof may pass too, as when its kinds are not served yet.
      const rest =
        proof.outcome === 'failing' ? Math.max(RETRY.first, (performance.now() - started) * RETRY.share) : RETRY.last;
      await pause(Math.min(rest, RETRY.last), [signal]);
    }
  }

  #podsOf(subject: Resource): Pod[] {
    const { graph } = this.#observer;
    return (servicesOf(subject, graph).flatMap((service) => podsBehind(service, graph)) as Pod[]).filter(
      (pod) => !hasEnded(pod),
    );
  }

  /** The API server keeps its connection to a pod that is on its way out, whose answer says nothing of the new ones. */
  #oldPodOf(subject: Resource): Proof | undefined {
    const now = this.#observer.client.now();
    const old = this.#podsOf(subject).find(
      ({ metadata }) => (timeOf(metadata.deletionTimestamp) ?? -Infinity) + TAKING_EFFECT > now,
    );
    return (
      old && { outcome: 'failing', message: `Pod ${old.name} is terminating, and may still be the one that answers` }
    );
  }

  async #probe(subject: Resource, signal: AbortSignal): Promise<Proof> {
    const { client } = this.#observer;
    const serviceNamespaces = serviceReferencesOf(subject).flatMap((reference) => textAt(reference, 'namespace') ?? []);
    try {
      // A webhook's kinds may be newer than the last discovery, unless it has been reached through them.
      const isReached = textAt(this.#observer.graph.fact(probeKey(subject)), 'message')?.includes(
        'failed calling webhook',
      );
      const served = await client.discover({
        refresh: !isReached && at(subject.body, 'webhooks') !== undefined,
        signal,
      });
      const probing: Probing = {
        client,
        served,
        namespaces: [...new Set([this.#namespace, ...serviceNamespaces])],
        signal,
      };
      if (subject.kind === CRD.kind) return await probeCrd(probing, subject);
      if (subject.kind === API_SERVICE.kind) return await probeApiService(probing, subject);
      if (subject.kind !== SERVICE.kind) return await probeAdmission(probing, subject);
      const service = { namespace: subject.namespace, name: subject.name, port: at(webhookPortOf(subject), 'port') };
      return await reach(probing, service, 'it seems to serve a webhook, but webhook configurations cannot be read');
    } catch (error) {
      signal.throwIfAborted();
      return { outcome: 'failing', message: `Could not be probed: ${messageOf(error)}` };
    }
  }

  #record({ key }: Resource, proof: Proof, since: number | undefined): void {
    this.#observer.graph.putFact({ fact: 'probe', subject: key, ...proof, since });
    this.#observer.wake();
  }
}
