/**
 * What programs commonly print when they fail. To teach Verdict another wording, add a pattern here and a line to
 * test/logs/signatures.test.ts. Logs are foreign text, so every repeat in a pattern has a bound.
 */

/** The named groups that a pattern may have. */
export interface Details {
  host?: string;
  port?: string;
  path?: string;
  user?: string;
  setting?: string;
  verb?: string;
  resource?: string;
  group?: string;
  namespace?: string;
}

const HOST = String.raw`(?<host>[a-z0-9][\w.-]{0,252})`;
const PATH = String.raw`(?<path>\/[\w.@+/-]{0,300})`;
const SETTING = '(?<setting>[A-Z][A-Z0-9]{0,40}(?:_[A-Z0-9]{1,40}){1,8})';
/** A name such as PORT counts only where the line calls it a variable. */
const VARIABLE = '(?<setting>[A-Z][A-Z0-9_]{2,80})';
const QUOTE = String.raw`\\?["'\x60]?`;

const anyCase = (source: string): RegExp => new RegExp(source, 'i');

/** The first that matches a line wins, so the more exact come first. */
const SIGNATURES = {
  RbacForbidden: [
    /User \\?"(?<user>system:serviceaccount:[\w.:-]{1,320})\\?" cannot (?<verb>\w{1,20}) resource \\?"(?<resource>[\w./-]{1,100})\\?"(?: in API group \\?"(?<group>[\w.-]{0,253})\\?")?(?: in the namespace \\?"(?<namespace>[\w-]{1,63}))?/,
  ],
  TooManyConnections: [
    /too many (?:connections|clients)|remaining connection slots are reserved|max number of clients reached|max_user_connections|ER_CON_COUNT_ERROR/i,
  ],
  LoginRefused: [
    anyCase(String.raw`(?:access denied|authentication failed|login failed) for user ${QUOTE}(?<user>[\w.-]{1,64})`),
    /WRONGPASS|NOAUTH |ACCESS_REFUSED|ORA-01017|ER_ACCESS_DENIED_ERROR/,
    /authentication failed|invalid (?:username(?:-| or )password|credentials|password)|bad auth\b|no pg_hba\.conf entry/i,
  ],
  DatabaseReadOnly: [
    /running with the --(?:super-)?read-only option|in a read-only transaction|write against a read only replica|NotWritablePrimary/i,
  ],
  PortInUse: [
    /port (?<port>\d{1,5}) (?:was |is )?already (?:in use|allocated)/i,
    /(?:address (?:already )?in use|EADDRINUSE)(?:[^\n]{0,40}?:(?<port>\d{2,5})\b)?/i,
  ],
  WrongArchitecture: [/exec format error/i],
  ReadOnlyFileSystem: [/read-only file ?system|\bEROFS\b/i],
  DiskFull: [/no space left on device|\bENOSPC\b(?!: System limit)|disk quota exceeded/i],
  CertificateError: [
    /x509: |certificate[ _]verify[ _]failed|PKIX path|certificate has expired|self[- ]signed certificate|unable to (?:get local issuer|verify the first) certificate|tls: bad certificate|ERR_TLS_CERT_ALTNAME_INVALID|remote certificate is invalid|invalid peer certificate/i,
  ],
  NameNotResolved: [
    anyCase(
      `lookup ${HOST}(?: on [\\w.:[\\]]{1,60})?: (?:no such host|server misbehaving|i/o timeout|(?:read|write|dial) udp|try again|temporary)`,
    ),
    anyCase(`(?:failed to|can't) resolve \\\\?["']${HOST}`),
    anyCase(`(?:UnknownHostException:|getaddrinfo (?:ENOTFOUND|EAI_AGAIN|for)) ${HOST}(?![\\w.-]| to )`),
    anyCase(
      `(?:could not translate host name|bad address|(?:could not|unable to) resolve host(?: address|name)?:?|host not found in upstream|unknown (?:mysql )?(?:server )?host|DNS resolution failed for|server can't find) ${QUOTE}${HOST}`,
    ),
    /bad address '|name or service not known|temporary failure in name resolution|no such host|name does not resolve|failed to lookup address|NXDOMAIN|no servers could be reached|name resolution failed|name resolver error|UnresolvedAddressException/i,
  ],
  ConnectionRefused: [/connection (?:to [^ ]{1,300} )?refused|ECONNREFUSED|actively refused|ConnectionRefusedError/i],
  ConnectionTimedOut: [
    /dial tcp [^ ]{1,300} i\/o timeout|connect(?:ion)? time(?:d out|out expired)|ETIMEDOUT|:\d{2,5}\)?: operation timed out|download timed out|"https?:\/\/[^ ]{1,300}": context deadline exceeded|ConnectTimeout(?:Error|Exception)|no route to host|EHOSTUNREACH|network is unreachable/i,
  ],
  PermissionDenied: [
    /permission denied|\bEACCES\b|AccessDeniedException: \/|operation not permitted|access to the path [^ ]{1,300} is denied/i,
  ],
  HeapExhausted: [
    /java\.lang\.OutOfMemoryError(?!: (?:[Uu]nable to create|Metaspace|Direct buffer|Cannot reserve))|JavaScript heap out of memory|System\.OutOfMemoryException/,
  ],
  /** The kubelet sets NAME_PORT=tcp://IP:PORT for each Service, where many programs expect a number. */
  ServiceLinkClash: [
    /(?:invalid literal for int|Atoi|ParseU?Int|NumberFormatException|invalid port|not a valid (?:port|integer|number))[^\n]{0,80}?tcp:\/\/(?<host>\d[\d.]{6,14}):/i,
  ],
  SettingMissing: [
    new RegExp(`(?:KeyError:|key not found:) ['"]${VARIABLE}['"]`),
    new RegExp(`(?:must (?:specify|set|provide)|[Pp]lease set|[Ss]et the) ${QUOTE}${SETTING}\\b`),
    new RegExp(
      `[Vv]ar(?:iable)? ${QUOTE}${VARIABLE}${QUOTE} (?:is |was )?(?:not set|not defined|not found|required|missing|empty|must be set)`,
    ),
    /Could not resolve placeholder '(?<setting>[\w.-]{1,100})'/,
    new RegExp(
      String.raw`\b${SETTING}${QUOTE}:?(?: env(?:ironment)?(?: var(?:iable)?)?)? (?:is |was )?(?:not set|not defined|required|missing|undefined|empty|unset|must be set|must be provided|unbound variable|parameter not set|parameter null or not set)`,
    ),
    new RegExp(
      String.raw`(?:[Mm]issing|[Rr]equired|[Uu]ndefined|[Uu]nset)(?: required)?(?: [Ee]nv(?:ironment)?)?(?: [Vv]ar(?:iable)?s?| key| setting| config(?:uration)?)?:? ${QUOTE}${SETTING}\b`,
    ),
  ],
  /** Says that something could not be reached, but not why. */
  ConnectionFailed: [
    /(?:can ?not|can't|could ?not|couldn't|unable to|failed to|error) (?:connect|reach|dial)|UnableToConnect|communications link failure|connection (?:to [^ ]{1,300} )?failed|no (?:servers|instances) available|no healthy upstream|code = Unavailable|\b14 UNAVAILABLE|StatusCode\.UNAVAILABLE|is (?:unavailable|unreachable|not reachable)|server selection (?:timed out|timeout|error)|ServerSelectionTimeoutError|connection to [^\n]{1,300}? could not be established|error occurred while establishing a connection|NoBrokersAvailable|run out of available brokers/i,
    /:\d{2,5} - no response|waiting \d{1,5} seconds for [\w.-]{1,253}:\d|Max retries exceeded with url|AMQPConnectionError/,
    anyCase(`waiting (?:for|on) (?:the )?(?:service )?${HOST}`),
    /not (?:yet )?(?:ready|up|available)(?: yet)?[,;. -]{1,5}(?:sleep|wait|retr)/i,
  ],
} satisfies Record<string, RegExp[]>;

export type SignatureCode = keyof typeof SIGNATURES;

export interface Signature extends Details {
  code: SignatureCode;
  /** Where in the line it was found. */
  index: number;
}

/** Lines that have a signature's words, and mean something else. */
const LOOK_ALIKES: Partial<Record<SignatureCode, RegExp>> = {
  DiskFull: /inotify|file watcher/i,
  // A database, an API or an SSH server said so, and not the file system.
  PermissionDenied:
    /permission denied (?:for (?:schema|table|relation|database|sequence|function|view)|to create|on resource|\(publickey)|code = PermissionDenied|PERMISSION_DENIED|Code: 403/i,
  // The server did answer; or gunicorn cannot bind; or the wait is for something other than a connection.
  ConnectionFailed:
    /server error[ :(]{1,3}FATAL|(?:role|database) \\?"[\w-]{1,64}\\?" does not exist|unknown database|connect to \('0\.0\.0\.0'|waiting for \w{1,40} to (?:warm|sync|finish|complete|load|drain|stop|exit)/i,
  SettingMissing: /deprecated|\bdefault(?:s|ing)? to|using (?:the )?default/i,
};
/** IPv6's loopback address, or a Unix socket. */
const OWN_POD = /[ [("]::1[\]:)"]|(?:on|through) socket ["']\/|dial unix /;

const TABLE = Object.entries(SIGNATURES) as [SignatureCode, RegExp[]][];
const QUOTED_PATH = new RegExp(String.raw`(?:^|[\s"'=(\x60])${PATH}`);
const FILE_FAULTS: readonly SignatureCode[] = ['ReadOnlyFileSystem', 'DiskFull', 'PermissionDenied'];

/** The file that a line is about: not the script that a shell names first. */
export function pathIn(line: string): string | undefined {
  const withoutProgram = line.replace(/^\/[\w./-]{1,300}: (?=.{0,200}\/)/, '');
  return QUOTED_PATH.exec(withoutProgram)?.groups?.path?.replace(/\.$/, '');
}

export function findSignature(line: string): Signature | undefined {
  for (const [code, patterns] of TABLE) {
    for (const pattern of patterns) {
      const match = pattern.exec(line);
      if (!match || LOOK_ALIKES[code]?.test(line)) continue;
      const signature: Signature = { code, index: match.index, ...match.groups };
      if (signature.host) signature.host = signature.host.replace(/\.{1,9}$/, '').toLowerCase();
      if (isConnectionFault(code) && OWN_POD.test(line) && code !== 'NameNotResolved') signature.host = 'localhost';
      if (FILE_FAULTS.includes(code)) signature.path = pathIn(line);
      if (code === 'PortInUse')
        signature.port ??= /(?:tcp6? |[\d\]*]|host):?:(\d{2,5})\b|', (\d{2,5})\)/.exec(line)?.slice(1).find(Boolean);
      return signature;
    }
  }
  return undefined;
}

const CONNECTION_FAULTS: readonly SignatureCode[] = [
  'NameNotResolved',
  'ConnectionRefused',
  'ConnectionTimedOut',
  'ConnectionFailed',
];

export function isConnectionFault(code: SignatureCode | undefined): boolean {
  return code !== undefined && CONNECTION_FAULTS.includes(code);
}
