import { resolve } from 'node:path';
import { readTextFile } from '../../files/bytes/read-file.ts';
import { InputError } from '../../model/errors.ts';
import { textAt } from '../../model/untrusted.ts';
import type { KubeconfigEntry } from './kubeconfig.ts';

/** The certificate or key that an entry gives inline as `FIELD-data`, or by path as `FIELD`. */
export async function readPem({ fields, folder }: KubeconfigEntry, field: string): Promise<string | undefined> {
  const inline = textAt(fields, `${field}-data`);
  const path = textAt(fields, field);
  if (inline && path) throw new InputError(`The kubeconfig sets both ${field} and ${field}-data; keep one`);
  if (path) return checked(await readNamedFile(folder, path, field), `The file that ${field} names is not PEM`);
  if (!inline) return undefined;
  if (/^(DATA\+OMITTED|REDACTED)$/.test(inline))
    throw new InputError(`The kubeconfig's ${field}-data was left out; save it with kubectl config view --raw`);
  return checked(Buffer.from(inline, 'base64').toString(), `The kubeconfig's ${field}-data is not PEM in base64`);
}

function checked(pem: string, complaint: string): string {
  if (!pem.includes('-----BEGIN ')) throw new InputError(complaint);
  return pem;
}

export function readNamedFile(folder: string, path: string, field: string): Promise<string> {
  // People paste the key or token itself where its path belongs.
  const shown = path.length > 150 || path.includes('\n') ? 'file' : resolve(folder, path);
  return readTextFile(resolve(folder, path), `Cannot read the kubeconfig's ${field} ${shown}`);
}
