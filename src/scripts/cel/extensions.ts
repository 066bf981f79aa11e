import { type Environment, EvaluationError, Optional } from '@marcbachmann/cel-js';
import { RE2JS } from 're2js';
import { asMap, isEqual, type Meter } from './values.ts';

const LONGEST_PATTERN = 1000;
const MOST_DIGITS = 100;
const RADIX: Record<string, number> = { d: 10, x: 16, X: 16, o: 8, b: 2 };

function fail(message: string): never {
  throw new EvaluationError(message);
}

function has(holder: unknown, field: string): boolean {
  if (holder instanceof Optional) return holder.hasValue() && has(holder.value(), field);
  return asMap(holder)?.has(field) ?? false;
}

/** RE2, as in Go: it reads `(?i)`, and never backtracks. */
function matches(text: string, pattern: string): boolean {
  if (pattern.length > LONGEST_PATTERN) fail(`a regular expression is longer than ${LONGEST_PATTERN} characters`);
  return RE2JS.compile(pattern).matcher(text).find();
}

function join(items: unknown[], separator: string, meter: Meter): string {
  for (const item of items) {
    meter.charge(separator.length + (typeof item === 'string' ? item : fail('join() needs a list of strings')).length);
  }
  return items.join(separator);
}

function replace(text: string, old: string, replacement: string, most: bigint, meter: Meter): string {
  const parts = old === '' ? ['', ...text, ''] : text.split(old);
  const replaced = most < 0n ? parts.length : Number(most) + 1;
  const head = join(parts.slice(0, replaced), replacement, meter);
  return [head, ...parts.slice(replaced)].join(old);
}

function textOf(value: unknown, meter: Meter): string {
  const map = asMap(value);
  const parts = map && [...map].map(([key, item]) => `${key}: ${textOf(item, meter)}`).sort();
  if (parts) return meter.chargeFor(`{${join(parts, ', ', meter)}}`);
  if (!Array.isArray(value)) return value instanceof Date ? value.toISOString().replace('.000', '') : String(value);
  const items = value.map((item) => textOf(item, meter));
  return meter.chargeFor(`[${join(items, ', ', meter)}]`);
}

function formatted(verb: string, digits: number, value: unknown, meter: Meter): string {
  if (verb === 's') return textOf(value, meter);
  if (verb === 'f' || verb === 'e') {
    if (typeof value !== 'number' && typeof value !== 'bigint') fail(`%${verb} needs a number`);
    return verb === 'f'
      ? Number(value).toFixed(digits)
      : Number(value)
          .toExponential(digits)
          .replace(/(?<=e.)\d$/, '0$&');
  }
  const radix = RADIX[verb] ?? fail(`format() does not know %${verb}`);
  if (typeof value !== 'bigint' && (radix !== 16 || typeof value !== 'string')) fail(`%${verb} needs an integer`);
  const text = typeof value === 'string' ? Buffer.from(value).toString('hex') : value.toString(radix);
  return verb === 'X' ? text.toUpperCase() : text;
}

function format(template: string, values: unknown[], meter: Meter): string {
  let index = 0;
  return template.replace(/%(?:\.(\d+))?(.?)/gs, (_, digits: string | undefined, verb: string) => {
    if (verb === '%') return '%';
    if (index === values.length) fail('format() has too few values');
    return meter.chargeFor(formatted(verb, Math.min(Number(digits ?? 6), MOST_DIGITS), values[index++], meter));
  });
}

function charAt(text: string, index: bigint): string {
  const characters = [...text];
  return index < 0 || index > characters.length ? fail('charAt() is out of range') : (characters[Number(index)] ?? '');
}

function decodeBase64(text: string): Uint8Array {
  return /^[A-Za-z\d+/]*={0,2}$/.test(text) ? Buffer.from(text, 'base64') : fail('base64.decode() needs base64');
}

const contains = (all: unknown[], some: unknown[]): boolean => some.every((a) => all.some((b) => isEqual(a, b)));

function isZero(value: unknown): boolean {
  return !value || asMap(value)?.size === 0 || (Array.isArray(value) && value.length === 0);
}

/** Adds what `respelt` calls, and what Flux's strings, sets, encoders and optional extensions have beyond the library. */
export function registerExtensions(environment: Environment, meter: Meter): void {
  const functions: Record<string, (...args: never[]) => unknown> = {
    '__metered(dyn): dyn': (value: unknown) => meter.chargeFor(value),
    '__equal(dyn, dyn): bool': isEqual,
    '__has(dyn, string): bool': has,
    '__matches(string, string): bool': matches,
    '__join(list): string': (items: unknown[]) => join(items, '', meter),
    '__join(list, string): string': (items: unknown[], separator: string) => join(items, separator, meter),
    'string.replace(string, string): string': (text: string, old: string, by: string) =>
      replace(text, old, by, -1n, meter),
    'string.replace(string, string, int): string': (text: string, old: string, by: string, most: bigint) =>
      replace(text, old, by, most, meter),
    'string.format(list): string': (template: string, values: unknown[]) => format(template, values, meter),
    'string.charAt(int): string': charAt,
    'string.reverse(): string': (text: string) => [...text].reverse().join(''),
    'strings_quote(string): string': (text: string) => JSON.stringify(text),
    'sets_contains(list, list): bool': contains,
    'sets_equivalent(list, list): bool': (a: unknown[], b: unknown[]) => contains(a, b) && contains(b, a),
    'sets_intersects(list, list): bool': (a: unknown[], b: unknown[]) => b.some((item) => contains(a, [item])),
    'base64_encode(bytes): string': (bytes: Uint8Array) => Buffer.from(bytes).toString('base64'),
    'base64_decode(string): bytes': decodeBase64,
    'list.first(): optional<dyn>': (items: unknown[]) => Optional.of(items[0]),
    'list.last(): optional<dyn>': (items: unknown[]) => Optional.of(items.at(-1)),
    'OptionalNamespace.ofNonZeroValue(dyn): optional<dyn>': (_: unknown, value: unknown) =>
      isZero(value) ? Optional.none() : Optional.of(value),
    'int(google.protobuf.Timestamp): int': (time: Date) => BigInt(Math.floor(time.getTime() / 1000)),
    'string(google.protobuf.Timestamp): string': (time: Date) => textOf(time, meter),
    'string(google.protobuf.Duration): string': String,
  };
  for (const [signature, handler] of Object.entries(functions)) {
    environment.registerFunction(signature, handler as (...args: unknown[]) => unknown);
  }
}
