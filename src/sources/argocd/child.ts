import { InputError } from '../../model/errors.ts';
import { fieldsAt, flagAt, textAt, textsAt } from '../../model/untrusted.ts';
import type { ChildTask, Manifest } from '../../plan/plan.ts';
import { nameOfManifest } from '../../plan/plan-contents.ts';
import { releaseNameFrom } from '../identity.ts';
import { manifestOf } from '../manifest.ts';
import type { SourceObject } from '../order/order-objects.ts';

const MAX_NESTING = 10;

/** What an Application inherits from where it was found. */
export interface Lineage {
  /** The Applications that led to it, by name. */
  ancestors: string[];
  /** The repository that `--local` stands for. */
  replaced?: string;
  /** It came over the network, so it may not name a repository on this machine. */
  isRemote: boolean;
}

export interface Child {
  manifest: Manifest;
  lineage: Lineage;
}

export function childOf(manifest: Manifest, lineage: Lineage, parentNamespace: string): SourceObject {
  if (lineage.ancestors.length > MAX_NESTING) throw new InputError(`Applications nest more than ${MAX_NESTING} deep`);
  const spec = { source: 'argocd', application: manifest, ...lineage };
  const namespace = textAt(manifest, 'spec', 'destination', 'namespace') ?? parentNamespace;
  return { manifest, child: { kind: 'child', name: releaseNameFrom(nameOfManifest(manifest)), namespace, spec } };
}

/** Undefined for the child of another kind of source. */
export function applicationIn({ spec }: ChildTask): Child | undefined {
  if (spec.source !== 'argocd') return undefined;
  const ancestors = textsAt(spec, 'ancestors');
  const replaced = textAt(spec, 'replaced');
  return {
    manifest: manifestOf(fieldsAt(spec, 'application')),
    lineage: { ancestors, replaced, isRemote: flagAt(spec, 'isRemote') ?? true },
  };
}
