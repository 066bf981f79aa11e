const CELLS = 30;
const MEGABYTE = 1_000_000;
/** Smaller input is read before a bar could be seen. */
const WORTH_A_BAR = 20 * MEGABYTE;

export interface ProgressBar {
  update(bytesRead: number, totalBytes: number | undefined): void;
  clear(): void;
}

/** Shows how much of a large input has been read, on a terminal only. */
export function progressBar(): ProgressBar {
  let shown = '';
  const show = (line: string): void => {
    if (line !== shown) process.stderr.write(`\r\x1b[K${line}`);
    shown = line;
  };
  return {
    update(bytesRead, totalBytes): void {
      if ((totalBytes ?? bytesRead) < WORTH_A_BAR || !process.stderr.isTTY || process.env.TERM === 'dumb') return;
      if (totalBytes === undefined) show(`Reading: ${Math.floor(bytesRead / MEGABYTE)} MB`);
      else {
        const share = Math.min(1, bytesRead / totalBytes);
        show(`Reading [${'#'.repeat(Math.floor(share * CELLS)).padEnd(CELLS)}] ${Math.floor(share * 100)}%`);
      }
    },
    clear: (): void => show(''),
  };
}
