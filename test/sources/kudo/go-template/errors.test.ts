import { describe, expect, it } from 'vitest';
import { FUNCTIONS } from '../../../../src/sources/kudo/go-template/functions/index.ts';
import { attempt, REFUSED_BY_GO, render } from './cases.ts';

describe('errors', () => {
  it.each(REFUSED_BY_GO)('refuses %s, as Go does', (template, message) => {
    expect(attempt(template).error).toContain(message);
  });

  it.each([
    ['a\n{{ .nmae }}{{ .name }}', '2: at <.nmae>: map has no entry for key "nmae"; did you mean name?'],
    [
      '{{/*\n*/ -}}\n\n{{ .nested.iner }}',
      '4: at <.nested.iner>: map has no entry for key "iner"; did you mean inner?',
    ],
    ['{{ `\n` | upper | until }}', '2: at <until>: argument 1 of until must be int, not string; convert it with int'],
    ['{{ div (add 1 2) 0 }}', '1: at <div (add 1 2) 0>: division by zero'],
    [
      '{{ define "a" }}\n{{ .x }}{{ end }}\n{{ template "a" }}',
      '2: at <.x>: cannot read key "x" of <nil>, which is not a map',
    ],
    ['\r\n{{ if false }}{{ toYml . }}{{ end }}', '2: function "toYml" is not supported; did you mean toYaml?'],
    ['\n{{ if 1 }}\n\n', '2: this {{ if }} has no {{ end }}'],
    ['\n\n{{ end }}', '3: unexpected {{ end }}'],
    ['a\n{{ "\\xff" }}\n{{ 1 }}', '2: at <"\\xff">: the text is not valid UTF-8'],
    ['{{ fail "set a size" }}', '1: at <fail "set a size">: the template refuses these values'],
  ])('names the file, the line and the cause for %j', (template, message) => {
    expect(attempt(template).error).toBe(`web.yaml:${message}`);
  });

  it.each([
    ['{{ printf "%d" .count }}', '%d cannot format string'],
    ['{{ printf "%s" .nothing }}', '%s cannot format <nil>'],
    ['{{ printf "%s %s" "a" }}', 'needs an argument that is not there'],
    ['{{ printf "%s" "a" "b" }}', 'more arguments than the format has verbs'],
    ['{{ printf "%p" .list }}', 'unsupported verb'],
    ['{{ printf "%#v" .list }}', '%#v is not supported'],
    ['{{ printf "100%" }}', 'unsupported verb'],
    ['{{ b64dec "abc" }}', 'not valid base64'],
    ['{{ float64 "NaN" | toJson }}', 'cannot be written as JSON'],
    ['{{ toYaml "\\u0085" }}', 'does not support a control or separator character'],
    ['{{ toYaml (dict "a\\nb" 1) }}', 'does not support a key of several lines'],
    ['{{ int 1e30 }}', 'does not fit an integer'],
    ['{{ 2i }}', 'unsupported number 2i'],
    ['{{ $x := 1 }}{{ range $x = .list }}{{ end }}', 'range with = is not supported'],
    ['{{ env "HOME" }}', 'function "env" is not supported'],
  ])('refuses %s and does not write doubtful text', (template, message) => {
    expect(attempt(template).error).toContain(message);
  });

  it('never quotes the data', () => {
    const secret = '(%hunter2';
    const data = { text: secret, list: [secret], map: { key: secret }, number: 8675309 };
    const argumentLists = ['.text', '.number', '.list .text', '.text .text', '.map .number', '.text .text .text'];
    const calls = [...FUNCTIONS.keys(), '.text'].flatMap((name) =>
      argumentLists.map((args) => `{{ ${name} ${args} }}`),
    );
    const others = [
      '{{ range .text }}{{ end }}',
      '{{ .text.key }}',
      '{{ .map.kye }}',
      '{{ index .list (int .number) }}',
    ];
    const errors = [...calls, ...others].map((source) => attempt(source, data).error).filter(Boolean);
    expect(errors.length).toBeGreaterThan(400);
    expect(errors.filter((error) => /hunter|675309/.test(error))).toEqual([]);
  });
});

describe('limits', () => {
  const big = '{{ $big := repeat 9000000 "a" }}';
  const doubled = '{{ $l := list 1 }}{{ range until 60 }}{{ $l = list $l $l }}{{ end }}';

  it.each([
    ['a long list', '{{ until 100001 }}', 'more than 100000 items'],
    [
      'a list that doubles',
      '{{ $l := list 1 }}{{ range until 40 }}{{ $l = concat $l $l }}{{ end }}',
      'more than 100000 items',
    ],
    ['nested loops', '{{ $l := until 2000 }}{{ range $l }}{{ range $l }}{{ end }}{{ end }}', 'more than 1000000 steps'],
    ['endless recursion', '{{ define "a" }}{{ template "a" }}{{ end }}{{ template "a" }}', 'nested more than 500 deep'],
    ['deep brackets', `{{ ${'('.repeat(5000)}1${')'.repeat(5000)} }}`, 'nested more than 200 deep'],
    ['deep blocks', '{{ if 1 }}'.repeat(5000), 'nested more than 200 deep'],
    ['long output', `${big}{{ $big }}{{ $big }}`, 'longer than 16 MiB'],
    ['a long repeat', '{{ repeat 9999999999 "a" }}', 'longer than 16 MiB'],
    ['a wide indent', '{{ repeat 100000 "\\n" | indent 100000 }}', 'longer than 16 MiB'],
    ['a wide format', '{{ printf (repeat 900 "%1000000[1]d") 1 }}', 'longer than 16 MiB'],
    ['a long join', `${big}{{ join $big (until 1000) }}`, 'longer than 16 MiB'],
    ['a long replacement', `${big}{{ regexReplaceAllLiteral "" "abc" $big }}`, 'longer than 16 MiB'],
    ['hoarded texts', '{{ range until 99 }}{{ $_ := repeat 9000000 "a" }}{{ end }}', 'more than 256 MiB of values'],
    ['a map that holds itself', '{{ $d := dict }}{{ set $d "a" $d }}', 'holds itself'],
    ['a list of shared lists', `${doubled}{{ toYaml $l }}`, 'longer than 16 MiB'],
    ['a long pattern', '{{ regexMatch (repeat 5000 "a") "a" }}', 'over 4096 bytes'],
    ['a long template', 'a'.repeat(4 * 1024 * 1024 + 1), 'the template is over 4 MiB'],
  ])('refuses %s', (_, template, message) => {
    expect(attempt(template, {}, { timeLimit: 60_000 }).error).toContain(message);
  });

  it('interrupts one long step', () => {
    const { error } = attempt('\n{{ uniq (until 100000) }}', {}, { timeLimit: 300 });
    expect(error).toMatch(/^web\.yaml:\d: .*the template takes more than 0\.3 s$/);
  });

  it('does not backtrack in a regular expression', () => {
    expect(render('{{ regexMatch "^(a+)+$" (print (repeat 500 "a") "b") }}')).toBe('false');
  });

  it('refuses data that holds itself', () => {
    const data = {};
    data.self = data;
    expect(attempt('', data).error).toContain('the data holds itself');
  });
});
