import { describe, expect, test } from 'vitest';
import { assess } from '../../src/index.ts';
import { startLua } from '../../src/scripts/lua/engine.ts';
import { judge, NOW } from '../support/judging.ts';
import { byLua, luaRules, says, widget } from './samples.ts';

const lua = await startLua();
const run = (source, { object = {}, timeLimit = 20_000, useOpenLibs = true } = {}) =>
  lua({ source, useOpenLibs })(object, { now: NOW.getTime(), timeLimit });
function valueFor(expression, object) {
  const answer = run(`return { status = "Healthy", message = ${expression} }`, { object });
  return answer.message ?? answer.error;
}

describe("Argo CD's dialect", () => {
  test.each([
    ['6 / 2 .. " of " .. 2 ^ 3', '3 of 8'],
    ['1 / 4 .. "|" .. 0.1 + 0.2', '0.25|0.30000000000000004'],
    ['tostring(10 / 2)', '5'],
    ['table.concat({ 4 / 2, "a" }, ",")', '2,a'],
    ['string.format("%d|%5.1f|%s|%v|%s|%03d|%d%%", 7 / 2, 2, 4 / 2, true, nil, 7, "5")', '3|  2.0|2|true|nil|007|5%'],
    ['string.format("%s and %s", "a")', 'a and %!s(MISSING)'],
    ['("abcde"):sub(1, 5 / 2)', 'ab'],
    ['(("a-b"):gsub("%-", "%-%0%%"))', 'a%--%b'],
    ['"a\\.b\\-\\65\\"\\\\."', 'a.b-A"\\.'],
    ['"x..y" .. [[a..\\.]] .. [=[]]..]=] --[[ " ]] .. \'--\'', 'x..ya..\\.]]..--'],
    ['table.getn({ 1, 2 }) .. select("#", unpack({ 1, 2, 3 })) .. table.maxn({ [7] = 1 })', '237'],
    ['(function(...) return select("#", ...) .. "" end)(1, 2)', '2'],
    ['(function() if 1 == 1then goto done end ::done:: return "jumped" end)()', 'jumped'],
    ['math.pow(2, 10) .. math.mod(7, 4) .. tonumber(5, 10) .. tonumber("ff", 16)', '102435255'],
    ['loadstring("return 1 + 1")()', '2'],
    ['"a" .. setmetatable({}, { __concat = function(left) return left .. "!" end })', 'a!'],
    [
      '(function() local t = { 1, 3, 3, 3, 2 } table.sort(t, function(a, b) return a >= b end) return table.concat(t) end)()',
      '33321',
    ],
    ['(function() local t = {} table.insert(t, 3, "c") table.remove(t, 9) return t[3] end)()', 'c'],
    [
      '(function() local s = "" for k in pairs({ 1, 2, c = 1, a = 1, b = 1 }) do s = s .. k end return s end)()',
      '12abc',
    ],
    ['"a" .. obj.absent', 'line 1: attempt to concatenate a nil value'],
    ['false .. "a"', 'line 1: attempt to concatenate a boolean value'],
    ['pairs(obj.absent)', 'line 1: bad argument #1 to pairs (table expected, got nil)'],
  ])('%s', (expression, value) => expect(valueFor(expression)).toBe(value));

  test('the object arrives as in Argo CD', () => {
    const long = 'é'.repeat(5000);
    const object = { none: null, list: [1, null, 'b'], big: 2 ** 40, half: 0.5, no: false, at: new Date(1e12), long };
    const parts = 'tostring(obj.none), #obj.list, obj.list[2], obj.big, obj.half, tostring(obj.no), obj.at, #obj.long';
    expect(valueFor(`table.concat({ ${parts} }, " ")`, object)).toBe(
      'nil 2 b 1099511627776 0.5 false 2001-09-09T01:46:40Z 10000',
    );
    expect(valueFor('obj.text', { text: 'naïve 日本 🙂' })).toBe('naïve 日本 🙂');
  });

  test('string and math need useOpenLibs', async () => {
    const script = 'return { status = "Healthy", message = string.upper("ok") }';
    expect(await byLua(script)).toMatchObject({ status: 'Healthy', message: 'OK' });
    expect(await byLua(script, widget(), { open: false })).toMatchObject({
      status: 'Unknown',
      message: expect.stringContaining('string needs useOpenLibs'),
    });
    expect(run('return { status = ("Healthy"):sub(1) }', { useOpenLibs: false }).error).toMatch('string value');
    expect(run('return math.pi', { useOpenLibs: false }).error).toMatch('math needs useOpenLibs');
  });
});

describe('the clock', () => {
  test('is the time of judging, in UTC', () => {
    expect(valueFor('require("os").time()')).toBe(String(NOW.getTime() / 1000));
    expect(valueFor('os.date("!%Y-%m-%dT%H:%M:%SZ")')).toBe('2026-09-15T12:00:00Z');
    expect(valueFor('os.date("%a %b %j %I%p %F %%d")')).toBe('Tue Sep 258 12PM 2026-09-15 %d');
    expect(valueFor('os.time(os.date("*t")) - os.time()')).toBe('0');
  });

  test.each([
    '1970-01-01T00:00:00',
    '2000-02-29T23:59:59',
    '2024-12-31T23:59:59',
    '2025-01-01T00:00:00',
    '2100-03-01T01:02:03',
  ])('converts %s both ways', (text) => {
    const seconds = Date.parse(`${text}Z`) / 1000;
    const [year, month, day, hour, min, sec] = text.split(/\D/);
    expect(valueFor(`os.date("%FT%T", ${seconds})`)).toBe(text);
    expect(valueFor('os.time(obj)', { year, month, day, hour, min, sec })).toBe(String(seconds));
  });

  test('counts as read only when it is', () => {
    expect(run(`os.time() ${says('Healthy')}`).readsClock).toBe(true);
    expect(run('os.date() error("late")').readsClock).toBe(true);
    expect(run(`os.date("%c", 5) ${says('Healthy')}`).readsClock).toBe(false);
  });
});

describe('a failing script makes its object Unknown', () => {
  test.each([
    ['local a = 1\r\nreturn obj.status.phase', "line 2: attempt to index a nil value (field 'status')"],
    ['\nif then', "line 2: unexpected symbol near 'then'"],
    ['error({})', 'it raised a table'],
    ['return "Healthy"', 'it returned a string, not a table with a status'],
    ['return { status = "Fine" }', 'its status "Fine" is none of Healthy, '],
    ['return { status = "Healthy", message = {} }', 'must be text'],
    ['local function f() return 1 + f() end f()', /stack overflow|more than 64 MiB|timed out/],
  ])('%s', async (script, error) => {
    const verdict = await byLua(script);
    expect(verdict).toMatchObject({ status: 'Unknown', reason: 'RuleFailed', rule: 'lua:example.io/Widget' });
    expect(verdict.message).toMatch('Rule lua:example.io/Widget failed: ');
    expect(verdict.message).toMatch(error);
  });

  test('as does an object that contains itself, and the next one is judged', async () => {
    const rules = await luaRules(says('Healthy'));
    const looped = widget();
    looped.spec = looped;
    expect(judge(looped, { rules }).status).toBe('Unknown');
    expect(judge(widget(), { rules }).status).toBe('Healthy');
  });
});

describe('the sandbox', () => {
  test.each([
    'io',
    'debug',
    'dofile',
    'loadfile',
    'os.execute',
    'os.getenv',
    'os.remove',
    'os.exit',
    'require("os").execute',
    'package.loadlib',
    'package.loaded.io',
    'string.dump',
    '("").dump',
    'load("return io")()',
  ])('has no %s, even with useOpenLibs', (name) => expect(valueFor(`type(${name})`)).toBe('nil'));

  test('loads no module and no binary chunk', () => {
    expect(valueFor('require("io")')).toMatch('module io is not available');
    expect(valueFor('select(2, load("\\27Lua", "x", "b"))')).toMatch('attempt to load a binary chunk');
  });

  test('keeps nothing from one run to the next', () => {
    const script =
      'seen = (seen or 0) + 1 table.n = (table.n or 0) + 1 return { status = "Healthy", message = seen + table.n }';
    expect([run(script).message, run(script).message]).toEqual(['2', '2']);
  });

  test.each([
    'while true do end',
    'while true do pcall(function() while true do end end) end',
    'while true do coroutine.resume(coroutine.create(function() while true do end end)) end',
    'string.find(string.rep("a", 200), string.rep("a*", 30) .. "b")',
    'string.rep("", 1e18)',
    'setmetatable({}, { __gc = function() while true do end end }) collectgarbage()',
    'while true do local t = { tostring({}) } end',
  ])('stops %s', (script) => {
    expect(run(script, { timeLimit: 30 })).toEqual({ outcome: 'stopped', error: 'it timed out after 30 ms' });
    expect(run(says('Healthy')).status).toBe('Healthy');
  });

  test('survives being cut off deep in C calls, again and again', () => {
    const deep =
      'local function f(n) if n > 0 then string.gsub("a", "a", function() f(n - 1) end) end while true do end end f(60)';
    for (let round = 0; round < 60; round++) expect(run(deep, { timeLimit: 5 }).outcome).toBe('stopped');
    expect(run(says('Healthy')).status).toBe('Healthy');
  });

  test.each([
    'local s = string.rep("x", 1e9)',
    'local s = "x" while true do s = s .. s end',
    'local t = {} for i = 1, 1e9 do t[i] = string.rep("x", 1000) .. i end',
  ])('bounds the memory of %s', (script) => {
    expect(run(script)).toEqual({ outcome: 'stopped', error: 'it used more than 64 MiB' });
    expect(run(says('Healthy')).status).toBe('Healthy');
  });

  test('an endless script is not run on each of thousands of objects', async () => {
    const widgets = Array.from({ length: 2000 }, (_, index) => widget({}, { name: `w${index}`, uid: `${index}` }));
    const { resources } = assess(widgets, { now: NOW, rules: await luaRules('while true do end') });
    expect(resources.filter(({ status }) => status === 'Unknown')).toHaveLength(2000);
    expect(resources.filter(({ message }) => message.includes('it was not run'))).toHaveLength(1990);
  });
});
