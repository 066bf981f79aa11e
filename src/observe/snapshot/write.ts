import { builtInKind } from '../../graph/built-in-kinds.ts';
import type { KubeEvent } from '../../graph/event.ts';
import { factKey } from '../../graph/facts.ts';
import type { Graph } from '../../graph/graph.ts';
import { byKey, compareText } from '../../model/order.ts';
import type { Resource } from '../../model/resource.ts';
import { formatTime } from '../../model/time.ts';
import { type Fields, fieldsAt, isFields } from '../../model/untrusted.ts';
import type { Checked } from '../check.ts';
import { headerObject, SNAPSHOT_VERSION } from './header.ts';
import { redacted, redactedAnnotations, withoutLogins } from './redaction.ts';

export interface SnapshotOptions {
  context?: string;
  logs: boolean;
}

/** A termination message is the container's own text, and often the end of its log. */
function withoutTerminationMessages(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutTerminationMessages);
  if (!isFields(value)) return value;
  const isLog = (key: string): boolean => key === 'message' && 'exitCode' in value && value.reason !== 'StartError';
  const kept = Object.entries(value).filter(([key]) => !isLog(key));
  return Object.fromEntries(kept.map(([key, field]) => [key, withoutTerminationMessages(field)]));
}

function savedObject(resource: Resource, logs: boolean): Fields {
  const { apiVersion, kind, namespace, name, metadata, body, whole } = resource;
  // A built-in kind was cut down to harmless fields as it was read.
  const isLean = builtInKind(resource) !== undefined && whole === undefined;
  const { metadata: _, ...content } = whole ?? body;
  const safe = isLean ? content : fieldsAt(redacted(content));
  const annotations =
    metadata.annotations && (isLean ? metadata.annotations : redactedAnnotations(metadata.annotations));
  const saved = { apiVersion, kind, metadata: { name, namespace, ...metadata, annotations }, ...safe };
  return logs || kind !== 'Pod' ? saved : fieldsAt(withoutTerminationMessages(saved));
}

function savedEvent({ name, namespace, about, isWarning, reason, message, first, last, count }: KubeEvent): Fields {
  return {
    apiVersion: 'v1',
    kind: 'Event',
    metadata: { name, namespace },
    involvedObject: about,
    type: isWarning ? 'Warning' : 'Normal',
    reason,
    message: withoutLogins(message),
    firstTimestamp: first && formatTime(first),
    lastTimestamp: last && formatTime(last),
    count,
  };
}

/** The items of a snapshot: its header, then the objects and their events. */
export function* snapshotItems(
  graph: Graph,
  { judgements, now }: Checked,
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
