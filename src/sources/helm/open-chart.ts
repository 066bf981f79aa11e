import { createHash } from 'node:crypto';
import { resolve } from 'node:path';
import { readSmallFile } from '../../files/bytes/read-file.ts';
import { at, textAt } from '../../model/untrusted.ts';
import type { Rendering } from '../../plan/plan.ts';
import type { Source } from '../../plan/source.ts';
import { layerValues, type Values } from '../../plan/values.ts';
import { parseYaml } from '../../syntax/yaml.ts';
import { digestOf } from '../digest.ts';
import { releaseNameFrom } from '../identity.ts';
import type { SourceOptions } from '../options.ts';
import { orderObjects } from '../order/order-objects.ts';
import { failedTo, runProgram } from '../program.ts';
import { type Chart, isChartFolder, loadChart, unpack } from './chart.ts';
import { withOwnKinds } from './own-kinds.ts';
import { readsCluster, renderChart } from './template.ts';
import { withUserValues } from './values.ts';

/** A chart's folder or archive. */
export async function openChart(path: string, options: SourceOptions): Promise<Source> {
  const chart = isChartFolder(path) ? await loadChart(path, options) : await loadArchive(path, options);
  return createSource(chart, await withUserValues({ files: [], settings: [] }, options), options);
}

function createSource(chart: Chart, values: Values, options: SourceOptions): Source {
  return {
    kind: 'helm',
    identity: `chart ${chart.name}`,
    name: releaseNameFrom(chart.name),
    digest: digestOf(chart.digest, values),
    values,
    withBaseValues: (base): Source => createSource(chart, layerValues(base, values), options),
    async compile(context): Promise<Rendering> {
      const { release, event, client, signal } = context;
      const flags = ['--include-crds', `--is-upgrade=${event === 'upgrade'}`];
      const cluster = client && { ...options.cluster, context: client.context };
      const request = {
        release: release.name,
        namespace: release.namespace,
        revision: release.revision,
        values,
        flags,
        cluster,
      };
      const run = { env: options.env, signal };
      const rendered = await renderChart(chart, request, run);
      const objects = (await withOwnKinds(rendered, chart, request, { ...run, client })).map(
        // Helm installs these first, and never changes or deletes them.
        ({ manifest, inCrdsFolder }) => (inCrdsFolder ? { manifest, isSetup: true, createOnly: true } : { manifest }),
      );
      const rendering = await orderObjects(objects, context, { dialect: 'helm' });
      return { ...rendering, version: chart.version, readsCluster: readsCluster(chart) };
    },
  };
}

async function loadArchive(path: string, options: SourceOptions): Promise<Chart> {
  const archive = await readSmallFile(path, path);
  const templates = unpack(archive, path).toString();
  const shown = await runProgram('helm', ['show', 'chart', '--', resolve(path)], options).catch(
    failedTo(`read ${path} as a chart`),
  );
  const [metadata] = parseYaml(shown, path);
  return {
    name: textAt(metadata, 'name') ?? '',
    version: String(at(metadata, 'version') ?? ''),
    path,
    files: new Map(),
    fetched: [],
    digest: createHash('sha256').update(archive).digest('hex'),
    templates,
  };
}
