import { createServer } from 'node:http';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { layerValues, mergeValues } from '../../src/plan/values.ts';
import { readSetFlags } from '../../src/sources/helm/set-flags.ts';
import { parseYaml } from '../../src/syntax/yaml.ts';
import { hasTools, tool } from '../support/cluster.ts';
import { scratch, succeed, verdict } from '../support/process.ts';
import { chart, chartRegistry, chartRepository, configMap, fileOf, showing, withHelm } from './support.ts';

const template = showing('web', { version: '.Chart.Version', values: 'toJson .Values' });
const web = (version) => chart('.', 'web', { 'templates/web.yaml': template }, { version });
const shownBy = (text) => parseYaml(text, 'output')[0].data;

describe.skipIf(!hasTools).each([3, 4])('with Helm %i', (major) => {
  let env = null;
  let registry = null;
  const render = (args, options) => verdict(['render', ...args], { env, ...options });
  const versionOf = async (args, options) => {
    const { stdout, stderr } = await render(args, options);
    return stderr || shownBy(stdout).version;
  };

  beforeAll(async () => {
    const home = withHelm(major);
    env = { ...home, HELM_CONFIG_HOME: home.HOME, HELM_CACHE_HOME: home.HOME, XDG_CACHE_HOME: home.HOME };
    const charts = ['1.0.0', '1.1.0', '2.0.0'].map(web);
    const url = await chartRepository(charts, { login: 'me:secret' });
    await succeed(tool(`helm${major}`), ['repo', 'add', 'team', url, '--username=me', '--password=secret'], { env });
    registry = await chartRegistry(charts, createServer);
  });

  test.concurrent.each([
    [[], '2.0.0'],
    [['--version', '1.0.0'], '1.0.0'],
    [['--version=^1'], '1.1.0'],
  ])('a chart comes from a repository or a registry, with %j', async (flags, version) => {
    expect(await versionOf(['team/web', ...flags])).toBe(version);
    expect(await versionOf([`oci://${registry}/team/web`, '--plain-http', ...flags])).toBe(version);
  });

  test.concurrent('an oci:// address may name its version, and a folder wins over a repository', async () => {
    expect(await versionOf([`oci://${registry}/team/web:1.1.0`, '--plain-http'])).toBe('1.1.0');
    const cwd = scratch(chart('team/web', 'web', { 'templates/web.yaml': template }, { version: '9.0.0' }));
    expect(await versionOf(['team/web'], { cwd })).toBe('9.0.0');
  });

  test.concurrent('values are set as Helm sets them, and are recorded the same', async () => {
    const cwd = scratch({ ...web('1.0.0'), 'a,b.pem': 'line 1\nline 2\n' });
    const given = {
      setString: ['tag=007,list={1,true},text=a\\,b=c,order=string', 'dotted\\.key=,map.b=2'],
      setFile: [`pem=${join(cwd, 'a\\,b.pem')}`],
      setJson: ['map={"a":[1,{"x":"y,\\"}"}],"b":1},n=1.5,order="json",none=', 'items[1]=true'],
    };
    if (major === 4) given.setJson.push('{"whole":{"a":1}}');
    const flags = Object.entries(given).flatMap(([name, texts]) =>
      texts.flatMap((text) => [`--set-${name.slice(3).toLowerCase()}`, text]),
    );
    const { values } = shownBy(await succeed(tool(`helm${major}`), ['template', '.', ...flags], { cwd, env }));
    expect(shownBy((await render(['.', ...flags], { cwd })).stdout).values).toBe(values);
    expect({ none: null, ...JSON.parse(values) }).toEqual(mergeValues(await readSetFlags(given)));
  });

  test.concurrent.each([
    [() => ['team/web', '--version', '3.0.0'], /^error: Cannot fetch the chart team\/web: .*3\.0\.0/],
    [() => ['team/web', '--version', ''], /--version is empty/],
    [() => ['teem/web'], /no such file or folder, and Helm has no repository teem/],
    [() => [`oci://${registry}/team/none`, '--plain-http'], /Cannot fetch the chart oci:/],
    [() => [`oci://me:secret@${registry}/team/web`], /use helm registry login/],
    [() => [scratch(web('1.0.0')), '--version', '1.0.0'], /--version goes with a chart such as/],
    [() => [fileOf(configMap('a')), '--set-json', 'a=1'], /--set-json sets a chart's values, but/],
    [() => ['team/web', '--set-json', 'a=secret'], /the value of a is not valid JSON/],
    [() => ['team/web', '--set-string', 'a=1,secret'], /--set-string takes KEY=VALUE/],
    [() => ['team/web', '--set-file', 'a=secret'], /The file for --set-file a: /],
  ])('bad input %# is named', async (args, words) => {
    const { code, stderr } = await render(args());
    expect([code, stderr]).toEqual([2, expect.stringMatching(words)]);
    expect(stderr).not.toContain('secret');
  });
});

test.each([
  [{ setString: ['a.b=1'] }, { setJson: ['a={"c":2}'] }, [], { a: { c: 2 } }],
  [{ setJson: ['a={"b":1,"c":1}'] }, { setString: ['a.b=2'] }, [], { a: { b: '2', c: 1 } }],
  [{ setJson: ['a={"b":1,"c":1}'] }, {}, ['a: {b: 2}'], { a: { b: 2, c: 1 } }],
])('when %j is reused, %j and %j win', async (old, flags, files, expected) => {
  const given = { ...(await readSetFlags(flags)), files };
  const layered = layerValues(await readSetFlags(old), given);
  expect(mergeValues(layered)).toEqual(expected);
  expect(layerValues(layered, given)).toEqual(layered);
});
