import type { Report } from '../model/report.ts';
import type { Format } from './formats.ts';
import { jsonChunks } from './json.ts';
import { junitChunks } from './junit.ts';
import { markdownChunks } from './markdown.ts';
import { type TreeOptions, treeChunks } from './tree.ts';
import { yamlChunks } from './yaml.ts';

/** Only the tree has colour and a width. JSON and YAML never fold anything. */
export type RenderOptions = TreeOptions;

/** The report in pieces of about one target each, for writing a large one without holding all its text. */
export function reportChunks(report: Report, format: Format, options: RenderOptions): Iterable<string> {
  switch (format) {
    case 'tree':
      return treeChunks(report, options);
    case 'json':
      return jsonChunks(report);
    case 'yaml':
      return yamlChunks(report);
    case 'markdown':
      return markdownChunks(report, options.all === true);
    case 'junit':
      return junitChunks(report, options.all === true);
  }
}

/** The whole text, which ends with a line feed. */
export function renderReport(report: Report, format: Format, options: RenderOptions): string {
  return [...reportChunks(report, format, options)].join('');
}
