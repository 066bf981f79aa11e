import { renameSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { tasksOf } from '../../src/plan/plan.ts';
import { makeCertificate } from '../support/certificate.ts';
import { hasTools } from '../support/cluster.ts';
import { scratch } from '../support/process.ts';
import {
  application,
  chart,
  chartRegistry,
  chartRepository,
  configMap,
  fileOf,
  gitRepository,
  labels,
  object,
  refusingHost,
  render,
  showing,
  withHelm,
  yaml,
} from './support.ts';

const host = await refusingHost();
const renderApp = (spec, options) => render(fileOf(application('shop', spec)), options);
const objectsOf = async (source, options) => (await renderApp({ source }, options)).objects;
const map = (name, data) => yaml(configMap(name, data));
const compiled = (source) =>
  source.compile({ release: { name: 'shop', namespace: 'shop' }, event: 'install', warn() {} });

describe('Git', () => {
  const repo = gitRepository({ 'app/a.yaml': map('first') });
  repo.git('tag', '--annotate', '--message=v1', 'v1');
  repo.git('checkout', '-b', 'feature/x');
  const branch = repo.commit({ 'app/a.yaml': map('branch') });
  repo.git('checkout', 'main');
  const middle = repo.commit({ 'app/a.yaml': map('middle') });
  const head = repo.commit({ 'app/a.yaml': map('head') });

  test.each([
    [undefined, 'head', head],
    ['HEAD', 'head', head],
    ['feature/x', 'branch', branch],
    ['refs/heads/feature/x', 'branch', branch],
    ['v1', 'first', repo.first],
    [middle, 'middle', middle],
    [middle.slice(0, 7), 'middle', middle],
  ])('revision %s', async (targetRevision, name, commit) => {
    const { source, objects } = await renderApp({ source: { repoURL: repo.url, path: 'app', targetRevision } });
    expect(objects).toEqual([configMap(name, {}, { namespace: 'shop' })]);
    expect((await compiled(source)).version).toBe(commit);
  });

  test('a branch is followed, and a commit that is cached needs no repository', async () => {
    const { folder, first, commit } = gitRepository({ 'a.yaml': map('old') });
    const env = withHelm();
    const names = async (targetRevision) => labels(await objectsOf({ repoURL: folder, targetRevision }, { env }));
    expect(await names('main')).toEqual(['ConfigMap/old']);
    commit({ 'a.yaml': map('new') });
    expect(await names('main')).toEqual(['ConfigMap/new']);
    renameSync(folder, `${folder}-gone`);
    expect(await names(first)).toEqual(['ConfigMap/old']);
    await expect(names('main')).rejects.toThrow(`Cannot reach the repository ${folder}`);
  });

  test("the user's own Git settings apply, and submodules are fetched", async () => {
    const outer = gitRepository({});
    outer.git('submodule', 'add', repo.url, 'inner');
    outer.commit({});
    const env = withHelm();
    writeFileSync(join(env.HOME, '.gitconfig'), `[url "${outer.url}"]\ninsteadOf = ${outer.url}-alias\n`);
    expect(labels(await objectsOf({ repoURL: `${outer.url}-alias`, path: 'inner/app' }, { env }))).toEqual([
      'ConfigMap/head',
    ]);
  });

  test('--local takes a working tree, and among several repositories the one that is its remote', async () => {
    const local = gitRepository({});
    writeFileSync(join(local.folder, 'a.yaml'), map('uncommitted'));
    const source = { repoURL: `http://${host}/shop.git`, path: '.' };
    const options = { local: local.folder };
    const one = await renderApp({ source }, options);
    expect(labels(one.objects)).toEqual(['ConfigMap/uncommitted']);
    expect((await compiled(one.source)).version).toBe(`${local.first} (working tree)`);

    const sources = [source, { repoURL: repo.url, path: 'app' }];
    await expect(renderApp({ sources }, options)).rejects.toThrow('unclear which it replaces');
    local.git('remote', 'add', 'origin', `https://me@${host}/shop/`);
    expect(labels((await renderApp({ sources }, options)).objects)).toEqual([
      'ConfigMap/head',
      'ConfigMap/uncommitted',
    ]);
  });
});

describe('a directory', () => {
  const { url: repoURL } = gitRepository({
    'app/a.yaml': map('a'),
    'app/b.json': JSON.stringify({ apiVersion: 'v1', kind: 'List', items: [configMap('b')] }),
    'app/deep/er/c.yml': map('c'),
    'app/skipped.yaml': '# +argocd:skip-file-rendering\n{{ broken',
    'app/values.yaml': 'replicas: 1',
    'app/empty.yaml': '',
    'app/README.md': '# Hello',
    'app/link.yaml': { link: '../common/d.yaml' },
    'common/d.yaml': map('d'),
    'scopes/all.yaml': yaml(
      object('rbac.authorization.k8s.io/v1', 'ClusterRole', 'r'),
      configMap('own', {}, { namespace: 'x' }),
    ),
  });

  test.each([
    [undefined, 'abd'],
    [{ recurse: true, jsonnet: {} }, 'abcd'],
    [{ recurse: true, jsonnet: { tlas: [], extVars: [] } }, 'abcd'],
    [{ recurse: true, include: '*.yml' }, 'c'],
    [{ recurse: true, include: '{a,b,deep/*}.*', exclude: '[!a].json' }, 'ac'],
  ])('with %j', async (directory, names) => {
    const objects = await objectsOf({ repoURL, path: 'app', directory });
    expect(objects.map(({ metadata }) => metadata.name).join('')).toBe(names);
  });

  test('the destination fills in only a namespace that is missing', async () => {
    const objects = await objectsOf({ repoURL, path: 'scopes' });
    expect(objects.map(({ metadata }) => metadata.namespace)).toEqual(['x', undefined]);
  });

  test('of two sources with one object the last wins, with a warning', async () => {
    const other = gitRepository({ 'd.yaml': map('d', { from: 'last' }) });
    const { objects, warnings } = await renderApp({
      sources: [
        { repoURL, path: 'common' },
        { repoURL: other.url, path: '.' },
      ],
    });
    expect(objects.map(({ data }) => data)).toEqual([{ from: 'last' }]);
    expect(warnings).toEqual([expect.stringContaining('ConfigMap/d is in the source more than once')]);
  });
});

test('several Applications are all rendered, a child is printed as it is, and --as-objects fetches nothing', async () => {
  const child = application('child', { source: { repoURL: `http://me:secret@${host}/x`, path: '.' } });
  const { url: repoURL } = gitRepository({ 'a/a.yaml': map('a'), 'b/b.yaml': yaml(child, application('b', {})) });
  const file = fileOf(...['a', 'b'].map((path) => application(path, { source: { repoURL, path } })));
  const { objects } = await render(file);
  expect(labels(objects)).toEqual(['ConfigMap/a', 'Application/child']);
  expect(objects[1].spec.source.repoURL).toBe(`http://${host}/x`);
  expect((await render(fileOf(child), { asObjects: true })).objects).toEqual([child]);
});

test('the sync policy and ignoreDifferences reach the plan', async () => {
  const containers = [
    { name: 'a', image: 'a' },
    { name: 'b', image: 'b' },
  ];
  const pod = object('v1', 'Pod', 'p', { spec: { containers } });
  const { url: repoURL } = gitRepository({ 'a.yaml': yaml(pod, configMap('c')) });
  const jqPathExpressions = [
    '.spec.containers[]? | select(.name == "b" or .x.y == 1) | .image',
    '.metadata.labels["a/b"]',
    '.a[0]."b"[]',
  ];
  const { source, warnings } = await renderApp({
    source: { repoURL, path: '.' },
    syncPolicy: {
      automated: { prune: true },
      syncOptions: ['CreateNamespace=true', 'Validate=false', 'RespectIgnoreDifferences=true', 'Replace=ture'],
      retry: { limit: 2, backoff: { duration: '1', maxDuration: '1m' } },
    },
    ignoreDifferences: [
      { kind: 'Pod', name: 'p', namespace: 'shop', jsonPointers: ['/a~1b/0'], jqPathExpressions },
      { group: '*', kind: 'Config*', managedFieldsManagers: ['m'] },
      { group: 'apps', kind: '*', jsonPointers: ['/other'] },
    ],
  });
  const { plans, prune, retry } = await compiled(source);
  expect({ prune, retry }).toEqual({ prune: true, retry: { limit: 2, delay: 1000, factor: 2, maxDelay: 60_000 } });
  const paths = [
    ['a/b', '0'],
    ['spec', 'containers', '1', 'image'],
    ['metadata', 'labels', 'a/b'],
    ['a', '0', 'b', '*'],
  ];
  expect(tasksOf(plans.deploy).flatMap(({ objects }) => objects)).toMatchObject([
    { manifest: { kind: 'Namespace' }, createOnly: true },
    { skipValidation: true, ignore: [{ managers: ['m'], diffOnly: false }] },
    { ignore: [{ paths }] },
  ]);
  expect(warnings).toEqual([expect.stringMatching(/"Replace=ture" is not a sync option.*Replace=true/)]);
});

test('settings that Argo CD would pass over get a warning, and have no effect', async () => {
  const { url: repoURL } = gitRepository({ 'a.yaml': map('a') });
  const { source, warnings } = await renderApp({
    source: { repoURL },
    syncPolicy: { syncOptions: ['Force=true'], managedNamespaceMetadata: { labels: { a: 'b' } } },
  });
  expect(tasksOf((await compiled(source)).plans.deploy)).toEqual([
    { kind: 'apply', objects: [{ manifest: configMap('a', {}, { namespace: 'shop' }) }] },
  ]);
  expect(warnings.join()).toMatch(/Force=true has no effect.*managedNamespaceMetadata has no effect/);
});

describe.skipIf(!hasTools)('Kustomize', () => {
  const template = {
    spec: {
      containers: [
        { name: 'a', image: 'web:1' },
        { name: 'b', image: 'host:5000/side:1' },
      ],
    },
  };
  const repo = gitRepository({
    'base/kustomization.yaml': 'resources: [web.yaml]',
    'base/web.yaml': yaml(object('apps/v1', 'Deployment', 'web', { spec: { template } })),
    'extra/kustomization.yaml': 'apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\nresources: [a.yaml]',
    'extra/a.yaml': map('extra'),
    'envs/prod/kustomization.yaml': yaml({
      resources: ['../../base'],
      namePrefix: 'old-',
      commonAnnotations: { team: 'a' },
      images: [{ name: 'web', newName: 'mirror/web', newTag: '2' }],
    }),
  });
  const source = { repoURL: repo.url, path: 'envs/prod' };

  test('is detected, and its options edit the kustomization without touching the working tree', async () => {
    expect(labels(await objectsOf(source))).toEqual(['Deployment/old-web']);
    const kustomize = {
      namePrefix: 'new-',
      nameSuffix: '-x',
      namespace: 'there',
      images: ['web=*:3', 'host:5000/side=other@sha256:abc'],
      replicas: [{ name: 'web', count: '4' }],
      commonLabels: { app: '$ARGOCD_APP_NAME' },
      labelWithoutSelector: true,
      commonAnnotations: { team: '$ARGOCD_APP_NAMESPACE' },
      commonAnnotationsEnvsubst: true,
      forceCommonAnnotations: true,
      components: ['../../extra', '../../absent'],
      ignoreMissingComponents: true,
      patches: [{ target: { kind: 'Deployment' }, patch: '- {op: add, path: /spec/paused, value: true}' }],
    };
    const [extra, web] = await objectsOf({ ...source, kustomize }, { local: repo.folder });
    expect(extra.metadata.name).toBe('new-extra-x');
    expect(web.metadata).toEqual({
      name: 'new-web-x',
      namespace: 'there',
      labels: { app: 'shop' },
      annotations: { team: 'shop' },
    });
    expect([web.spec.replicas, web.spec.paused, web.spec.selector]).toEqual([4, true, undefined]);
    expect(web.spec.template.spec.containers.map(({ image }) => image)).toEqual(['mirror/web:3', 'other@sha256:abc']);
    expect(repo.git('status', '--porcelain')).toBe('');
  });

  test('is not hidden by a directory block that says nothing', async () => {
    const directory = { recurse: false, jsonnet: {} };
    expect(labels(await objectsOf({ ...source, directory }))).toEqual(['Deployment/old-web']);
    expect(labels(await objectsOf({ ...source, directory, kustomize: { namePrefix: 'a-' } }))).toEqual([
      'Deployment/a-web',
    ]);
  });

  test('common labels reach selectors, and a key that is taken needs force', async () => {
    const [web] = await objectsOf({ ...source, kustomize: { commonLabels: { a: 'b' } } });
    expect(web.spec.selector).toEqual({ matchLabels: { a: 'b' } });
    const taken = objectsOf({ ...source, kustomize: { commonAnnotations: { team: 'b' } } });
    await expect(taken).rejects.toThrow('set forceCommonAnnotations');
  });
});

describe.skipIf(!hasTools).concurrent.each([3, 4])('Helm %i', (version) => {
  const env = withHelm(version);
  const shown = {
    values: 'toJson .Values',
    about: 'list .Release.Name .Release.Namespace .Chart.Version',
    cluster: 'list .Capabilities.KubeVersion.Minor (.Capabilities.APIVersions.Has "x.io/v1")',
  };
  const files = {
    'values.yaml': 'a: chart\ngone: chart\n',
    'own.yaml': 'own: packed',
    'values.schema.json': JSON.stringify({
      properties: { a: { $id: '/properties/a' }, b: { $ref: '#/definitions/text' } },
      definitions: { text: { type: 'string' } },
    }),
    'templates/a.yaml': showing('a', shown),
    'crds/a.yaml': yaml(object('apiextensions.k8s.io/v1', 'CustomResourceDefinition', 'a')),
  };
  const versions = ['1.0.0', '1.2.0', '2.0.0'].map((it) => chart('', 'web', files, { version: it }));
  const repo = gitRepository({
    ...chart('web', 'web', { ...files, '.argocd-source-shop.yaml': 'helm: {releaseName: patched}\npath: elsewhere' }),
    'envs/1.yaml': 'b: one\nc: one\nd: one\ne: one',
    'envs/2.yaml': 'c: two',
    'note.txt': 'a, b\n',
  });

  test('values rise from files through inline values to parameters and -p', async () => {
    const helm = {
      valueFiles: ['../envs/*.yaml', '/absent.yaml'],
      ignoreMissingValueFiles: true,
      values: 'replaced: true',
      valuesObject: { d: 'inline', e: 'inline', gone: null },
      parameters: [
        { name: 'e', value: '$ARGOCD_APP_NAME,$HOME$$' },
        { name: 'f', value: '1', forceString: true },
        { name: 'g', value: 'app', forceString: true },
      ],
      fileParameters: [{ name: 'h', path: '/note.txt' }],
      ...{ skipCrds: true, namespace: 'other', kubeVersion: '1.29.0', apiVersions: ['x.io/v1'] },
    };
    const objects = await objectsOf({ repoURL: repo.url, path: 'web', helm }, { env, parameters: [['g', '7']] });
    expect(objects).toMatchObject([{ data: { about: '[patched other 1.0.0]', cluster: '[29 true]' } }]);
    const values = { a: 'chart', b: 'one', c: 'two', d: 'inline', e: 'shop,$', f: '1', g: 7, h: 'a, b\n' };
    expect(JSON.parse(objects[0].data.values)).toEqual(values);
  });

  test('a chart from a repository takes value files from itself and from a ref', async () => {
    const helm = { valueFiles: ['own.yaml', '$config/envs/2.yaml'] };
    const sources = [
      { repoURL: await chartRepository(versions), chart: 'web', targetRevision: '1.*', helm },
      { repoURL: repo.url, ref: 'config' },
    ];
    const { objects, source } = await renderApp({ sources }, { env });
    expect(labels(objects)).toEqual(['CustomResourceDefinition/a', 'ConfigMap/a']);
    expect(JSON.parse(objects[1].data.values)).toMatchObject({ own: 'packed', c: 'two' });
    expect((await compiled(source)).version).toBe(`1.2.0, ${repo.first}`);
  });

  test('a repository that was added to Helm is used with its credentials', async () => {
    const url = await chartRepository(versions, { login: 'me:secret' });
    const source = { repoURL: url, chart: 'web', targetRevision: '2.0.0' };
    await expect(objectsOf(source, { env })).rejects.toThrow('401');
    const config = yaml({ repositories: [{ name: 'mine', url, username: 'me', password: 'secret' }] });
    const HELM_REPOSITORY_CONFIG = join(scratch({ 'r.yaml': config }), 'r.yaml');
    expect((await objectsOf(source, { env: { ...env, HELM_REPOSITORY_CONFIG } }))[1].data.about).toBe(
      '[shop shop 2.0.0]',
    );
  });

  test('a chart comes from an OCI registry', async () => {
    const tls = await makeCertificate();
    const registry = await chartRegistry([versions[0]], (handler) => createServer(tls, handler));
    const trusting = { ...env, SSL_CERT_FILE: join(scratch({ ca: tls.cert }), 'ca') };
    const objects = await objectsOf(
      { repoURL: `${registry}/team`, chart: 'web', targetRevision: '1.0.0' },
      { env: trusting },
    );
    expect(objects[1].data.about).toBe('[shop shop 1.0.0]');
  });
});
