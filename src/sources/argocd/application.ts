/** The fields of an Application that affect a deploy. An unknown one is refused, since ignoring it would mislead. */

import * as v from 'valibot';
import { InputError } from '../../model/errors.ts';
import { at, isFields } from '../../model/untrusted.ts';
import { didYouMean } from '../../model/wording.ts';
import type { Manifest } from '../../plan/plan.ts';

/** An object with these fields alone. */
function only<T extends v.ObjectEntries>(entries: T): v.StrictObjectSchema<T, v.ErrorMessage<v.StrictObjectIssue>> {
  return v.strictObject(entries, ({ expected, input }) => {
    if (expected === 'never')
      return `is not a field of an Application${didYouMean(String(input), Object.keys(entries))}`;
    return expected === 'Object' ? 'must hold keys and values' : 'is missing';
  });
}

const someText = v.string('must be text; put it in quotes');
const text = v.optional(someText, '');
const flag = v.optional(v.boolean('must be true or false'), false);
const number = v.optional(v.number('must be a number'));
const texts = v.optional(v.array(someText, 'must be a list'), []);
const textMap = v.optional(v.record(v.string(), someText, 'must hold keys and values'), {});
const anything = v.optional(v.unknown());

function listOf<T extends v.GenericSchema>(item: T): v.OptionalSchema<v.ArraySchema<T, string>, readonly []> {
  return v.optional(v.array(item, 'must be a list'), [] as const as never);
}

function unsupported(what: string): v.OptionalSchema<v.NeverSchema<string>, undefined> {
  return v.optional(v.never(`is set, but ${what} not supported`));
}

const JSONNET = 'is set, but Jsonnet is not supported';
const noJsonnet = v.optional(v.strictTuple([], JSONNET));

const DIRECTORY = only({
  recurse: flag,
  include: text,
  exclude: text,
  disableExtensionFilter: flag,
  // Argo CD and its UI save an empty one with every directory source.
  jsonnet: v.optional(v.strictObject({ tlas: noJsonnet, extVars: noJsonnet, libs: noJsonnet }, JSONNET)),
});

const HELM = only({
  releaseName: text,
  namespace: text,
  valueFiles: texts,
  ignoreMissingValueFiles: flag,
  values: text,
  valuesObject: anything,
  parameters: listOf(only({ name: someText, value: text, forceString: flag })),
  fileParameters: listOf(only({ name: someText, path: someText })),
  skipCrds: flag,
  skipTests: flag,
  skipSchemaValidation: flag,
  kubeVersion: text,
  apiVersions: texts,
  passCredentials: flag,
  version: v.optional(v.picklist(['', 'v3', 'v4'], 'must be v3 or v4')),
});

const KUSTOMIZE = only({
  namePrefix: text,
  nameSuffix: text,
  namespace: text,
  images: texts,
  replicas: listOf(only({ name: someText, count: v.union([v.number(), v.string()], 'must be a number') })),
  patches: listOf(
    only({ path: v.optional(someText), patch: v.optional(someText), target: anything, options: anything }),
  ),
  components: texts,
  ignoreMissingComponents: flag,
  commonLabels: textMap,
  commonAnnotations: textMap,
  forceCommonLabels: flag,
  forceCommonAnnotations: flag,
  labelWithoutSelector: flag,
  labelIncludeTemplates: flag,
  commonAnnotationsEnvsubst: flag,
  // These two reach only helmCharts, which is refused.
  kubeVersion: text,
  apiVersions: texts,
  version: text,
});

const SOURCE = only({
  repoURL: v.pipe(someText, v.trim(), v.nonEmpty('is empty')),
  path: text,
  targetRevision: text,
  tagPrefix: unsupported('ranges of tags are'),
  chart: text,
  ref: text,
  name: text,
  directory: v.optional(DIRECTORY),
  helm: v.optional(HELM),
  kustomize: v.optional(KUSTOMIZE),
  plugin: unsupported('config management plugins are'),
});

const DURATION = v.optional(v.union([v.string(), v.number()], 'must be a duration such as 5s'));

const SYNC_POLICY = only({
  automated: v.optional(
    only({ prune: flag, selfHeal: flag, allowEmpty: flag, enabled: v.optional(v.boolean(), true) }),
  ),
  syncOptions: texts,
  retry: v.optional(
    only({
      limit: number,
      refresh: flag,
      backoff: v.optional(only({ duration: DURATION, factor: number, maxDuration: DURATION })),
    }),
  ),
  managedNamespaceMetadata: v.optional(only({ labels: textMap, annotations: textMap })),
});

const IGNORED = only({
  group: text,
  kind: someText,
  name: text,
  namespace: text,
  jsonPointers: texts,
  jqPathExpressions: texts,
  managedFieldsManagers: texts,
});

const SPEC = only({
  project: text,
  source: v.optional(SOURCE),
  sources: listOf(SOURCE),
  sourceHydrator: unsupported('the source hydrator is'),
  destination: only({ server: text, name: text, namespace: text }),
  syncPolicy: v.optional(SYNC_POLICY, {}),
  ignoreDifferences: listOf(IGNORED),
  info: anything,
  revisionHistoryLimit: anything,
});

const TOP_LEVEL = ['apiVersion', 'kind', 'metadata', 'spec', 'status', 'operation'];

export type AppSource = v.InferOutput<typeof SOURCE>;
export type DirectoryOptions = v.InferOutput<typeof DIRECTORY>;
export type HelmOptions = v.InferOutput<typeof HELM>;
export type KustomizeOptions = v.InferOutput<typeof KUSTOMIZE>;
export type IgnoreRule = v.InferOutput<typeof IGNORED>;

export interface Application extends Omit<v.InferOutput<typeof SPEC>, 'source'> {
  name: string;
  /** Each source as it was written, for `.argocd-source.yaml` to patch. */
  written: unknown[];
}

export const DEFAULTS = {
  directory: v.parse(DIRECTORY, {}),
  helm: v.parse(HELM, {}),
  kustomize: v.parse(KUSTOMIZE, {}),
};

export function parseApplication(manifest: Manifest): Application {
  const stray = Object.keys(manifest).find((key) => !TOP_LEVEL.includes(key) && manifest[key] !== null);
  if (stray) {
    const hint = Object.hasOwn(SPEC.entries, stray) ? '; indent it under spec' : didYouMean(stray, TOP_LEVEL);
    throw new InputError(`${stray} is not a top-level field of an Application${hint}`);
  }
  const { source, ...spec } = parsed(SPEC, manifest.spec ?? {}, 'spec');
  const name = manifest.metadata.name;
  if (!name) throw new InputError('metadata.name is missing');
  const many = at(manifest, 'spec', 'sources');
  if (Array.isArray(many) && many.length > 0) return { ...spec, name, written: many };
  if (!source) throw new InputError('spec has neither source nor sources');
  return { ...spec, name, sources: [source], written: [at(manifest, 'spec', 'source')] };
}

export function parseSource(written: unknown, origin: string): AppSource {
  return parsed(SOURCE, written, origin);
}

function parsed<T extends v.GenericSchema>(schema: T, value: unknown, origin: string): v.InferOutput<T> {
  const result = v.safeParse(schema, withoutNulls(value));
  if (result.success) return result.output;
  // A misspelt field is also a missing one, and the misspelling says more.
  const issue = result.issues.find(({ expected }) => expected === 'never') ?? result.issues[0];
  throw new InputError(`${[origin, v.getDotPath(issue)].filter(Boolean).join('.')} ${issue.message}`);
}

/** A null is an absent field, except among a chart's values, where it removes a default. */
function withoutNulls(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutNulls);
  if (!isFields(value)) return value;
  return Object.fromEntries(
    Object.entries(value)
      .filter(([, inner]) => inner !== null)
      .map(([key, inner]) => [key, key === 'valuesObject' ? inner : withoutNulls(inner)]),
  );
}
