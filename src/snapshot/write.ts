import { builtInKind } from '../graph/built-in-kinds.ts';
import type { KubeEvent } from '../graph/event.ts';
import { factKey } from '../graph/facts.ts';
import { isRecordKind } from '../graph/record-kinds.ts';
import type { Judgement } from '../judge/judgement.ts';
import type { JudgeInputs } from '../judge/recording-context.ts';
import { byKey, compareText } from '../model/order.ts';
import { MASK } from '../model/redact.ts';
import type { Resource } from '../model/resource.ts';
import { formatTime } from '../model/time.ts';
import { at, type Fields, fieldsAt, isFields, textsAt } from '../model/untrusted.ts';
import { fingerprintPublisher } from '../objects/fingerprint.ts';
import type { Mask } from '../objects/mask.ts';
import { headerObject, SNAPSHOT_VERSION } from './header.ts';
import { NeededFields } from './needed.ts';
import { publishedBody } from './published.ts';

export interface SnapshotOptions {
  context?: string;
  logs: boolean;
}

/** Fields by which objects find each other, which must stay as they are. */
const IDENTIFIER = /^(name|namespace|\w+Name)$/;
const MESSAGE = /(message|error|description)$/i;
/** How the kubelet quotes a hook that failed, and the runtime a probe that timed out. */
const QUOTED_COMMAND =
  /(lifecycle hook \(|command ").{1,4000}?(?=\) for Container|" timed out)|(?<=command ').{1,4000}?(?=' exited with)/gs;
const QUOTED_VALUES = /\b(env|args|command|data|stringData|values|parameters|last-applied-configuration)\\*"?:/i;
/** How Argo CD quotes the values that it gave to Helm. */
const HELM_VALUE = /(--set(?:-\w{1,10})? [^\s=]{1,200}=)[^\s`]+/g;

/** The API server and kubectl quote whole pod templates and patches in their errors. */
function withoutQuotedObject(text: string): string {
  const start = text.indexOf('{');
  if (start < 0 || !QUOTED_VALUES.test(text.slice(start))) return text;
  // A message that was cut short has no closing brace.
  const end = text.lastIndexOf('}');
  const isWhole = text.split('{').length === text.split('}').length;
  return `${text.slice(0, start)}{…}${isWhole ? text.slice(end + 1) : ''}`;
}

/** A snapshot is made to be shared, so its messages also lose the commands and objects that they quote. */
function savedMessage(text: string, mask: Mask): string {
  return withoutQuotedObject(mask.text(text)).replace(QUOTED_COMMAND, '$1…').replace(HELM_VALUE, '$1…');
}

/** Redacts all the text in an object. A termination message is the container's own text, and often the end of its log. */
function withSafeText(value: unknown, mask: Mask, logs: boolean): unknown {
  if (typeof value === 'string') return mask.text(value);
  if (Array.isArray(value)) return value.map((item) => withSafeText(item, mask, logs));
  if (!isFields(value) || value instanceof Date) return value;
  const isLog = 'exitCode' in value && value.reason !== 'StartError';
  const entries = Object.entries(value).flatMap(([key, field]) => {
    if (typeof field === 'string' && IDENTIFIER.test(key)) return [[key, field]];
    if (typeof field !== 'string' || !MESSAGE.test(key)) return [[key, withSafeText(field, mask, logs)]];
    return isLog && !logs ? [] : [[key, savedMessage(field, mask)]];
  });
  return Object.fromEntries(entries);
}

/** A built-in kind that a user's rule judges holds both what that rule needs and what ours read. */
function merged(needed: unknown, published: unknown): unknown {
  if (Array.isArray(needed) && Array.isArray(published))
    return needed.map((item, index) => merged(item, published[index]));
  if (!isFields(needed) || !isFields(published)) return needed === MASK ? (published ?? MASK) : (needed ?? published);
  return Object.fromEntries(
    Object.keys({ ...needed, ...published }).map((key) => [key, merged(needed[key], published[key])]),
  );
}

/** Releases are left out: they are Verdict's own summaries, which hold no values. */
function isHeldWhole(resource: Resource): boolean {
  return resource.whole !== undefined || (builtInKind(resource) === undefined && !isRecordKind(resource));
}

function savedObject(resource: Resource, needed: NeededFields, mask: Mask, logs: boolean): Fields {
  const { apiVersion, kind, namespace, name, metadata, body, malformed } = resource;
  const published = builtInKind(resource) && publishedBody(body);
  const content = fieldsAt(isHeldWhole(resource) ? merged(needed.of(resource), published) : (published ?? body));
  const {
    apiVersion: _version,
    kind: _kind,
    metadata: _metadata,
    ...safe
  } = fieldsAt(withSafeText(content, mask, logs));
  // The field of the wrong type was dropped on reading. Without one in its place, the rest could replay as Healthy.
  if (malformed) safe[malformed.replace(/\..*/, '')] = [[]];
  const kept = isHeldWhole(resource) ? at(content, 'metadata', 'annotations') : metadata.annotations;
  const annotations = withSafeText(merged(kept, published && metadata.annotations), mask, logs);
  return { apiVersion, kind, metadata: { name, namespace, ...metadata, annotations }, ...safe };
}

function savedEvent(
  { name, namespace, about, isWarning, reason, message, first, last, count }: KubeEvent,
  mask: Mask,
): Fields {
  return {
    apiVersion: 'v1',
    kind: 'Event',
    metadata: { name, namespace },
    involvedObject: about,
    type: isWarning ? 'Warning' : 'Normal',
    reason,
    message: savedMessage(message, mask),
    firstTimestamp: first && formatTime(first),
    lastTimestamp: last && formatTime(last),
    count,
  };
}

/** The items of a snapshot: its header, then the objects and their events. */
export function* snapshotItems(
  { judgements, ...inputs }: JudgeInputs & { judgements: Judgement[] },
  { context, logs }: SnapshotOptions,
): Generator<Fields> {
  const { graph, now } = inputs;
  const { mask } = graph;
  const needed = new NeededFields(inputs, isHeldWhole);
  const facts = [...graph.facts()].filter(({ fact }) => logs || fact !== 'log').map((fact) => mask.texts(fact));
  yield headerObject({
    formatVersion: SNAPSHOT_VERSION,
    now: formatTime(now),
    context,
    targets: judgements.map(({ ref }) => ref),
    facts: facts.sort((a, b) => compareText(factKey(a), factKey(b))),
  });
  const publish = fingerprintPublisher((text) => mask.text(text));
  for (const resource of [...graph.resources()].sort(byKey)) {
    const saved = savedObject(resource, needed, mask, logs);
    const fingerprint = builtInKind(resource) ? textsAt(resource.body, 'derived', 'fingerprint') : [];
    if (fingerprint.length > 0) saved.derived = { ...fieldsAt(saved.derived), fingerprint: publish(fingerprint) };
    yield saved;
    yield* graph.eventsAbout(resource).map((event) => savedEvent(event, mask));
  }
}
