import { type Bytes, codeOf, decode, encode } from '../bytes.ts';
import { fault } from '../fault.ts';
import { bounded, Dict, List, type Value } from '../value.ts';
import { jsonNumber, toJson } from './json.ts';
import { joinMapped, show } from './printf.ts';
import { isYamlInteger, type Position, yamlString } from './yaml-string.ts';

const LONGEST_KEY = 128;

const isLetter = (character: string): boolean => /\p{L}/u.test(character);

/** go-yaml's natural order: `a2` before `a10`, and other characters before letters. */
function compareKeys(first: string, second: string): number {
  const a = [...first];
  const b = [...second];
  const at = a.findIndex((character, index) => character !== b[index]);
  const left = a[at];
  const right = b[at];
  if (left === undefined || right === undefined) return a.length - b.length;
  if (isLetter(left) !== isLetter(right)) return isLetter(left) ? 1 : -1;
  const continuesNumber = (left === '0' || right === '0') && /[1-9]\d*$/.test(a.slice(0, at).join(''));
  const digitsOf = (key: string[]): string => /^\d*/.exec(key.slice(at).join(''))?.[0] ?? '';
  const sizeOf = (key: string[]): bigint => BigInt.asIntN(64, BigInt((continuesNumber ? '1' : '0') + digitsOf(key)));
  return Number(sizeOf(a) - sizeOf(b)) || digitsOf(a).length - digitsOf(b).length || codeOf(left) - codeOf(right);
}

/** A number goes through JSON first, so a whole float comes out as an integer. */
function yamlNumber(value: number): string {
  const json = jsonNumber(value);
  return /^-?\d+$/.test(json) && isYamlInteger(BigInt(json)) ? BigInt(json).toString() : show(value);
}

const isBlockList = (value: Value): value is List => value instanceof List && value.items.length > 0;
const isBlockMap = (value: Value): value is Dict => value instanceof Dict && value.entries.size > 0;
const newLine = (indent: number): string => `\n${' '.repeat(indent)}`;

function scalar(value: Value, position: Position): string {
  if (typeof value === 'string') return yamlString(decode(value), position);
  return typeof value === 'number' ? yamlNumber(value) : toJson(value);
}

function member(key: string, value: Value, indent: number): string {
  if (key.includes('\n') || Buffer.byteLength(key) > LONGEST_KEY) {
    fault(`toYaml does not support a key of several lines or of more than ${LONGEST_KEY} bytes`);
  }
  const label = `${yamlString(key)}:`;
  if (isBlockList(value)) return label + newLine(indent) + node(value, indent);
  if (isBlockMap(value)) return label + newLine(indent + 2) + node(value, indent + 2);
  return `${label} ${scalar(value, { column: indent + label.length + 1, indent: indent + 2 })}`;
}

/** A value that starts at column `indent`. */
function node(value: Value, indent: number): string {
  if (isBlockList(value)) return joinMapped(value.items, newLine(indent), (item) => `- ${node(item, indent + 2)}`);
  if (!isBlockMap(value)) return scalar(value, { column: indent, indent: Math.max(indent, 2) });
  const members = value.sorted().map(([key, item]): [string, Value] => [decode(key), item]);
  members.sort(([a], [b]) => compareKeys(a, b));
  return joinMapped(members, newLine(indent), ([key, item]) => member(key, item, indent));
}

/** What `sigs.k8s.io/yaml` writes, final newline included. */
export function toYaml(value: Value): Bytes {
  return encode(`${node(bounded(value), 0)}\n`);
}
