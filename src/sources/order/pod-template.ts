import { at, type Fields, isFields } from '../../model/untrusted.ts';
import type { Manifest } from '../../plan/plan.ts';

/** The metadata and spec of the pods that an object runs. Custom workloads keep theirs where a Deployment does. */
export function podTemplateOf(manifest: Manifest): Fields | undefined {
  if (manifest.kind === 'Pod') return manifest;
  const template = at(manifest, 'spec', 'template') ?? at(manifest, 'spec', 'jobTemplate', 'spec', 'template');
  return isFields(template) && Array.isArray(at(template, 'spec', 'containers')) ? template : undefined;
}
