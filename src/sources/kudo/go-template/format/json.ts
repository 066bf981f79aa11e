import { type Bytes, codeOf, decode, encode, hex } from '../bytes.ts';
import { fault } from '../fault.ts';
import { bounded, Dict, Int, List, type Value } from '../value.ts';

const NAMED: Record<string, string> = { '"': '\\"', '\\': '\\\\', '\n': '\\n', '\r': '\\r', '\t': '\\t' };

function jsonString(text: Bytes): Bytes {
  const escaped = (character: string): string => NAMED[character] ?? `\\u${hex(codeOf(character), 4)}`;
  return `"${encode(decode(text).replace(/["\\<>&\u2028\u2029]|[^ -\uffff]/g, escaped))}"`;
}

export function jsonNumber(value: number): string {
  if (!Number.isFinite(value)) fault('NaN and infinity cannot be written as JSON or YAML');
  return Object.is(value, -0) ? '-0' : String(value);
}

/** `margin` is the line break and indentation before the value's last line; without it there is one line. */
function write(value: Value, margin: string | undefined): Bytes {
  const inner = margin && `${margin}  `;
  const enclose = (open: string, parts: Bytes[], close: string): Bytes =>
    parts.length === 0 ? open + close : `${open}${inner ?? ''}${parts.join(`,${inner ?? ''}`)}${margin ?? ''}${close}`;
  if (value instanceof List) {
    const items = value.items.map((item) => write(item, inner));
    return value.isNil ? 'null' : enclose('[', items, ']');
  }
  if (value instanceof Dict) {
    const members = value.sorted().map(([key, item]) => `${jsonString(key)}:${inner ? ' ' : ''}${write(item, inner)}`);
    return enclose('{', members, '}');
  }
  if (typeof value === 'string') return jsonString(value);
  if (typeof value === 'number') return jsonNumber(value);
  return String(value instanceof Int ? value.value : value);
}

export const toJson = (value: Value): Bytes => write(bounded(value), undefined);
export const toPrettyJson = (value: Value): Bytes => write(bounded(value), '\n');
