import { builtInKind } from '../graph/built-in-kinds.ts';
import type { KubeEvent } from '../graph/event.ts';
import { factKey } from '../graph/facts.ts';
import type { Graph } from '../graph/graph.ts';
import type { Judgement } from '../judge/judgement.ts';
import { byKey, compareText } from '../model/order.ts';
import type { Resource } from '../model/resource.ts';
import { formatTime } from '../model/time.ts';
import { type Fields, fieldsAt, isFields } from '../model/untrusted.ts';
import { RuleBook } from '../rules/rule-book.ts';
import { headerObject, SNAPSHOT_VERSION } from './header.ts';
import { publishedBody } from './published.ts';
import { redacted, redactedAnnotations, redactedText } from './redaction.ts';

export interface SnapshotOptions {
  context?: string;
  logs: boolean;
}

/** A snapshot may be replayed with other options, so it keeps what our own rules read. */
const OUR_RULES = new RuleBook();

/** Cleans the messages in an object. A termination message is the container's own text, and often the end of its log. */
function withSafeMessages(value: unknown, logs: boolean): unknown {
  if (Array.isArray(value)) return value.map((item) => withSafeMessages(item, logs));
  if (!isFields(value)) return value;
  const isLog = 'exitCode' in value && value.reason !== 'StartError';
  const entries = Object.entries(value).flatMap(([key, field]) => {
    if (key !== 'message' || typeof field !== 'string') return [[key, withSafeMessages(field, logs)]];
    return isLog && !logs ? [] : [[key, redactedText(field)]];
  });
  return Object.fromEntries(entries);
}

function savedObject(resource: Resource, logs: boolean): Fields {
  const { apiVersion, kind, namespace, name, metadata, body, whole, malformed } = resource;
  const isProjected = builtInKind(resource) !== undefined && whole === undefined;
  const { metadata: _, ...content } = whole ?? body;
  const published = isProjected ? publishedBody(body) : redacted(content, OUR_RULES.ruleFor(resource).keeps);
  const safe = fieldsAt(withSafeMessages(published, logs));
  if (whole) safe.derived = body.derived;
  // The field of the wrong type was dropped on reading. Without one in its place, the rest could replay as Healthy.
  if (isProjected && malformed) safe[malformed.replace(/\..*/, '')] = [[]];
  const annotations =
    metadata.annotations && (isProjected ? metadata.annotations : redactedAnnotations(metadata.annotations));
  return { apiVersion, kind, metadata: { name, namespace, ...metadata, annotations }, ...safe };
}

function savedEvent({ name, namespace, about, isWarning, reason, message, first, last, count }: KubeEvent): Fields {
  return {
    apiVersion: 'v1',
    kind: 'Event',
    metadata: { name, namespace },
    involvedObject: about,
    type: isWarning ? 'Warning' : 'Normal',
    reason,
    message: redactedText(message),
    firstTimestamp: first && formatTime(first),
    lastTimestamp: last && formatTime(last),
    count,
  };
}

/** The items of a snapshot: its header, then the objects and their events. */
export function* snapshotItems(
  graph: Graph,
  { judgements, now }: { judgements: Judgement[]; now: number },
  { context, logs }: SnapshotOptions,
): Generator<Fields> {
  const facts = [...graph.facts()].filter(({ fact }) => logs || fact !== 'log');
  yield headerObject({
    formatVersion: SNAPSHOT_VERSION,
    now: formatTime(now),
    context,
    targets: judgements.map(({ ref }) => ref),
    facts: facts.sort((a, b) => compareText(factKey(a), factKey(b))),
  });
  for (const resource of [...graph.resources()].sort(byKey)) {
    yield savedObject(resource, logs);
    yield* graph.eventsAbout(resource).map(savedEvent);
  }
}
