/** Finds the network addresses in settings. Only a host and a port are kept: the rest of a value may be a secret. */

export interface Address {
  host: string;
  port?: number;
}

const HOST = '[a-z0-9](?:[a-z0-9.-]{0,251}[a-z0-9])?';
const HOST_AND_PORT = new RegExp(`^(${HOST})\\.?(?::(\\d{1,5}))?$`, 'i');
/** The authority of a URL. gRPC has three slashes, and a password may hold a quote. */
const URL_AUTHORITY =
  /(?<![a-z0-9+])([a-z][a-z0-9+]{1,19}):\/\/\/?((?:[^\s/@]{1,200}:[^\s"@]{1,200}@)?[^\s"'<>\\]{1,2000})/gi;
/** `host=db` in a connection string, or `host: db` in a file. */
const NAMED_HOST = new RegExp(
  `(?:^|[\\s;{,"])(?:host|hostname|server|data source)"?[ \\t]{0,4}[=:][ \\t]{0,4}["']?(${HOST}(?::\\d{1,5})?)(?=["'\\s;,]|$)`,
  'gim',
);

/** Their authority is a bucket, a path or a plugin. */
const NOT_NETWORK =
  /^(?:file|unix|s3a?|gs|gcs|azblob|abfss?|wasbs?|sqlite3?|vault|secret|k8s|env|classpath|docker|containerd|spiffe|local|memory|lb)$/i;
const ADDRESS_NAME = /(?:host(?:name)?|addr(?:ess(?:es)?)?|server|endpoint|ur[il]|broker|upstream|backend|dsn)s?$/i;
const HOST_NAME = /(?:host(?:name)?|addr(?:ess)?)$/i;
/** Where the program itself listens, or what it calls itself. */
const NOT_A_CALL =
  /listen|bind|advertis|public|external|allowed|cors|origin|proxy|issuer|audience|redirect|callback|^host(?:name)?$/i;
const SECRET_NAME = /pass|pwd|secret|token|key|cred|auth|user|login/i;
const NOT_A_HOST = /^(?:localhost|0\.0\.0\.0|127\.[\d.]{1,12}|\d{1,20}|true|false|none|null|auto|yes|no|on|off)$/;

const MOST_ADDRESSES = 16;
const LONGEST_VALUE = 64_000;

export function parseAddress(text: string): Address | undefined {
  const [, name, digits] = HOST_AND_PORT.exec(text) ?? [];
  const host = name?.toLowerCase();
  if (host === undefined || NOT_A_HOST.test(host) || Number(digits) > 65_535) return undefined;
  return digits === undefined ? { host } : { host, port: Number(digits) };
}

/** The hosts of the URLs in any text. */
export function addressesInUrls(text: string): Address[] {
  if (!text.includes('://')) return [];
  const found = [...text.slice(0, LONGEST_VALUE).matchAll(URL_AUTHORITY)].flatMap(([, scheme = '', rest = '']) => {
    // A password may hold any character, so all up to the last @ is dropped.
    const authority = rest.slice(rest.lastIndexOf('@') + 1).split(/[/?#;]/, 1)[0] ?? '';
    return NOT_NETWORK.test(scheme) ? [] : authority.split(',').flatMap((one) => parseAddress(one) ?? []);
  });
  return found.slice(0, MOST_ADDRESSES);
}

/** What the value of a variable, a flag or a ConfigMap's key tells the program to call. */
export function addressesInSetting(name: string, value: string): Address[] {
  if (NOT_A_CALL.test(name)) return [];
  const isAddressName = ADDRESS_NAME.test(name);
  if (!isAddressName && SECRET_NAME.test(name)) return [];
  const isText = /[\s=]/.test(value.slice(0, LONGEST_VALUE).trim());
  if (isText || value.includes('://')) {
    const named = isText ? [...value.slice(0, LONGEST_VALUE).matchAll(NAMED_HOST)] : [];
    return [...addressesInUrls(value), ...named.flatMap(([, host = '']) => parseAddress(host) ?? [])].slice(
      0,
      MOST_ADDRESSES,
    );
  }
  const listed = value
    .trim()
    .split(',', MOST_ADDRESSES)
    .flatMap((one) => parseAddress(one) ?? []);
  // An image's name with its tag looks like an address too, so a setting that is named otherwise must say `.svc`.
  return listed.filter(
    ({ host, port }) => /\.svc(?:\.|$)/.test(host) || (port === undefined ? HOST_NAME.test(name) : isAddressName),
  );
}
