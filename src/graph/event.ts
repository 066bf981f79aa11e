import { groupOf, objectKey } from '../model/ref.ts';
import { earliest, latest, timeOf } from '../model/time.ts';
import { at, type Fields, fieldsAt, numberAt, textAt } from '../model/untrusted.ts';
import { kindOf } from './kind.ts';

/** The core API, which the `view` role can read. It serves the events of `events.k8s.io` too. */
export const EVENT = kindOf('v1', 'Event');

/** An event from either Event API. */
export interface KubeEvent {
  key: string;
  name: string;
  namespace?: string;
  about: { kind: string; namespace?: string; name: string; uid?: string; fieldPath?: string };
  isWarning: boolean;
  reason: string;
  message: string;
  first?: number;
  last?: number;
  count: number;
}

export function isEvent(object: Fields): boolean {
  if (object.kind !== 'Event') return false;
  const group = groupOf(textAt(object, 'apiVersion') ?? '');
  return group === '' || group === 'events.k8s.io';
}

export function eventOf(object: Fields): KubeEvent | undefined {
  const about = { ...fieldsAt(object, 'involvedObject'), ...fieldsAt(object, 'regarding') };
  const [kind, aboutName] = [textAt(about, 'kind'), textAt(about, 'name')];
  if (kind === undefined || aboutName === undefined) return undefined;

  const time = (...path: string[]): number | undefined => timeOf(at(object, ...path));
  const created = time('metadata', 'creationTimestamp');
  const starts = [time('firstTimestamp'), time('deprecatedFirstTimestamp'), time('eventTime')];
  const ends = [time('lastTimestamp'), time('deprecatedLastTimestamp'), time('series', 'lastObservedTime')];
  const reason = textAt(object, 'reason') ?? '';
  const message = textAt(object, 'message') ?? textAt(object, 'note') ?? '';
  const name = textAt(object, 'metadata', 'name') ?? `${aboutName}.${reason}.${message}`;
  const namespace = textAt(object, 'metadata', 'namespace');
  return {
    key: objectKey(EVENT, namespace, name),
    name,
    namespace,
    about: {
      kind,
      namespace: textAt(about, 'namespace'),
      name: aboutName,
      uid: textAt(about, 'uid'),
      fieldPath: textAt(about, 'fieldPath'),
    },
    isWarning: object.type === 'Warning',
    reason,
    message,
    first: earliest([...starts, ...ends]) ?? created,
    last: latest([...starts, ...ends]) ?? created,
    count: numberAt(object, 'series', 'count') ?? numberAt(object, 'count') ?? numberAt(object, 'deprecatedCount') ?? 1,
  };
}
