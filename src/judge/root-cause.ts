import { groupOf, type Ref, refKey, refOf } from '../model/ref.ts';
import type { Cause, FixStep } from '../model/report.ts';
import type { Resource } from '../model/resource.ts';
import { ORDINARY_START } from '../model/root-causes.ts';
import { brief } from '../model/wording.ts';
import { findChange } from '../rules/changes/what-changed.ts';
import type { Advisory, ChangeFound, Finding } from '../rules/finding.ts';
import { fixLine, fixSteps, kubectlOn } from '../rules/fixes.ts';
import type { Reason } from '../rules/reasons.ts';
import type { Context } from '../rules/rule.ts';

/** The object at the end of an unhealthy object's chain: the cause of a failure, or what a delay waits for. */
export interface RootCause extends Omit<Cause, keyof Ref> {
  ref: Ref;
  /** The key of the object whose finding this is. Where that blames another, `ref` is the other. */
  key: string;
  reason: Reason;
  container?: string;
  isRetrying?: boolean;
  /** The one of its steps that undoes its change. */
  goBack?: FixStep;
}

const MOST_EVIDENCE = 9;

/** The kinds that come and go under a workload, and for a Job the only owner that makes it again and again. */
const REPLACEABLE: Record<string, (owner: Ref) => boolean> = {
  Pod: ({ kind }) => kind !== 'Node',
  ReplicaSet: () => true,
  ReplicationController: () => true,
  Job: ({ kind }) => kind === 'CronJob',
};

function findWorkload(subject: Ref | Resource, context: Context): Ref | undefined {
  if (!('metadata' in subject) || !Object.hasOwn(REPLACEABLE, subject.kind)) return undefined;
  const references = subject.metadata.ownerReferences ?? [];
  const { apiVersion, kind, name } = references.find(({ controller }) => controller) ?? references[0] ?? {};
  if (!apiVersion || !kind || !name) return undefined;
  const owner = refOf({ apiVersion, kind, namespace: subject.namespace, name });
  if (!REPLACEABLE[subject.kind]?.(owner)) return undefined;
  const above =
    kind === 'Pod'
      ? undefined
      : context.atHand().get({ apiVersion, group: groupOf(apiVersion), kind }, name, subject.namespace);
  const isAbove = above !== undefined && !(subject.kind !== 'Pod' && Object.hasOwn(REPLACEABLE, kind));
  return (isAbove ? findWorkload(above, context) : undefined) ?? owner;
}

export function buildRootCause(subject: Ref | Resource, finding: Finding | Advisory, context: Context): RootCause {
  const { ref, reason, message } = finding.blames ?? { ...finding, ref: subject };
  const fix = finding.fix ?? { text: 'Read its status and events', command: kubectlOn(context, 'describe', ref) };
  return {
    ref: refOf(ref),
    key: refKey(subject),
    reason,
    diagnosis: finding.diagnosis,
    message: brief(message),
    evidence: (finding.evidence ?? []).slice(0, MOST_EVIDENCE).map((line) => brief(line)),
    fix: fixLine(fix),
    steps: fixSteps(fix),
    workload: findWorkload(ref, context),
    confirmed: finding.confirmed,
    container: 'state' in finding ? finding.container : undefined,
    isRetrying: 'state' in finding ? finding.isRetrying : undefined,
  };
}

/** Going back is the last step, as the first says what is wrong. */
export function withChange(root: RootCause, found: ChangeFound | undefined): RootCause {
  if (!found) return root;
  const { change, step } = found;
  const own = root.steps.filter((one) => one !== root.goBack);
  const isNew = step !== undefined && !own.some(({ command }) => command !== undefined && command === step.command);
  const steps = isNew ? [...own, step] : own;
  return { ...root, change, steps, fix: fixLine(steps), goBack: isNew ? step : undefined };
}

/** An ordinary start asks for no earlier revision. `limit` is when the delay becomes a failure. */
export function withOwnChange(
  root: RootCause,
  { resource, finding, since, limit }: { resource: Resource; finding: Finding; since?: number; limit?: number },
  context: Context,
): RootCause {
  const workload = root.workload ?? root.ref;
  const isOwnFault =
    refKey(root.ref) === resource.key || refKey(root.ref) === refKey(findWorkload(resource, context) ?? resource);
  if (!isOwnFault || finding.isRetrying || resource.metadata.deletionTimestamp) return root;
  const isFault =
    /^(?:failed|blocked|struggling)$/.test(finding.state) || finding.diagnosis !== undefined || finding.expired;
  const isLate =
    finding.state === 'slow' && context.hasPassed(Math.min((since ?? Infinity) + ORDINARY_START, limit ?? Infinity));
  return isFault || isLate ? withChange(root, findChange(resource, workload, context.ifAllowed())) : root;
}

/** Every verdict above a root cause has it. */
const causes = new WeakMap<RootCause, Cause>();

/** As a report has it: without the fields that are not set. */
export function toCause(root: RootCause): Cause {
  const known = causes.get(root);
  if (known) return known;
  const { ref, key, container, isRetrying, goBack, ...fields } = root;
  const present = Object.entries(fields).filter(([, value]) => value !== undefined);
  const cause = { ...ref, ...(Object.fromEntries(present) as typeof fields) };
  causes.set(root, cause);
  return cause;
}
