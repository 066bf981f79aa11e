import { spawn } from 'node:child_process';
import type { Environment } from '../kube/config/kubeconfig.ts';
import { InputError } from '../model/errors.ts';
import { formatDuration, MINUTE } from '../model/time.ts';
import { at } from '../model/untrusted.ts';
import { withoutCredentials } from './redact.ts';

const MAX_OUTPUT = 256 * 2 ** 20;
const MAX_COMPLAINT = 4000;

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
  const child = spawn(program, args, { cwd, env: { ...env }, stdio: ['ignore', 'pipe', 'pipe'], windowsHide: true });
  const finished = new AbortController();
  const output: Buffer[] = [];
  let size = 0;
  let complaint = '';
  let timer: NodeJS.Timeout | undefined;

  return new Promise<string>((resolve, reject) => {
    const stop = (reason: unknown): void => {
      child.kill();
      // Its own children may outlive it and keep the pipes open.
      child.stdout.destroy();
      child.stderr.destroy();
      reject(reason);
    };
    timer = setTimeout(() => stop(new ProgramError(`no answer in ${formatDuration(timeLimit)}`)), timeLimit);
    signal?.addEventListener('abort', () => stop(signal.reason), { signal: finished.signal });
    child.stdout.on('data', (chunk: Buffer) => {
      output.push(chunk);
      size += chunk.length;
      if (size > MAX_OUTPUT) stop(new ProgramError(`${program} printed more than ${MAX_OUTPUT / 2 ** 20} MiB`));
    });
    child.stderr.setEncoding('utf8').on('data', (text: string) => {
      if (complaint.length < 100 * MAX_COMPLAINT) complaint += text;
    });
    child.on('error', (error) => reject(startError(program, error)));
    child.on('close', (code, killedBy) => {
      if (code === 0) resolve(Buffer.concat(output).toString());
      else reject(new ProgramError(tidied(complaint) || `${program} ended with ${killedBy ?? `exit code ${code}`}`));
    });
  }).finally(() => {
    clearTimeout(timer);
    finished.abort();
  });
}

function startError(program: string, error: Error): InputError {
  if (at(error, 'code') !== 'ENOENT') return new InputError(`Cannot run ${program}: ${error.message}`);
  return new MissingProgramError(`The program ${program} is not on the PATH. It is needed ${NEEDED_FOR[program]}`);
}

/** From the first line that reports an error, since notices come before it. */
function tidied(complaint: string): string {
  const start = Math.max(0, complaint.search(/^(error|fatal): /im));
  const notices = /^(ssh: |remote: |.*Permission denied|Host key)/m.test(complaint);
  return withoutCredentials(complaint.slice(notices ? 0 : start))
    .replace(/^(error|fatal): /gim, '')
    .replace(/^Use --debug flag.*$/m, '')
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
