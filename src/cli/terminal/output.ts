import { redactText } from '../../model/redact.ts';
import { terminalText } from '../../report/safe-text.ts';

/** Writing in pieces of this size keeps both system calls and memory few. */
const BATCH = 1 << 16;

export function wantsColour(stream: NodeJS.WriteStream): boolean {
  const { NO_COLOR, FORCE_COLOR, TERM } = process.env;
  if (NO_COLOR) return false;
  return FORCE_COLOR ? FORCE_COLOR !== '0' : stream.isTTY === true && TERM !== 'dumb';
}

/** Writes results to standard output. It stops quietly when the reader has gone, as `head` does. */
export async function print(chunks: Iterable<string>): Promise<void> {
  let batch = '';
  for (const chunk of typeof chunks === 'string' ? [chunks] : chunks) {
    batch += chunk;
    if (batch.length < BATCH) continue;
    if (!(await writeOut(batch))) return;
    batch = '';
  }
  await writeOut(batch);
}

/** False once the reader has gone. */
function writeOut(text: string): Promise<boolean> {
  return new Promise((resolve) => process.stdout.write(text, (error) => resolve(!error)));
}

function writeMessage(prefix: string, message: string): void {
  process.stderr.write(`${prefix}: ${redactText(message).split('\n').map(terminalText).join('\n  ')}\n`);
}

export function warn(message: string): void {
  writeMessage('warning', message);
}

export function complain(message: string): void {
  writeMessage('error', message);
}
