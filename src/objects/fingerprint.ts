/** Tells which fields differ between two versions of a spec, without keeping a value that could be a secret. */

import type { RevisionChange } from '../model/report.ts';
import { at, type Fields, fieldsAt, isFields, listAt, textAt } from '../model/untrusted.ts';
import { brief } from '../model/wording.ts';

/** Parts of a spec, each the JSON of a path and its value. Text that is not known to be harmless is only a checksum. */
export type Fingerprint = string[];

export type ChangedField = RevisionChange['fields'][number];

/** More than anyone reads. */
export const MOST_FIELDS = 50;

/** Text fields that name something or tell an amount. */
const SHOWN = new Set(
  `name image imagePullPolicy workingDir restartPolicy serviceAccountName priorityClassName runtimeClassName
  schedulerName nodeName dnsPolicy nameservers port targetPort protocol scheme path mountPath subPath secretName
  claimName storageClassName ingressClassName accessModes medium sizeLimit key operator effect topologyKey
  whenUnsatisfiable fieldPath type add drop schedule minAvailable maxUnavailable host`.split(/\s+/),
);
const SHOWN_MAPS = new Set(['labels', 'matchLabels', 'selector', 'nodeSelector', 'requests', 'limits']);

/** Whatever is below these is a user's own value, whatever its name or type. */
const VALUE_HOLDERS = new Set(
  'value args command data stringData binaryData annotations volumeAttributes options lifecycle httpHeaders'.split(' '),
);

const HIDDEN = '#';
const TEXT_IN_JSON = /"((?:[^"\\]|\\.)*)"/g;

/** 32 bits of FNV-1a. The salt keeps equal values in different fields from looking equal. */
function checksum(salt: string, value: unknown): string {
  const text = `${salt}=${typeof value === 'string' ? value : JSON.stringify(value)}`;
  let hash = 0x811c9dc5;
  for (let index = 0; index < text.length; index += 1) hash = Math.imul(hash ^ text.charCodeAt(index), 0x01000193);
  return HIDDEN + (hash >>> 0).toString(36);
}

/** `holder` is the field that holds `field`, or the name of the list item that does. */
function masked(value: unknown, field: string, holder: string, isInValue: boolean): unknown {
  const hides = isInValue || VALUE_HOLDERS.has(field);
  if (isFields(value)) {
    const inner = typeof value.name === 'string' && !hides ? `[${value.name}]` : field;
    const copy: Fields = {};
    for (const key in value) if ((value[key] ?? null) !== null) copy[key] = masked(value[key], key, inner, hides);
    return copy;
  }
  if (hides) return checksum(holder + field, value);
  if (Array.isArray(value)) return value.map((item) => masked(item, field, holder, false));
  if (typeof value !== 'string') return value;
  // A query may hold a token.
  const isShown = (SHOWN.has(field) || SHOWN_MAPS.has(holder)) && !value.includes('?');
  return isShown ? value : checksum(holder + field, value);
}

const MOST_SHARED = 4096;
const shared = new Map<string, string>();

/** The revisions of a workload differ in few parts, and share the rest. That keeps a large dump small. */
function part(path: string, value: unknown): string {
  const text = JSON.stringify([path, value]);
  const known = shared.get(text);
  if (known !== undefined) return known;
  if (shared.size >= MOST_SHARED) shared.clear();
  shared.set(text, text);
  return text;
}

export function fingerprintOfTemplate(template: unknown): Fingerprint {
  // `serviceAccount` only repeats `serviceAccountName`.
  const pod = { ...fieldsAt(template, 'spec'), containers: null, initContainers: null, serviceAccount: null };
  const { 'pod-template-hash': _, ...labels } = fieldsAt(template, 'metadata', 'labels');
  const metadata = { labels, annotations: at(template, 'metadata', 'annotations') ?? null };
  const containers = ['containers', 'initContainers'].flatMap((list) =>
    listAt(template, 'spec', list).flatMap((container) => {
      const { name, image, ...rest } = fieldsAt(container);
      const path = `spec.template.spec.${list}[${name}]`;
      return [part(path, masked({ image: image ?? null }, list, '', false)), part(path, masked(rest, list, '', false))];
    }),
  );
  return [
    ...containers,
    part('spec.template.spec', masked(pod, 'spec', '', false)),
    part('spec.template.metadata', masked(metadata, 'metadata', '', false)),
  ];
}

/** Its own labels are left out: a chart writes its version there. Nothing is known to be harmless in a custom kind. */
export function fingerprintOfManifest(
  { apiVersion: _, kind, metadata, ...body }: Fields,
  isCustom: boolean,
): Fingerprint {
  const content = { ...body, metadata: { annotations: at(metadata, 'annotations') ?? null } };
  return [JSON.stringify(['', masked(content, '', '', isCustom || kind === 'Secret')])];
}

/** A short value can be guessed from its checksum, so what is published has only a number for each. */
export function fingerprintPublisher(redact: (text: string) => string): (fingerprint: Fingerprint) => Fingerprint {
  const numbers = new Map<string, number>();
  const published = (_: string, text: string): string => {
    if (!text.startsWith(HIDDEN)) return `"${redact(text)}"`;
    if (!numbers.has(text)) numbers.set(text, numbers.size);
    return `"${HIDDEN}${numbers.get(text)}"`;
  };
  return (fingerprint) => fingerprint.map((json) => json.replace(TEXT_IN_JSON, published));
}

/** An item goes by its name, so that adding one does not change all that follow. */
function addItem(item: unknown, index: number, listPath: string, leaves: Map<string, string>): void {
  const key = textAt(item, 'mountPath') === undefined ? 'name' : 'mountPath';
  const { [key]: name, ...rest } = fieldsAt(item);
  const path = `${listPath}[${name ?? index}]`;
  const before = leaves.size;
  addLeaves(name === undefined ? item : rest, path, leaves);
  // A variable with no value, or a pull secret, is only a name.
  if (leaves.size === before && name !== undefined) leaves.set(path, HIDDEN);
}

function addLeaves(value: unknown, path: string, leaves: Map<string, string>): void {
  if (Array.isArray(value)) {
    for (const [index, item] of value.entries()) addItem(item, index, path, leaves);
  } else if (isFields(value)) {
    for (const [key, inner] of Object.entries(value)) addLeaves(inner, path === '' ? key : `${path}.${key}`, leaves);
  } else leaves.set(path, String(value));
}

/** A fingerprint may come from a snapshot, and so may be damaged. */
function leavesOf(parts: Fingerprint): Map<string, string> {
  const leaves = new Map<string, string>();
  for (const text of parts) {
    try {
      const [path, value] = JSON.parse(text) as unknown[];
      addLeaves(value, String(path), leaves);
    } catch {
      return new Map();
    }
  }
  return leaves;
}

export function changedFields(before: Fingerprint, after: Fingerprint): ChangedField[] {
  const [old, current] = [leavesOf(before), leavesOf(after)];
  const paths = [...new Set([...current.keys(), ...old.keys()])].filter((path) => old.get(path) !== current.get(path));
  return paths.map((path) => {
    const [from, to] = [old.get(path), current.get(path)];
    const field: ChangedField = { path: brief(path) };
    if (from?.startsWith(HIDDEN) || to?.startsWith(HIDDEN)) return field;
    if (from !== undefined) field.from = brief(from, 200);
    if (to !== undefined) field.to = brief(to, 200);
    return field;
  });
}
