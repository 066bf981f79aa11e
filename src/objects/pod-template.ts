import { at, type Fields, isFields, listAt } from '../model/untrusted.ts';

/** The metadata and spec of the pods that an object runs. Custom workloads keep theirs where a Deployment does. */
export function podTemplateOf(manifest: Fields): Fields | undefined {
  if (manifest.kind === 'Pod') return manifest;
  const template = at(manifest, 'spec', 'template') ?? at(manifest, 'spec', 'jobTemplate', 'spec', 'template');
  return isFields(template) && Array.isArray(at(template, 'spec', 'containers')) ? template : undefined;
}

/** The init containers and containers of a pod or a pod template. */
export function containersOf(pod: unknown): Fields[] {
  return [...listAt(pod, 'spec', 'initContainers'), ...listAt(pod, 'spec', 'containers')].filter(isFields);
}
