/**
 * Hides what looks like a credential in foreign text, and nothing that a diagnosis needs: hosts, ports, user names,
 * the names of Secrets and image digests stay. Every pattern takes linear time, and a second pass changes nothing.
 */

export const MASK = '***';

const CREDENTIAL = [
  'pass(?:word|wd|phrase)s?|(?<!by|com|proxy_|cgi_|sur|over|tres)pass|pwd|secret|token|credentials?',
  '(?:api|access|secret|private|licen[sc]e|account|signing|encryption|master|auth|client|app|shared|session|routing|service)[-_.]?key(?:[-_]?(?:base|data))?',
  'signature|(?<![a-z])(?:sig|auth|pw)|authorization|cookie',
].join('|');
const CREDENTIAL_NAME = new RegExp(`(?:${CREDENTIAL})$`, 'i');

/** Whether a field, a variable or a flag of this name holds a credential: `DB_PASSWORD`, `apiKey`, `client_secret`. */
export function isCredentialName(name: string): boolean {
  return CREDENTIAL_NAME.test(name.slice(-40));
}

/** A key that was cut off has no last line. */
const PRIVATE_KEY = /(-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,8}-----)(?:\s*(?=\S)).+?(?=\s?-----END |$)/gs;
/** One line of a key whose first line is out of sight. */
const KEY_LINE = /^(?=.*[a-z])(?=.*[A-Z])(?!\/[a-z]+\/)[A-Za-z0-9+/]{64}(?:[A-Za-z0-9+/]{6})?$/;

/** Tokens that their issuers made recognisable, and private keys in base64. */
const TOKEN = new RegExp(
  `(?<![\\w-])(?:${[
    'eyJ[\\w-]{8,}\\.[\\w-]{8,}(?:\\.[\\w-]*)?',
    '(?:gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|[sr]k_(?:live|test)_|hv[sb]\\.|npm_|dckr_pat_|AIza|ya29\\.|sk-(?:ant|proj)-)(?=[\\w-]{0,40}[A-Z\\d])[\\w-]{16,}',
    'sk-[A-Za-z\\d]{32,}|SG\\.[\\w-]{16,}\\.[\\w-]{16,}|AGE-SECRET-KEY-\\w+',
    'LS0tLS1CRUdJTiB(?:QUklW|SU0Eg|FQyB|PUEVO|FTkNS)[\\w+/=]*',
  ].join('|')})`,
  'g',
);
/** The address of a chat's webhook is its credential. */
const WEBHOOK_PATH = /(\/services\/T\w{1,20}\/B\w{1,20}\/|\/api\/webhooks\/\d{1,30}\/|\/bot\d{5,15}:)[\w-]+/g;
const AUTH_SCHEME = /\b((?:Bearer|Basic) )(?![a-z-]{1,20}\b(?![\w.~+/=-]*[\dA-Z])|[A-Z][a-z]{1,14}\b)[\w.~+/=-]{8,}/g;
const AUTH_HEADER = /(\bauthorization\\{0,3}["']?[:=] ?\[?\\{0,3}["']?(?:bearer|basic|token|apikey) )[\w.~+/=-]+/gi;

const URL = /(?<=[a-z\d]):\/\/((?:(?!:\/\/)[^\s"]){1,5000})/gi;
/** Go's MySQL driver, and a login in front of a host and port. */
const BARE_LOGIN =
  /(?<![^\s"'`=(])([\w.-]{1,64}:)(?!\/\/)[^\s"']{1,200}(?=@(?:tcp\(|unix\(|(?!sha\d)[a-z][\w.-]{0,100}:\d{2,5}\b))/gi;
const COMMAND_LOGIN =
  /(\b(?:mysql|mariadb)\w{0,10} (?:\S{1,100} ){0,8}?-p|\bcurl (?:\S{1,200} ){0,8}?(?:-u|--user) ["']?[\w.@-]{1,64}:)[^\s"']+/g;
const FLAG =
  /(?<![\w-])(--[\w-]{0,30}?(?:password|token|api-?key) )(?![-<$]|(?:is|or|and|flag|to|must|via|with)\b)[^\s"']+/g;
const QUERY_KEY = /([?&](?:key|code)=)[^\s&"']{6,}/g;

/** runc quotes a variable that holds binary data, which is nearly always a Secret's. */
const BINARY_VARIABLE = /(variable value can't contain null\S{0,10} \\{0,7}"[\w.-]{1,253}=).+/gs;

const QUOTE = '\\\\{0,7}["\']';
const COLOUR = '(?:\\x1b\\[[\\d;]{0,12}m){0,2}';
const ASSIGNMENT = new RegExp(`(?:${CREDENTIAL})(${QUOTE})?${COLOUR}(=>|=|:| =>? )${COLOUR}[ \\t]{0,8}`, 'gi');
/** A variable, as JSON and Go print it. */
const NAMED_VALUE = new RegExp(
  `name(?:${QUOTE})?: ?(?:${QUOTE})?[\\w.-]{0,80}?(?:${CREDENTIAL})(?:${QUOTE})?,? ?(?:${QUOTE})?value(?:${QUOTE})?: ?`,
  'gi',
);
/** In a configuration file: a YAML block, with the lines that are indented below its name, and an XML element. */
const YAML_BLOCK = new RegExp(`^(( {0,40})[\\w.-]{0,40}?(?:${CREDENTIAL}): )[|>][+-]?(?:\\n\\2 .*)+`, 'gim');
const XML_ELEMENT = new RegExp(`(<[\\w.:-]{0,40}?(?:${CREDENTIAL})>)[^<\\s][^<\\n]{0,500}(?=</)`, 'gi');
/** The values of a Secret that an error quotes. */
const SECRET_DATA = /((?:"stringData|"data)\\{0,3}": ?\{|\b(?:stringData|data):map\[)[^{}[\]]+/g;

const NOT_SECRET =
  /^(?:\*\*\*|…|true|false|yes|no|null|nil|none|<[\w -]*>|\$\{?\w+\}?|\$\(\w+\)|VALUE|PASSWORD|TOKEN|(?:\/[a-z.][\w.-]*){2,}:?|\/[a-z]*|Bearer|Basic)[.,;)]*$/i;
/** What follows `token:` in a sentence: the next part of a wrapped error, a status code, a port or a version. */
const PROSE =
  /^(?:[A-Za-z][a-z'-]*[.,;:)]*|[A-Za-z]+[:,]|[\w./-]+:|[A-Z]{2,5}|\d{1,5}\W*|v?\d+\.[\w.-]*|[a-z]+:\/\/.*|[[({].*)$/;
const STATE =
  /^(?:required|missing|empty|invalid|incorrect|expired|denied|unset|mismatch|forbidden|unauthorized|timeout|EOF)\W*$/i;
/** `secret=shop/db-login` and `--tls-secret=webhook-tls` name a Secret. */
const SECRET_REFERENCE = /(?:(?<![\w.-])|(?:tls|existing|pull|cert|ca)[-_]?)secret$/i;
const OBJECT_NAME = /^[a-z][a-z\d]{0,19}(?:[-/.][a-z\d]{1,20}){1,8}\W*$/;

/** Whether the value of a field or a variable is a credential, and not a switch, a path or the name of a Secret. */
export function isCredential(name: string, value: string): boolean {
  if (!isCredentialName(name) || value === '' || NOT_SECRET.test(value.slice(0, 200))) return false;
  return !(SECRET_REFERENCE.test(name) && OBJECT_NAME.test(value));
}

/** The flag that an item of a command line is the value of, as in `[--password, hunter2]`. */
export function flagBefore(items: readonly unknown[], index: number): string | undefined {
  const [flag, item] = [items[index - 1], items[index]];
  if (typeof item === 'string' && item.startsWith('--')) return undefined;
  return typeof flag === 'string' && /^--?[\w.-]+$/.test(flag) ? flag : undefined;
}

function withoutLogin(rest: string): string {
  const [authority = ''] = rest.split(/[/?#]/, 1);
  // A password may hold a slash, which then ends the authority too early.
  const isWhole = /@[\w-]+[.:][^@]*$|^[^:]*@[^@]*$/.test(authority.slice(-300));
  if (!isWhole && !/^[\w.~%+-]*:(?!\d{1,5}(?:[/?#,;')]|$))/.test(rest)) return rest;
  const end = (isWhole ? authority : rest.replace(/@sha\d+:/g, (digest) => digest.replace('@', '_'))).lastIndexOf('@');
  if (end < 0 || rest.startsWith('git@')) return rest;
  // With no password, or with a long name, the name itself is the token.
  const [user = ''] = /^[\w.-]{0,19}:(?!@|x-oauth-basic@)/.exec(rest) ?? [];
  return user + MASK + rest.slice(end);
}

interface Value {
  start: number;
  end: number;
  isQuoted: boolean;
}

function valueAt(text: string, position: number): Value {
  const [quote] = /^\\{0,7}["']/.exec(text.slice(position, position + 8)) ?? [];
  if (quote === undefined) {
    const ending = /[\s"'`]|(?<!\\)\\+"|[&,;](?=[\w .-]{1,40}=|\s|$)|(?<![\]}])[\]}]+(?=[\s,:]|$)|$/g;
    ending.lastIndex = position;
    return { start: position, end: ending.exec(text)?.index ?? text.length, isQuoted: false };
  }
  const start = position + quote.length;
  let end = text.indexOf(quote, start);
  while (end > start && text[end - 1] === '\\') end = text.indexOf(quote, end + 1);
  return { start, end: end < 0 ? text.length : end, isQuoted: true };
}

/** `token: expired` is a sentence, and `token: 8f3Kq0` is a value. */
function isAssignedSecret(text: string, match: RegExpExecArray, { start, end, isQuoted }: Value): boolean {
  const [whole, nameQuote, sign = ''] = match;
  const value = text.slice(start, Math.min(end, start + 200));
  const before = text.slice(Math.max(0, match.index - 80), match.index);
  const name = before + (/^[\w.-]*/.exec(whole)?.[0] ?? '');
  if (SECRET_REFERENCE.test(name) && OBJECT_NAME.test(value)) return false;
  if (sign.includes('=')) return true;
  // `shop/db-password: ...` and `Secret "db-password": ...` are about an object.
  if (/\/[\w.-]*$/.test(before) || (nameQuote && !isQuoted && !/^\d+\W*$/.test(value))) return false;
  if (isQuoted || !PROSE.test(value)) return true;
  const endsLine = end === text.length || /[\r\n\]}]/.test(text.charAt(end));
  return endsLine && /pass\w*$/i.test(name) && /^[a-z]{4,}$/i.test(value) && !STATE.test(value);
}

/** Hides the value that follows each match. */
function maskAfter(text: string, pattern: RegExp, isSecret?: typeof isAssignedSecret): string {
  let masked = '';
  let copied = 0;
  pattern.lastIndex = 0;
  for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
    const value = valueAt(text, pattern.lastIndex);
    const { start, end } = value;
    const isHarmless = start === end || (end - start < 200 && NOT_SECRET.test(text.slice(start, end)));
    // A long value is passed over either way, so that no text is searched again and again.
    if (end - start > 200) pattern.lastIndex = end;
    if (isHarmless || (end - start <= 200 && isSecret?.(text, match, value) === false)) continue;
    masked += text.slice(copied, start) + MASK;
    copied = end;
    pattern.lastIndex = end;
  }
  return masked + text.slice(copied);
}

/** Most of Verdict's own sentences have nothing that a pattern could start from. */
const MAY_HOLD_SECRET = /[:=]|[\w+/.-]{20}|Bearer |Basic | -|<\//;

export function redactText(text: string): string {
  if (!MAY_HOLD_SECRET.test(text)) return text;
  if (text.length <= 70 && KEY_LINE.test(text)) return MASK;
  const plain = text
    .replace(PRIVATE_KEY, `$1${MASK}`)
    .replace(URL, (_, rest: string) => `://${rest.includes('@') ? withoutLogin(rest) : rest}`)
    .replace(TOKEN, MASK);
  const prefixed = [WEBHOOK_PATH, AUTH_HEADER, AUTH_SCHEME, COMMAND_LOGIN, FLAG, QUERY_KEY];
  if (text.includes('@')) prefixed.push(BARE_LOGIN);
  if (text.includes('contain null')) prefixed.push(BINARY_VARIABLE);
  if (text.includes('</')) prefixed.push(XML_ELEMENT);
  if (/: [|>][+-]?\n/.test(text)) prefixed.push(YAML_BLOCK);
  if (/Secret\b|stringData/.test(text)) prefixed.push(SECRET_DATA);
  const masked = prefixed.reduce((rest, pattern) => rest.replace(pattern, `$1${MASK}`), plain);
  // Compiling that pattern is a good part of a small run.
  const withoutVariables = /value/i.test(masked) ? maskAfter(masked, NAMED_VALUE) : masked;
  return maskAfter(withoutVariables, ASSIGNMENT, isAssignedSecret);
}

/** Redacts the lines of one log, in order: a private key spans several. */
export function logRedactor(): (line: string) => string {
  let isInKey = false;
  return (line) => {
    const isKeyPart = isInKey && /(?:^|\s)[A-Za-z\d+/]{4,76}={0,2}\s?$/.test(line.slice(-80));
    const redacted = isKeyPart ? MASK : redactText(line);
    isInKey = redacted === MASK || (/PRIVATE KEY-----\s?$/.test(line) && !line.includes('-----END'));
    return redacted;
  };
}
