import pLimit from 'p-limit';
import { pause } from '../async/abort.ts';
import { answerKey, type CertificateFact, type PortFact } from '../graph/facts.ts';
import type { Judgement } from '../judge/judgement.ts';
import { SECOND } from '../model/time.ts';
import type { Observer } from '../observe/observer.ts';
import type { CertificateRequest, PortRequest, ProbeRequest } from '../rules/rule.ts';
import { probeCertificate } from './certificate.ts';
import { FORBIDDEN, NO_ANSWER, type PortAnswer, probePort } from './port.ts';

type Answer = PortFact | CertificateFact;

const RETRY = { first: SECOND / 2, last: 5 * SECOND, share: 1 / 60 };
const AT_ONCE = 64;
/** How often a port is asked that gives neither proof nor a refusal. */
const UNPROVEN_TRIES = 3;

const idOf = (request: ProbeRequest): string => `${answerKey(request)}@${request.version}`;

/** Also of what is only shown, which would otherwise wait for its probe for ever. What the user ignores is not probed. */
function requestsUnder(targets: readonly Judgement[]): Map<string, ProbeRequest> {
  const found = new Set(targets.filter(({ ignored }) => !ignored));
  for (const { children } of found) for (const { judgement } of children) if (!judgement.ignored) found.add(judgement);
  return new Map([...found].flatMap(({ probeRequests = [] }) => probeRequests.map((one) => [idOf(one), one])));
}

/** Probes the ports and reads the certificates that rules ask for, and puts what it finds into the graph. */
export class TrafficProber {
  readonly #observer: Observer;
  readonly #jobs = new Map<string, AbortController>();
  readonly #asked = new Set<string>();
  readonly #limit = pLimit(AT_ONCE);
  readonly #forbiddenIn = new Set<string | undefined>();
  #hasReachedPod = false;
  #wasUnanswered = false;

  constructor(observer: Observer) {
    this.#observer = observer;
  }

  /** Answers each new request once. False if there was none. */
  async probeOnce(judgements: readonly Judgement[], signal: AbortSignal): Promise<boolean> {
    const requests = [...requestsUnder(judgements).values()].filter((request) => !this.#known(request));
    const answers = requests.map((one) =>
      one.fact === 'port' ? this.#askPort(one, signal) : this.#askCertificate(one, signal),
    );
    for (const answer of await Promise.all(answers)) this.#record(answer);
    return requests.length > 0;
  }

  /** Keeps asking until each answer is a good or a final one. True if it dropped a bad answer of an earlier wait. */
  follow(judgements: readonly Judgement[]): boolean {
    const { graph } = this.#observer;
    const wanted = requestsUnder(judgements);
    for (const [id, job] of this.#jobs) {
      if (wanted.has(id)) continue;
      job.abort();
      this.#jobs.delete(id);
    }
    let hasDropped = false;
    for (const [id, request] of wanted) {
      if (this.#jobs.has(id)) continue;
      const job = new AbortController();
      this.#jobs.set(id, job);
      const known = this.#known(request);
      if (known && !this.#mayImprove(known)) continue;
      // Within a wait the answer stays, so that a rule that asks only now and then cannot start a loop.
      if (known && !this.#asked.has(id)) {
        graph.remove(answerKey(request));
        hasDropped = true;
      }
      this.#asked.add(id);
      const asking =
        request.fact === 'port' ? this.#followPort(request, job.signal) : this.#followCertificate(request, job.signal);
      // It rejects only when it is stopped.
      asking.catch(() => undefined);
    }
    return hasDropped;
  }

  close(): void {
    this.follow([]);
  }

  #known(request: ProbeRequest): Answer | undefined {
    const known = this.#observer.graph.fact(answerKey(request)) as Answer | undefined;
    return known?.version === request.version ? known : undefined;
  }

  #mayImprove(answer: Answer): boolean {
    if (answer.fact === 'port') return answer.outcome === 'refused';
    if (answer.outcome === 'read') return (answer.notAfter ?? Infinity) <= this.#observer.client.now();
    return answer.outcome !== 'forbidden';
  }

  async #followPort(request: PortRequest, signal: AbortSignal): Promise<void> {
    const started = performance.now();
    let wasRefused = false;
    for (let doubts = 0; doubts < UNPROVEN_TRIES; ) {
      const answer = await this.#askPort(request, signal);
      signal.throwIfAborted();
      doubts = answer.outcome === 'unproven' ? doubts + 1 : 0;
      const isFinal = answer.outcome === 'listening' || answer.why === FORBIDDEN.why;
      // Unproven lets a wait pass, so one hiccup must not stand for it, nor replace a refusal.
      const isSilent = answer.why === NO_ANSWER.why && doubts > Number(wasRefused);
      const openedAt = answer.outcome === 'listening' && wasRefused ? this.#observer.client.now() : undefined;
      if (isFinal || isSilent || doubts === 0 || doubts === UNPROVEN_TRIES) this.#record({ ...answer, openedAt });
      if (isFinal) return;
      wasRefused ||= answer.outcome === 'refused';
      await pause(Math.min(Math.max(RETRY.first, (performance.now() - started) * RETRY.share), RETRY.last), [signal]);
    }
  }

  async #followCertificate(request: CertificateRequest, signal: AbortSignal): Promise<void> {
    for (;;) {
      const answer = await this.#askCertificate(request, signal);
      signal.throwIfAborted();
      this.#record(answer);
      if (!this.#mayImprove(answer)) return;
      await pause(RETRY.last, [signal]);
    }
  }

  #record(answer: Answer): void {
    this.#observer.graph.putFact(answer);
    this.#observer.wake();
  }

  async #askCertificate(request: CertificateRequest, signal: AbortSignal): Promise<CertificateFact> {
    const { fact, subject, version } = request;
    return { fact, subject, version, ...(await probeCertificate(this.#observer.client, request, signal)) };
  }

  async #askPort(request: PortRequest, signal: AbortSignal): Promise<PortFact> {
    const { fact, subject, version, port } = request;
    const isQueued = this.#limit.activeCount + this.#limit.pendingCount >= AT_ONCE;
    return { fact, subject, version, port, ...(await this.#limit(() => this.#probePort(request, isQueued, signal))) };
  }

  async #probePort(request: PortRequest, wasQueued: boolean, signal: AbortSignal): Promise<PortAnswer> {
    signal.throwIfAborted();
    if (this.#forbiddenIn.has(request.pod.namespace)) return FORBIDDEN;
    // Where a firewall keeps the API server from all pods, a thousand ports must not take longer than one.
    if (wasQueued && this.#wasUnanswered && !this.#hasReachedPod) return NO_ANSWER;
    const answer = await probePort(this.#observer.client, request, signal);
    if (answer === FORBIDDEN) this.#forbiddenIn.add(request.pod.namespace);
    this.#wasUnanswered ||= answer === NO_ANSWER;
    this.#hasReachedPod ||= answer.outcome !== 'unproven';
    return answer;
  }
}
