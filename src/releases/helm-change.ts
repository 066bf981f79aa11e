/** How two revisions of a Helm release differ, from their records. Neither values nor manifests are kept. */

import type { ChangeFact } from '../graph/facts.ts';
import { groupOf, labelOf } from '../model/ref.ts';
import type { Resource } from '../model/resource.ts';
import { type Fields, listAt, numberAt, textAt } from '../model/untrusted.ts';
import { isCustomGroup } from '../objects/api-groups.ts';
import { type ChangedField, changedFields, fingerprintOfManifest, MOST_FIELDS } from '../objects/fingerprint.ts';
import { manifestsIn } from './helm.ts';

/** The two revisions that are worth comparing: the one in question, and the last that worked. */
export function revisionsToCompare({ body }: Resource): [revision: number, previous: number] | undefined {
  const [revision, previous] = ['revision', 'previous'].map((key) => numberAt(body, 'status', 'compare', key));
  return revision === undefined || previous === undefined ? undefined : [revision, previous];
}

export const versionOf = (record: Fields): number | undefined => numberAt(record, 'metadata', 'labels', 'version');

function objectsIn(record: Fields): Map<string, Fields> {
  const named = manifestsIn(record).flatMap((object): [string, Fields][] => {
    const [kind, name] = [textAt(object, 'kind'), textAt(object, 'metadata', 'name')];
    return kind && name ? [[labelOf({ kind, name }), object]] : [];
  });
  return new Map(named);
}

function differences(before: Map<string, Fields>, after: Map<string, Fields>): ChangedField[] {
  return [...new Set([...after.keys(), ...before.keys()])].flatMap((label): ChangedField[] => {
    const [old, current] = [before.get(label), after.get(label)];
    if (!old || !current) return [{ path: label, ...(old ? { from: 'present' } : { to: 'present' }) }];
    const isCustom = isCustomGroup(groupOf(textAt(current, 'apiVersion') ?? ''));
    const fields = changedFields(fingerprintOfManifest(old, isCustom), fingerprintOfManifest(current, isCustom));
    return fields.map((field) => ({ ...field, path: `${label} ${field.path}` }));
  });
}

/** Without both records, or with one that is damaged, it has no fields. */
export function compareRecords(release: Resource, records: readonly Fields[]): ChangeFact {
  const [revision = 0, previous = 0] = revisionsToCompare(release) ?? [];
  const [after, before] = [revision, previous].map((wanted) => records.find((record) => versionOf(record) === wanted));
  const fact: ChangeFact = { fact: 'change', subject: release.key, revision, previous, fields: [] };
  if (!before || !after) return fact;
  try {
    const fields = differences(objectsIn(before), objectsIn(after)).slice(0, MOST_FIELDS);
    return { ...fact, by: textAt(listAt(after, 'metadata', 'managedFields')[0], 'manager'), fields };
  } catch {
    // A parser's own message could quote the values.
    return fact;
  }
}
