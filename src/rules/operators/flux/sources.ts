import type { Ref } from '../../../model/ref.ts';
import type { Resource } from '../../../model/resource.ts';
import { at, textAt } from '../../../model/untrusted.ts';
import { refIn } from '../../generic/references.ts';

const SOURCES = 'source.toolkit.fluxcd.io/v1';

export function sourcesOf({ body, namespace }: Resource): Ref[] {
  return [
    at(body, 'spec', 'sourceRef'),
    at(body, 'spec', 'chartRef'),
    at(body, 'spec', 'chart', 'spec', 'sourceRef'),
  ].flatMap((source) => refIn(source, { apiVersion: SOURCES, namespace }));
}

/** The HelmChart that the controller makes for a HelmRelease. */
export function chartOf({ body }: Resource): Ref[] {
  const [namespace, name] = textAt(body, 'status', 'helmChart')?.split('/') ?? [];
  return refIn({ namespace, name }, { apiVersion: SOURCES, kind: 'HelmChart' });
}
