import { isFields } from '../model/untrusted.ts';
import { findSignature, isConnectionFault, type Signature } from './signatures.ts';

export type Level = 'fatal' | 'error' | 'warning' | 'info';

/** One line of a container's log that is not part of a stack trace. */
export interface LogLine {
  /** Its place in the log. */
  index: number;
  /** Without colours. For a JSON or logfmt line, only its message and its error. */
  text: string;
  /** As the line itself gives it. */
  level?: Level;
  signature?: Signature;
}

/** The kubelet's answer, with status 200, for a container that it has since removed. */
const NO_LOG = 'unable to retrieve container logs';

const LONGEST_JSON = 64_000;
/** Patterns look at no more of a line than this. */
export const LONGEST_SEARCH = 4000;

// biome-ignore lint/suspicious/noControlCharactersInRegex: colours begin with an escape
const COLOUR = /\u001b\[[\d;]{0,20}m/g;

/** Java, .NET and Node; Python; Go; Rust; Ruby; PHP. */
const STACK_FRAME =
  /^\s{1,16}at |^\s{1,16}\.\.\. \d{1,5} (?:more|common)|^\s{0,16}--- End of |^\s{1,8}File "|^\s{1,80}[~^]{1,200}$|^goroutine \d|^\t\/|^created by |^[\w./*()-]{1,200}\((?:0x|\{0x|\.\.\.|\))[^ ]{0,200}(?: [^ ]{1,60}){0,20}$|^\s{1,4}\d{1,3}: (?:0x|\w{1,40}::|<)|^\s{1,8}from [\w/.-]{1,300}:\d|^\/[\w/.-]{1,300}\.rb:\d{1,6}:in [`'][^']{1,200}'$|^#\d{1,3} [/{]/;

/** Opens a program's help, or one option in it. What is indented under it may have any error's words. */
const HELP = /^(?:usage(?: of [^ ]{1,300})?:|[a-z ]{0,30}(?:flags|options|commands|arguments):$|\s{1,16}--?[a-z])/i;

const LEVEL_WORDS: [Level, RegExp][] = [
  ['fatal', /^(?:fatal|ftl|panic|crit|emerg|alert|severe|f$)/],
  ['error', /^(?:err|fail|e$)/],
  ['warning', /^(?:warn|wrn|w$)/],
  ['info', /^(?:inf|note|notice|debug|dbg|dbug|trace|log$|i$)/],
];

/** `ERROR`, `[error]`, `error:` at the start or after a program's name, or klog's `E0102`. */
const LEVEL_MARK =
  /^([IWEF])\d{4} |\b(FATAL|PANIC|CRITICAL|SEVERE|ERROR|ERR|FTL|WARN(?:ING)?|WRN|INFO|INF|NOTICE|DEBUG|DBG|TRACE|LOG(?=:))\b|\[([A-Za-z]{3,8})\]|^([A-Za-z]{4,7}):|^[\w./-]{1,80}: (info|warning|error):/;

function levelNamed(word: unknown): Level | undefined {
  // pino and bunyan use numbers.
  if (typeof word === 'number')
    return (['info', 'warning', 'error', 'fatal'] as const)[Math.min(3, Math.max(0, Math.floor(word / 10) - 3))];
  return typeof word === 'string'
    ? LEVEL_WORDS.find(([, pattern]) => pattern.test(word.toLowerCase()))?.[0]
    : undefined;
}

function jsonFields(line: string): Record<string, unknown> | undefined {
  if (!line.startsWith('{') || !line.endsWith('}') || line.length > LONGEST_JSON) return undefined;
  try {
    return JSON.parse(line) as Record<string, unknown>;
  } catch {
    return undefined;
  }
}

function logfmtFields(line: string): Record<string, unknown> | undefined {
  if (!/^[\w.]{1,20}=/.test(line) || line.length > LONGEST_SEARCH) return undefined;
  const pairs = line.matchAll(/(?:^| )([\w.]{1,40})=(?:"((?:[^"\\]|\\.){0,4000})"|([^ ]{0,4000}))/g);
  return Object.fromEntries(
    [...pairs].map(([, key, quoted, bare]) => [key, quoted?.replace(/\\(["\\])/g, '$1') ?? bare]),
  );
}

function firstText(fields: Record<string, unknown>, keys: readonly string[]): string | undefined {
  const values = keys.map((key) => fields[key]).map((value) => (isFields(value) ? value.message : value));
  const text = values.find((value): value is string => typeof value === 'string' && value !== '');
  // An exception comes with its stack, whose last cause is what matters.
  const lines = text?.split('\n').filter((line) => line.trim() !== '');
  return lines?.findLast((line) => line.startsWith('Caused by:')) ?? lines?.at(text?.startsWith('Traceback') ? -1 : 0);
}

function readStructured(line: string): Pick<LogLine, 'text' | 'level'> | undefined {
  const fields = jsonFields(line) ?? logfmtFields(line);
  if (!fields) return undefined;
  const message = firstText(fields, ['msg', 'message', 'Message', '@m', '@mt', 'event', 'log']);
  const error = firstText(fields, [
    'error',
    'err',
    'error.message',
    'exception',
    'Exception',
    '@x',
    'exc_info',
    'stack_trace',
    'thrown',
  ]);
  if (message === undefined && error === undefined) return undefined;
  const level = levelNamed(
    fields.level ??
      fields.severity ??
      fields.lvl ??
      fields.levelname ??
      fields['log.level'] ??
      fields.LogLevel ??
      fields['@l'] ??
      fields.s,
  );
  const parts = error !== undefined && message?.includes(error) ? [message] : [message, error];
  const text = parts.filter(Boolean).join(': ');
  // A failed connection often has its address in a field of its own.
  const address = firstText(fields, ['addr', 'address', 'host', 'endpoint', 'target', 'upstream']);
  const isNeeded = address !== undefined && !text.includes(address) && /^[\w.-]{1,253}(?::\d{1,5})?$/.test(address);
  const isOfCall = isNeeded && isConnectionFault(findSignature(text.slice(0, LONGEST_SEARCH))?.code);
  return { text: isOfCall ? `${text} (${address})` : text, level };
}

function readPlain(text: string): Pick<LogLine, 'text' | 'level'> {
  const mark = LEVEL_MARK.exec(text.slice(0, 120));
  return { text, level: levelNamed(mark?.slice(1).find(Boolean)) };
}

/** The lines that say something: no blank ones, no stack frames, and no list of options. */
export function parseLog(rawLines: readonly string[]): LogLine[] {
  const lines: LogLine[] = [];
  let isSourceLine = false;
  let isHelp = false;
  for (const [index, raw] of rawLines.entries()) {
    const plain = raw.replace(COLOUR, '').trimEnd();
    // Python prints each frame's source under it.
    const isSkipped = plain === '' || STACK_FRAME.test(plain) || (isSourceLine && plain.startsWith('    '));
    isSourceLine = plain.startsWith('  File "');
    if (isSkipped || plain.startsWith(NO_LOG)) continue;
    const isIndented = /^\s/.test(plain);
    isHelp = HELP.test(plain) || (isHelp && isIndented);
    if (isHelp && isIndented) continue;
    const { text, level } = readStructured(plain) ?? readPlain(plain.trimStart());
    lines.push({ index, text, level, signature: findSignature(text.slice(0, LONGEST_SEARCH)) });
  }
  return lines;
}
