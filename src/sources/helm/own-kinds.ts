import type { KubeClient } from '../../kube/client.ts';
import { listAt, textAt } from '../../model/untrusted.ts';
import { labelOfManifest } from '../../plan/plan-contents.ts';
import { CRD, kindDefinedBy } from '../order/kinds.ts';
import type { RunOptions } from '../program.ts';
import { apisOf, capabilityFlags, fetchCapabilities } from './capabilities.ts';
import type { Chart } from './chart.ts';
import { type ChartObject, renderChart, type TemplateRequest } from './template.ts';

const keyOf = ({ manifest }: ChartObject): string => `${manifest.apiVersion}/${labelOfManifest(manifest)}`;

/**
 * Helm installs crds/ before it renders, so a chart may write a resource only "if the cluster has its kind" and count
 * on that. Nothing is written here before the render, so such resources come from a second one that pretends.
 */
export async function withOwnKinds(
  objects: ChartObject[],
  chart: Chart,
  request: TemplateRequest,
  { client, ...options }: RunOptions & { client?: KubeClient },
): Promise<ChartObject[]> {
  const own = objects
    .filter(({ manifest, inCrdsFolder }) => inCrdsFolder && manifest.kind === CRD)
    .flatMap(({ manifest }) => {
      const { group, kind } = kindDefinedBy(manifest);
      return listAt(manifest, 'spec', 'versions').map((it) => ({ apiVersion: `${group}/${textAt(it, 'name')}`, kind }));
    });
  if (own.length === 0 || !chart.templates.includes('.APIVersions')) return objects;
  const { version, apis } = await fetchCapabilities(client, options.signal);
  const coming = new Set(apisOf(own).filter((api) => !apis.includes(api)));
  if (coming.size === 0) return objects;

  const flags = [...request.flags, ...capabilityFlags({ version, apis: [...apis, ...coming] })];
  const pretended = await renderChart(chart, { ...request, flags, cluster: undefined }, options);
  const rendered = new Set(objects.map(keyOf));
  const added = pretended.filter(
    (it) => coming.has(`${it.manifest.apiVersion}/${it.manifest.kind}`) && !rendered.has(keyOf(it)),
  );
  return [...objects, ...added];
}
