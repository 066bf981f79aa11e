import { expect, it } from 'vitest';
import { globMatcher, matchesGlob } from '../../src/syntax/glob.ts';

it.each([
  ['*.aws.io/*', 'ec2.x.aws.io/Vpc', true],
  ['*.aws.io/*', 'aws.io/Vpc', false],
  ['a.io/{Cat,D*}', 'a.io/Dog', true],
  ['a.io/{Cat,D*}', 'a.io/Cats', false],
  ['v[1-3]/?', 'v2/X', true],
  ['v[!1-3]/?', 'v2/X', false],
  ['{a,{b,c}}', 'c', true],
  ['[^a]', 'b', false],
  ['[^a]', '^', true],
  ['a\\*', 'a*', true],
  ['a\\*', 'ab', false],
  ['a,b}', 'a,b}', true],
  ['{a,b', 'b', false],
  ['?', '🚀', true],
  ['*', '', true],
  ['ab*ba', 'aba', false],
  [`${'*a'.repeat(40)}b`, 'a'.repeat(200), false],
])('the glob %s on %s', (glob, text, fits) => expect(matchesGlob(glob, text)).toBe(fits));

it.each([
  ['*.yaml', 'a/b.yaml', false],
  ['**/*.yaml', 'b.yaml', true],
  ['**/*.yaml', 'a/c/b.yaml', true],
  ['a?b', 'a/b', false],
  ['[^a]', 'b', true],
])('by folder, the glob %s on %s', (glob, text, fits) => expect(globMatcher(glob, true)(text)).toBe(fits));

it('refuses an unclosed brace', () => expect(() => globMatcher('{a,b')).toThrow('"{a,b" is not a valid pattern'));
