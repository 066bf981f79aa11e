import { createHash, randomInt, randomUUID } from 'node:crypto';
import { type Bytes, bufferOf } from '../bytes.ts';
import { fault } from '../fault.ts';
import { toJson, toPrettyJson } from '../format/json.ts';
import { toYaml } from '../format/yaml.ts';
import { checkTextLength } from '../limits.ts';
import { type Functions, fixed, type TemplateFunction } from './signature.ts';

const DIGITS = '0123456789';
const LETTERS = 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz';

/** Sprig returns Go's error message as if it were the decoded text; this fails instead. */
function fromBase64(text: Bytes): Bytes {
  const bare = text.replace(/[\r\n]/g, '');
  if (bare.length % 4 !== 0 || !/^[A-Za-z\d+/]*={0,2}$/.test(bare)) fault('the text is not valid base64');
  return Buffer.from(bare, 'base64').toString('latin1');
}

function adler32(text: Bytes): string {
  let low = 1;
  let high = 0;
  for (const byte of bufferOf(text)) {
    low = (low + byte) % 65521;
    high = (high + low) % 65521;
  }
  return String(high * 65536 + low);
}

const digest = (algorithm: string): TemplateFunction =>
  fixed(['string'], (text) => createHash(algorithm).update(bufferOf(text)).digest('hex'));

const random = (alphabet: string): TemplateFunction =>
  fixed(['int'], (length) => {
    checkTextLength(length);
    return Array.from({ length }, () => alphabet[randomInt(alphabet.length)]).join('');
  });

export const ENCODINGS: Functions = {
  b64enc: fixed(['string'], (text) => bufferOf(text).toString('base64')),
  b64dec: fixed(['string'], fromBase64),
  sha1sum: digest('sha1'),
  sha256sum: digest('sha256'),
  adler32sum: fixed(['string'], adler32),
  toJson: fixed(['any'], toJson),
  toPrettyJson: fixed(['any'], toPrettyJson),
  toYaml: fixed(['any'], toYaml),
  randAlphaNum: random(LETTERS + DIGITS),
  randAlpha: random(LETTERS),
  randNumeric: random(DIGITS),
  uuidv4: fixed([], () => randomUUID()),
};
