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

const DAY = 24 * 60 * 60 * 1000;
const AUTHORITY = `[ca]
default_ca = own
[own]
database = index
new_certs_dir = .
rand_serial = yes
default_md = sha256
copy_extensions = copy
policy = any
[any]
commonName = supplied
`;

/** A self-signed certificate for `host`, valid between these days from now. Only `openssl ca` takes dates in every version. */
export async function makeDatedCertificate(host, fromDay, toDay) {
  const cwd = scratch({ index: '', config: AUTHORITY });
  const stamp = (day) => `${new Date(Date.now() + day * DAY).toISOString().replace(/\D/g, '').slice(0, 14)}Z`;
  const request = `req -new -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout key -out request -subj /CN=test -addext subjectAltName=DNS:${host}`;
  const signing = `ca -batch -notext -config config -selfsign -keyfile key -in request -out cert -startdate ${stamp(fromDay)} -enddate ${stamp(toDay)}`;
  for (const command of [request, signing]) await succeed('openssl', command.split(' '), { cwd });
  return { cert: readFileSync(join(cwd, 'cert'), 'utf8'), key: readFileSync(join(cwd, 'key'), 'utf8') };
}
