import { expect, it } from 'vitest';
import { decodeText } from '../../src/syntax/encoding.ts';
import { utf32 } from '../files/samples.ts';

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

it('decodes all of Unicode from UTF-32, and marks what is no character or is cut off', () => {
  const broken = Buffer.concat([utf32('a🚀'.repeat(8)), Buffer.from([0, 0, 0x11, 0, 0, 0xd8, 0, 0, 0x62])]);
  expect(decodeText(broken)).toBe(`${'a🚀'.repeat(8)}\ufffd\ufffd\ufffd`);
});
