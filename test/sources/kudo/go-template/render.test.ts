import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { FUNCTIONS } from '../../../../src/sources/kudo/go-template/functions/index.ts';
import { ROOT } from '../../../support/process.ts';
import { attempt, CASES, DATA, render } from './cases.ts';
import { damagedPrograms, sample } from './generators.ts';

describe('renderTemplate', () => {
  it.each(CASES)('writes what Go writes for $template', ({ template, text }) => {
    expect(render(template)).toBe(text);
  });

  it('has a case and a place in the docs for every function', () => {
    const wordsOf = (text) => new Set(text.match(/\w+/g));
    const tested = wordsOf(CASES.map(({ template }) => template).join(' '));
    const documented = wordsOf(
      readFileSync(join(ROOT, 'docs/reference/templates.md'), 'utf8')
        .match(/`[\w ]+`/g)
        .join(' '),
    );
    expect([...FUNCTIONS.keys()].filter((name) => !tested.has(name))).toEqual(['fail']);
    expect([...FUNCTIONS.keys()].filter((name) => !documented.has(name))).toEqual([]);
  });

  it('takes a bigint as an int and a number as a float64', () => {
    expect(render('{{ .a }} {{ .b }} {{ eq .a 1000000 }}', { a: 1000000n, b: 1000000 })).toBe('1000000 1e+06 true');
  });

  it('leaves the data as it was', () => {
    const data = structuredClone(DATA);
    expect(render('{{ $_ := set .map "new" 1 }}{{ .map.new }}', data)).toBe('1');
    expect(data).toEqual(DATA);
  });

  it("does not see JavaScript's own properties", () => {
    expect(attempt('{{ .constructor }}').error).toContain('no entry for key "constructor"');
    expect(attempt('{{ valueOf }}').error).toContain('function "valueOf" is not supported');
    expect(render('{{ .__proto__ }}', JSON.parse('{"__proto__":"own"}'))).toBe('own');
  });

  it('keeps Windows line ends and a byte order mark, and trims them as Go does', () => {
    expect(render('\ufeffa:\r\n{{- if true }}\r\n  b: {{ `c\r\nd` }}\r\n{{- end }}\r\n')).toBe(
      '\ufeffa:\r\n  b: c\nd\r\n',
    );
  });

  it('gives text, or an error on a line of the file, for damaged templates', () => {
    const outcomes = sample(damagedPrograms, 1200).map((source) => ({ source, ...attempt(source) }));
    const failures = outcomes.filter(({ error }) => error !== undefined);
    const lineOf = (error) => Number(/^web\.yaml:([1-9]\d*): \S/.exec(error)?.[1]);
    expect(failures.filter(({ source, error }) => !(lineOf(error) <= source.split('\n').length))).toEqual([]);
    expect(failures.length).toBeGreaterThan(500);
    expect(outcomes.length - failures.length).toBeGreaterThan(50);
  });
});

describe('where Go 1.15 and Sprig 2.22 differ from Helm', () => {
  it.each([
    ['{{ int "010" }} {{ int "0x10" }} {{ int "1.0" }} {{ add "1_0" }}', '10 0 0 0'],
    ['{{ toJson "\\b\\f" }}', '"\\u0008\\u000c"'],
    ['{{ quote "\\x7f" }}', '"\\u007f"'],
    ['{{ toYaml "a" }}{{ toYaml .nothing }}', 'a\nnull\n'],
  ])('renders %s', (template, text) => {
    expect(render(template)).toBe(text);
  });

  it.each([
    ['{{ or true .absent }}', 'no entry for key "absent"'],
    ['{{ and false (div 1 0) }}', 'division by zero'],
    ['{{ eq .nothing "a" }}', 'cannot compare <nil> with string'],
    ['{{ list 1\n2 }}', '}} must be on the same line'],
    ['{{ range 3 }}{{ end }}', 'range needs a list or a map, not int'],
    ['{{ range .list }}{{ break }}{{ end }}', 'break is not supported'],
    ['{{ with 1 }}{{ else with 2 }}{{ end }}', 'unexpected with'],
    ['{{ trunc -1 "abc" }}', 'out of range'],
    ['{{ get .map "a" }}', 'function "get" is not supported'],
  ])('refuses %s', (template, message) => {
    expect(attempt(template).error).toContain(message);
  });
});
