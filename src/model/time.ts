import { InputError } from './errors.ts';

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

const UNITS: Record<string, number> = { ms: 1, s: SECOND, m: MINUTE, h: HOUR, d: DAY };

/** Reads a duration as Go writes it (`90s`, `1h30m`), with days too. */
export function parseDuration(text: string): number | undefined {
  if (text === '0') return 0;
  if (!/^(\d+(\.\d+)?(ms|s|m|h|d))+$/.test(text)) return undefined;
  const parts = [...text.matchAll(/([\d.]+)(ms|s|m|h|d)/g)];
  return parts.reduce((sum, [, amount, unit]) => sum + Number(amount) * (UNITS[unit ?? ''] ?? 0), 0);
}

/** A duration, or `none` for Infinity. */
export function parseDeadline(text: string): number | undefined {
  return text === 'none' ? Infinity : parseDuration(text);
}

export function requireDuration(text: string, what: string): number {
  const duration = parseDuration(text);
  if (duration === undefined) throw new InputError(`${what}: "${text}" is not a duration such as 30s, 5m or 1h30m`);
  return duration;
}

/** The two largest units: `45s`, `3m20s`, `2h5m`, `3d`. */
export function formatDuration(milliseconds: number): string {
  const seconds = Math.max(0, Math.round(milliseconds / SECOND));
  const parts = [
    `${Math.floor(seconds / 86_400)}d`,
    `${Math.floor(seconds / 3600) % 24}h`,
    `${Math.floor(seconds / 60) % 60}m`,
    `${seconds % 60}s`,
  ];
  const isSet = (part: string): boolean => !part.startsWith('0');
  const first = parts.findIndex(isSet);
  if (first < 0) return '0s';
  const largest = parts.slice(first, first + 2);
  return largest.filter(isSet).join('');
}

/** Milliseconds since 1970. Go's zero time, which controllers write for "never", reads as absent. */
export function timeOf(value: unknown): number | undefined {
  if (value instanceof Date) return value.getTime() > 0 ? value.getTime() : undefined;
  if (typeof value !== 'string' || !/^\d{4}-\d\d-\d\d/.test(value)) return undefined;
  // Without a zone, Date.parse would use this machine's.
  const time = Date.parse(!value.endsWith('Z') && /T[\d:.]+$/.test(value) ? `${value}Z` : value);
  return time > 0 ? time : undefined;
}

const LAST_DATE = Date.UTC(9999, 11, 31);

export function formatTime(time: number): string {
  const text = new Date(Math.max(0, Math.min(time, LAST_DATE))).toISOString();
  return text.endsWith('.000Z') ? `${text.slice(0, -5)}Z` : text;
}

export function latest(times: Iterable<number | undefined>): number | undefined {
  let found: number | undefined;
  for (const time of times) if (time !== undefined && (found === undefined || time > found)) found = time;
  return found;
}

export function earliest(times: Iterable<number | undefined>): number | undefined {
  let found: number | undefined;
  for (const time of times) if (time !== undefined && (found === undefined || time < found)) found = time;
  return found;
}
