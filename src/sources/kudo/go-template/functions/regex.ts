import { type Matcher, RE2JS, RE2JSException } from 're2js';
import { type Bytes, decode, encode } from '../bytes.ts';
import { fault } from '../fault.ts';
import { checkItemCount, checkTextLength, LIMITS } from '../limits.ts';
import { List } from '../value.ts';
import { type Functions, fixed } from './signature.ts';

function compile(pattern: Bytes): RE2JS {
  if (pattern.length > LIMITS.patternBytes) fault(`the regular expression is over ${LIMITS.patternBytes} bytes`);
  try {
    return RE2JS.compile(decode(pattern));
  } catch (error) {
    if (!(error instanceof RE2JSException)) throw error;
    // The library's message quotes the pattern, which may come from the data.
    return fault('the regular expression is not valid RE2 syntax');
  }
}

/** Stands on each match in turn. As in Go, an empty match right after another match does not count. */
function* matches(regex: RE2JS, text: string, most = -1): Generator<Matcher> {
  const matcher = regex.matcher(text);
  let from = 0;
  let lastEnd = -1;
  let found = 0;
  while (found !== most && from <= text.length && matcher.find(from)) {
    const end = matcher.end();
    if (end > lastEnd) {
      found++;
      yield matcher;
    }
    const width = (text.codePointAt(end) ?? 0) > 0xffff ? 2 : 1;
    from = end > matcher.start() ? end : end + width;
    lastEnd = end;
  }
}

function findAll(pattern: Bytes, text: Bytes, most: number): Bytes[] {
  const found: Bytes[] = [];
  for (const match of matches(compile(pattern), decode(text), most))
    checkItemCount(found.push(encode(match.group() ?? '')));
  return found;
}

const REFERENCE = /\$(?:\$|\{([\p{L}\p{Nd}_]+)\}|([\p{L}\p{Nd}_]+))/gu;

function expand(replacement: string, regex: RE2JS, match: Matcher): string {
  return replacement.replace(REFERENCE, (_, braced?: string, bare?: string) => {
    const name = braced ?? bare;
    if (name === undefined) return '$';
    const group = /^(?:0|[1-9]\d*)$/.test(name) ? Number(name) : regex.namedGroups()[name];
    return typeof group === 'number' && group <= regex.groupCount() ? (match.group(group) ?? '') : '';
  });
}

function replaceAll(pattern: Bytes, bytes: Bytes, replacementBytes: Bytes, expands: boolean): Bytes {
  const regex = compile(pattern);
  const text = decode(bytes);
  const replacement = decode(replacementBytes);
  let result = '';
  let copied = 0;
  for (const match of matches(regex, text)) {
    result += text.slice(copied, match.start()) + (expands ? expand(replacement, regex, match) : replacement);
    copied = match.end();
    checkTextLength(result.length);
  }
  return encode(result + text.slice(copied));
}

function split(pattern: Bytes, bytes: Bytes, most: number): Bytes[] | null {
  const regex = compile(pattern);
  const text = decode(bytes);
  if (most === 0) return null;
  if (pattern !== '' && text === '') return [''];
  const parts: string[] = [];
  let start = 0;
  let end = 0;
  for (const match of matches(regex, text, most)) {
    if (parts.length === most - 1) break;
    end = match.start();
    if (match.end() > 0) checkItemCount(parts.push(text.slice(start, end)));
    start = match.end();
  }
  if (end !== text.length) parts.push(text.slice(start));
  return parts.map(encode);
}

export const REGEX: Functions = {
  regexMatch: fixed(['string', 'string'], (pattern, text) => findAll(pattern, text, 1).length > 0),
  regexFind: fixed(['string', 'string'], (pattern, text) => findAll(pattern, text, 1)[0] ?? ''),
  regexFindAll: fixed(['string', 'string', 'int'], (pattern, text, most) => {
    const found = findAll(pattern, text, most);
    return new List(found.length > 0 ? found : null, 'string');
  }),
  regexReplaceAll: fixed(['string', 'string', 'string'], (pattern, text, by) => replaceAll(pattern, text, by, true)),
  regexReplaceAllLiteral: fixed(['string', 'string', 'string'], (pattern, text, by) =>
    replaceAll(pattern, text, by, false),
  ),
  regexSplit: fixed(
    ['string', 'string', 'int'],
    (pattern, text, most) => new List(split(pattern, text, most), 'string'),
  ),
};
