// The same as in node:fs/promises, whose loading takes a twentieth of a small run.
import fs from 'node:fs';
import { promisify } from 'node:util';

export const open = promisify(fs.open);
export const read = promisify(fs.read);
export const close = promisify(fs.close);
export const stat = promisify(fs.stat);
export const readdir = promisify(fs.readdir);
export const realpath = promisify(fs.realpath.native);
