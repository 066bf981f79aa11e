import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { scratch } from '../../support/process.ts';
import { compile, configMap, manifestsOf, serial, writePackage } from './packages.ts';

async function seen(parameter, expression, options) {
  const templates = { 'app.yaml': configMap('app', `{seen: {{ ${expression} | quote }} }`) };
  const path = writePackage({ parameters: [{ name: 'A', ...parameter }], templates });
  return manifestsOf(await compile(path, options))[0].data.seen;
}

test.each([
  [{ default: 3, type: 'integer' }, 'typeOf .Params.A', undefined, 'string'],
  [{ default: false }, 'not .Params.A', undefined, 'false'],
  [{ default: 1000000 }, '.Params.A', undefined, '1000000'],
  [{ default: 2 ** 63 }, '.Params.A', undefined, '9.223372036854776e+18'],
  [{ default: Number.MAX_VALUE }, '.Params.A', undefined, '1.7976931348623157e+308'],
  [{ default: 0.5, type: 'number' }, '.Params.A', '-1e3', '-1e3'],
  [{ default: '' }, '.Params.A', undefined, ''],
  [{ default: 'x' }, '.Params.A', '', ''],
  [{ required: false }, '.Params.A', undefined, ''],
  [{ enum: [1, 2], type: 'integer' }, '.Params.A', '2', '2'],
  [{ type: 'array' }, 'len .Params.A', undefined, '0'],
  [{ type: 'array', default: ['a', 'b'] }, 'join "+" .Params.A', undefined, 'a+b'],
  [{ type: 'array' }, 'toJson .Params.A', '[1, {a: yes}]', '[1,{"a":true}]'],
  [{ type: 'map', default: { a: 'b' } }, '.Params.A.a', undefined, 'b'],
  [{ type: 'map' }, 'toJson .Params.A', undefined, 'null'],
])('a template sees %j: %s', async (parameter, expression, given, expected) => {
  expect(await seen(parameter, expression, { values: given === undefined ? {} : { A: given } })).toBe(expected);
});

test.each([
  [{}, {}, 'no value for 1 required parameter: A'],
  [{}, { A: '' }, 'no value for 1 required parameter: A'],
  [{ type: 'integer' }, { A: 'hunter2' }, 'parameter A must be a whole number'],
  [{ type: 'number' }, { A: '1,5' }, 'parameter A must be a number'],
  [{ type: 'boolean' }, { A: 'hunter2' }, 'parameter A must be true or false'],
  [{ type: 'array' }, { A: 'hunter2' }, 'parameter A must be a YAML list'],
  [{ type: 'map' }, { A: '[hunter2]' }, 'parameter A must be a YAML map'],
  [{ enum: ['x', 'y'] }, { A: 'hunter2' }, 'parameter A must be one of x and y'],
  [{ default: '' }, { a: 'hunter2' }, 'has no parameter a; did you mean A?'],
])('%j refuses %j without quoting it', async (parameter, values, words) => {
  const { name, message } = await seen(parameter, '1', { values }).catch((error) => error);
  expect(name).toBe('InputError');
  expect(message).toContain(words);
  expect(message).not.toContain('hunter2');
});

test('-p wins over parameter files, and a later file over an earlier one', async () => {
  const folder = scratch({
    a: 'A: 1\r\nB: 1\r\nC: 1\r\nL: [x]\r\nOLD: 1',
    b: '\ufeffB: 2\nC: 2',
    c: 'A=1',
    d: 'A: 12345678901234567890',
  });
  const path = writePackage({
    parameters: [{ name: 'A' }, { name: 'B' }, { name: 'C' }, { name: 'L', type: 'array' }],
  });
  const { state, warnings } = await compile(path, {
    valueFiles: [join(folder, 'a'), join(folder, 'b')],
    values: { C: '3' },
  });
  expect(state.values).toEqual({ A: '1', B: '2', C: '3', L: '- x\n' });
  expect(warnings).toEqual([`${path} has no parameter OLD`]);
  await expect(compile(path, { valueFiles: [join(folder, 'c')] })).rejects.toThrow('must be a YAML map');
  await expect(compile(path, { valueFiles: [join(folder, 'd')] })).rejects.toThrow('put it in quotes');
});

describe('after an install', () => {
  const parameters = [
    { name: 'PLAIN', default: 'a' },
    { name: 'SIZE', default: '1', trigger: 'resize' },
    { name: 'MODE', default: 'a', trigger: 'deploy' },
    { name: 'LOST', default: 'a', trigger: 'absent' },
    { name: 'DISK', default: '1Gi', immutable: true },
  ];
  const version = ({ plans = [], ...rest }) =>
    writePackage({
      parameters,
      plans: Object.fromEntries(['resize', ...plans].map((plan) => [plan, serial('app')])),
      ...rest,
    });
  const after = async (installed, change, values, first) =>
    compile(version({ ...installed, ...change }), {
      values,
      previous: await compile(version(installed), { values: first }),
    });
  const edit = { templates: { 'app.yaml': configMap('edited') } };
  const redefined = (name, fields) => ({
    parameters: parameters.map((one) => (one.name === name ? { ...one, ...fields } : one)),
  });

  test.each([
    ['a parameter with no trigger', [], {}, { PLAIN: 'b' }, 'deploy'],
    ['the same, where there is update', ['update', 'upgrade'], {}, { PLAIN: 'b' }, 'update'],
    ['a trigger', ['update'], {}, { SIZE: '2', PLAIN: 'b' }, 'resize'],
    ['a trigger whose value stays', ['update'], {}, { SIZE: '1' }, 'deploy'],
    ['an upgrade', ['update', 'upgrade'], { operatorVersion: '1.0.1' }, {}, 'upgrade'],
    ['an upgrade with no upgrade plan', ['update'], { operatorVersion: '1.1' }, {}, 'update'],
    ['an upgrade with neither', [], { operatorVersion: '10.0.0' }, { MODE: 'b' }, 'deploy'],
    [
      "an upgrade that changes a trigger's default",
      [],
      { operatorVersion: '2', ...redefined('SIZE', { default: '5' }) },
      {},
      'deploy',
    ],
    ['an edit with no new version', ['update', 'upgrade'], edit, {}, 'deploy'],
  ])('%s selects its plan', async (_, plans, change, values, plan) => {
    expect((await after({ plans }, change, values)).start).toBe(plan);
  });

  test.each([
    [{}, { SIZE: '2', MODE: 'b' }, 'SIZE triggers plan resize and MODE triggers plan deploy'],
    [{}, { LOST: 'b' }, 'LOST triggers plan absent, which the package does not have'],
    [{ operatorVersion: '2.0.0' }, { SIZE: '2' }, 'runs plan deploy, but SIZE triggers plan resize'],
    [edit, { SIZE: '2' }, 'apply one change at a time'],
    [{ operatorVersion: '0.9.0' }, {}, 'version 0.9.0 is older than the installed 1.0.0'],
    [{ operatorVersion: '1.0.0-rc.1' }, {}, 'is older'],
    [{}, { DISK: '2Gi' }, 'parameter DISK is immutable'],
    [redefined('PLAIN', { immutable: true }), {}, 'parameter PLAIN is now immutable'],
  ])('a change is refused: %#', async (change, values, words) => {
    await expect(after({}, change, values)).rejects.toThrow(words);
  });

  test('what was set stays, as does an immutable default; other defaults follow the package', async () => {
    const change = { operatorVersion: '2', parameters: parameters.map((one) => ({ ...one, default: 'new' })) };
    const { state } = await after({}, change, {}, { PLAIN: 'mine' });
    expect(state.values).toMatchObject({ PLAIN: 'mine', DISK: '1Gi', MODE: 'new' });
  });

  test('a state in a later format is not guessed at', async () => {
    await expect(compile(version({}), { previous: { state: { format: 'kudo/2' } } })).rejects.toThrow(
      'A newer Verdict',
    );
  });
});
