import fc from 'fast-check';

const oneOf = (words) => fc.constantFrom(...words);
const joined = (pieces, maxLength) => fc.array(oneOf(pieces), { maxLength, size: 'max' }).map((some) => some.join(''));
const literal = (text) => JSON.stringify(text);
const words = (text) => text.split(' ');

const float = fc.oneof(
  fc.double({ noNaN: true, noDefaultInfinity: true }),
  fc.integer({ min: -4000, max: 4000 }).map((eighths) => eighths / 8),
  fc.tuple(fc.integer({ min: -999, max: 999 }), fc.integer({ min: -9, max: 22 })).map(([a, b]) => Number(`${a}e${b}`)),
);

const directive = (verbs) =>
  fc
    .tuple(
      joined([...'+-0 #'], 2),
      oneOf(['', '', '1', '7', '12']),
      oneOf(['', '', '.', '.0', '.2', '.9']),
      oneOf([...verbs]),
    )
    .map((parts) => `%${parts.join('')}`);

export const printfCalls = fc
  .oneof(
    fc.tuple(
      directive('veEfFgG'),
      float.map((value) => value.toExponential()),
    ),
    fc.tuple(directive('vdboxXcqT'), oneOf(words('0 1 -1 8 39 233 -255 128512 9223372036854775807'))),
    fc.tuple(directive('vsqxX'), joined([...'aZ "\'\\\n\té日😀\u00a0\u0001'], 5).map(literal)),
    fc.tuple(directive('vtsT'), oneOf(words('true nil .map .list .names'))),
  )
  .map(([format, argument]) => `{{ printf "${format}" ${argument} }}`);

const YAML_PIECES = [
  ...'  \n\t"\'\\:#-?,[{&*!|>%@`~.0179_eé😀<=+',
  ...words('--- ... yes No null true 0x 0b 0o .inf 2001-02-28 2001-2-30 T10:20:30Z 1:30 word'),
];
const yamlText = fc.oneof(
  joined(YAML_PIECES, 3),
  joined([...'0189_.-+e:', '0x', '0b'], 5),
  joined(['word ', 'word ', 'a-longer-word ', 'é', ' ', "'", ': '], 40),
  joined(['some words ', 'a-longer-word ', '  ', '\t', '"', '\n', 'x\n'], 24),
);
const yamlKey = fc.oneof(joined([...'aB_-.0129é'], 4), oneOf(['y', 'on', '1.5', 'a b', 'a: b', '#', '\t', '<<', '=']));
const { yamlValue } = fc.letrec((tie) => ({
  yamlValue: fc.oneof(
    { maxDepth: 3 },
    yamlText.map(literal),
    yamlText.map(literal),
    float.map((value) => value.toExponential()),
    oneOf(words('true 7 .nothing')),
    fc.array(tie('yamlValue'), { maxLength: 3 }).map((items) => `(list ${items.join(' ')})`),
    // Two keys at most: go-yaml's order is not transitive, so with more it can vary from run to run.
    fc
      .array(fc.tuple(yamlKey.map(literal), tie('yamlValue')), { maxLength: 2 })
      .map((pairs) => `(dict ${pairs.flat().join(' ')})`),
  ),
}));
export const encodings = fc
  .tuple(yamlValue, oneOf(words('toYaml toYaml toYaml toJson toPrettyJson toString')))
  .map(([value, name]) => `{{ ${value} | ${name} }}`);

const pattern = joined(
  words('a b . é * + ? *? | (a) (b|) (?P<n>a+) ^ $ \\b \\w \\s [^a] [[:upper:]] (?i) (?m) {2} \\pL'),
  4,
);
export const regexCalls = fc
  .tuple(
    pattern.map(literal),
    joined([...'aabA \né😀'], 6).map(literal),
    fc.oneof(
      fc.tuple(oneOf(words('regexMatch regexFind')), fc.constant('')),
      fc.tuple(oneOf(words('regexFindAll regexSplit')), oneOf(words('-1 -1 0 1 2'))),
      fc.tuple(
        oneOf(words('regexReplaceAll regexReplaceAllLiteral')),
        joined(words('- x $ $0 $1 $n { }'), 4).map(literal),
      ),
    ),
  )
  .map(([regex, text, [name, last]]) => `{{ ${name} ${regex} ${text} ${last} | toJson }}`);

const text = joined([...'aab_ -,\nÉéß\u2003'], 6).map(literal);
const small = fc.integer({ min: 0, max: 6 });
export const stringCalls = fc
  .oneof(
    fc.tuple(
      oneOf(words('trim upper lower title untitle quote squote b64enc sha1sum adler32sum len html js urlquery')),
      text,
    ),
    fc.tuple(
      oneOf(words('trimAll trimPrefix trimSuffix contains hasPrefix hasSuffix split splitList cat lt')),
      oneOf(['""', '"a"', '"é "']),
      text,
    ),
    fc.tuple(oneOf(words('repeat trunc abbrev indent nindent')), small, text),
    fc.tuple(
      oneOf([
        'replace "" "-"',
        'replace "a" "$&"',
        'splitn "a" 2',
        'splitn "" 3',
        'substr 1 4',
        'substr 2 -1',
        'substr -1 2',
      ]),
      text,
    ),
  )
  .map((call) => `{{ ${call.join(' ')} | printf "%v" | b64enc }}`);

const dictOf = (value) =>
  fc.array(fc.tuple(oneOf(['"a"', '"b"']), value), { maxLength: 2 }).map((pairs) => `(dict ${pairs.flat().join(' ')})`);
const leaf = oneOf(['0', '1', '""', '"x"', 'false', 'true', 'nil', '(list)', '(list 1)']);
const nestedDict = dictOf(fc.oneof(leaf, dictOf(leaf)));
export const mergeCalls = fc
  .tuple(oneOf(words('merge mergeOverwrite')), nestedDict, nestedDict)
  .map((call) => `{{ ${call.join(' ')} | toJson }}`);

const OPERANDS = words(
  '. $ $a $b .name .map .map.b .list .empty .nothing .three $.name 0 1 -2 1.5 1e3 0x1F 010 \'a\' "s" "" `r` true nil',
);
const CALLS = words('and or not eq ne lt ge len index print println');
const { pipeline } = fc.letrec((tie) => ({
  operand: fc.oneof(
    { maxDepth: 2 },
    { weight: 4, arbitrary: oneOf(OPERANDS) },
    tie('pipeline').map((inner) => `(${inner})`),
  ),
  pipeline: fc
    .tuple(
      fc.oneof(
        tie('operand'),
        fc
          .tuple(oneOf(CALLS), fc.array(tie('operand'), { minLength: 1, maxLength: 2 }))
          .map((call) => call.flat().join(' ')),
      ),
      oneOf(['', '', '', ' | print', '|not', ' | or 0']),
    )
    .map((parts) => parts.join('')),
}));
const action = (body) =>
  fc.tuple(oneOf(['{{', '{{ ', '{{- ']), body, oneOf(['}}', ' }}', ' -}}'])).map((parts) => parts.join(''));
const startingWith = (starts) => action(fc.tuple(oneOf(starts), pipeline).map((parts) => parts.join('')));
const { nodes } = fc.letrec((tie) => ({
  nodes: fc.array(tie('node'), { maxLength: 3 }).map((some) => some.join('')),
  node: fc.oneof(
    { maxDepth: 3 },
    oneOf([' x ', '\n', '\r\n\t', '}', '{{/* c */}}', '{{- /* c\n */ -}}', '{{$a}}']),
    startingWith(['', '', '$a := ', '$a = ', '$b=', '$b:=']),
    fc
      .tuple(
        startingWith(['if ', 'with ', 'with $a := ', 'range ', 'range $a := ', 'range $a, $b := ']),
        tie('nodes'),
        oneOf(['', '{{else}}', '{{- else if $a }}']),
        tie('nodes'),
      )
      .map((parts) => `${parts.join('')}{{end}}`),
  ),
}));
export const programs = nodes.map((body) => `{{$a := 1}}{{$b := .list}}${body}{{$a}}`);

const NOISE = [...'{}()|.$,:="\'`\\-+ \n0_eé', ...words('{{ }} /* */ := end else if range define template block "t"')];
/** Programs with a few characters cut out or put in. */
export const damagedPrograms = fc
  .tuple(programs, fc.noBias(fc.nat()), fc.nat(3), joined(NOISE, 3))
  .map(([program, place, cut, noise]) => {
    const at = place % program.length;
    return program.slice(0, at) + noise + program.slice(at + cut);
  });

export const sample = (arbitrary, numRuns, seed = 1) => [...new Set(fc.sample(arbitrary, { numRuns, seed }))];
