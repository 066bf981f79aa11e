// Making Node's streams for standard output and error takes a seventh of a small run, so it is put off or avoided.
import { fstatSync, statSync, writeSync } from 'node:fs';
import { EXIT } from '../exit-codes.ts';

type StreamName = 'stdout' | 'stderr';

const DESCRIPTORS = { stdout: 1, stderr: 2 };
const opened = new Set<StreamName>();

/** A reader that has gone, as `head` does, is no error. Any other failure to write must not pass for success. */
function onWriteError(error: NodeJS.ErrnoException): void {
  if (error.code === 'EPIPE' || error.code === 'EOF' || error.code === 'ERR_STREAM_DESTROYED') return;
  streamOf('stderr').write(`error: Cannot write the output: ${error.message}\n`);
  process.exit(EXIT.badInput);
}

export function streamOf(name: StreamName): NodeJS.WriteStream {
  if (!opened.has(name)) process[name].on('error', onWriteError);
  opened.add(name);
  return process[name];
}

function mayBeTerminal(name: StreamName): boolean {
  if (process.platform === 'win32') return true;
  const stats = fstatSync(DESCRIPTORS[name]);
  return stats.isCharacterDevice() && stats.rdev !== statSync('/dev/null', { throwIfNoEntry: false })?.rdev;
}

/** The stream, if it is a terminal's. */
export function terminalOf(name: StreamName): NodeJS.WriteStream | undefined {
  return mayBeTerminal(name) && streamOf(name).isTTY ? streamOf(name) : undefined;
}

/** Writes to standard output. False once its reader has gone. */
export async function writeOut(text: string): Promise<boolean> {
  let rest = Buffer.from(text);
  // Nothing may overtake what the stream still holds.
  const isDirect = !opened.has('stdout') && !mayBeTerminal('stdout');
  try {
    while (isDirect && rest.length > 0) rest = rest.subarray(writeSync(DESCRIPTORS.stdout, rest));
  } catch {
    // The stream waits for a full pipe that does not block, and meets any other failure again.
  }
  return rest.length === 0 || new Promise((resolve) => streamOf('stdout').write(rest, (error) => resolve(!error)));
}
