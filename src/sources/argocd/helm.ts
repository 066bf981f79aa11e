import type { Manifest } from '../../plan/plan.ts';
import { digestOf } from '../digest.ts';
import { type Capabilities, capabilityFlags, fetchCapabilities } from '../helm/capabilities.ts';
import { loadChart } from '../helm/chart.ts';
import { refuseFileSchemas } from '../helm/schemas.ts';
import { callsLookup, readsCluster, renderChart } from '../helm/template.ts';
import { withUserValues } from '../helm/values.ts';
import type { SourceOptions } from '../options.ts';
import type { Application, HelmOptions } from './application.ts';
import { loadValues, type ValuesContext } from './helm-values.ts';
import type { LoadedSource } from './load-sources.ts';

export async function loadHelmSource(
  app: Application,
  helm: HelmOptions,
  place: ValuesContext,
  options: SourceOptions,
): Promise<LoadedSource> {
  const chart = await loadChart(place.folder, { ...options, within: place.repository });
  if (!helm.skipSchemaValidation) await refuseFileSchemas(chart);
  const values = await withUserValues(await loadValues(helm, place, options), options);
  const namesCapabilities = helm.kubeVersion !== '' || helm.apiVersions.length > 0;
  return {
    digest: digestOf(chart.digest, values, helm),
    values,
    readsCluster: readsCluster(chart),
    async manifests({ release, client, signal, warn }): Promise<Manifest[]> {
      const cluster = client && !namesCapabilities ? { ...options.cluster, context: client.context } : undefined;
      if (cluster && callsLookup(chart)) {
        warn(`The chart ${chart.name} uses lookup, which sees the cluster here but finds nothing under Argo CD`);
      }
      const flags = [
        `--include-crds=${!helm.skipCrds}`,
        ...(helm.skipSchemaValidation ? ['--skip-schema-validation'] : []),
        ...(namesCapabilities ? capabilityFlags(namedIn(helm, await fetchCapabilities(client, signal))) : []),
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

/** Whichever of the two the Application leaves out is the cluster's. */
function namedIn({ kubeVersion, apiVersions }: HelmOptions, real: Capabilities): Capabilities {
  return { version: kubeVersion || real.version, apis: apiVersions.length > 0 ? apiVersions : real.apis };
}
