import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseMatch } from '../../src/cli/flags/match.ts';
import { proxyFor } from '../../src/kube/config/proxy.ts';
import { InputError } from '../../src/model/errors.ts';
import { selects } from '../../src/model/selector.ts';
import { parseDuration } from '../../src/model/time.ts';
import { parseLabelSelector } from '../../src/observe/label-selector.ts';
import { parseTargets } from '../../src/observe/targets.ts';
import { fuzzing } from '../support/fuzzing.ts';

const PIECES = [...'ab/=!,()*.:[] 019-hms\n\\é', ' in ', ' notin ', 'reason=', 'name=', '__proto__', '::1', '/33'];
const junk = fc.string({ unit: fc.constantFrom(...PIECES), maxLength: 12 });

test.each([
  ['a match', (text) => parseMatch(text, '--ignore', () => {})],
  ['a selector', parseLabelSelector],
  ['targets', (text) => parseTargets(text.split(' '))],
  ['a duration', (text) => expect(parseDuration(text) ?? 0).toBeGreaterThanOrEqual(0)],
  ['NO_PROXY', (NO_PROXY) => proxyFor(new URL('https://[2001:db8::1]'), undefined, { HTTPS_PROXY: 'p', NO_PROXY })],
])('any text is read as %s, or refused as bad input', (_, parse) => {
  const property = fc.property(junk, (text) => {
    try {
      parse(text);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
    }
  });
  fc.assert(property, fuzzing(1000));
});

test('a duration is the sum of its parts', () => {
  const units = Object.entries({ ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 });
  const parts = fc.array(fc.tuple(fc.nat(999), fc.constantFrom(...units)), { minLength: 1 });
  const property = fc.property(parts, (given) => {
    const sum = given.reduce((total, [amount, [, size]]) => total + amount * size, 0);
    expect(parseDuration(given.map(([amount, [unit]]) => amount + unit).join(''))).toBe(sum);
  });
  fc.assert(property, fuzzing(200));
});

test('the terms of a match mean the same in any order', () => {
  const terms = { pod: { kind: 'pod' }, 'name=a*': { name: 'a*' }, 'namespace=b': { namespace: 'b' }, '*': {} };
  const property = fc.property(fc.shuffledSubarray(Object.keys(terms)), (given) => {
    const expected = Object.assign({ labels: { a: '1', b: '2' } }, ...given.map((term) => terms[term]));
    expect(parseMatch(['a=1', ...given, 'b=2'].join(), '--ignore', () => {})).toEqual(expected);
  });
  fc.assert(property, fuzzing(200));
});

test('a selector picks the labels that meet all its terms', () => {
  const [key, value] = [fc.constantFrom('a', 'in', 'x.io/b'), fc.constantFrom('1', 'in', 'v-2')];
  const forms = fc.constantFrom(
    (k) => [k, (held) => held !== undefined],
    (k) => [`!${k}`, (held) => held === undefined],
    (k, v) => [`${k}=${v}`, (held) => held === v],
    (k, v) => [`${k} == ${v}`, (held) => held === v],
    (k, v) => [`${k}!=${v}`, (held) => held !== v],
    (k, v, w) => [`${k} in (${v}, ${w})`, (held) => held === v || held === w],
    (k, v, w) => [`${k} notin(${v},${w})`, (held) => held !== v && held !== w],
  );
  const terms = fc.array(fc.tuple(forms, key, value, value), { maxLength: 3 });
  const property = fc.property(terms, fc.dictionary(key, value), (given, labels) => {
    const written = given.map(([form, ...words]) => [...form(...words), labels[words[0]]]);
    const selector = parseLabelSelector(written.map(([text]) => text).join(', '));
    expect(selects(selector, labels)).toBe(written.every(([, holds, held]) => holds(held)));
  });
  fc.assert(property, fuzzing(500));
});
