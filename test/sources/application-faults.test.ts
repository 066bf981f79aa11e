import { cpSync, existsSync } from 'node:fs';
import { createServer } from 'node:http';
import { createServer as createSocketServer } from 'node:net';
import { join, relative } from 'node:path';
import { describe, expect, test } from 'vitest';
import { InputError } from '../../src/model/errors.ts';
import { resolverFor } from '../../src/sources/open-source.ts';
import { hasTools } from '../support/cluster.ts';
import { scratch } from '../support/process.ts';
import {
  application,
  chart,
  chartRepository,
  configMap,
  fileOf,
  gitRepository,
  listen,
  packed,
  refusingHost,
  render,
  withHelm,
  yaml,
} from './support.ts';

const outside = scratch({
  'private.yaml': yaml(configMap('hunter2')),
  'kustomization.yaml': 'resources: [private.yaml]',
  ...chart('chart', 'private', {}),
});
const up = `${'../'.repeat(12)}${relative('/', outside)}`;
const host = await refusingHost();
const marker = join(outside, 'ran');

const { url: repoURL } = gitRepository({
  'app/a.yaml': yaml(configMap('a')),
  'broken/a.yaml': 'a: [',
  'jsonnet/main.jsonnet': '{}',
  'linked/a.yaml': { link: join(outside, 'private.yaml') },
  'linked-folder': { link: outside },
  'far/kustomization.yaml': 'resources: [../farther]',
  'farther/kustomization.yaml': `resources: [${up}]`,
  'by-link/kustomization.yaml': 'resources: [../linked-folder]',
  'by-url/kustomization.yaml': `resources: ["file://${outside}"]`,
  'capital/kustomization.yaml': `Resources: [${up}]`,
  'two-lines/kustomization.yaml': `resources: ["a\\n/../${up}"]`,
  'repeated/kustomization.yaml': `kind: Kustomization\nmetadata: {name: a}\nkind: Kustomization\nresources: [${up}]`,
  'near/kustomization.yaml': 'resources: []',
  'patched/.argocd-source.yaml': 'plugin: {name: x}',
  ...chart('chart', 'c', {}),
  ...chart('linked-chart', 'c', { 'node_modules/a': { link: join(outside, 'private.yaml') } }),
  ...chart('far-chart', 'c', {}, { dependencies: [{ name: 'private', repository: `file://${outside}/chart` }] }),
  ...chart('schema', 'c', { 'values.schema.json': JSON.stringify({ $ref: `file://${outside}/private.yaml` }) }),
  ...chart('relative-schema', 'c', { 'values.schema.json': JSON.stringify({ $ref: relative('/', outside) }) }),
  ...chart('escaped-schema', 'c', { 'charts/d/values.schema.json': `{"\\u0024ref": "${outside}"}` }),
});

async function refusal(spec) {
  const error = await render(fileOf(application('shop', spec))).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(InputError);
  expect(error.message).toMatch(/^Application\/shop: /);
  expect(error.message).not.toContain('hunter2');
  expect(existsSync(marker)).toBe(false);
  return error.message;
}

const withValues = (helm) => ({ path: 'chart', helm });

describe.concurrent('an Application is refused', () => {
  test.each([
    [{ repoURL: `${repoURL}-not` }, `Cannot reach the repository ${repoURL}-not`],
    [{ targetRevision: 'mian' }, 'has no branch, tag or commit "mian"'],
    [{ targetRevision: 'mains' }, 'did you mean main?'],
    [{ targetRevision: 'a'.repeat(40) }, 'it has no such branch, tag or commit'],
    [{ targetRevision: 1.1 }, 'spec.source.targetRevision must be text; put it in quotes'],
    [{ path: 'apps' }, /The path "apps" is not in the repository .* did you mean app\?/],
    [{ path: 'app/a.yaml' }, 'is a file, not a folder'],
    [{ path: 'broken' }, 'broken/a.yaml:2: not valid YAML'],
    [{ path: 'app', helm: {} }, 'app/Chart.yaml is missing'],
    [{ path: 'app', kustomize: {} }, 'has no kustomization.yaml'],
    [{ helm: {}, kustomize: {} }, 'both helm and kustomize'],
    [
      withValues({ valuesFiles: [] }),
      'spec.source.helm.valuesFiles is not a field of an Application; did you mean valueFiles?',
    ],
    [withValues({ valueFiles: ['absent.yaml'] }), 'The value file absent.yaml is not in the repository'],
    [withValues({ valueFiles: ['$values/a.yaml'] }), 'no source has "ref: values"'],
  ])('for a mistake: %j', async (source, message) => {
    expect(await refusal({ source: { repoURL, ...source } })).toMatch(message);
  });

  test.each([
    [{ source: { repoURL, plugin: {} } }, 'plugins are not supported'],
    [{ source: { repoURL, path: 'patched' } }, 'patched/.argocd-source.yaml: source.plugin is set'],
    [{ source: { repoURL, path: 'jsonnet' } }, 'jsonnet/main.jsonnet is Jsonnet'],
    [{ source: { repoURL, directory: { jsonnet: { tlas: [{ name: 'a' }] } } } }, 'Jsonnet is not supported'],
    [{ source: { repoURL: `oci://${host}/a` } }, 'is an OCI artifact'],
    [{ source: { repoURL, tagPrefix: 'web/' } }, 'ranges of tags are not supported'],
    [{ sourceHydrator: {} }, 'the source hydrator is not supported'],
    [
      { source: { repoURL }, ignoreDifferences: [{ kind: 'A', jqPathExpressions: ['.a | keys'] }] },
      '".a | keys" is not supported',
    ],
    [
      { source: { repoURL }, ignoreDifferences: [{ kind: 'A', jqPathExpressions: ['.a'.repeat(5001)] }] },
      'longer than 10000 characters',
    ],
    [{}, 'spec has neither source nor sources'],
  ])('for what is not supported: %j', async (spec, message) => {
    expect(await refusal(spec)).toMatch(message);
  });

  test.each([
    { path: up },
    { path: outside },
    { path: 'linked' },
    { path: 'linked-folder' },
    { path: 'far' },
    { path: 'by-link' },
    { path: 'capital' },
    { path: 'two-lines' },
    { path: 'repeated' },
    { path: 'near', kustomize: { components: [up] } },
    { path: 'linked-chart' },
    { path: 'far-chart' },
    withValues({ valueFiles: [`${up}/private.yaml`], ignoreMissingValueFiles: true }),
    withValues({ valueFiles: ['../linked/*.yaml'] }),
    withValues({ fileParameters: [{ name: 'a', path: '/linked/a.yaml' }] }),
  ])('for reading outside its repository: %j', async (source) => {
    expect(await refusal({ source: { repoURL, ...source } })).toMatch('points outside the repository');
  });

  test.each([
    [{ repoURL: `--upload-pack=touch ${marker}` }, 'is not an https, http, ssh, git or file URL'],
    [{ repoURL: `ext::touch ${marker}` }, 'is not an https'],
    [{ repoURL: 'ssh://-oProxyCommand=false/a' }, 'is not an https'],
    [{ targetRevision: `--upload-pack=touch ${marker}` }, 'has no branch, tag or commit'],
    [{ path: 'by-url' }, 'is not a base that an Application may use'],
    [{ path: 'schema' }, 'refers to a file outside it'],
    [{ path: 'relative-schema' }, 'refers to a file outside it'],
    [{ path: 'escaped-schema' }, 'refers to a file outside it'],
    [{ chart: '--help' }, "that is not a chart's name"],
    [withValues({ releaseName: '--post-renderer=touch' }), 'cannot be the name of a Helm release'],
    [withValues({ valueFiles: [`file://${outside}/private.yaml`] }), 'is a URL'],
    [
      withValues({ fileParameters: [{ name: `a=${outside}/private.yaml,b`, path: 'Chart.yaml' }] }),
      'is not the name of one value',
    ],
  ])('for text that would be an option or a command: %j', async (source, message) => {
    expect(await refusal({ source: { repoURL, ...source } })).toMatch(message);
  });

  test.each(['me:hunter2@', 'hunter2@', 'me:a@hunter2@', "me:a'/hunter2@"])(
    'without the credential %s',
    async (login) => {
      expect(await refusal({ source: { repoURL: `http://${login}${host}/a.git?token=hunter2` } })).toMatch(
        `http://${host}/a.git`,
      );
    },
  );

  test.skipIf(!hasTools).each([{}, { chart: 'web' }])(
    'without a credential in a URL that lacks its scheme: %j',
    async (source) => {
      expect(await refusal({ source: { repoURL: `me:hunter2@${host}/a`, ...source } })).toMatch(`${host}/a`);
    },
  );

  test('for a field that has slipped out of spec', async () => {
    const file = fileOf({ ...application('shop', { source: { repoURL, path: 'app' } }), syncPolicy: {} });
    await expect(render(file)).rejects.toThrow('syncPolicy is not a top-level field of an Application; indent it');
  });

  test.skipIf(!hasTools)('for the schema of a packed dependency that refers to a file', async () => {
    const archives = await packed(chart('', 'db', { 'values.schema.json': JSON.stringify({ $ref: outside }) }));
    const local = scratch(chart('', 'c', {}));
    cpSync(archives, join(local, 'charts'), { recursive: true });
    const rendering = render(fileOf(application('shop', { source: { repoURL } })), { local });
    await expect(rendering).rejects.toThrow('db/values.schema.json of the chart c refers to a file outside it');
  });

  test.skipIf(!hasTools)('for a patch outside its repository', async () => {
    const kustomize = { patches: [{ path: `${up}/private.yaml` }] };
    expect(await refusal({ source: { repoURL, path: 'near', kustomize } })).toMatch('is not in or below');
  });

  test('when a remote repository names one on this machine', async () => {
    const spec = { source: 'argocd', application: application('a', { source: { repoURL } }), isRemote: true };
    const opened = resolverFor({ env: withHelm(), warn() {} })({ name: 'a', spec }, {});
    await expect(opened).rejects.toThrow('it comes from a remote repository');
  });

  test.skipIf(!hasTools)('for a wrong chart, version or chart repository', async () => {
    const url = (await chartRepository([chart('', 'web', {})], { login: 'me:hunter2' })).replace('//', '//me:hunter2@');
    const source = { repoURL: url, chart: 'web', targetRevision: '1.0.0' };
    expect(await refusal({ source: { ...source, chart: 'wbe' } })).toMatch(/chart "wbe".* not found/);
    expect(await refusal({ source: { ...source, targetRevision: '9.0.0' } })).toMatch(/version "9.0.0" not found/);
    expect(await refusal({ source: { ...source, repoURL: `${url}/not` } })).toMatch('is not a valid chart repository');
  });

  test.skipIf(!hasTools)('when the server never answers', async () => {
    const silent = `http://${await listen(createServer(() => {}))}`;
    const sources = [
      { repoURL: silent },
      { repoURL: silent, targetRevision: 'a'.repeat(40) },
      { repoURL: silent, chart: 'web' },
      { repoURL: await listen(createSocketServer((socket) => socket.on('error', () => {}).resume())), chart: 'web' },
    ];
    for (const message of await Promise.all(sources.map((source) => refusal({ source })))) {
      expect(message).toMatch(/no answer in 1\ds$/);
    }
  });
});
