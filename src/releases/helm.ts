/** Helm 3's and Helm 4's release records. docs/reference/wait.md says what is read from them. */

import { gunzip, isGzip } from '../files/bytes/gzip.ts';
import { HELM_RELEASE } from '../graph/record-kinds.ts';
import { InputError } from '../model/errors.ts';
import { maxBy } from '../model/order.ts';
import { type Ref, refOf } from '../model/ref.ts';
import { latest, SECOND, timeOf } from '../model/time.ts';
import { at, type Fields, fieldsAt, isFields, listAt, numberAt, textAt, textsAt } from '../model/untrusted.ts';
import { brief } from '../model/wording.ts';
import { unwrapList } from '../objects/lists.ts';
import { isMemberOf } from '../objects/managed-by.ts';
import { parseYaml } from '../syntax/yaml.ts';
import type { RecordFormat } from './record-format.ts';

interface Member extends Ref {
  /** A Job that removes itself once it has finished. */
  expires?: true;
}

interface Hook extends Ref {
  isTest?: true;
  /** Of its run for this revision, if it has had one. */
  phase?: string;
}

interface Revision {
  revision: number;
  state: string;
  description?: string;
  startedAt?: string;
  /** When its Secret was created and last written. Helm's label `modifiedAt` may be inherited from the revision before. */
  written?: { first?: number; last?: number };
  members?: Member[];
  hooks?: Hook[];
  damage?: string;
}

const MAX_UNPACKED_MIB = 64;
/** Helm records no difference between its own rollback and a person's, but its own follows the failure at once. */
const AT_ONCE = 10 * SECOND;

/** Helm writes base64, and a Secret's data is base64 once more. */
function unpack(data: string, storage: string): unknown {
  const bytes = Buffer.from(storage === 'Secret' ? Buffer.from(data, 'base64').toString('latin1') : data, 'base64');
  return JSON.parse((isGzip(bytes) ? gunzip(bytes, MAX_UNPACKED_MIB << 20, 'release') : bytes).toString());
}

function membersIn(manifest: string | undefined, namespace: string | undefined): Member[] {
  const objects = parseYaml(manifest ?? '', 'manifest').flatMap(unwrapList);
  return objects.flatMap((object) => {
    const apiVersion = textAt(object, 'apiVersion');
    const kind = textAt(object, 'kind');
    const name = textAt(object, 'metadata', 'name');
    if (!apiVersion || !kind || !name) return [];
    const ref = refOf({ apiVersion, kind, name, namespace: textAt(object, 'metadata', 'namespace') ?? namespace });
    return numberAt(object, 'spec', 'ttlSecondsAfterFinished') === undefined ? ref : { ...ref, expires: true };
  });
}

/** The objects of a record, hooks included. It throws if the record is damaged. */
export function manifestsIn(record: Fields): Fields[] {
  const release = unpack(textAt(record, 'data', 'release') ?? '', textAt(record, 'kind') ?? 'Secret');
  const texts = [release, ...listAt(release, 'hooks')].map((holder) => textAt(holder, 'manifest') ?? '');
  return texts.flatMap((text) => parseYaml(text, 'manifest').flatMap(unwrapList)).filter(isFields);
}

function hooksIn(release: Fields, namespace: string | undefined): Hook[] {
  const deployedAt = timeOf(at(release, 'info', 'last_deployed')) ?? 0;
  return listAt(release, 'hooks').flatMap((hook) => {
    const isTest = textsAt(hook, 'events').every((event) => event.startsWith('test')) || undefined;
    // A rollback copies the old revision's hooks with their results: pkg/action/rollback.go in github.com/helm/helm.
    const isCopied = (timeOf(at(hook, 'last_run', 'started_at')) ?? Infinity) < deployedAt;
    const phase = isCopied ? undefined : textAt(hook, 'last_run', 'phase');
    return membersIn(textAt(hook, 'manifest'), namespace).map((member) => ({ ...refOf(member), isTest, phase }));
  });
}

/** An error from the API server may quote the rejected object or patch, values and all. */
function withoutValues(description: string): string {
  const start = description.search(/[{]|map\[|(?<=(Invalid|Unsupported) value: )/);
  return brief(start < 0 ? description : `${description.slice(0, start)}…`, 300);
}

function summarize(secret: Fields, storage = 'Secret'): Revision | undefined {
  const label = (key: string): string | undefined => textAt(secret, 'metadata', 'labels', key);
  const data = textAt(secret, 'data', 'release');
  if (data === undefined || label('status') === 'superseded') return undefined;
  const namespace = textAt(secret, 'metadata', 'namespace');
  const labelled = { revision: Number(label('version')) || 0, state: label('status') ?? 'unknown' };
  try {
    const release = unpack(data, storage);
    if (!isFields(release) || !isFields(release.info)) throw new TypeError();
    return {
      revision: numberAt(release, 'version') ?? labelled.revision,
      state: textAt(release, 'info', 'status') ?? labelled.state,
      description: withoutValues(textAt(release, 'info', 'description') ?? ''),
      startedAt: textAt(release, 'info', 'last_deployed'),
      written: {
        first: timeOf(at(secret, 'metadata', 'creationTimestamp')),
        last: latest(listAt(secret, 'metadata', 'managedFields').map((write) => timeOf(at(write, 'time')))),
      },
      members: membersIn(textAt(release, 'manifest'), namespace),
      hooks: hooksIn(release, namespace),
    };
  } catch {
    // A parser's own message could quote the values.
    const name = textAt(secret, 'metadata', 'name');
    return { ...labelled, damage: `${storage} ${name} is not a Helm release of at most ${MAX_UNPACKED_MIB} MiB` };
  }
}

/** What an adoption needs. */
export interface HelmRelease {
  values: Fields;
  members: Ref[];
  /** The kind of its records: Secret or ConfigMap. */
  storage: string;
}

/** `secrets` are all revisions of one release; the deployed one counts, or else the last. */
export function readHelmRelease(secrets: readonly Fields[], storage: string): HelmRelease | undefined {
  const label = (secret: Fields, key: string): string | undefined => textAt(secret, 'metadata', 'labels', key);
  const deployed = secrets.filter((secret) => label(secret, 'status') === 'deployed');
  const secret = maxBy(deployed.length > 0 ? deployed : secrets, (each) => Number(label(each, 'version')));
  if (!secret || label(secret, 'status') === 'uninstalled') return undefined;
  try {
    const release = unpack(textAt(secret, 'data', 'release') ?? '', storage);
    const members = membersIn(textAt(release, 'manifest'), textAt(secret, 'metadata', 'namespace'));
    return { values: fieldsAt(release, 'config'), members: members.map(refOf), storage };
  } catch {
    throw new InputError(`Helm's record in ${storage} ${textAt(secret, 'metadata', 'name')} is damaged`);
  }
}

/** The failed revision that Helm itself undid by making `newest`. */
function undoneBy(newest: Revision, revisions: readonly Revision[]): Revision | undefined {
  const failed = revisions.find(({ revision, state }) => revision === newest.revision - 1 && state === 'failed');
  if (!failed || !newest.description?.startsWith('Rollback to ') || failed.description?.startsWith('Rollback'))
    return undefined;
  const pause = (newest.written?.first ?? 0) - (failed.written?.last ?? Infinity);
  return pause <= AT_ONCE ? failed : undefined;
}

/** Superseded records are not listed, so the last that worked is the latest that is not known to have failed. */
function lastWorkedBefore({ revision }: Revision, revisions: readonly Revision[]): number | undefined {
  const failed = new Set(revisions.filter(({ state }) => state !== 'deployed').map((one) => one.revision));
  let previous = revision - 1;
  while (failed.has(previous)) previous -= 1;
  return previous > 0 ? previous : undefined;
}

function assemble(revisions: readonly Revision[]): Fields | undefined {
  const newest = maxBy(revisions, ({ revision }) => revision);
  if (!newest || newest.state === 'uninstalled') return undefined;
  const { members, hooks, written: _, ...status } = newest;
  const undone = undoneBy(newest, revisions);
  const lastDeployed = maxBy(
    revisions.filter(({ state }) => state === 'deployed'),
    ({ revision }) => revision,
  )?.revision;
  // After Helm's own rollback, the newest revision is a copy of the last that worked.
  const previous = undone ? newest.revision : lastWorkedBefore(newest, revisions);
  return {
    spec: { members, hooks },
    status: {
      ...status,
      lastDeployed,
      compare: previous && { revision: (undone ?? newest).revision, previous },
      undone: undone && { revision: undone.revision, description: undone.description },
    },
  };
}

export const helmFormat: RecordFormat<Revision> = {
  kind: HELM_RELEASE.kind,
  labelSelector: 'owner=helm,status!=superseded',
  releaseOf: (secret) =>
    textAt(secret, 'metadata', 'labels', 'owner') === 'helm' ? textAt(secret, 'metadata', 'labels', 'name') : undefined,
  summarize,
  assemble,
  isMember: (resource, release) => isMemberOf(resource, { tool: 'helm', ...release }),
};

/** With `HELM_DRIVER=configmap`. */
export const helmConfigMapFormat: RecordFormat<Revision> = {
  ...helmFormat,
  storage: 'ConfigMap',
  summarize: (configMap) => summarize(configMap, 'ConfigMap'),
  assemble(revisions): Fields | undefined {
    const release = assemble(revisions);
    return release && { ...release, status: { ...fieldsAt(release, 'status'), storage: 'ConfigMap' } };
  },
};
