/** What managedFields tells of the data of a ConfigMap or Secret. It names keys and holds no value. */

import { formatTime, timeOf } from '../../model/time.ts';
import { at, type Fields, fieldsAt, listAt, textAt } from '../../model/untrusted.ts';
import { derived } from '../kind.ts';

const DATA_FIELDS = ['data', 'binaryData', 'stringData'];

/** Labels and annotations that stay as they were made. */
const CONSTANT_MARK =
  /^(?:app|release|heritage|app\.kubernetes\.io\/(?:name|instance|component|part-of|managed-by)|meta\.helm\.sh\/release-name(?:space)?|kube-verdict\/release(?:-namespace)?|argocd\.argoproj\.io\/(?:instance|tracking-id)|kustomize\.toolkit\.fluxcd\.io\/name(?:space)?|kubectl\.kubernetes\.io\/last-applied-configuration)$/;

function owned(entry: unknown, ...path: string[]): string[] {
  const names = Object.keys(fieldsAt(entry, 'fieldsV1', ...path.map((field) => `f:${field}`)));
  return names.filter((name) => name.startsWith('f:')).map((name) => name.slice(2));
}

const ownedKeys = (entry: unknown): string[] => DATA_FIELDS.flatMap((field) => owned(entry, field));

/** An entry's time is that of its manager's last change to any of its fields. So it dates data only if it owns nothing else. */
function ownsOnlyData(entry: unknown): boolean {
  const marks = [...owned(entry, 'metadata', 'labels'), ...owned(entry, 'metadata', 'annotations')];
  return marks.every((mark) => CONSTANT_MARK.test(mark));
}

/** Each is a change to one or more of its `keys`, later than the object's creation. */
export const DATA_WRITES = derived([{ manager: 'text', time: 'text', keys: ['text'] }], (object) => {
  const created = timeOf(at(object, 'metadata', 'creationTimestamp')) ?? 0;
  const timeIn = (entry: unknown): number => timeOf(at(entry, 'time')) ?? 0;
  const writes = listAt(object, 'metadata', 'managedFields')
    .filter((entry) => timeIn(entry) > created && ownsOnlyData(entry))
    .map((entry) => ({ manager: textAt(entry, 'manager'), time: formatTime(timeIn(entry)), keys: ownedKeys(entry) }))
    .filter(({ keys }) => keys.length > 0);
  return writes.length > 0 ? writes : undefined;
});

function keysIn(secret: Fields): string[] | undefined {
  const written = DATA_FIELDS.flatMap((field) => Object.keys(fieldsAt(secret, field)));
  const keys = written.length > 0 ? written : listAt(secret, 'metadata', 'managedFields').flatMap(ownedKeys);
  return keys.length > 0 ? [...new Set(keys)] : undefined;
}

/** Absent where nothing shows them. */
export const SECRET_KEYS = derived(['text'], keysIn);
