#!/usr/bin/env node
import { CommanderError } from 'commander';
import { ClusterError, InputError, messageOf } from '../model/errors.ts';
import { EXIT, exitCodeOfError } from './exit-codes.ts';
import { createProgram } from './program.ts';
import { complain } from './terminal.ts';

// A reader that has gone, as `head` does, is no error. Any other failure to write must not pass for success.
for (const stream of [process.stdout, process.stderr]) {
  stream.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code === 'EPIPE' || error.code === 'ERR_STREAM_DESTROYED') return;
    if (stream === process.stdout) complain(`Cannot write the output: ${error.message}`);
    process.exit(EXIT.badInput);
  });
}

try {
  await createProgram().parseAsync();
} catch (error) {
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? EXIT.ok : EXIT.badInput;
  else {
    const isExpected = error instanceof InputError || error instanceof ClusterError;
    complain(isExpected ? error.message : `Verdict failed unexpectedly; please report this: ${messageOf(error)}`);
    process.exitCode = exitCodeOfError(error);
  }
}
