import type { IncomingHttpHeaders } from 'node:http';
import { StringDecoder } from 'node:string_decoder';
import { ClusterError } from '../../model/errors.ts';
import { ApiError } from '../errors.ts';

/** Below the longest string that Node can hold. */
const ANSWER_LIMIT = 500 * 2 ** 20;
const ERROR_LIMIT = 4 * 2 ** 20;

const tooLarge = (): Error => new ClusterError('The cluster sent an answer of more than 500 MiB');

/** Reads to the end, or until more than `limit` bytes have come. */
async function readBytes(chunks: AsyncIterable<Buffer>, limit: number): Promise<Buffer> {
  const parts: Buffer[] = [];
  let size = 0;
  for await (const chunk of chunks) {
    parts.push(chunk);
    size += chunk.length;
    if (size > limit) break;
  }
  return Buffer.concat(parts, size);
}

export async function readText(chunks: AsyncIterable<Buffer>): Promise<string> {
  const bytes = await readBytes(chunks, ANSWER_LIMIT);
  if (bytes.length > ANSWER_LIMIT) throw tooLarge();
  return bytes.toString();
}

export async function* readLines(chunks: AsyncIterable<Buffer>): AsyncGenerator<string> {
  const decoder = new StringDecoder();
  let partial = '';
  for await (const chunk of chunks) {
    const lines = decoder.write(chunk).split('\n');
    lines[0] = partial + lines[0];
    partial = lines.pop() ?? '';
    if (partial.length > ANSWER_LIMIT) throw tooLarge();
    yield* lines;
  }
  partial += decoder.end();
  if (partial !== '') yield partial;
}

/** Undefined for what is not JSON. The parser's own message would quote the text, which may be a Secret. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export async function readRefusal(
  status: number,
  headers: IncomingHttpHeaders,
  chunks: AsyncIterable<Buffer>,
): Promise<ApiError> {
  const text = (await readBytes(chunks, ERROR_LIMIT)).toString();
  return new ApiError(status, parseJson(text) ?? text, retryAfterMs(headers));
}

function retryAfterMs({ 'retry-after': after, date }: IncomingHttpHeaders): number | undefined {
  if (!after) return undefined;
  const ms = /^\d+$/.test(after) ? Number(after) * 1000 : Date.parse(after) - (date ? Date.parse(date) : Date.now());
  return Number.isNaN(ms) ? undefined : Math.max(0, ms);
}

/** The texts of `Warning: 299 - "text"` headers, which Node joins with commas. */
export function warningsOf({ warning = '' }: IncomingHttpHeaders): string[] {
  const header = Buffer.from(warning, 'latin1').toString();
  return [...header.matchAll(/299 \S+ "((?:[^"\\]|\\.)*)"/g)].map(([, text = '']) => text.replace(/\\(.)/g, '$1'));
}

/** JSON that means the same when read as YAML, as an apply is. YAML refuses these characters, or folds lines at them. */
export function serialise(body: unknown): string {
  const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return JSON.stringify(body).replace(/[\u007f-\u009f\u2028\u2029\ufeff\ufffe\uffff]/g, escaped);
}
