import { describe, expect, test } from 'vitest';
import { startCel } from '../../src/scripts/cel/engine.ts';
import { ago } from '../support/judging.ts';
import { byCel, widget } from './samples.ts';

const cel = startCel();
const OBJECT = widget({
  spec: { replicas: 3, ratio: 0.5, constructor: 'kept' },
  data: { token: 'aGk=' },
  status: {
    ready: 2,
    phase: 'Running',
    none: null,
    at: new Date('2026-01-02T03:04:05Z'),
    zones: ['a', 'b'],
    conditions: [{ type: 'Ready', status: 'True' }, { type: 'Synced' }],
  },
});
const run = (current, timeLimit = 20_000) => cel({ current })(OBJECT, { now: 0, timeLimit });

describe("Flux's dialect", () => {
  test.each([
    "status.conditions.filter(e, e.type == 'Ready').all(e, e.status == 'True')",
    "status.conditions.exists(e, e.status == 'True') && status.conditions.exists_one(e, has(e.status))",
    'status.ready + 1 == spec.replicas && spec.ratio < status.ready && status.ready == 2.0 && 2u == status.ready',
    '1 - (2 - 3) == 2 && -(1 + 1) == -2 && !(true && false) && 7 % 4 * 2 == 6 && 1.0 / 4.0 == 0.25',
    "kind == 'Widget' && metadata.name in ['w', 1] && 'ready' in status && spec.constructor == 'kept'",
    'status.none == null && status.phase != 1 && status.zones == ["a", "b"] && {"a": [1]} == {"a": [1.0]}',
    'has(status.conditions[0].status) && !has(status.conditions[1].status) && has(status) && !has(status.?a.b)',
    "status.?absent.orValue('x') == 'x' && status.conditions[?5].?type.orValue('') == ''",
    "status.?phase == optional.of('Running') && status.?absent == optional.none() && status.?absent != optional.of(1)",
    'status.?ready.optMap(n, n + 1).value() == 3 && !status.?absent.optMap(n, n + 1).hasValue()',
    "status.?conditions.optFlatMap(c, c[?0]).value().type == 'Ready' && !optional.ofNonZeroValue('').hasValue()",
    "status.zones.first().value() == 'a' && status.zones.last().value() == 'b'",
    "status.phase.matches('(?i)^run') && matches(status.phase, 'nn') && !status.phase.matches('^x')",
    `!'${'a'.repeat(60)}!'.matches('^(a+)+$')`,
    "'a-b-c'.replace('-', '$&') == 'a$&b$&c' && 'a-b-c'.replace('-', '', 1) == 'ab-c' && 'ab'.replace('', '.') == '.a.b.'",
    "'%d/%s %.1f %x %s 5%%'.format([status.ready, 'x', spec.ratio, 255, status.zones]) == '2/x 0.5 ff [a, b] 5%'",
    "status.zones.join(',') == 'a,b' && [].join() == '' && 'abc'.charAt(1) == 'b' && 'abc'.reverse() == 'cba'",
    `strings.quote('a') == '"a"' && r'\\d' == "\\\\d" && '''a'b''' == "a'b" && b'a' == bytes('a')`,
    "sets.contains(status.zones, ['a']) && sets.equivalent([1, 2], [2.0, 1, 1]) && !sets.intersects(status.zones, ['c'])",
    "string(base64.decode(data.token)) == 'hi' && base64.encode(b'hi') == data.token",
    "timestamp(status.at) + duration('1h') == timestamp('2026-01-02T04:04:05Z') && duration('60s') == duration('1m')",
    "string(timestamp(status.at)) == status.at && int(timestamp('1970-01-01T00:01:00Z')) == 60",
    'type(status.ready) == int && type(status.phase) != int && status.zones.map(z, z + z) == ["aa", "bb"]',
    "status.absent == 1 || (status.ready > 1 ? 'a' : 2) == 'a' // a comment",
  ])('%s', (expression) => {
    expect(run(expression)).toMatchObject({ status: 'Healthy' });
    expect(run(`!(${expression}\n)`)).toMatchObject({ status: 'Progressing' });
  });
});

describe("Flux's order", () => {
  const object = widget({ status: { phase: 'Up' } });

  test.each([
    [{ inProgress: 'true', failed: 'true', current: 'true' }, 'Progressing'],
    [{ inProgress: 'false', failed: 'true', current: 'true' }, 'Degraded'],
    [{ inProgress: 'false', failed: 'false', current: 'true' }, 'Healthy'],
    [{ failed: 'false', current: 'false' }, 'Progressing'],
    [{ failed: 'true', current: 'status.absent' }, 'Degraded'],
  ])('%j is %s', async (expressions, status) => {
    expect(await byCel(expressions, object)).toMatchObject({ status, rule: 'cel:example.io/Widget' });
  });

  test('another generation comes before them all', async () => {
    const at = (observedGeneration) => widget({ status: { observedGeneration } }, { generation: 2 });
    expect((await byCel({ failed: 'true', current: 'true' }, at(1))).status).toBe('Progressing');
    expect((await byCel({ current: 'true' }, at(3))).status).toBe('Progressing');
    expect((await byCel({ current: 'true' }, at(2))).status).toBe('Healthy');
  });
});

describe('errors', () => {
  const current = "status.phase == 'Up'";

  test('a status that is not yet written is waited for until the deadline', async () => {
    expect(await byCel({ current }, widget())).toMatchObject({ status: 'Progressing', deadline: ago(-540) });
    expect((await byCel({ current }, widget({ status: {} }))).status).toBe('Progressing');
    expect((await byCel({ current }, widget({}, { creationTimestamp: ago(700) }))).status).toBe('Degraded');
  });

  test('a field that a written status lacks is Unknown after the grace', async () => {
    const aged = (age) => widget({ status: { other: 1 } }, { creationTimestamp: ago(age) });
    expect((await byCel({ current }, aged(5))).status).toBe('Progressing');
    expect(await byCel({ current }, aged(30))).toMatchObject({
      status: 'Unknown',
      message: 'Rule cel:example.io/Widget failed: current: No such key: phase',
    });
  });

  test.each([
    ['status.phase ==', 'Unexpected token'],
    ['status.phase', 'it must give true or false'],
    ['status.phase.shout()', 'shout'],
    ['status.phase > 1', 'no such overload'],
    ["status.phase.matches('(')", 'missing closing )'],
  ])('%s is Unknown at once', async (expression, error) => {
    const verdict = await byCel(
      { current: expression },
      widget({ status: { phase: 'Up' } }, { creationTimestamp: ago(1) }),
    );
    expect(verdict).toMatchObject({ status: 'Unknown', reason: 'RuleFailed', message: expect.stringContaining(error) });
  });
});

describe('the message', () => {
  const object = widget({ status: { why: 'disk full' } });

  test('is an expression, or else plain text', async () => {
    const failing = { failed: 'true', current: 'false' };
    expect((await byCel({ ...failing, message: "'Down: ' + status.why" }, object)).cause.message).toBe(
      'Down: disk full',
    );
    expect((await byCel({ ...failing, message: 'Call the database team' }, object)).message).toBe(
      'Call the database team',
    );
  });

  test('does not cost the status when it fails', async () => {
    expect(await byCel({ current: 'true', message: 'status.absent' }, object)).toMatchObject({
      status: 'Healthy',
      notes: expect.arrayContaining(['The message expression failed: No such key: absent']),
    });
  });
});

describe('limits', () => {
  const doubled = (seed, step, times = 40) => `size([${seed}]${`.map(x, ${step})`.repeat(times)}[0]) > 0`;

  test('time', () => {
    const loops = `cel.bind(l, [${Array(100).fill(1)}], ${'l.all(x, '.repeat(6)}true${')'.repeat(6)})`;
    expect(run(loops, 30)).toEqual({ outcome: 'stopped', error: 'it timed out after 30 ms' });
    expect(run('status.zones.all(z, true)').status).toBe('Healthy');
  });

  test.each([
    ['lists', doubled('[1]', 'x + x')],
    ['text', doubled("'a'", 'x + x')],
    ['replace', doubled("'aaaa'", "x.replace('a', x)")],
    ['join', doubled("'aaaa'", "x.split('').join(x)")],
    ['format', doubled("'a'", "'%s%s'.format([x, x])")],
    ['an error that is absorbed', `${doubled('[1]', 'x + x')} || true`],
  ])('memory: %s', (_, expression) => {
    expect(run(expression)).toEqual({ outcome: 'stopped', error: 'it used more than 64 MiB' });
  });
});
