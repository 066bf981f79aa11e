import { describe, expect, test } from 'vitest';
import { removeFields } from '../../src/deploy/preflight/adopted-fields.ts';
import { dropField } from '../../src/deploy/write/drop-field.ts';
import { withLiveValues } from '../../src/deploy/write/ignored-fields.ts';

describe('ignored fields', () => {
  const wanted = {
    spec: {
      replicas: 1,
      paused: true,
      ports: [
        { port: 80, name: 'new' },
        { port: 81, name: 'new' },
      ],
    },
  };
  const owns = (manager, spec) => ({ manager, fieldsV1: { 'f:spec': spec } });
  const live = {
    metadata: {
      managedFields: [
        owns('hpa', { 'f:replicas': {} }),
        owns('mesh', { 'f:ports': { 'k:{"port":81,"protocol":"TCP"}': { 'f:name': {} } } }),
      ],
    },
    spec: { replicas: 5, extra: 1, ports: [80, 81].map((port) => ({ port, protocol: 'TCP', name: `live-${port}` })) },
  };
  const named = (...names) => ({ ports: names.map((name, index) => ({ port: 80 + index, name })) });

  test.each([
    ['a path', { paths: [['spec', 'replicas']] }, { replicas: 5 }],
    ['a path that the live object does not have', { paths: [['spec', 'paused']] }, { paused: undefined }],
    ['a path that the manifest does not have', { paths: [['spec', 'extra']] }, {}],
    ['an index', { paths: [['spec', 'ports', '0', 'name']] }, named('live-80', 'new')],
    ['every item', { paths: [['spec', 'ports', '*', 'name']] }, named('live-80', 'live-81')],
    ['a manager', { managers: ['hpa'] }, { replicas: 5 }],
    ['a list item whose key has a default', { managers: ['mesh'] }, named('new', 'live-81')],
    ['a manager that owns nothing', { managers: ['nobody'] }, {}],
  ])('%s', (_, ignored, changed) => {
    const manifest = structuredClone(wanted);
    expect(withLiveValues(manifest, live, [ignored])).toEqual({ spec: { ...wanted.spec, ...changed } });
    expect(manifest).toEqual(wanted);
  });
});

describe('dropping the field that the server names', () => {
  test.each([
    ['.spec.typo', { spec: { typo: 1, a: 1 } }, { spec: { a: 1 } }],
    ['.a.b.typo', { a: { c: 1 }, 'a.b': { typo: 1 } }, { a: { c: 1 }, 'a.b': {} }],
    ['.list[1].typo', { list: [{ typo: 1 }, { typo: 1 }] }, { list: [{ typo: 1 }, {}] }],
    [
      '.list[name="b"].typo',
      {
        list: [
          { name: 'a', typo: 1 },
          { name: 'b', typo: 1 },
        ],
      },
      { list: [{ name: 'a', typo: 1 }, { name: 'b' }] },
    ],
    ['.ports[port=80,protocol="TCP"].typo', { ports: [{ port: 80, typo: 1 }] }, { ports: [{ port: 80 }] }],
  ])('%s', (path, manifest, left) => {
    expect(dropField(manifest, path)).toBe(true);
    expect(manifest).toEqual(left);
  });

  test.each(['.spec.other', '.spec.list[name="b"].typo', '.spec.list.typo', '.sp'])('%s is not there', (path) => {
    expect(dropField({ spec: { list: [{ name: 'a', typo: 1 }] } }, path)).toBe(false);
  });
});

describe('the fields that an adoption removes', () => {
  const item = (name) => `k:{"name":"${name}"}`;
  const whole = { '.': {}, 'f:name': {} };

  test.each([
    [
      'a key',
      { data: { a: 1, b: 1 } },
      { 'f:data': { '.': {}, 'f:a': {}, 'f:b': {} } },
      { 'f:data': { 'f:a': {} } },
      { data: { a: 1 } },
    ],
    ['a map that is then empty', { data: { a: 1 } }, { 'f:data': { 'f:a': {} } }, {}, {}],
    [
      'nothing that nobody owns',
      { spec: { a: 1, default: 1 } },
      { 'f:spec': { 'f:a': {} } },
      {},
      { spec: { default: 1 } },
    ],
    [
      'an item, and a field of another',
      { env: [{ name: 'A', value: '1' }, { name: 'B' }] },
      { 'f:env': { [item('A')]: { ...whole, 'f:value': {} }, [item('B')]: whole } },
      { 'f:env': { [item('A')]: whole } },
      { env: [{ name: 'A' }] },
    ],
    [
      'a member of a set',
      { finalizers: ['a', 'b'] },
      { 'f:finalizers': { 'v:"a"': {} } },
      { 'f:finalizers': { 'v:"b"': {} } },
      { finalizers: ['b'] },
    ],
  ])('%s', (_, object, taken, staying, left) => {
    removeFields(object, taken, [staying]);
    expect(object).toEqual(left);
  });
});
