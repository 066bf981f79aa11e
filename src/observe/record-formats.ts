import { isRecordKind, RECORD_API_VERSION } from '../graph/record-kinds.ts';
import { type GroupKind, groupOf } from '../model/ref.ts';
import type { Addressable, ResourceType } from '../model/resource-type.ts';
import { helmFormat } from '../releases/helm.ts';
import type { RecordFormat } from '../releases/record-format.ts';
import { releaseFormat } from '../releases/record-summary.ts';

/** The kinds of release that can be targets. Each needs a rule as well. */
export const RECORD_FORMATS: readonly RecordFormat[] = [helmFormat, releaseFormat];

export function recordFormatOf(type: GroupKind): RecordFormat | undefined {
  return isRecordKind(type) ? RECORD_FORMATS.find(({ kind }) => kind === type.kind) : undefined;
}

/** With no verbs, so that they are judged only when asked for. */
export const RECORD_TYPES: readonly ResourceType[] = RECORD_FORMATS.map(({ kind }) => ({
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
}));

export const SECRETS: Addressable = { apiVersion: 'v1', kind: 'Secret', plural: 'secrets', namespaced: true };
