import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { assess } from '../src/index.ts';
import { parseYaml } from '../src/syntax/yaml.ts';
import { ROOT, verdict } from './support/process.ts';

const CASES = join(ROOT, 'test/fixtures/cases');
const EXIT_CODES = { Healthy: 0, Suspended: 0, Degraded: 1, Missing: 1, Progressing: 3, Unknown: 3 };

describe.each(readdirSync(CASES))('the %s cases', (family) => {
  test.concurrent.each(readdirSync(join(CASES, family)))('%s', async (name) => {
    const folder = join(CASES, family, name);
    const wanted = JSON.parse(readFileSync(join(folder, 'case.json'), 'utf8'));
    const target = `${wanted.target.kind}/${wanted.target.name}`;
    const run = await verdict([
      'check',
      target,
      '--from',
      join(folder, 'objects.yaml'),
      '--now',
      wanted.now,
      '-o',
      'json',
    ]);
    const [{ status, message, cause }] = JSON.parse(run.stdout).resources;

    expect(wanted.status, message).toContain(status);
    expect(run.code).toBe(EXIT_CODES[status]);

    const saved = await verdict(['snapshot', target, '--from', join(folder, 'objects.yaml'), '--now', wanted.now]);
    const replay = await verdict(['check', '--from', '-', '-o', 'json'], { input: saved.stdout });
    const [replayed] = JSON.parse(replay.stdout).resources;
    expect([replayed.status, replayed.cause?.name, replayed.cause?.reason]).toEqual([
      status,
      cause?.name,
      cause?.reason,
    ]);

    expect(assess([JSON.parse(saved.stdout)])).toEqual(JSON.parse(replay.stdout));
    const whole = await verdict(['check', '--from', join(folder, 'objects.yaml'), '--now', wanted.now, '-o', 'json']);
    const objects = parseYaml(readFileSync(join(folder, 'objects.yaml'), 'utf8'), name);
    expect(assess(objects, { now: new Date(wanted.now) })).toEqual(JSON.parse(whole.stdout));

    const withLogs = await verdict(['snapshot', '--logs', '--from', join(folder, 'objects.yaml'), '--now', wanted.now]);
    const { resources, causes } = JSON.parse(whole.stdout);
    expect(assess([JSON.parse(withLogs.stdout)])).toMatchObject({ resources, causes });

    if (status !== 'Degraded') return;
    expect(wanted.cause).toContainEqual({ kind: cause.kind, name: cause.name });
    const explanation = [message, cause.name, cause.message, ...cause.evidence, cause.fix].join('\n').toLowerCase();
    for (const words of wanted.mentions ?? []) {
      expect(
        words.filter((word) => explanation.includes(word.toLowerCase())),
        explanation,
      ).not.toEqual([]);
    }
  });
});
