import { readFileSync } from 'node:fs';
import Ajv from 'ajv';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { FORMATS } from '../../src/report/formats.ts';
import { renderReport } from '../../src/report/render.ts';
import { markdownBlock, markdownText, terminalText } from '../../src/report/safe-text.ts';
import { parseYaml } from '../../src/syntax/yaml.ts';
import { fuzzing } from '../support/fuzzing.ts';
import { above, broken, reportOf, TROUBLE, verdict } from './samples.ts';

const render = (report, format, options) => renderReport(report, format, { colour: false, ...options });

/** A report with the text in every field that comes from a cluster. */
function reportWith(text) {
  const names = { kind: text, name: text, namespace: text, reason: text, message: text };
  const leaf = broken('Pod/a', text, text, { ...names, notes: [text] });
  leaf.cause = { ...leaf.cause, evidence: [text, text], fix: text };
  const others = many(3).map(() => verdict('Pod/b', 'Healthy', text, names));
  return reportOf([above('Job/a', text, leaf, ...others), leaf, verdict('Pod/c', 'Unknown', text, names)], {
    warnings: [text],
  });
}
const many = (length) => Array.from({ length });

const PIECES = [
  ...'\n\r\t\0\x07\x7f\x85\x9b\u202e\u2066\u200b\u2028\uffff\u{e0041} :#"\'\\`&é😀',
  ...[
    '\x1b[31m',
    '\x1b]0;x\x07',
    '::error::',
    '##[error]',
    '##vso[x]',
    '<img src=x>',
    ']]>',
    '[a](b)',
    'yes',
    '1e3',
    'long '.repeat(8),
  ],
];
const hostile = fc.string({ unit: fc.constantFrom(...PIECES) });
const forAll = (check) =>
  fc.assert(
    fc.property(hostile, (text) => void check(text)),
    fuzzing(200),
  );

describe('text from the cluster', () => {
  it.each(FORMATS)('cannot act on a terminal or a CI runner in %s', (format) => {
    forAll((text) => {
      const output = render(reportWith(`${text}\ud800`), format, { width: 60 });
      expect(output).not.toMatch(/(?!\n)[\p{Cc}\p{Cf}\p{Cs}\u2028\u2029\uffff]|^\s*::|##\w*\[/mu);
    });
  });

  it('survives JSON and YAML unchanged', () => {
    forAll((text) => {
      const report = reportWith(text);
      expect(JSON.parse(render(report, 'json'))).toEqual(report);
      expect(parseYaml(render(report, 'yaml'), 'f')).toEqual([report]);
    });
  });

  it('adds no element, attribute or entity to JUnit', () => {
    const skeleton = (text) =>
      render(reportWith(`x${text}`), 'junit')
        .replace(/="[^"<]*"/g, '')
        .match(/<[^>]*>|&(?!amp;|lt;|gt;|quot;)/g);
    forAll((text) => expect(skeleton(text)).toEqual(skeleton('')));
  });

  it('adds no HTML or link to Markdown', () => {
    forAll((text) => {
      const outsideBlocks = render(reportWith(text), 'markdown').replace(/^(`{3,})text\n.*\n\1$/gm, '');
      expect(outsideBlocks).not.toMatch(/<|(?<!\\)\[/);
    });
  });

  it.each([
    ['*a* _b_ ~c~ $d$ e|f', '\\*a\\* \\_b\\_ \\~c\\~ \\$d\\$ e\\|f'],
    ['see https://x.io @team #12 :tada:', 'see `https://x.io` `@team` `#12` `:tada:`'],
    ['<www.x.io>', '&lt;www\\.x\\.io&gt;'],
    ['    1. one', '1\\. one'],
    ['---', '\\---'],
  ])('is plain in Markdown: %s', (text, markdown) => expect(markdownText(text)).toBe(markdown));

  it('cannot close its fence', () => expect(markdownBlock('```')).toBe('````text\n```\n````'));

  it('stays readable on a terminal', () => {
    expect(terminalText('\x1b[31mcafé\x1b[0m\r\n[::1]:80 \u202e\x1b[2J')).toBe('café [::1]:80 \\u202e\\u001b[2J');
  });
});

describe('JSON', () => {
  const schema = JSON.parse(readFileSync(new URL('../../schema/report.schema.json', import.meta.url), 'utf8'));
  const isValid = new Ajv({ strictTypes: false }).compile(schema);

  it.each([TROUBLE, reportOf([])])('is indented as usual, and fits the schema', (report) => {
    const { resources, ...head } = report;
    const text = render(report, 'json');
    expect(text).toBe(`${JSON.stringify({ ...head, resources }, null, 2)}\n`);
    expect(isValid(JSON.parse(text))).toBe(true);
    expect(parseYaml(render(report, 'yaml'), 'f')).toEqual([report]);
  });

  it('has a schema that allows added fields but not broken promises', () => {
    expect(isValid(reportOf([verdict('Pod/a', 'Healthy', 'x', { added: 1 })], { added: 1 }))).toBe(true);
    for (const status of ['Degraded', 'Progressing', 'Fine']) {
      expect(isValid(reportOf([verdict('Job/a', 'Healthy', 'x', { children: [verdict('Pod/a', status, 'x')] })]))).toBe(
        false,
      );
    }
  });
});

describe('JUnit', () => {
  it('fails what is broken, never passes what is undecided, and has the warnings', () => {
    const text = render(TROUBLE, 'junit');
    expect(text).toContain('<testsuite name="verdict" tests="13" failures="4" errors="1" skipped="2"');
    expect(text).toMatch(
      /name="Deployment\/worker".*\n *<failure type="SecretMissing"[^<]*describe Secret\/db<\/failure>/,
    );
    expect(text).toContain('<system-err>Not allowed to list nodes</system-err>');
  });

  it('counts an object with no status as an error when it leaves the report undecided', () => {
    const report = reportOf([verdict('Widget/w', 'Unknown', 'x', { reason: 'NoStatus' })], { status: 'Unknown' });
    expect(render(report, 'junit')).toContain('errors="1" skipped="0"');
  });
});

it('Markdown has the chain, a copyable fix and the warnings', () => {
  const text = render(TROUBLE, 'markdown');
  expect(text).toContain('\n  - ✗ **Pod/api-1** Degraded: Cannot start\n    - ✗ **Secret/db** Degraded');
  expect(text).toContain('\nLook at it:\n\n```text\nkubectl -n shop describe Secret/db\n```\n');
  expect(text).toMatch(/### Warnings\n\n- Not allowed to list nodes\n$/);
});
