import { trimEnd } from '../bytes.ts';

/** The number 0.`digits` × 10^`point`, with no trailing zeros. */
interface Decimal {
  digits: string;
  point: number;
}

function shortest(size: number): Decimal {
  const [mantissa = '', exponent] = size.toExponential().split('e');
  return { digits: trimEnd(mantissa.replace('.', ''), '0'), point: Number(exponent) + 1 };
}

function exact(size: number): Decimal {
  let whole = size;
  let halvings = 0;
  for (; !Number.isInteger(whole); halvings++) whole *= 2;
  const digits = (BigInt(whole) * 5n ** BigInt(halvings)).toString();
  return { digits: trimEnd(digits, '0'), point: digits.length - halvings };
}

/** Go rounds a tie to the even digit, where `toFixed` rounds it up. */
function rounded({ digits, point }: Decimal, kept: number): Decimal {
  if (kept >= digits.length) return { digits, point };
  if (kept < 0) return { digits: '', point: 1 };
  const head = BigInt(digits.slice(0, kept));
  const tail = digits.slice(kept);
  const result = (tail > '5' || (tail === '5' && head % 2n === 1n) ? head + 1n : head).toString();
  return { digits: trimEnd(result, '0'), point: point + result.length - kept };
}

const withFraction = (whole: string, fraction: string): string => (fraction === '' ? whole : `${whole}.${fraction}`);

function fixed({ digits, point }: Decimal, places: number): string {
  const whole = point > 0 ? digits.slice(0, point).padEnd(point, '0') : '0';
  const fraction = point > 0 ? digits.slice(point) : '0'.repeat(-point) + digits;
  return withFraction(whole, fraction.padEnd(places, '0'));
}

function scientific({ digits, point }: Decimal, places: number): string {
  const exponent = `${point > 0 ? '+' : '-'}${String(Math.abs(point - 1)).padStart(2, '0')}`;
  return `${withFraction(digits.charAt(0) || '0', digits.slice(1).padEnd(places, '0'))}e${exponent}`;
}

export const isNegative = (value: number): boolean => value < 0 || Object.is(value, -0);

/** Go's `%e`, `%f` or `%g` of a finite number, without its sign. */
export function floatDigits(value: number, form: string, precision?: number): string {
  const size = Math.abs(value);
  const places = precision ?? 6;
  if (form === 'e') return scientific(rounded(exact(size), places + 1), places);
  if (form === 'f') {
    const decimal = exact(size);
    return fixed(rounded(decimal, decimal.point + places), places);
  }
  const significant = Math.max(places, 1);
  const decimal = precision === undefined ? shortest(size) : rounded(exact(size), significant);
  return decimal.point < -3 || decimal.point > significant ? scientific(decimal, 0) : fixed(decimal, 0);
}
