import { labelOf, type Ref } from '../../model/ref.ts';
import { at, listAt, textAt } from '../../model/untrusted.ts';
import type { Manifest } from '../../plan/plan.ts';
import { podTemplateOf } from '../order/pod-template.ts';

/** The ConfigMaps and Secrets that an object's pods read, through volumes or the environment. */
export function configurationOf(manifest: Manifest): Ref[] {
  const spec = at(podTemplateOf(manifest), 'spec');
  const containers = [...listAt(spec, 'initContainers'), ...listAt(spec, 'containers')];
  const holders = [
    ...listAt(spec, 'volumes').flatMap((volume) => [volume, ...listAt(volume, 'projected', 'sources')]),
    ...containers.flatMap((container) => listAt(container, 'envFrom')),
    ...containers.flatMap((container) => listAt(container, 'env').map((variable) => at(variable, 'valueFrom'))),
  ];
  const found = new Map<string, Ref>();
  for (const holder of holders) {
    for (const [kind, field] of [
      ['ConfigMap', 'configMap'],
      ['Secret', 'secret'],
    ] as const) {
      const link = at(holder, field) ?? at(holder, `${field}Ref`) ?? at(holder, `${field}KeyRef`);
      const name = textAt(link, 'name') ?? textAt(link, 'secretName');
      if (name) found.set(labelOf({ kind, name }), { apiVersion: 'v1', kind, name });
    }
  }
  return [...found.values()];
}
