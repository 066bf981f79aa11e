import type { Resource } from '../../model/resource.ts';
import { at, fieldsAt, listAt } from '../../model/untrusted.ts';
import { asParts, type Fix } from '../finding.ts';
import { editFix } from '../fixes.ts';
import type { Context } from '../rule.ts';
import type { KindConventions } from './conventions.ts';
import { fieldSignals } from './field-signals.ts';
import { refIn } from './references.ts';
import type { Signal } from './signal.ts';
import { nestedParts } from './status-parts.ts';

// Claims, composites and managed resources are in whatever group their authors chose, so they are known by shape.

/** Crossplane would undo an edit to anything but the claim. */
function fix(resource: Resource, context: Context): Fix {
  const { 'crossplane.io/claim-name': claim, 'crossplane.io/claim-namespace': namespace } =
    resource.metadata.labels ?? {};
  const instruction = 'Fix what the error names, or correct the request';
  return claim && namespace
    ? `${instruction} in the claim ${namespace}/${claim} or its Composition`
    : editFix(instruction, resource, context);
}

/** `Ready` may only mean that the thing exists. Of all that is mirrored from it, only a state that says it has failed counts. */
function observedFailures({ body }: Resource): Signal[] {
  const observed = fieldsAt(body, 'status', 'atProvider');
  const isSetting = (path: string): boolean => at(body, 'spec', 'forProvider', ...path.split(/[.[]/, 1)) !== undefined;
  return [{ part: observed, prefix: '' }, ...nestedParts(observed)]
    .flatMap(({ part, prefix }) => fieldSignals(part, prefix))
    .filter(({ level, field }) => ['failed', 'error'].includes(level) && field && !isSetting(field.name))
    .map((signal) => ({ ...signal, level: 'error', source: `atProvider.${signal.source}` }));
}

/** It mirrors something outside the cluster, and its group may have hundreds of kinds, none of which it owns. */
const MANAGED: KindConventions = {
  reports: true,
  requires: ['Ready'],
  owns: false,
  // Providers built with Upjet can stay Ready and Synced while the change that they run in the background fails.
  conditions: { 'LastAsyncOperation=False': 'error' },
  fields: {},
  signals: observedFailures,
  fix,
};

/** A claim stays Ready while a change is refused further down, so what it is composed of always counts. */
const COMPOSED: KindConventions = {
  reports: true,
  requires: ['Ready'],
  owns: false,
  fix,
  links: ({ body, namespace }, _context, finding) => {
    const references = [
      at(body, 'spec', 'resourceRef'),
      ...listAt(body, 'spec', 'resourceRefs'),
      ...listAt(body, 'spec', 'crossplane', 'resourceRefs'),
    ];
    const parts = references.flatMap((reference) => refIn(reference, { namespace }));
    return asParts(parts, finding);
  },
};

const COMPOSITION_FIELDS = ['compositionRef', 'compositionSelector', 'compositeDeletePolicy', 'crossplane'];

export function crossplaneConventions({ body, metadata }: Resource): KindConventions | undefined {
  if (at(body, 'spec', 'forProvider') !== undefined) return MANAGED;
  const isComposed =
    COMPOSITION_FIELDS.some((field) => at(body, 'spec', field) !== undefined) ||
    metadata.finalizers?.some((name) => /^(finalizer|composite)\.apiextensions\.crossplane\.io$/.test(name));
  return isComposed ? COMPOSED : undefined;
}
