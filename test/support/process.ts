import { spawn } from 'node:child_process';
import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';

export const ROOT = join(import.meta.dirname, '../..');
export const COMMAND = join(ROOT, 'dist/verdict.js');

/** Starts a program. `output` grows as it prints; `done` gives `{ code, signal, stdout, stderr }`. */
export function start(program, args, { input = '', env = {}, cwd = ROOT } = {}) {
  const child = spawn(program, args, { cwd, env: { ...process.env, ...env } });
  const output = { stdout: '', stderr: '' };
  for (const stream of ['stdout', 'stderr']) {
    child[stream].setEncoding('utf8').on('data', (text) => {
      output[stream] += text;
    });
  }
  // A program may exit without reading its input.
  child.stdin.on('error', () => {}).end(input);
  const done = new Promise((resolve, reject) => {
    child.on('error', reject).on('close', (code, signal) => resolve({ code, signal, ...output }));
  });
  return { child, output, done };
}

export const run = (program, args, options) => start(program, args, options).done;

/** Like `run`, but gives standard output and throws unless the program succeeds. */
export async function succeed(program, args, options) {
  const { code, stdout, stderr } = await run(program, args, options);
  if (code !== 0) throw new Error(`${program} ${args.join(' ')} exited ${code}: ${stderr}`);
  return stdout;
}

export const startVerdict = (args, options) => start(process.execPath, [COMMAND, ...args], options);
export const verdict = (args, options) => startVerdict(args, options).done;

/** Writes files, keyed by relative path, into a new folder that is removed after the test file. */
export function scratch(files = {}) {
  const folder = mkdtempSync(join(homedir(), 'scratch-'));
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
  return folder;
}
