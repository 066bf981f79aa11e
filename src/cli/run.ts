import { type Command, CommanderError } from 'commander';
import { ClusterError, InputError, messageOf } from '../model/errors.ts';
import { EXIT, exitCodeOfError } from './exit-codes.ts';
import { complain } from './terminal/output.ts';

function fail(error: unknown): void {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? EXIT.ok : EXIT.badInput;
    return;
  }
  const isExpected = error instanceof InputError || error instanceof ClusterError;
  complain(isExpected ? error.message : `Verdict failed unexpectedly; please report this: ${messageOf(error)}`);
  process.exitCode = exitCodeOfError(error);
}

/** A reader that has gone, as `head` does, is no error. Any other failure to write must not pass for success. */
function onWriteError(error: NodeJS.ErrnoException): void {
  if (error.code === 'EPIPE' || error.code === 'EOF' || error.code === 'ERR_STREAM_DESTROYED') return;
  complain(`Cannot write the output: ${error.message}`);
  process.exit(EXIT.badInput);
}

/** Runs the command that the process's arguments name, and sets its exit code. */
export function run(program: Command): void {
  process.stdout.on('error', onWriteError);
  process.stderr.on('error', onWriteError);
  // Node exits 0 when nothing is left to wait for, even if the work never finished.
  const failUnfinished = (): void => fail(new Error('it stopped before its work was done'));
  process.once('beforeExit', failUnfinished);
  void program
    .parseAsync()
    .catch(fail)
    .finally(() => process.off('beforeExit', failUnfinished));
}
