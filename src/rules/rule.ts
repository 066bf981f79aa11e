import type { KubeEvent } from '../graph/event.ts';
import type { CertificateFact, ChangeFact, LogFact, PortFact, ProbeFact } from '../graph/facts.ts';
import type { Kind } from '../graph/kind.ts';
import type { IngressController } from '../graph/kinds/ingress-controller.ts';
import type { Pod } from '../graph/kinds/pods.ts';
import type { PodLabelIndex } from '../graph/pod-label-index.ts';
import type { GroupKind } from '../model/ref.ts';
import type { Resource } from '../model/resource.ts';
import type { LabelSelector } from '../model/selector.ts';
import type { Fields } from '../model/untrusted.ts';
import type { Finding } from './finding.ts';
import type { Settings } from './settings.ts';

/** In place of a namespace: all of them. */
export const EVERYWHERE = '*';

/** One run of a container. */
export interface LogRequest {
  container: string;
  /** `previous` is the run before the last restart. */
  run: 'running' | 'ended' | 'previous';
  /** Tells this run from the others, so that each is fetched once. */
  startedAt: string | undefined;
}

export interface PortRequest extends Pick<PortFact, 'fact' | 'subject' | 'version' | 'port'> {
  pod: Pod;
  /** A guess, by which the probe picks the protocol that the server does not speak. */
  speaksTls: boolean;
}

export interface CertificateRequest extends Pick<CertificateFact, 'fact' | 'subject' | 'version'> {
  namespace: string | undefined;
  name: string;
}

export type ProbeRequest = PortRequest | CertificateRequest;

export type ControllerWorkload = Resource<{ derived?: { controller?: IngressController } }>;

export interface PodLog extends LogFact {
  pod: Pod;
}

/**
 * Everything that a rule may read. Every question is recorded: on a live cluster it makes Verdict list that kind,
 * and a change to its answer re-judges the object. A namespace defaults to the object's own.
 */
export interface Context {
  readonly settings: Settings;
  /** The time of judging. Compare with `hasPassed` instead wherever you can: it tells the judge when to look again. */
  readonly now: number;
  hasPassed(time: number): boolean;
  get<Body>(kind: Kind<Body>, name: string, namespace?: string): Resource<Body> | undefined;
  /** To search them, use src/rules/look-ups.ts, which does not read them all for each object. */
  all<Body>(kind: Kind<Body>, namespace?: string): Resource<Body>[];
  select<Body>(kind: Kind<Body>, selector: LabelSelector, namespace?: string): Resource<Body>[];
  /**
   * Shares work between the objects that ask the same of one kind, which would otherwise cost their product.
   * `compute` may read nothing but that kind in that namespace, and what `key` holds.
   */
  memo<Result>(kind: GroupKind, key: string, namespace: string | undefined, compute: () => Result): Result;
  /** The labels of pods, or of the pod templates of a kind of workload. Unlike with `all`, no status re-judges the object. */
  podLabels(kind: GroupKind, namespace?: string): Pick<PodLabelIndex, 'matching' | 'withValues' | 'nearValue'>;
  /** Whether the kind was really listed there. If not, finding none proves nothing. */
  isListed(kind: GroupKind, namespace?: string): boolean;
  /** What the object, or another, owns of one kind. The kind `*` stands for every kind of its group. */
  owned<Body>(kind: Kind<Body>, owner?: Resource<unknown>): Resource<Body>[];
  /** What the object owns of any kind that is already loaded. It fetches nothing. */
  ownedAtHand(): Resource[];
  /** The chain of owners that can be seen, nearest first. */
  owners(of?: Resource): Resource[];
  /** The objects that are meant to make the named one, by the `produces` of their rules. */
  producersOf(kind: GroupKind, name: string, namespace?: string): Resource[];
  /** Oldest first. Ask only when something is wrong: events are many. */
  events(about?: Resource): KubeEvent[];
  /** Asks for a log, which on a live cluster is fetched after judging. Undefined until then. */
  log(pod: Pod, request: LogRequest): LogFact | undefined;
  /** The first log at hand, of a pod or its replicas, that `fits`. */
  findReplicaLog(pod: Pod, fits: (log: PodLog) => boolean): PodLog | undefined;
  /** The logs at hand in the namespace that failed to reach one of these: an IP address, or the first label of a host. */
  logsComplainingOf(hosts: readonly string[]): PodLog[];
  /** The pods at hand whose env or arguments name a host that may be this Service. */
  callersAtHand(service: Resource<unknown>): Pod[];
  /** The same questions, answered only from what is already in the graph. They cost no request. */
  atHand(): Context;
  /** The same questions, for what no status rests on. A kind that cannot be listed is then unseen, with no warning. */
  ifAllowed(): Context;
  /** For a Helm release, which on a live cluster has this only once it is in trouble. */
  change(): ChangeFact | undefined;
  probe(): ProbeFact | undefined;
  /** Asks for a probe, which with probing on is made after judging. Undefined until then. */
  probed(request: PortRequest): PortFact | undefined;
  probed(request: CertificateRequest): CertificateFact | undefined;
  /** The Deployments and DaemonSets that carry the traffic of Ingresses or routes. No other's change re-judges the object. */
  ingressControllers(namespace?: string): ControllerWorkload[];
}

export interface Rule<Body = Fields> {
  /** Shown in each verdict that it gives. */
  name: string;
  /** The kinds that it judges. The kind `*` is every kind of the group; the group `*.example.io` has subgroups. */
  kinds: readonly (Kind<Body> | GroupKind)[];
  read(resource: Resource<Body>, context: Context): Finding;
  /** The deadline in the object's own fields, which what it owns inherits. */
  budget?(resource: Resource<Body>): number | undefined;
  /** It explains the object's deletion itself. Otherwise the finalizers do. */
  readsDeletion?: boolean;
  /** What its objects make in their own namespace: a Certificate's Secret. They explain why that is missing. */
  produces?: { kind: GroupKind; namedBy(resource: Resource<Body>): (string | undefined)[] };
  /** What it reads that would otherwise be dropped, because it could be secret. */
  keeps?: {
    /** Annotations of built-in kinds, by their exact keys. */
    annotations?: readonly string[];
  };
}

/** Rules that a user supplies. They go ahead of ours. */
export interface UserRules {
  /** Each rule's name, and the kinds that it is written for, which may be a glob. */
  listed: readonly { name: string; kind: GroupKind }[];
  /** `ours` is the rule that would judge the kind otherwise. */
  ruleFor(type: GroupKind, ours: Rule): Rule | undefined;
}
