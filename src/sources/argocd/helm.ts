import type { Manifest } from '../../deploy/plan.ts';
import type { KubeClient } from '../../kube/client.ts';
import { InputError } from '../../model/errors.ts';
import { textAt } from '../../model/untrusted.ts';
import { digestOf } from '../digest.ts';
import { loadChart } from '../helm/chart.ts';
import { callsLookup, readsCluster, renderChart } from '../helm/template.ts';
import { withUserValues } from '../helm/values.ts';
import type { SourceOptions } from '../options.ts';
import type { Application, HelmOptions } from './application.ts';
import { type ValuesContext, valuesOf } from './helm-values.ts';
import type { LoadedSource } from './loaded-source.ts';

export async function loadHelmSource(
  app: Application,
  helm: HelmOptions,
  place: ValuesContext,
  options: SourceOptions,
): Promise<LoadedSource> {
  const chart = await loadChart(place.folder, { ...options, within: place.repository });
  if (/"\$(ref|id|schema)"\s*:\s*"(file:|\/|\.\.\/)/i.test(chart.templates) && !helm.skipSchemaValidation) {
    throw new InputError(`The schema of the chart ${chart.name} refers to a file outside it; set skipSchemaValidation`);
  }
  const values = await withUserValues(await valuesOf(helm, place), options);
  const namesCapabilities = helm.kubeVersion !== '' || helm.apiVersions.length > 0;
  return {
    digest: digestOf(chart.digest, values, helm),
    isChart: true,
    readsCluster: readsCluster(chart),
    async manifests({ release, client, signal, warn }): Promise<Manifest[]> {
      const cluster = client && !namesCapabilities ? { ...options.cluster, context: client.context } : undefined;
      if (cluster && callsLookup(chart)) {
        warn(`The chart ${chart.name} uses lookup, which sees the cluster here but finds nothing under Argo CD`);
      }
      const flags = [
        `--include-crds=${!helm.skipCrds}`,
        ...(helm.skipSchemaValidation ? ['--skip-schema-validation'] : []),
        ...(namesCapabilities ? await capabilityFlags(helm, client, signal) : []),
      ];
      const request = {
        release: helm.releaseName || app.name,
        namespace: helm.namespace || release.namespace,
        ...{ values, flags, cluster },
      };
      return (await renderChart(chart, request, { env: options.env, signal })).map(({ manifest }) => manifest);
    },
  };
}

/** Helm takes these only without a cluster, so whichever the Application leaves out is asked for here. */
async function capabilityFlags(helm: HelmOptions, client?: KubeClient, signal?: AbortSignal): Promise<string[]> {
  const version = helm.kubeVersion || textAt(await client?.request({ path: '/version', signal }), 'body', 'gitVersion');
  const served = (await client?.discover({ signal }))?.all ?? [];
  const real = new Set(served.flatMap(({ apiVersion, kind }) => [apiVersion, `${apiVersion}/${kind}`]));
  const apis = helm.apiVersions.length > 0 ? helm.apiVersions : [...real];
  return [...(version ? [`--kube-version=${version}`] : []), ...apis.map((api) => `--api-versions=${api}`)];
}
