import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { parseObjects } from '../../src/files/parse-objects.ts';
import { dumpYaml } from '../../src/syntax/yaml.ts';
import { read } from '../files/samples.ts';
import { cluster, hasCluster, IMAGE } from '../support/cluster.ts';
import { scratch } from '../support/process.ts';
import { AWKWARD_SCALARS } from '../syntax/awkward-scalars.ts';

describe.skipIf(!hasCluster).concurrent('beside kubectl', () => {
  const HEAD = 'apiVersion: example.com/v1\nkind: Sample\nmetadata: {name: a}\n';
  const asKubectlReads = async (input) =>
    JSON.parse(await cluster.kubectl(['label', '--local', '-f', '-', 'a=b', '-o', 'json'], { input })).spec;

  it('awkward scalars read the same', async () => {
    const text = `${HEAD}spec:\n${AWKWARD_SCALARS.map(([scalar]) => `- ${scalar}\n`).join('')}`;
    expect(parseObjects(text, 'f')[0].spec).toEqual(await asKubectlReads(text));
  });

  it('what is dumped is read back unchanged', async () => {
    const texts = [
      ...AWKWARD_SCALARS.map(([text]) => text),
      '',
      ' a\n b\n\n',
      '\u0085\u2028',
      '0X1f',
      '1_.5',
      '.inf',
      '😀',
    ];
    const spec = Object.fromEntries(texts.map((text) => [text, text]));
    expect(await asKubectlReads(HEAD + dumpYaml({ spec }))).toEqual(spec);
  });

  it('a cluster-info dump gives its pods in every form', async () => {
    const { kubectl, namespace } = await cluster.newNamespace('files');
    await kubectl(['run', 'talker', `--image=${IMAGE}`, '--', 'sh', '-c', 'printf "{ kind: [" && exec sleep 600']);
    await kubectl(['wait', '--for=condition=Ready', 'pod/talker', '--timeout=180s']);
    const dump = (...args) => kubectl(['cluster-info', 'dump', `--namespaces=${namespace}`, ...args]);
    const folder = scratch({ json: await dump(), yaml: await dump('-o', 'yaml') });
    await dump(`--output-directory=${join(folder, 'tree')}`);
    for (const form of ['json', 'yaml', 'tree']) {
      const { objects, warnings } = await read([join(folder, form)]);
      expect(objects.filter(({ kind }) => kind === 'Pod')).toMatchObject([
        { apiVersion: 'v1', metadata: { name: 'talker' } },
      ]);
      expect(warnings).toEqual([]);
    }
  });
});
