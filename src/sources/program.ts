import { type ExecFileException, execFile } from 'node:child_process';
import type { Environment } from '../kube/config/kubeconfig.ts';
import { InputError } from '../model/errors.ts';
import { MASK } from '../model/redact.ts';
import { formatDuration, MINUTE } from '../model/time.ts';
import { withoutCredentials } from './repository-url.ts';

const MAX_OUTPUT = 256 * 2 ** 20;
const MAX_COMPLAINT = 4000;
/** How Helm quotes a value, maybe a password, that a chart's schema refuses or that YAML takes for an alias. */
const QUOTED_VALUE = /(- at '[^'\n]*': |unknown anchor )'.*'(?= does not match pattern | is not valid | referenced)/g;

export interface RunOptions {
  env: Environment;
  signal?: AbortSignal;
  cwd?: string;
  timeLimit?: number;
}

export class MissingProgramError extends InputError {}

/** The program ran and failed. The message is what it said, without credentials. */
export class ProgramError extends InputError {}

const NEEDED_FOR: Record<string, string> = {
  git: "to fetch an Application's repository; install it, or pass --local DIR",
  helm: 'for a chart; install Helm 3.13 or later',
};

/** Runs a program with no shell and no input, and gives its standard output. */
export function runProgram(program: string, args: readonly string[], options: RunOptions): Promise<string> {
  const { env, signal, cwd, timeLimit = 10 * MINUTE } = options;
  signal?.throwIfAborted();
  if (args.some((arg) => arg.includes('\0'))) throw new InputError(`An argument for ${program} holds a null byte`);
  const settings = { cwd, env: { ...env }, signal, timeout: timeLimit, maxBuffer: MAX_OUTPUT, windowsHide: true };
  return new Promise((resolve, reject) => {
    const child = execFile(program, args, settings, (error, stdout, stderr) => {
      // A program that was stopped may still exit with 0, after only a part of its output.
      if (signal?.aborted) reject(signal.reason);
      else if (error?.code === 'ERR_CHILD_PROCESS_STDIO_MAXBUFFER')
        reject(new ProgramError(`${program} printed more than ${MAX_OUTPUT / 2 ** 20} MiB`));
      else if (child.killed) reject(new ProgramError(`no answer in ${formatDuration(timeLimit)}`));
      else if (error) reject(runError(program, error, stderr));
      else resolve(stdout);
    });
    child.stdin?.end();
  });
}

function runError(program: string, { code, signal }: ExecFileException, stderr: string): InputError {
  if (code === 'ENOENT')
    return new MissingProgramError(`The program ${program} is not on the PATH. It is needed ${NEEDED_FOR[program]}`);
  if (typeof code === 'string') return new InputError(`Cannot run ${program}: ${code}`);
  const complaint = tidied(stderr.slice(0, 100 * MAX_COMPLAINT));
  return new ProgramError(complaint || `${program} ended with ${signal ?? `exit code ${code}`}`);
}

/** From the first line that reports an error, since notices come before it. */
function tidied(complaint: string): string {
  const start = Math.max(0, complaint.search(/^(error|fatal): /im));
  const notices = /^(ssh: |remote: |.*Permission denied|Host key)/m.test(complaint);
  return withoutCredentials(complaint.slice(notices ? 0 : start))
    .replace(/^(error|fatal): /gim, '')
    .replace(/^Use --debug flag.*$/m, '')
    .replace(QUOTED_VALUE, `$1'${MASK}'`)
    .replace(/\n\s*\n/g, '\n')
    .trim()
    .slice(0, MAX_COMPLAINT);
}

/** For `catch`: says what was being done when a program failed. */
export function failedTo(action: string): (error: unknown) => never {
  return (error) => {
    throw error instanceof ProgramError ? new InputError(`Cannot ${action}: ${error.message}`) : error;
  };
}
