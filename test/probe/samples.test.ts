import { expect, test } from 'vitest';
import { textMatching } from '../../src/probe/pattern.ts';
import { sampleOf } from '../../src/probe/sample.ts';

test.each([
  '^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$',
  '^(\\+|-)?(([0-9]+(\\.[0-9]*)?)|(\\.[0-9]+))(([KMGTPE]i)|[numkMGTPE])?$',
  '^([0-9]+(\\.[0-9]+)?(ms|s|m|h))+$',
  '^(?:https?|ssh)://.+$',
  '^arn:aws:iam::\\d{12}:role/[^/\\s]{2,}$',
  '^(a+)+b$',
])('a text is found for the pattern %s', (pattern) => {
  for (const least of [0, 8]) {
    const text = textMatching(pattern, least);
    expect(text).toMatch(new RegExp(pattern));
    expect(text.length).toBeGreaterThanOrEqual(least);
  }
});

test('a sample has what is required and no more', () => {
  const properties = {
    port: { 'x-kubernetes-int-or-string': true },
    share: { type: 'number', minimum: 0, maximum: 0.5 },
    even: { type: 'integer', minimum: 4, exclusiveMinimum: true, multipleOf: 2 },
    code: { type: 'string', maxLength: 2 },
    git: { type: 'boolean' },
    oci: { type: 'boolean' },
  };
  const schema = {
    properties,
    required: ['port', 'share', 'even', 'code'],
    oneOf: [{ required: ['git'] }, { required: ['oci'] }],
  };
  expect(sampleOf(schema)).toEqual({ port: 1, share: 0.5, even: 6, code: 'pr', git: false });
});

test('a schema that asks for billions of values gets a bounded sample', () => {
  let schema: Record<string, unknown> = { type: 'string', pattern: '(a{9999}){9999}' };
  for (let depth = 0; depth < 6; depth++) schema = { type: 'array', minItems: 1e9, items: schema };
  expect(JSON.stringify(sampleOf(schema)).length).toBeLessThan(1_000_000);
});
