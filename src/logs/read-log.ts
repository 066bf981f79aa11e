/** Reads the tail of a container's log as an engineer would: finds the line that says what went wrong. */

import { LONGEST_SEARCH, type LogLine, parseLog } from './log-line.ts';
import { isConnectionFault } from './signatures.ts';

export interface Listener {
  port: number;
  isLoopback: boolean;
  line: LogLine;
}

export interface LogReading {
  lines: LogLine[];
  /** The line that best says what went wrong. */
  telling?: LogLine;
  /** The line with a known signature that explains it. Often the same line. */
  known?: LogLine;
  /** The ports on which it says that it listens. */
  listeners: Listener[];
}

/** How far above the telling line its explanation may be, in lines that are not stack frames. */
const NEARBY = 40;
/** An exception still outranks this many plain error lines after it: they report the same failure. */
const AFTERMATH = 5;

/** The head of an exception or a panic, in Java, .NET, Python, Node, Ruby, PHP, Go and Rust. */
const EXCEPTION =
  /^Caused by: |^Exception in thread |^Unhandled exception|^---> |^django\.[\w.]{1,80}: |^(?:Uncaught )?[\w.$]{0,200}(?:Error|Exception)(?: \[\w{1,60}\]| \(\w{1,20}\))?(?::|$)|^\[cause\]: |\((?:\w{1,40}::){0,5}\w{1,60}Error\)$|PHP Fatal error|^panic: |^fatal error: |panicked at /;
/** A command line that is refused, in the words of getopt and of the usual Go, Python, Rust, Java and Node parsers. */
const BAD_ARGUMENT =
  /flag provided but not defined|(?:flag needs|option requires) an argument|\b(?:unknown|unrecogni[sz]ed|invalid|illegal|unexpected|no such) (?:(?:long|short|shorthand) )?(?:(?:flag|option)s?:|(?:flag|option|argument)s?:? ["'`‘]?-)/i;
/** Lines whose news is on the next line: Spring Boot's analysis, and Rust's panics and error chains. */
const HEADING = /^Description:$|^Caused by:$|panicked at [^ ]{1,300}:$/;
const ERROR_WORDS =
  /\b(?:error|fatal|panic|failed|failure|cannot|can't|could not|unable to|not found|no such|invalid|denied|segmentation fault)\b/i;
/** What runtimes and supervisors print after the real error. */
const EPILOGUE =
  /^npm (?:ERR!|error)|^error Command failed|ELIFECYCLE|^exit status \d|^make(?:\[\d\])?: \*\*\*|Worker failed to boot|Worker \(pid:\d{1,9}\) exited|^\[signal SIG|^note: run with|check (?:the )?(?:server )?logs|\] Aborting$|startup failed\. Exiting|^(?:errno|code|syscall): |^throw |^During handling of|^The above exception/i;
/** A fault in the program, which an earlier error does not explain. */
const BUG =
  /^panic: (?:runtime error|assignment to|nil )|NullPointerException|NullReferenceException|^(?:Type|Syntax|Reference|Name|Attribute|Import|ModuleNotFound)Error|segmentation fault/i;
/** Says what failed, and not why. Only such a line leaves room for an earlier error to be the reason. */
const GIVING_UP =
  /\b(?:g[ia]v(?:e|ing) up|exit|abort|shut|terminat|stopping|start|init|boot|retr[iy]|attempts|tries|connect|unavailable|not (?:ready|available)|unhealthy|bind)|\b(?:fail(?:ed|ure)|error|exception)\W{0,3}$|(?:not|n't|(?:unable|failed) to) (?:open|reach|create|load|get|obtain|acquire|ping|set ?up|run|read|write|continue|proceed|sync)/i;
const OUT_OF_TIME = /time(?:d )?out|deadline exceeded/i;
/** The program says that it can do without, or only its telemetry is lost. */
const HARMLESS =
  /f[ae]ll(?:s|ing)?[ -]?back|(?:using|serving from) (?:the |an? )?(?:default|local|in-memory|cached|built-in|stale)|\b(?:is|are) (?:off|disabled|optional)|\(optional\)|non-?fatal|skipping|ignoring|continuing|export (?:spans|traces|metrics|logs)|traces export/i;
const RECOVERY = /\b(?:connected|connection established|start completed|started|listening|ready to|is (?:up|ready))\b/i;
/** Database images set themselves up through a server on loopback, and start the real one afterwards. */
const SET_UP_SERVER = /temporary server|init process (?:complete|done)/i;
const LISTENING =
  /\b(?:listen(?:ing|s)?|serving|(?:running|started|starting [\w ]{0,20}server) (?:on|at)|bound to)\b[^\n]{0,60}?(?:(?<host>[\w.]{1,40}|\[[\da-f:]{1,40}\])?(?<![\d:]\d\d):|port(?:\(s\))?[:= ]{1,3}|\bon |(?<=listening ))(?<port>\d{2,5})\b(?![.:]\d)/i;

const opening = ({ text }: LogLine): string => text.slice(0, LONGEST_SEARCH);

function isException(line: LogLine): boolean {
  const text = opening(line);
  const isRefusal = (line.level ?? 'error') === 'error' && BAD_ARGUMENT.test(text) && !HARMLESS.test(text);
  return line.level === 'fatal' || EXCEPTION.test(text) || isRefusal;
}

function isError(line: LogLine): boolean {
  if (EPILOGUE.test(opening(line))) return false;
  if (line.level !== undefined) return line.level === 'error' || line.level === 'fatal';
  return line.signature !== undefined || isException(line) || ERROR_WORDS.test(opening(line));
}

/** Under Rust's `Caused by:` the chain is numbered, and its end is the cause. */
function lineUnder(heading: number, lines: readonly LogLine[]): LogLine | undefined {
  let at = heading + 1;
  while (/^\d{1,2}: /.test(lines[at + 1]?.text ?? '')) at += 1;
  return lines[at];
}

function findTelling(lines: readonly LogLine[]): LogLine | undefined {
  const heading = lines.findLastIndex((line) => HEADING.test(opening(line)));
  const announced = heading < 0 ? undefined : lineUnder(heading, lines);
  const errors = lines.filter((line) => line === announced || isError(line)).slice(-AFTERMATH - 1);
  const last = errors.at(-1);
  const thrown = errors.findLast((line) => line === announced || isException(line));
  const hasGoneOn = lines.some(
    (line) => line.index > (thrown?.index ?? 0) && !isError(line) && RECOVERY.test(opening(line)),
  );
  return (
    (hasGoneOn ? last : (thrown ?? last)) ??
    lines.slice(-AFTERMATH).findLast(({ level, signature }) => signature && level !== 'info')
  );
}

function mayFollowFrom(telling: LogLine, earlier: LogLine): boolean {
  const text = opening(telling);
  if (HARMLESS.test(opening(earlier))) return false;
  const isOneChain = EXCEPTION.test(text) && EXCEPTION.test(opening(earlier));
  // A wrapped error ends with its reason.
  const reason = text.split(': ').at(-1) ?? '';
  return telling.signature !== undefined || isOneChain || GIVING_UP.test(reason) || OUT_OF_TIME.test(text);
}

function findKnown(telling: LogLine, lines: readonly LogLine[]): LogLine | undefined {
  const isExact = ({ signature }: LogLine): boolean => signature !== undefined && signature.code !== 'ConnectionFailed';
  if (!isException(telling) && HARMLESS.test(opening(telling))) return undefined;
  if (isExact(telling)) return telling;
  if (BUG.test(opening(telling))) return undefined;
  const end = lines.indexOf(telling);
  const above = lines.slice(Math.max(0, end - NEARBY), end);
  const recovered = above.findLastIndex((line) => !isError(line) && !line.signature && RECOVERY.test(opening(line)));
  const earlier = above
    .slice(recovered + 1)
    .filter((line) => isError(line) && isExact(line) && mayFollowFrom(telling, line));
  if (telling.signature) return earlier.at(-1) ?? telling;
  // The advice under an error may name the setting, and a client's last warnings the server that it waited for.
  const advice = lines.slice(end + 1, end + 3).find(({ signature }) => signature?.code === 'SettingMissing');
  const awaited = OUT_OF_TIME.test(opening(telling))
    ? above
        .slice(recovered + 1)
        .findLast((line) => isConnectionFault(line.signature?.code) && mayFollowFrom(telling, line))
    : undefined;
  return earlier.at(-1) ?? advice ?? awaited;
}

function findListeners(lines: readonly LogLine[]): Listener[] {
  const setUp = lines.findLastIndex((line) => SET_UP_SERVER.test(opening(line)));
  return lines.slice(setUp + 1).flatMap((line) => {
    const { host = '', port } = (line.signature ? undefined : LISTENING.exec(line.text.slice(0, 400))?.groups) ?? {};
    return port ? { port: Number(port), isLoopback: /^(?:127\.|localhost$|\[::1\])/.test(host), line } : [];
  });
}

const readings = new WeakMap<readonly string[], LogReading>();

export function readLog(rawLines: readonly string[]): LogReading {
  let reading = readings.get(rawLines);
  if (!reading) {
    const lines = parseLog(rawLines);
    const telling = findTelling(lines);
    reading = { lines, telling, known: telling && findKnown(telling, lines), listeners: findListeners(lines) };
    readings.set(rawLines, reading);
  }
  return reading;
}

export function errorsIn({ lines }: LogReading): LogLine[] {
  return lines.filter(isError);
}

/** The lines that complain of something that could not be reached. */
export function connectionErrors({ lines }: LogReading): LogLine[] {
  return lines.filter(({ signature }) => isConnectionFault(signature?.code));
}

/** The line with which the program says that it can do without what it failed to reach: that one, or the next. */
export function shrugAfter(error: LogLine, { lines }: LogReading): LogLine | undefined {
  const at = lines.indexOf(error);
  return lines.slice(at, at + 2).find((line) => HARMLESS.test(opening(line)) && (line === error || !line.signature));
}

const KEPT_OF_EACH = 12;
const KEPT_AT_END = 5;

/** The places of the lines that rules use. A log may hold anything, so the others are not kept. */
export function linesWorthKeeping(rawLines: readonly string[]): number[] {
  const reading = readLog(rawLines);
  const { lines, telling, known, listeners } = reading;
  const heading = lines.findLast((line) => HEADING.test(opening(line)));
  const recovery = lines.findLast((line) => !isError(line) && RECOVERY.test(opening(line)));
  const kept = [
    ...[heading, telling, known, recovery].filter((line) => line !== undefined),
    ...listeners.slice(-KEPT_OF_EACH).map(({ line }) => line),
    ...connectionErrors(reading)
      .slice(-KEPT_OF_EACH)
      .flatMap((line) => [line, shrugAfter(line, reading) ?? line]),
    ...errorsIn(reading).slice(-KEPT_AT_END),
    ...lines.slice(-KEPT_AT_END),
  ];
  return [...new Set(kept.map(({ index }) => index))].sort((a, b) => a - b);
}
