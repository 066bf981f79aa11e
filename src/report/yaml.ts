import type { Report } from '../model/report.ts';
import { printableJson } from './safe-text.ts';

const PLAIN = /^(?!(?:y|n|yes|no|on|off|true|false|null|e\d+)$)[a-z](?:[\w ./,;()-]*[\w)])?$/i;

/** js-yaml is not used here: it is many times slower, and writes invisible characters and line breaks as they are. */
export function* yamlChunks({ resources, ...head }: Report): Generator<string> {
  yield `${block(head, '')}\nresources:${resources.length === 0 ? ' []' : ''}\n`;
  for (const target of resources) yield `${block([target], '')}\n`;
}

/** A mapping or sequence with something in it. The first line is not indented. */
function block(value: object, indent: string): string {
  const inner = `${indent}  `;
  if (Array.isArray(value)) {
    return value.map((item) => `- ${isBlock(item) ? block(item, inner) : inline(item)}`).join(`\n${indent}`);
  }
  const lines: string[] = [];
  for (const [key, field] of Object.entries(value)) {
    const below = Array.isArray(field) ? indent : inner;
    if (isBlock(field)) lines.push(`${inline(key)}:\n${below}${block(field, below)}`);
    else if (field !== undefined) lines.push(`${inline(key)}: ${inline(field)}`);
  }
  return lines.join(`\n${indent}`);
}

function isBlock(value: unknown): value is object {
  return typeof value === 'object' && value !== null && Object.values(value).some((field) => field !== undefined);
}

function inline(value: unknown): string {
  if (typeof value !== 'string') return JSON.stringify(value);
  if (PLAIN.test(value)) return value;
  // YAML has no escape for half of a surrogate pair.
  const quoted = JSON.stringify(value.replace(/\p{Cs}/gu, '\ufffd'));
  return printableJson(
    quoted.replace(/\p{Cf}/gu, (mark) => `\\U${mark.codePointAt(0)?.toString(16).padStart(8, '0')}`),
  );
}
