import { isRecordKind } from '../graph/record-kinds.ts';
import { messageOf } from '../model/errors.ts';
import { groupKindOf, type Ref, refKey, refOf } from '../model/ref.ts';
import type { Resource } from '../model/resource.ts';
import { parseDeadline } from '../model/time.ts';
import { advisoriesOf } from '../rules/advisories/index.ts';
import { readDeletion } from '../rules/deletion.ts';
import { type Finding, type Link, withNotes } from '../rules/finding.ts';
import type { Rule } from '../rules/rule.ts';
import { type Matchable, overrideFor } from '../rules/settings.ts';
import { editedAt } from '../rules/timestamps.ts';
import type { Judgement } from './judgement.ts';
import { DEADLINE_ANNOTATION, type TimeLimit, timeLimitFor } from './patience.ts';
import { type JudgeInputs, RecordingContext } from './recording-context.ts';
import type { RootCause } from './root-cause.ts';
import { buildRootCause, withOwnChange } from './root-cause.ts';
import { awaitedRevision, heldToRevision } from './synced-revision.ts';

/** All that is known of one object before its links are judged. */
export interface Evaluation {
  ref: Ref;
  key: string;
  rule: string;
  finding: Finding;
  absence?: Judgement['absence'];
  /** Present unless the finding is working or suspended. */
  timeLimit?: TimeLimit;
  root?: RootCause;
  advisories?: RootCause[];
  logRequests?: Judgement['logRequests'];
  probeRequests?: Judgement['probeRequests'];
  /** When the object last changed, which is when the wait for a missing link began. */
  editedAt?: number;
  /** Whether the user ignored the whole object, or only this finding. With `never`, not even an ignored link excuses it. */
  ignore?: 'object' | 'finding' | 'never';
  links: Link[];
  topics?: ReadonlySet<string>;
  changesAt: number;
}

/** For a Job that was seen to end, and that its `ttlSecondsAfterFinished` has since removed. */
function readRemovedJob(context: RecordingContext): Finding | undefined {
  const result = context.gone()?.jobResult;
  if (result === undefined) return undefined;
  if (result === 'succeeded')
    return { state: 'working', reason: 'Completed', message: 'Finished successfully, and was then removed' };
  const fix = 'Raise its ttlSecondsAfterFinished and run it again, so that its logs can be read';
  return { state: 'failed', reason: 'JobFailed', message: 'Failed, and was then removed with its pods', fix };
}

function runRule(resource: Resource, rule: Rule, context: RecordingContext): Finding {
  if (resource.malformed) {
    return {
      state: 'unknown',
      reason: 'MalformedStatus',
      message: `Its field ${resource.malformed} has the wrong type`,
    };
  }
  try {
    if (resource.metadata.deletionTimestamp === undefined || rule.readsDeletion) return rule.read(resource, context);
    return readRemovedJob(context) ?? readDeletion(resource, context);
  } catch (error) {
    return { state: 'unknown', reason: 'RuleFailed', message: `Rule ${rule.name} failed: ${messageOf(error)}` };
  }
}

function ignoreSettingFor(
  resource: Matchable,
  { reason }: Pick<Finding, 'reason'>,
  { settings }: JudgeInputs,
): Evaluation['ignore'] {
  const annotations = resource.metadata.annotations;
  const annotated = annotations?.['kube-verdict/ignore'] ?? annotations?.['argocd.argoproj.io/ignore-healthcheck'];
  if (annotated !== undefined) return annotated === 'true' ? 'object' : undefined;
  const override = overrideFor('ignore', settings, resource, reason);
  if (!override?.ignore) return undefined;
  return override.match.reason === undefined ? 'object' : 'finding';
}

function withAnnotationNotes(finding: Finding, { metadata }: Resource): Finding {
  const deadline = metadata.annotations?.[DEADLINE_ANNOTATION];
  if (deadline === undefined || parseDeadline(deadline) !== undefined) return finding;
  const note = `The annotation ${DEADLINE_ANNOTATION} is not used: "${deadline}" is neither a duration such as 30m nor "none"`;
  return withNotes(finding, [note]);
}

export function evaluatePresent(resource: Resource, inputs: JudgeInputs): Evaluation {
  const { key } = resource;
  const ref = refOf(resource);
  const context = new RecordingContext(inputs, resource);
  const rule = inputs.rules.ruleFor(resource);
  const revision = awaitedRevision(ref, inputs);
  const read = withAnnotationNotes(runRule(resource, rule, context), resource);
  const finding = heldToRevision(inputs.graph.mask.texts(read), revision);
  // Looking a link up asks for its kind, and finds a cluster-scoped object that was named with a namespace.
  const links = (finding.links ?? []).map(({ to, role }) => {
    const isResolved = 'key' in to;
    return { to: isResolved ? to : (context.get(groupKindOf(to), to.name, to.namespace) ?? to), role };
  });
  const isSettled = finding.state === 'working' || finding.state === 'suspended';
  const timeLimit = isSettled ? undefined : timeLimitFor({ resource, finding: { ...finding, links }, context, inputs });
  const root = isSettled ? undefined : buildRootCause(resource, finding, context);
  // Before the questions for advisories and changes, which must have no part in what is ignored.
  const ignore = revision
    ? 'never'
    : (ignoreSettingFor(resource, finding, inputs) ??
      inputs.ignorePolicy?.({ key, resource, finding, asked: context.topics }));
  const advisories = [...(finding.advisories ?? []), ...advisoriesOf(resource, finding, context)]
    .filter((advisory) => !ignoreSettingFor(resource, advisory, inputs))
    .map((advisory) => buildRootCause(resource, advisory, context.ifAllowed()));
  return {
    ref,
    key,
    rule: rule.name,
    finding,
    timeLimit,
    root: root && withOwnChange(root, { resource, finding, ...timeLimit }, context),
    advisories: advisories.length > 0 ? advisories : undefined,
    editedAt: links.length > 0 ? editedAt(resource) : undefined,
    ignore,
    logRequests: context.logRequests,
    probeRequests: context.probeRequests,
    links,
    topics: context.topics,
    changesAt: context.changesAt,
  };
}

function readAbsence(ref: Ref, isProven: boolean): Finding {
  if (!isProven)
    return { state: 'unknown', reason: 'NotSeen', message: 'Could not be seen, so it may or may not exist' };
  const fix = isRecordKind(groupKindOf(ref))
    ? `Install release ${ref.name}, or correct the name or namespace`
    : `Create ${ref.kind} ${ref.name}, or deploy again what should have made it`;
  return { state: 'blocked', reason: 'NotFound', message: 'Does not exist', fix };
}

export function evaluateAbsent(target: Ref, inputs: JudgeInputs): Evaluation {
  const ref = refOf(target);
  const key = refKey(ref);
  const type = groupKindOf(ref);
  const context = new RecordingContext(inputs, { key, namespace: ref.namespace });
  const absence = context.isListed(type) || context.gone() ? 'proven' : 'unseen';
  const removedJob = readRemovedJob(context);
  const finding = removedJob ?? readAbsence(ref, absence === 'proven');
  const ignore =
    ignoreSettingFor({ ...ref, ...type, metadata: {} }, finding, inputs) ?? inputs.ignorePolicy?.({ key, finding });
  return {
    ref,
    key,
    rule: 'presence',
    finding,
    absence: removedJob ? undefined : absence,
    timeLimit: finding.state === 'failed' ? { since: undefined, limit: -Infinity, patience: 'blocked' } : undefined,
    root: finding.state === 'working' ? undefined : buildRootCause(ref, finding, context),
    ignore: awaitedRevision(ref, inputs) ? 'never' : ignore,
    links: [],
    topics: context.topics,
    changesAt: Infinity,
  };
}
