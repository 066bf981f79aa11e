import { fault } from './fault.ts';

const MIB = 1024 * 1024;

export const LIMITS = {
  sourceBytes: 4 * MIB,
  textBytes: 16 * MIB,
  workBytes: 256 * MIB,
  items: 100_000,
  steps: 1_000_000,
  syntaxDepth: 200,
  runDepth: 500,
  valueDepth: 100,
  patternBytes: 4096,
  milliseconds: 5000,
} as const;

export const inMib = (bytes: number): string => `${bytes / MIB} MiB`;

/** Called before a text is built, wherever it could be much longer than what it is made from. */
export function checkTextLength(bytes: number): void {
  if (bytes > LIMITS.textBytes) fault(`the text would be longer than ${inMib(LIMITS.textBytes)}`);
}

export function checkItemCount(items: number): void {
  if (items > LIMITS.items) fault(`the list would have more than ${LIMITS.items} items`);
}
