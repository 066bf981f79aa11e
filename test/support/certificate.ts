import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { scratch, succeed } from './process.ts';

/** A self-signed certificate, which is its own authority, for 127.0.0.1 and `host`. */
export async function makeCertificate(commonName = 'test', host = 'api.test') {
  const cwd = scratch();
  const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 -keyout key -out cert';
  const names = ['-subj', `/CN=${commonName}`, '-addext', `subjectAltName=IP:127.0.0.1,DNS:${host}`];
  await succeed('openssl', [...request.split(' '), ...names], { cwd });
  return { cert: readFileSync(join(cwd, 'cert'), 'utf8'), key: readFileSync(join(cwd, 'key'), 'utf8') };
}

export const base64 = (text) => Buffer.from(text).toString('base64');
