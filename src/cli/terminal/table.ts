import { terminalText } from '../../report/safe-text.ts';

/** The lines of a table whose first row is its head. */
export function tableLines(rows: readonly (readonly (string | number | undefined)[])[]): string[] {
  const texts = rows.map((row) => row.map((cell) => terminalText(String(cell ?? ''))));
  const widths = (texts[0] ?? []).map((_, column) => Math.max(...texts.map((row) => row[column]?.length ?? 0)));
  return texts.map((row) => {
    const padded = row.map((cell, column) => cell.padEnd(widths[column] ?? 0));
    return `${padded.join('  ').trimEnd()}\n`;
  });
}
