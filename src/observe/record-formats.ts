import { HELM_CONFIG_MAPS, isRecordKind, RECORD_API_VERSION } from '../graph/record-kinds.ts';
import { type GroupKind, groupOf } from '../model/ref.ts';
import type { ResourceType } from '../model/resource-type.ts';
import { helmConfigMapFormat, helmFormat } from '../releases/helm.ts';
import type { RecordFormat } from '../releases/record-format.ts';
import { releaseFormat } from '../releases/record-summary.ts';

/** The kinds of release that can be targets. Each needs a rule as well. */
const TARGET_FORMATS: readonly RecordFormat[] = [helmFormat, releaseFormat];

export const RECORD_FORMATS: readonly RecordFormat[] = [...TARGET_FORMATS, helmConfigMapFormat];

/** The format of the records that are listed under this scope. */
export function recordFormatOf(scope: GroupKind): RecordFormat | undefined {
  if (!isRecordKind(scope)) return undefined;
  return scope.kind === HELM_CONFIG_MAPS.kind
    ? helmConfigMapFormat
    : TARGET_FORMATS.find(({ kind }) => kind === scope.kind);
}

/** With no verbs, so that they are judged only when asked for. */
export function recordType({ kind }: { kind: string }): ResourceType {
  return {
    apiVersion: RECORD_API_VERSION,
    group: groupOf(RECORD_API_VERSION),
    version: 'v1',
    kind,
    singular: kind.toLowerCase(),
    plural: kind.toLowerCase(),
    shortNames: [],
    categories: [],
    namespaced: true,
    verbs: [],
  };
}

export const RECORD_TYPES: readonly ResourceType[] = TARGET_FORMATS.map(recordType);
