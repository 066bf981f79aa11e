import { refKey } from '../model/ref.ts';
import type { Cause, Report, Verdict } from '../model/report.ts';
import { isFailure } from '../model/status.ts';

export interface Blocked {
  target: Verdict;
  /** The cause as this target has it. In a group of alike causes, each may be another object. */
  cause: Cause;
  /** From the target down to the last verdict that has this cause. */
  chain: Verdict[];
}

export interface CauseGroup {
  /** The first of the alike causes, which stands for them all. */
  cause: Cause;
  /** Each target once. The first is the one whose chain is shown. */
  blocked: Blocked[];
}

/** Equal for causes of one kind in one namespace with the same reason and message, such as a workload's pods. */
export function similarityKey({ namespace, kind, reason, message }: Cause): string {
  return JSON.stringify([namespace, kind, reason, message]);
}

/** Equal only for the same problem of the same object. */
export function causeKey(cause: Cause): string {
  return JSON.stringify([refKey(cause), cause.reason, cause.message]);
}

/**
 * Every root cause of the failed targets once, with the targets that it blocks, in order of first appearance.
 * A target that fails in two ways is in two groups. What is ignored is in none.
 */
export function groupByCause({ resources }: Pick<Report, 'resources'>, keyOf = similarityKey): CauseGroup[] {
  const groups = new Map<string, CauseGroup>();
  for (const target of resources) {
    for (const blocked of collectCauses(target)) {
      const key = keyOf(blocked.cause);
      const group = groups.get(key);
      if (group === undefined) groups.set(key, { cause: blocked.cause, blocked: [blocked] });
      else if (group.blocked.at(-1)?.target !== target) group.blocked.push(blocked);
    }
  }
  return [...groups.values()].map(ledByWorkload);
}

/** What runs the pods tells the story best: not the cause on its own, and not what only routes to it. */
function ledByWorkload(group: CauseGroup): CauseGroup {
  const lead = group.blocked.find(({ target, chain }) => chain.length > 1 && !/^(Service|Ingress)$/.test(target.kind));
  return lead ? { cause: lead.cause, blocked: [lead, ...group.blocked.filter((other) => other !== lead)] } : group;
}

function collectCauses(target: Verdict): Iterable<Blocked> {
  const found = new Map<string, Blocked>();
  const visited = new Set<Verdict>();

  function visit(verdict: Verdict, above: Verdict[]): void {
    if (verdict.ignored || !isFailure(verdict.status) || visited.has(verdict)) return;
    visited.add(verdict);
    const chain = [...above, verdict];
    const { cause } = verdict;
    if (cause !== undefined) {
      const key = causeKey(cause);
      const end = found.get(key)?.chain.at(-1);
      if (end === undefined || above.includes(end)) found.set(key, { target, cause, chain });
    }
    for (const child of verdict.children) visit(child, chain);
  }

  visit(target, []);
  return found.values();
}
