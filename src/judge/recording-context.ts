import { builtInKind } from '../graph/built-in-kinds.ts';
import { EVENT, type KubeEvent } from '../graph/event.ts';
import type { ChangeFact, Demand, GoneFact, LogFact, ProbeFact, Scope } from '../graph/facts.ts';
import { answerKey, type CertificateFact, logKey, type PortFact } from '../graph/facts.ts';
import type { Graph } from '../graph/graph.ts';
import type { Kind } from '../graph/kind.ts';
import { POD, type Pod } from '../graph/kinds/pods.ts';
import { DAEMON_SET, DEPLOYMENT } from '../graph/kinds/workloads.ts';
import type { PodLabelIndex } from '../graph/pod-label-index.ts';
import {
  callerTopic,
  eventTopic,
  INGRESS_CONTROLLERS_TOPIC,
  isIngressController,
  kindTopic,
  labelTopic,
  logTopics,
  ownerTopic,
  podLabelsTopic,
} from '../graph/topics.ts';
import { complainingOf } from '../logs/mentions.ts';
import { type GroupKind, groupOf, objectKey } from '../model/ref.ts';
import type { Resource } from '../model/resource.ts';
import type { LabelSelector } from '../model/selector.ts';
import type { Finding } from '../rules/finding.ts';
import { indexOf } from '../rules/look-ups.ts';
import type {
  CertificateRequest,
  ControllerWorkload,
  LogRequest,
  PodLog,
  PortRequest,
  ProbeRequest,
} from '../rules/rule.ts';
import { type Context, EVERYWHERE } from '../rules/rule.ts';
import type { RuleBook } from '../rules/rule-book.ts';
import type { Settings } from '../rules/settings.ts';
import type { Judgement } from './judgement.ts';

/** What the judge holds for all objects. */
export interface JudgeInputs {
  graph: Graph;
  rules: RuleBook;
  settings: Settings;
  now: number;
  /** Only where the graph is still being filled: hears of every scope that a rule asks about. */
  onDemand?: (scope: Demand) => void;
  ignorePolicy?: IgnorePolicy;
}

/** Ignores an object, or only its finding. `resource` is undefined for an absent one; `asked` has the keys that its rule looked up. */
export type IgnorePolicy = (subject: {
  key: string;
  resource?: Resource;
  finding: Finding;
  asked?: ReadonlySet<string>;
}) => 'object' | 'finding' | undefined;

/** Longer than any real chain of owners. */
const MOST_OWNERS = 12;

/** Answers one object's questions from the graph, and records them. */
export class RecordingContext implements Context {
  readonly settings: Settings;
  readonly now: number;
  /** What the answers rested on. Recorded only where the graph can change. */
  readonly topics: Set<string> | undefined;
  /** The first time at which an answer of `hasPassed` changes. */
  changesAt = Infinity;
  logRequests: Judgement['logRequests'];
  probeRequests: Judgement['probeRequests'];
  readonly #inputs: JudgeInputs;
  readonly #subject: Pick<Resource, 'key' | 'namespace'>;

  constructor(inputs: JudgeInputs, subject: Pick<Resource, 'key' | 'namespace'>, topics?: Set<string>) {
    this.#inputs = inputs;
    this.#subject = subject;
    this.settings = inputs.settings;
    this.now = inputs.now;
    this.topics = topics ?? (inputs.onDemand && new Set([subject.key]));
  }

  hasPassed(time: number): boolean {
    if (time > this.now) this.changesAt = Math.min(this.changesAt, time);
    return time <= this.now;
  }

  get<Body>(kind: Kind<Body> | GroupKind, name: string, namespace?: string): Resource<Body> | undefined {
    const scope = this.#ask(kind, namespace);
    this.topics?.add(objectKey(kind, scope.namespace, name)).add(objectKey(kind, undefined, name));
    return this.#inputs.graph.find(kind, scope.namespace, name) as Resource<Body> | undefined;
  }

  all<Body>(kind: Kind<Body> | GroupKind, namespace?: string): Resource<Body>[] {
    const scope = this.#ask(kind, namespace);
    this.topics?.add(kindTopic(kind, scope.namespace));
    return this.#inputs.graph.inScope(scope) as Resource<Body>[];
  }

  select<Body>(kind: Kind<Body>, selector: LabelSelector, namespace?: string): Resource<Body>[] {
    const scope = this.#ask(kind, namespace);
    const [label] = Object.entries(selector.matchLabels ?? {});
    this.topics?.add(
      label && scope.namespace !== undefined ? labelTopic(scope, ...label) : kindTopic(kind, scope.namespace),
    );
    return this.#inputs.graph.select(scope, selector) as Resource<Body>[];
  }

  memo<Result>(kind: GroupKind, key: string, namespace: string | undefined, compute: () => Result): Result {
    const scope = this.#ask(kind, namespace);
    this.topics?.add(kindTopic(kind, scope.namespace));
    return this.#inputs.graph.memo(scope, key, compute);
  }

  podLabels(kind: GroupKind, namespace?: string): PodLabelIndex {
    const scope = this.#ask(kind, namespace);
    this.topics?.add(podLabelsTopic(scope));
    return this.#inputs.graph.podLabels(scope);
  }

  isListed(kind: GroupKind, namespace?: string): boolean {
    const scope = this.#ask(kind, namespace);
    if (this.topics) for (const key of this.#inputs.graph.listKeys(scope)) this.topics.add(key);
    return this.#inputs.graph.isListed(scope);
  }

  owned<Body>(kind: Kind<Body>, owner?: Resource<unknown>): Resource<Body>[] {
    this.#ask(kind, owner?.namespace);
    const isOfKind = (owned: Resource): boolean => owned.group === kind.group && ['*', owned.kind].includes(kind.kind);
    return this.ownedAtHand(owner as Resource | undefined).filter(isOfKind) as Resource<Body>[];
  }

  ownedAtHand(owner = this.#resource()): Resource[] {
    if (!owner) return [];
    this.topics?.add(ownerTopic(owner.kind, owner.namespace, owner.name));
    return this.#inputs.graph.ownedBy(owner);
  }

  owners(of = this.#resource()): Resource[] {
    const chain: Resource[] = [];
    for (let owner = of && this.#ownerOf(of); owner; owner = this.#ownerOf(owner)) {
      if (owner === of || chain.includes(owner) || chain.length === MOST_OWNERS) break;
      chain.push(owner);
    }
    return chain;
  }

  producersOf(kind: GroupKind, name: string, namespace?: string): Resource[] {
    return this.#inputs.rules.producersOf(kind).flatMap((rule) =>
      rule.kinds.flatMap((producerKind) => {
        const namesMade = (producer: Resource): (string | undefined)[] => rule.produces?.namedBy(producer) ?? [];
        return indexOf(producerKind as Kind<Resource['body']>, `what ${rule.name} makes`, namesMade)(
          name,
          this,
          namespace,
        );
      }),
    );
  }

  events(about = this.#resource()): KubeEvent[] {
    if (!about) return [];
    // Events about cluster-scoped objects are kept in the default namespace.
    this.#ask(EVENT, about.namespace ?? 'default');
    this.topics?.add(eventTopic(about));
    return this.#inputs.graph.eventsAbout(about);
  }

  atHand(): Context {
    return this.#inputs.onDemand ? this.#view(undefined) : this;
  }

  ifAllowed(): Context {
    const { onDemand } = this.#inputs;
    return onDemand ? this.#view((scope) => onDemand({ ...scope, isOptional: true })) : this;
  }

  change(): ChangeFact | undefined {
    const key = `change:${this.#subject.key}`;
    this.topics?.add(key);
    const fact = this.#inputs.graph.fact(key);
    return fact?.fact === 'change' ? fact : undefined;
  }

  probe(): ProbeFact | undefined {
    const key = `probe:${this.#subject.key}`;
    this.topics?.add(key);
    const fact = this.#inputs.graph.fact(key);
    return fact?.fact === 'probe' ? fact : undefined;
  }

  probed(request: PortRequest): PortFact | undefined;
  probed(request: CertificateRequest): CertificateFact | undefined;
  probed(request: ProbeRequest): PortFact | CertificateFact | undefined {
    if (!this.settings.probes) return undefined;
    if (this.#inputs.onDemand) this.probeRequests = [...(this.probeRequests ?? []), request];
    const key = answerKey(request);
    this.topics?.add(key);
    const fact = this.#inputs.graph.fact(key) as PortFact | CertificateFact | undefined;
    return fact?.version === request.version ? fact : undefined;
  }

  ingressControllers(namespace?: string): ControllerWorkload[] {
    const { graph } = this.#inputs;
    this.topics?.add(INGRESS_CONTROLLERS_TOPIC);
    return [DEPLOYMENT, DAEMON_SET].flatMap((kind) => {
      const scope = this.#ask(kind, namespace);
      return graph.memo(scope, INGRESS_CONTROLLERS_TOPIC, () => graph.inScope(scope).filter(isIngressController));
    });
  }

  gone(): GoneFact | undefined {
    const key = `gone:${this.#subject.key}`;
    this.topics?.add(key);
    const fact = this.#inputs.graph.fact(key);
    return fact?.fact === 'gone' ? fact : undefined;
  }

  log(pod: Pod, request: LogRequest): LogFact | undefined {
    if (this.#inputs.onDemand) this.logRequests = [...(this.logRequests ?? []), { pod, ...request }];
    const key = logKey({ subject: pod.key, container: request.container, running: request.run === 'running' });
    this.topics?.add(key);
    const fact = this.#inputs.graph.fact(key);
    return fact?.fact === 'log' ? fact : undefined;
  }

  findReplicaLog(pod: Pod, fits: (log: PodLog) => boolean): PodLog | undefined {
    const [, topic] = logTopics(pod.key);
    this.topics?.add(topic);
    for (const log of this.#inputs.graph.logs(topic)) {
      const found = this.#withPod(log);
      if (found && fits(found)) return found;
    }
    return undefined;
  }

  logsComplainingOf(hosts: readonly string[]): PodLog[] {
    const [topic] = logTopics(objectKey(POD, this.#subject.namespace, ''));
    this.topics?.add(topic);
    return complainingOf(this.#inputs.graph.logs(topic), hosts).flatMap((log) => this.#withPod(log) ?? []);
  }

  callersAtHand({ namespace, name }: Resource<unknown>): Pod[] {
    const topic = callerTopic(namespace, name);
    this.topics?.add(topic);
    return this.#inputs.graph.callers(topic) as Pod[];
  }

  #withPod(log: LogFact): PodLog | undefined {
    this.topics?.add(log.subject);
    const pod = this.#inputs.graph.resource(log.subject) as Pod | undefined;
    return pod && { ...log, pod };
  }

  #view(onDemand: JudgeInputs['onDemand']): Context {
    const view = new RecordingContext({ ...this.#inputs, onDemand }, this.#subject, this.topics);
    view.hasPassed = (time: number): boolean => this.hasPassed(time);
    return view;
  }

  #resource(): Resource | undefined {
    return this.#inputs.graph.resource(this.#subject.key);
  }

  #ownerOf(dependent: Resource): Resource | undefined {
    const references = dependent.metadata.ownerReferences ?? [];
    const reference = references.find(({ controller }) => controller) ?? references[0];
    if (!reference?.kind || !reference.name) return undefined;
    const type = { group: groupOf(reference.apiVersion ?? ''), kind: reference.kind };
    this.get(type, reference.name, dependent.namespace ?? EVERYWHERE);
    return this.#inputs.graph.ownerNamedBy(dependent, reference);
  }

  #ask({ group, kind }: GroupKind, namespace = this.#subject.namespace): Scope {
    const isEverywhere = namespace === EVERYWHERE || builtInKind({ group, kind })?.namespaced === false;
    const scope = { group, kind, namespace: isEverywhere ? undefined : namespace };
    this.#inputs.onDemand?.(scope);
    return scope;
  }
}
