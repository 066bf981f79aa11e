import type { Resource } from '../../model/resource.ts';
import { latest, timeOf } from '../../model/time.ts';
import { at, type Fields, flagAt, isFields, listAt, numberAt, textAt } from '../../model/untrusted.ts';
import type { KindConventions } from './conventions.ts';
import { isFault, SIGNAL_LEVELS, type Signal, type SignalLevel } from './signal.ts';
import {
  levelOfWords,
  mentionsError,
  namesAchievement,
  namesChange,
  namesDuty,
  namesOutstandingWork,
  opensWithError,
  SIDE_ISSUE,
  toWords,
} from './words.ts';

const OPERATION = 'operation|operator|update|upgrade|rollout|reconcile|reconciliation|sync|apply|deploy|provisioning';

/** Fields about the past or the desired state. The last reconciliation is the present: nothing has happened since. */
export const NOT_NOW = new RegExp(
  `\\b(last(?! (${OPERATION}|run|execution|attempt)( status| state| result)?$| (status|state|result)$)|previous|prev|old|initial|desired|target|requested|history|recent|spec|deprecated)\\b`,
);

/** A field or part that tells how far the operator has got with the spec. */
export const ABOUT_OPERATION = new RegExp(`^((last|current) )?(${OPERATION})( status| state| phase| progress)?$`);

const STATE_FIELD = /status$|\b(phase|state|health|stage|compliant|result|outcome|verdict|progress)$|^condition$/;
const OWN_STATE_FIELD = /^((current|overall|printable|health) )?(phase|state|status|health|compliant|condition)$/;
export const RESULT_FIELD = /(verdict|result|outcome)$/i;
const READY_FIELD = /^(is )?(ready|ready to use|healthy|available|synced|reconciled|valid)$/;
/** `gatewayAvailable` is about a part, and `upgradeAvailable` and `highlyAvailable` are not. */
const PART_AVAILABLE_FIELD =
  /^(?!.*\b(update|upgrade|version|release|backup|snapshot|highly)s? available).+ available$/;
const ERROR_FIELD =
  /^(last )?((?!previous|on |ignore|has )\w+ )?(err|errors?|problems|(error|failure) ?(message|msg|reason|details?|code))$/;
/** Parts that are failing now, as a number or a list. A plain `failures` may count those of the past. */
const FAILING_FIELD =
  /^((failed|failing|unhealthy) (tasks|replicas|members|instances|clusters|resources|components|starts)( count)?|consecutive (\w+ )?(failures|errors))$/;
const NO_ERROR = /^(none|null|<?nil>?|n\/a|-|no errors?)$/i;
/** Flags for a step that may not be the last. */
const STEP_FIELD = /^(is )?(success|succeeded|provisioned|deployed|installed|applied|connected|established)$/;
const LAST_OPERATION_FLAG = new RegExp(`^(last )?(${OPERATION}) (success(ful)?|succeeded)$`);
/** Values that are bad news under any name. */
const BAD_NEWS = /^(degraded|faulted|unhealthy)$/i;

/** The field that holds the state of the whole, even if its value cannot be read. */
export function stateFieldOf(status: Fields): string | undefined {
  return ['phase', 'state', 'status', 'health'].find((key) => status[key] && !isFields(status[key]));
}

function firstMessage(value: unknown): string | undefined {
  const first = Array.isArray(value) ? value[0] : value;
  return typeof first === 'string' ? first || undefined : (textAt(first, 'message') ?? textAt(first, 'description'));
}

/** The prose that goes with a phase. */
function explanationIn(holder: unknown): string | undefined {
  const keys = ['message', 'errorMessage', 'failureMessage', 'error', 'statusMessage', 'description', 'reason'];
  return keys.map((key) => firstMessage(at(holder, key))).find((text) => text !== undefined);
}

export function stateSignal(holder: unknown, path: string, value: string, level: SignalLevel): Signal {
  const since = latest(['lastTransitionTime', 'finishedAt', 'completionTime'].map((key) => timeOf(at(holder, key))));
  return { level, source: `${path}: ${value}`, text: explanationIn(holder), since, field: { name: path, value } };
}

/** Words that say more as a whole state than they do inside a name. */
const WHOLE_STATES: readonly (readonly [RegExp, SignalLevel])[] = [
  [/^unknown$/, 'unknown'],
  [/^(failed|failure)$/, 'failed'],
  [/^(disabled|inactive)$/, 'paused'],
  [/^(action|intervention|approval) required$/, 'blocked'],
  [/^(down|ko|nok|(un|in)(?!avail)\w+[ai]ble)$/, 'unhealthy'],
  [/^(update|upgrade|rollback|restart|restore|recovery|migration|maintenance|drifted)$/, 'busy'],
  [
    /^(enabled|exists|present|open|started|consistent|effective|in use|unchanged|primary|leader|standby|true)$/,
    'ready',
  ],
  [/^false$/, 'unready'],
];

export function stateLevel(value: string): SignalLevel | undefined {
  const words = toWords(value);
  const level = WHOLE_STATES.find(([pattern]) => pattern.test(words))?.[1] ?? levelOfWords(value);
  // In a sentence, the last word may be anything.
  return level ?? (namesDuty(value) || (words.split(' ').length <= 3 && namesAchievement(value)) ? 'ready' : undefined);
}

/** Flags of the whole status. In a part, the same names often tell which options are on. */
function flagSignal(status: Fields, key: string, flag: boolean): Signal | undefined {
  const name = toWords(key);
  const signal = (level: SignalLevel): Signal => stateSignal(status, key, String(flag), level);
  if (STEP_FIELD.test(name)) return { ...signal(flag ? 'ready' : 'unready'), minor: true };
  if (OWN_STATE_FIELD.test(name)) return signal(flag ? 'ready' : 'unready');
  if (name.startsWith('able to ')) return { ...signal(flag ? 'ready' : 'error'), minor: flag };
  if (!flag && LAST_OPERATION_FLAG.test(name)) return signal('unready');
  if (!flag) return undefined;
  if (name === 'active') return { ...signal('ready'), minor: true };
  if (namesChange(name) || namesOutstandingWork(name)) return signal('busy');
  if (name === 'failed') return signal('failed');
  if (/^((is|has) )?(errors?|degraded|invalid|incompatible|incorrect .*)$/.test(name)) return signal('error');
  return /^(paused|suspended|hibernated)$/.test(name) ? signal('paused') : undefined;
}

function errorSignal(value: unknown, name: string, path: string): Signal | undefined {
  const text = firstMessage(value);
  if (text === undefined || NO_ERROR.test(text)) return undefined;
  // Some operators keep their last error after they have got over it.
  return { level: 'error', source: `${path} is set`, text, minor: name.startsWith('last ') || SIDE_ISSUE.test(name) };
}

function failingSignal(status: Fields, key: string): Signal | undefined {
  const amount = numberAt(status, key) ?? listAt(status, key).length;
  return amount > 0 ? stateSignal(status, key, String(amount), 'unhealthy') : undefined;
}

/** The state in `{ running: {} }`, as a container writes it, or the worst in a map from names to states. */
function stateInMap(map: unknown): string | undefined {
  const entries = isFields(map) ? Object.entries(map) : [];
  const [key, first] = entries[0] ?? [];
  if (entries.length === 1 && isFields(first))
    return /^(running|waiting|failed|succeeded)$/.test(key ?? '') ? key : undefined;
  // With a field such as `phase`, it is a part, and is read as one.
  const states = entries.map(([name, state]) =>
    typeof state === 'string' && !STATE_FIELD.test(toWords(name)) ? state : '',
  );
  const levels = states.map((state) => (state.includes(' ') ? undefined : stateLevel(state)));
  if (levels.includes(undefined)) return undefined;
  return states[levels.indexOf(SIGNAL_LEVELS.find((level) => levels.includes(level)))];
}

function fieldSignal(holder: Fields, key: string, path: string): Signal | undefined {
  const name = toWords(key);
  const flag = flagAt(holder, key);
  if (READY_FIELD.test(name) && flag !== undefined) {
    const unmet = /(healthy|valid)$/.test(name) ? 'unhealthy' : 'unready';
    return stateSignal(holder, path, String(flag), flag ? 'ready' : unmet);
  }
  if (ERROR_FIELD.test(name) && flag === undefined) return errorSignal(holder[key], name, path);
  if (FAILING_FIELD.test(name) && path === key) return failingSignal(holder, key);
  if (flag === false && (name.endsWith(' ready') || (path !== key && PART_AVAILABLE_FIELD.test(name))))
    return { ...stateSignal(holder, path, 'false', 'unready'), minor: true };
  if (flag !== undefined && path === key) return flagSignal(holder, key, flag);
  const value = textAt(holder, key) ?? (STATE_FIELD.test(name) ? stateInMap(holder[key]) : undefined);
  return value === undefined ? undefined : textSignal(holder, name, path, value);
}

function textSignal(holder: Fields, name: string, path: string, value: string): Signal | undefined {
  if (NOT_NOW.test(name) || !(STATE_FIELD.test(name) || BAD_NEWS.test(value))) return undefined;
  const level = stateLevel(value);
  if (level === undefined) return undefined;
  const isOwn = OWN_STATE_FIELD.test(name)
    ? level !== 'unknown'
    : ['busy', 'done'].includes(level) && ABOUT_OPERATION.test(name);
  const isMajor = isOwn || isFault(level) || BAD_NEWS.test(value) || (level === 'unhealthy' && RESULT_FIELD.test(name));
  return { ...stateSignal(holder, path, value, level), minor: !isMajor };
}

/** Phases, states, flags and errors that lie directly in a status or a part of one. */
export function fieldSignals(holder: Fields, prefix: string): Signal[] {
  const read = (keys: string[]): Signal[] => keys.flatMap((key) => fieldSignal(holder, key, `${prefix}${key}`) ?? []);
  const signals = read(Object.keys(holder));
  // A part that has succeeded may keep the error of an earlier attempt.
  const hasSucceeded = prefix !== '' && signals.some(({ level }) => level === 'done');
  return hasSucceeded ? read(Object.keys(holder).filter((key) => !ERROR_FIELD.test(toWords(key)))) : signals;
}

/** A reason or message of the whole status that names an error, whatever the phase beside it says. */
export function messageSignals(status: Fields, isUnready: boolean): Signal[] {
  const reason = textAt(status, 'reason') ?? '';
  const text =
    textAt(status, 'message') ?? textAt(status, 'statusMessage') ?? (reason.includes(' ') ? reason : undefined);
  if (/^\w+$/.test(reason) && isFault(levelOfWords(reason))) return [stateSignal(status, 'reason', reason, 'error')];
  const namesFailedStep = /^[a-z]+ (failed|error):/i.test(text ?? '') && !SIDE_ISSUE.test(toWords(text ?? ''));
  const isError = opensWithError(text) || namesFailedStep || (isUnready && mentionsError(text ?? ''));
  if (isError) return [{ level: 'error', source: 'message', text }];
  const awaitsReadiness = /^waiting for .{1,200} (ready|available)\b/i.test(text ?? '');
  return awaitsReadiness ? [{ level: 'busy', source: 'message', text, minor: true }] : [];
}

/** A fault that a controller with no status to write keeps in an annotation, such as `example.com/sync-error`. */
export function annotationSignals({ metadata }: Resource): Signal[] {
  return Object.entries(metadata.annotations ?? {}).flatMap(([key, value]) => {
    const name = key.slice(key.indexOf('/') + 1);
    // `on-error: fail` is a setting, and JSON is a copy of something.
    const isReport =
      ERROR_FIELD.test(toWords(name)) || OWN_STATE_FIELD.test(toWords(name)) || ABOUT_OPERATION.test(toWords(name));
    const isText = typeof value === 'string' && !/^([{[]|(true|false|ignore)$)/i.test(value);
    const signal =
      name !== key && isReport && isText ? fieldSignal({ [name]: value }, name, `annotation ${key}`) : undefined;
    return signal && isFault(signal.level) ? [{ ...signal, level: 'error' }] : [];
  });
}

/** The fields that a catalogue entry names. A value that it does not list is read by its words. */
export function declaredSignals(status: Fields, fields: NonNullable<KindConventions['fields']>): Signal[] {
  return Object.entries(fields).flatMap(([path, meanings]) => {
    const keys = path.split('.');
    const found = at(status, ...keys);
    if (found === undefined || found === null || found === '' || isFields(found) || listAt(found).length > 0) return [];
    const value = String(found);
    const meaning = (Object.hasOwn(meanings, value) ? meanings[value] : meanings['*']) ?? stateLevel(value);
    if (meaning === undefined || meaning === 'ignore') return [];
    return [stateSignal(at(status, ...keys.slice(0, -1)), path, value, meaning)];
  });
}
