import { expect, it } from 'vitest';
import { decodeText } from '../../src/files/bytes/encoding.ts';
import { utf32 } from './samples.ts';

const TEXT = 'name: café – “€”\n';
const utf16 = (text) => Buffer.from(text, 'utf16le');

it.each([
  ['UTF-8', Buffer.from(TEXT)],
  ['UTF-8 with a mark', Buffer.from(`\ufeff${TEXT}`)],
  ['UTF-16 LE', utf16(TEXT)],
  ['UTF-16 LE with a mark', utf16(`\ufeff${TEXT}`)],
  ['UTF-16 BE', utf16(TEXT).swap16()],
  ['UTF-16 BE with a mark', utf16(`\ufeff${TEXT}`).swap16()],
  ['UTF-32 LE', utf32(TEXT)],
  ['UTF-32 LE with a mark', utf32(`\ufeff${TEXT}`)],
  ['UTF-32 BE', utf32(TEXT).swap32()],
  ['UTF-32 BE with a mark', utf32(`\ufeff${TEXT}`).swap32()],
  ['Windows-1252', Buffer.from('name: caf\xe9 \x96 \x93\x80\x94\n', 'latin1')],
])('decodes %s', (_, bytes) => expect(decodeText(bytes)).toBe(TEXT));

it('decodes all of Unicode from UTF-32', () => expect(decodeText(utf32('a🚀'.repeat(8)))).toBe('a🚀'.repeat(8)));

it.each(['é', 'a: ÿ', '名前: 値', 'Ã©', 'a: b\0c', '\x1b$B', ''])('never guesses at the UTF-8 text %j', (text) =>
  expect(decodeText(Buffer.from(text))).toBe(text),
);

it('keeps UTF-8 lines beside a line in Windows-1252', () => {
  const bytes = Buffer.concat([Buffer.from('\ufeffa: '), Buffer.from('\xe9\n', 'latin1'), Buffer.from('b: é🚀')]);
  expect(decodeText(bytes)).toBe('a: é\nb: é🚀');
});
