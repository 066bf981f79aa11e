import { join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { annotated, chart, configMap, object, showing, withHelm, yaml } from '../sources/support.ts';
import { cluster, hasCluster, uniqueName } from '../support/cluster.ts';
import { scratch } from '../support/process.ts';

const groups = [];
afterAll(async () => {
  if (groups.length > 0)
    await cluster.kubectl([
      'delete',
      'crd',
      '--wait=false',
      '--ignore-not-found',
      ...groups.map((it) => `things.${it}`),
    ]);
});

function newKind() {
  const group = `${uniqueName('charts')}.example`;
  groups.push(group);
  const versions = [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema: { type: 'object' } } }];
  const spec = { group, scope: 'Namespaced', names: { kind: 'Thing', plural: 'things' }, versions };
  const crd = object('apiextensions.k8s.io/v1', 'CustomResourceDefinition', `things.${group}`, { spec });
  return { group, crd: yaml(crd), thing: yaml(object(`${group}/v1`, 'Thing', 'one')) };
}

const PASSWORD = `apiVersion: v1
kind: Secret
metadata: {name: password}
data:
  password: {{ dig "data" "password" (randAlphaNum 20 | b64enc) (lookup "v1" "Secret" .Release.Namespace "password") }}
`;

describe.skipIf(!hasCluster).concurrent.each([3, 4])('a chart through Helm %i', (version) => {
  const env = withHelm(version);
  const applying = (inside) => async (args, extra) => {
    const result = await inside.verdict(['apply', ...args], { env: { ...env, ...extra } });
    expect(result.code, result.stderr).toBe(0);
    return result;
  };

  test('sees the cluster, keeps its password, and tells an install from an upgrade', async () => {
    const inside = await cluster.newNamespace('charts');
    const apply = applying(inside);
    const seen = showing('seen', {
      version: '.Capabilities.KubeVersion.Version',
      apis: 'list (.Capabilities.APIVersions.Has "apps/v1/Deployment") (.Capabilities.APIVersions.Has "policy/v1beta1")',
      upgrade: '.Release.IsUpgrade',
      size: '.Values.size',
      lines: '"a\\n---\\n# Source: b\\n"',
    });
    const hooks = ['pre-install', 'post-upgrade', 'test'].map((it) => annotated(configMap(it), { 'helm.sh/hook': it }));
    const files = {
      'templates/a.yaml': PASSWORD,
      'templates/b.yaml': `${seen}  folded: >\n    a\n      b\n`,
      'templates/hooks.yaml': yaml(...hooks),
    };
    const folder = scratch(chart('', 'shop', files));
    const state = async () => {
      const { items } = await inside.get('configmaps,secrets');
      return Object.fromEntries(items.map((item) => [item.metadata.name, item]));
    };

    await apply([folder, '-p', 'size=1']);
    const first = await state();
    const { gitVersion } = JSON.parse(await inside.kubectl(['get', '--raw', '/version']));
    expect(first.seen.data).toEqual({
      version: gitVersion,
      apis: '[true false]',
      upgrade: 'false',
      size: '1',
      folded: 'a\n  b\n',
      lines: 'a\n---\n# Source: b\n',
    });
    expect(['pre-install', 'post-upgrade', 'test'].filter((name) => first[name])).toEqual(['pre-install']);
    expect((await inside.verdict(['diff', folder, '-p', 'size=1'], { env })).stdout).toContain('No differences');

    await apply([folder, '-p', 'size=2']);
    const second = await state();
    expect(second.seen.data).toMatchObject({ upgrade: 'true', size: '2' });
    expect(second.password.data).toEqual(first.password.data);
    expect(second['pre-install'].metadata.uid).toBe(first['pre-install'].metadata.uid);
    expect(second['post-upgrade']).toBeDefined();
  });

  test('installs CRDs with their first resources, and leaves those of crds/ unowned', async () => {
    const inside = await cluster.newNamespace('charts');
    const [templated, plain] = [newKind(), newKind()];
    const folder = scratch(
      chart('', 'shop', {
        'templates/a.yaml': templated.thing + templated.crd,
        'templates/b.yaml': `{{ if .Capabilities.APIVersions.Has "${plain.group}/v1/Thing" }}\n${plain.thing}{{ end }}`,
        'templates/c.json': JSON.stringify(configMap('json')),
        'crds/a.yaml': plain.crd,
      }),
    );
    await applying(inside)([folder]);
    expect((await inside.get(`things.${templated.group},things.${plain.group}`)).items).toHaveLength(2);
    expect(Object.keys((await inside.get('configmap', 'json')).metadata.annotations).join()).not.toContain('helm');
    const isOwned = async ({ group }) => 'annotations' in (await cluster.get('crd', `things.${group}`)).metadata;
    expect([await isOwned(templated), await isOwned(plain)]).toEqual([true, false]);
  });

  test('looks things up in the chosen context, as the chosen user', async () => {
    const inside = await cluster.newNamespace('charts');
    const config = JSON.parse(await inside.kubectl(['config', 'view', '--raw', '--flatten', '-o', 'json']));
    const context = config['current-context'];
    const kubeconfig = join(scratch({ config: JSON.stringify({ ...config, 'current-context': '' }) }), 'config');
    const lookup = showing('seen', { name: '(lookup "v1" "Namespace" "" "kube-system").metadata.name' });
    const args = [
      scratch(chart('', 'shop', { 'templates/a.yaml': lookup })),
      '--kubeconfig',
      kubeconfig,
      '--context',
      context,
    ];
    await inside.kubectl(['create', 'rolebinding', 'dev', '--clusterrole=cluster-admin', '--user=dev']);

    const refused = await inside.verdict(['diff', ...args, '--as', 'dev'], { env });
    expect(refused.stderr).toMatch(/Cannot render the chart shop: .*User "dev" cannot get resource "namespaces"/);
    await applying(inside)(args, { KUBECONFIG: kubeconfig, HELM_KUBEASUSER: 'nobody' });
    expect((await inside.get('configmap', 'seen')).data.name).toBe('kube-system');
  });
});

test.skipIf(!hasCluster)('two kustomizations called prod do not share a release', async () => {
  const inside = await cluster.newNamespace('overlays');
  const overlay = (name) => ({ [`${name}/overlays/prod/kustomization.yaml`]: `configMapGenerator: [{name: ${name}}]` });
  const cwd = scratch({ ...overlay('a'), ...overlay('b') });
  const apply = (...args) => inside.verdict(['apply', ...args], { cwd, env: withHelm() });
  expect((await apply('a/overlays/prod')).code).toBe(0);
  expect(await apply('b/overlays/prod', '--prune')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('a/overlays/prod'),
  });
  expect((await apply('b/overlays/prod', '--name', 'b')).code).toBe(0);
  expect(await inside.kubectl(['get', 'configmaps', '-o', 'name'])).toMatch(/\/a-.*\/b-/s);
});
