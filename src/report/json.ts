import type { Report } from '../model/report.ts';
import { printableJson } from './safe-text.ts';

/** Indented JSON, a target at a time: the report of a large cluster need never be one string. */
export function* jsonChunks({ resources, ...head }: Report): Generator<string> {
  yield `${printableJson(JSON.stringify(head, null, 2)).slice(0, -'\n}'.length)},\n  "resources": [`;
  for (const [index, target] of resources.entries()) {
    // Two arrays around the target give it the indentation of its place.
    const nested = JSON.stringify([[target]], null, 2).slice('[\n  ['.length, -'\n  ]\n]'.length);
    yield (index === 0 ? '' : ',') + printableJson(nested);
  }
  yield resources.length === 0 ? ']\n}\n' : '\n  ]\n}\n';
}
