import { expect, it } from 'vitest';
import { decodeText } from '../../src/syntax/encoding.ts';

const TEXT = 'name: café – “€”\n';
const utf16 = (text) => Buffer.from(text, 'utf16le');

it.each([
  ['UTF-8', Buffer.from(TEXT)],
  ['UTF-8 with a mark', Buffer.from(`\ufeff${TEXT}`)],
  ['UTF-16 LE', utf16(TEXT)],
  ['UTF-16 LE with a mark', utf16(`\ufeff${TEXT}`)],
  ['UTF-16 BE', utf16(TEXT).swap16()],
  ['UTF-16 BE with a mark', utf16(`\ufeff${TEXT}`).swap16()],
  ['Windows-1252', Buffer.from('name: caf\xe9 \x96 \x93\x80\x94\n', 'latin1')],
])('decodes %s', (_, bytes) => expect(decodeText(bytes)).toBe(TEXT));
