import { SetIndex } from '../graph/set-index.ts';
import { byKey } from '../model/order.ts';
import { type Ref, refKey } from '../model/ref.ts';
import type { LinkRole } from '../rules/finding.ts';
import { type Clock, combine } from './combine.ts';
import { forEachComponent } from './components.ts';
import { type Evaluation, evaluateAbsent, evaluatePresent } from './evaluation.ts';
import type { Judgement } from './judgement.ts';
import { type Linked, mostToBlame } from './links-by-role.ts';
import type { JudgeInputs } from './recording-context.ts';

interface JudgeNode {
  key: string;
  ref: Ref;
  evaluation?: Evaluation;
  judgement?: Judgement;
}

const keyOf = (ref: Ref): string => ('key' in ref && typeof ref.key === 'string' ? ref.key : refKey(ref));

const carriesFailure = ({ role }: { role: LinkRole }): boolean =>
  role === 'needs' || role === 'member' || role === 'watches';

/**
 * Judges objects on demand and remembers the results. With `onDemand` it follows the graph: a change forgets only the
 * judgements that rested on it.
 */
export class Judge {
  readonly #inputs: JudgeInputs;
  readonly #nodes = new Map<string, JudgeNode>();
  readonly #readers = new SetIndex<JudgeNode>();
  readonly #parents = new SetIndex<JudgeNode>();
  /** The nodes that time alone will change, and when. */
  readonly #timers = new Map<JudgeNode, number>();
  readonly #stopFollowing: (() => void) | undefined;
  /** The earliest of `#timers`, or undefined after that one was dropped. It spares each change a scan of them all. */
  #firstTimer: number | undefined = Infinity;
  #outdated = new Set<string>();

  constructor(inputs: JudgeInputs) {
    this.#inputs = { ...inputs };
    if (!inputs.onDemand) return;
    this.#stopFollowing = inputs.graph.onChange((topics) => {
      for (const topic of topics) for (const node of [...this.#readers.get(topic)]) this.#forget(node);
    });
  }

  close(): void {
    this.#stopFollowing?.();
  }

  get now(): number {
    return this.#inputs.now;
  }

  /** The same object comes back for as long as nothing that it rests on has changed. */
  of(ref: Ref): Judgement {
    const node = this.#nodeFor(ref);
    if (!node.judgement) {
      forEachComponent(
        node,
        (from) => this.#unjudgedLinks(from),
        ({ judgement }) => judgement !== undefined,
        (members) => this.#judgeTogether(members),
      );
    }
    return node.judgement as Judgement;
  }

  advanceTo(now: number): void {
    this.#inputs.now = now;
    if (now < this.nextChange()) return;
    for (const [node, time] of this.#timers) if (time <= now) this.#forget(node);
  }

  /** The first time at which time alone could change a judgement made so far, or Infinity. */
  nextChange(): number {
    if (this.#firstTimer !== undefined) return this.#firstTimer;
    let first = Infinity;
    for (const time of this.#timers.values()) first = Math.min(first, time);
    this.#firstTimer = first;
    return first;
  }

  /** The keys of the objects whose judgements were forgotten since the last call. */
  takeOutdated(): Set<string> {
    const outdated = this.#outdated;
    this.#outdated = new Set();
    return outdated;
  }

  /** Most objects link to nothing, and are judged on the spot. */
  #unjudgedLinks(from: JudgeNode): JudgeNode[] {
    const unjudged: JudgeNode[] = [];
    for (const { to } of this.#evaluate(from).links) {
      const node = this.#nodeFor(to);
      if (node.judgement) continue;
      if (this.#evaluate(node).links.length === 0) this.#store(node, this.#combine(node, []));
      else unjudged.push(node);
    }
    return unjudged;
  }

  #nodeFor(ref: Ref): JudgeNode {
    const key = keyOf(ref);
    let node = this.#nodes.get(key);
    if (!node) {
      node = { key, ref, evaluation: undefined, judgement: undefined };
      this.#nodes.set(key, node);
    }
    return node;
  }

  #evaluate(node: JudgeNode): Evaluation {
    if (node.evaluation) return node.evaluation;
    const resource = this.#inputs.graph.resource(node.key);
    const evaluation = resource ? evaluatePresent(resource, this.#inputs) : evaluateAbsent(node.ref, this.#inputs);
    node.evaluation = evaluation;
    if (evaluation.topics) {
      for (const topic of evaluation.topics) this.#readers.add(topic, node);
      for (const { to } of evaluation.links) this.#parents.add(keyOf(to), node);
    }
    return evaluation;
  }

  /**
   * The members of a cycle cannot wait for each other. Each is first judged without the others, and then against those
   * first judgements, the worst of them included, so that the result does not depend on where judging began.
   */
  #judgeTogether(members: JudgeNode[]): void {
    const [only] = members;
    if (only && members.length === 1) {
      this.#store(only, this.#combine(only, this.#judgedLinks(only)));
      return;
    }
    members.sort(byKey);
    const alone = new Map(members.map((node) => [node.key, this.#combine(node, this.#judgedLinks(node))]));
    const carried = members.flatMap((node) => this.#evaluate(node).links.filter(carriesFailure));
    const worst = mostToBlame(
      carried.flatMap(({ to }) => alone.get(keyOf(to)) ?? []).filter(({ ignored }) => !ignored),
    );
    const judgements = members.map((node) => {
      const links = this.#judgedLinks(node, alone);
      const peer = links.find((link) => carriesFailure(link) && alone.has(link.judgement.key));
      const far = peer && worst && worst.key !== node.key ? [{ judgement: worst, role: peer.role }] : [];
      return this.#combine(node, [...links, ...far]);
    });
    for (const [index, node] of members.entries()) this.#store(node, judgements[index]);
  }

  #store(node: JudgeNode, judgement: Judgement | undefined): void {
    node.judgement = judgement;
    // Only a graph that changes needs the evaluation again.
    if (!this.#inputs.onDemand) node.evaluation = undefined;
  }

  #judgedLinks(node: JudgeNode, peers?: ReadonlyMap<string, Judgement>): Linked[] {
    const links: Linked[] = [];
    for (const { to, role } of this.#evaluate(node).links) {
      const key = keyOf(to);
      const judgement = peers?.get(key) ?? this.#nodes.get(key)?.judgement;
      if (judgement && key !== node.key) links.push({ judgement, role });
    }
    return links;
  }

  #combine(node: JudgeNode, links: Linked[]): Judgement {
    const evaluation = this.#evaluate(node);
    const { now, settings } = this.#inputs;
    let changesAt = Math.min(evaluation.changesAt, this.#timers.get(node) ?? Infinity);
    const clock: Clock = {
      grace: settings.grace,
      hasPassed(time: number): boolean {
        if (time > now) changesAt = Math.min(changesAt, time);
        return time <= now;
      },
    };
    const judgement = combine(evaluation, links, clock);
    if (changesAt < Infinity) this.#timers.set(node, changesAt);
    if (this.#firstTimer !== undefined) this.#firstTimer = Math.min(this.#firstTimer, changesAt);
    return judgement;
  }

  /** Drops a node, and the judgements of all that link to it. Their evaluations still hold. */
  #forget(node: JudgeNode): void {
    for (const topic of node.evaluation?.topics ?? []) this.#readers.delete(topic, node);
    for (const { to } of node.evaluation?.links ?? []) this.#parents.delete(keyOf(to), node);
    this.#nodes.delete(node.key);
    if (this.#timers.get(node) === this.#firstTimer) this.#firstTimer = undefined;
    this.#timers.delete(node);
    const pending = [node];
    for (let next = pending.pop(); next; next = pending.pop()) {
      if (!next.judgement) continue;
      next.judgement = undefined;
      this.#outdated.add(next.key);
      for (const parent of this.#parents.get(next.key)) pending.push(parent);
    }
    for (const { to } of node.evaluation?.links ?? []) this.#forgetIfStray(keyOf(to));
  }

  /** An object that is not there will never be deleted, so its node must go with the last link to it. */
  #forgetIfStray(key: string): void {
    const node = this.#nodes.get(key);
    if (node && this.#parents.get(key).size === 0 && !this.#inputs.graph.resource(key)) this.#forget(node);
  }
}
