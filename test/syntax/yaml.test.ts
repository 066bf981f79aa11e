import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { InputError } from '../../src/model/errors.ts';
import { dumpYaml, parseYaml } from '../../src/syntax/yaml.ts';
import { fuzzing } from '../support/fuzzing.ts';
import { AWKWARD_SCALARS } from './awkward-scalars.ts';

describe('parseYaml', () => {
  it.each(AWKWARD_SCALARS)('reads %s', (text, value) => {
    expect(parseYaml(`a: ${text}`, 'f')).toEqual([{ a: value }]);
  });

  it('drops empty documents, merges, and lets the last of two keys win', () => {
    const text = '---\n# nothing\n---\na: &x {b: 1, c: 2}\nd: {<<: *x, c: 3}\ne: 1\ne: 2\n---\n';
    expect(parseYaml(text, 'f')).toEqual([{ a: { b: 1, c: 2 }, d: { b: 1, c: 3 }, e: 2 }]);
  });

  it('gives each alias its own copy', () => {
    const [{ a, b }] = parseYaml('a: &x {c: 1}\nb: *x', 'f');
    expect(b).toEqual(a);
    expect(b).not.toBe(a);
  });

  it.each(['__proto__: {bad: 1}', 'a: &x {__proto__: {bad: 1}}\n<<: *x'])('keeps __proto__ a plain key', (text) => {
    const [document] = parseYaml(text, 'f');
    expect(document.bad).toBeUndefined();
    expect(Object.keys(document)).toContain('__proto__');
  });

  const levels = Array.from({ length: 30 }, (_, n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}, *a${n}]`);
  it.each([
    ['a bomb', ['a0: &a0 x', ...levels].join('\n'), /^f:1: YAML aliases expand/],
    ['a long text many times', `a: &a ${'x'.repeat(1e5)}\nb: [${'*a,'.repeat(1000)}]`, /aliases expand/],
    ['a cycle', 'b: 1\na: &a [*a]', /^f:2: .*contains it/],
    ['deep nesting', '['.repeat(1e5), /nested more than 200/],
    ['bad indentation', 'a:\n  b: 1\n c: 2', /^f:3: not valid YAML: bad indentation/],
  ])('refuses %s', (_, text, message) => {
    expect(() => parseYaml(text, 'f')).toThrow(InputError);
    expect(() => parseYaml(text, 'f')).toThrow(message);
  });

  it.each(['*hunter2', '!hunter2!x y', '!hunter2^ x', '"hunter2', 'hunter2: x: y', '!!binary hunter2%'])(
    'never quotes the content: %s',
    (value) => expect(() => parseYaml(`password: ${value}`, 'f')).toThrow(/^f:\d(?!.*hunter2)/s),
  );
});

describe('dumpYaml', () => {
  it('round-trips any JSON value', () => {
    const awkward = fc.constantFrom(...AWKWARD_SCALARS.map(([text]) => text));
    const text = fc.oneof(awkward, fc.string({ unit: fc.constantFrom(...'01_.-+exob: \n\t#"\'\u0085\u2028') }));
    const value = fc.dictionary(text, fc.oneof(text, fc.jsonValue({ stringUnit: 'binary' })));
    const property = fc.property(value, (original) => {
      expect(JSON.stringify(parseYaml(dumpYaml(original), 'f'))).toBe(JSON.stringify([original]));
    });
    fc.assert(property, fuzzing(500));
  });
});
