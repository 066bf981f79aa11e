import type { Read, TemplateSetup } from '../../graph/kinds/template-setup.ts';
import type { Resource } from '../../model/resource.ts';
import type { Labels } from '../../model/selector.ts';

interface Templated {
  template?: { metadata?: { labels?: Labels } };
}

/** A Deployment, StatefulSet, DaemonSet or CronJob. */
export type Workload = Resource<{
  spec?: Templated & { replicas?: number; suspend?: boolean; jobTemplate?: { spec?: Templated } };
  derived?: { nextPod?: TemplateSetup };
}>;

export function podLabelsOf({ body: { spec } }: Workload): Labels {
  return (spec?.jobTemplate?.spec ?? spec)?.template?.metadata?.labels ?? {};
}

/** It is not meant to start a pod. */
export function isTurnedOff({ body: { spec } }: Workload): boolean {
  return spec?.replicas === 0 || spec?.suspend === true;
}

/** One list for each ConfigMap or Secret. */
export function groupBySource(reads: readonly Read[]): Read[][] {
  const groups = new Map<string, Read[]>();
  for (const read of reads.filter(({ name }) => name !== undefined)) {
    const key = `${read.kind}/${read.name}`;
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key)?.push(read);
  }
  return [...groups.values()];
}
