import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { load } from 'js-yaml';
import { InputError } from '../../../../src/model/errors.ts';
import { renderTemplate } from '../../../../src/sources/kudo/go-template/index.ts';
import { ROOT } from '../../../support/process.ts';

export const DATA = {
  name: 'web',
  three: 3,
  million: 1000000,
  count: '3',
  off: 'false',
  empty: '',
  nothing: null,
  list: ['a', 1.5, null, true],
  names: ['b', 'a', 'b'],
  map: { b: 2, a: 1, B: 'x', é: [], 10: null, 9: {} },
  nested: { inner: { 'with-dash': 'found' } },
};

/** Templates, each with the text that Go writes for it from DATA. */
export const CASES = load(readFileSync(join(ROOT, 'test/fixtures/go-template/cases.yaml'), 'utf8'));

/** Templates that Go refuses too, each with a part of our message. */
export const REFUSED_BY_GO = [
  ['{{ eq .three 3 }}', 'cannot compare float64 with int'],
  ['{{ gt .count 1 }}', 'cannot compare string with int'],
  ['{{ lt true false }}', 'bool has no order'],
  ['{{ until .count }}', 'argument 1 of until must be int, not string; convert it with int'],
  ['{{ until (add 1 2) }}', 'must be int, not int64'],
  ['{{ indent .three "a" }}', 'must be int, not float64'],
  ['{{ upper 1 }}', 'must be string, not int'],
  ['{{ ternary 1 2 .off }}', 'must be bool, not string'],
  ['{{ hasKey .nothing "a" }}', 'must be map, not <nil>'],
  ['{{ hasKey (split "," "a") "_0" }}', 'must be map, not map[string]string'],
  ['{{ sub 1 2 3 }}', 'sub takes 2 arguments, not 3'],
  ['{{ div 1 "x" }}', 'division by zero'],
  ['{{ index .list 4 }}', 'the index is out of range'],
  ['{{ index .list 1.0 }}', 'an index must be an integer, not float64'],
  ['{{ len 1 }}', 'int has no length'],
  ['{{ .name.first }}', 'cannot read key "first" of string'],
  ['{{ .name 1 }}', 'only a function takes arguments'],
  ['{{ range .name }}{{ end }}', 'range needs a list or a map, not string'],
  ['{{ if 1 }}{{ $x := 1 }}{{ end }}{{ $x }}', 'undefined variable $x'],
  ['{{ $x := 1 }}{{ define "a" }}{{ $x }}{{ end }}', 'undefined variable $x'],
  ['{{ define "a" }}1{{ end }}{{ define "a" }}2{{ end }}', 'template "a" is defined twice'],
  ['{{ template "absent" }}', 'template "absent" is not defined'],
  ['{{ .nested.with-dash }}', 'read a key that has a dash with index'],
  ['{{ "\\d" }}', 'bad escape'],
  ['{{ regexFind "(?=a)" "a" }}', 'not valid RE2 syntax'],
];

export const render = (source, data = DATA, options = {}) =>
  renderTemplate(source, data, { fileName: 'web.yaml', ...options });

/** Gives `{ text }` or `{ error }`. Anything but an InputError is thrown on. */
export function attempt(...args) {
  try {
    return { text: render(...args) };
  } catch (error) {
    if (error instanceof InputError) return { error: error.message };
    throw error;
  }
}
