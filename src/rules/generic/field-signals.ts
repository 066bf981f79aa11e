import { latest, timeOf } from '../../model/time.ts';
import { at, type Fields, flagAt, isFields, listAt, textAt } from '../../model/untrusted.ts';
import type { KindConventions } from './conventions.ts';
import { isFault, type Signal, type SignalLevel } from './signal.ts';
import { levelOfWords, namesChange, toWords } from './words.ts';

/** Fields about the past or the desired state. The last reconciliation is the present: nothing has happened since. */
export const NOT_NOW =
  /\b(last(?! (operation|update|reconcile|reconciliation)( status| state| result)?$)|previous|prev|old|initial|desired|target|requested|history|recent|spec|deprecated)\b/;

const STATE_FIELD = /status$|\b(phase|state|health|stage|compliant|result|outcome|verdict)$/;
const OWN_STATE_FIELD = /^((current|overall|printable|health) )?(phase|state|status|health|compliant)$/;
const READY_FIELD = /^(is )?(ready|ready to use|healthy|available|synced|reconciled|valid)$/;
const ERROR_FIELD =
  /^(last )?((reconcile|reconciliation|sync|validation|config) )?(errors?|problems|(error|failure) ?(message|msg|reason))$/;
const NO_ERROR = /^(none|null|<?nil>?|n\/a|-|no errors?)$/i;
/** Flags for a step that may not be the last. */
const STEP_FIELD = /^(is )?(success|succeeded|provisioned|deployed|installed|applied|connected|established)$/;
/** Values that are bad news under any name. */
const BAD_NEWS = /^(degraded|faulted|unhealthy)$/i;

function firstMessage(value: unknown): string | undefined {
  const first = Array.isArray(value) ? value[0] : value;
  return typeof first === 'string' ? first || undefined : textAt(first, 'message');
}

/** The prose that goes with a phase. */
function explanationIn(holder: unknown): string | undefined {
  const keys = ['message', 'errorMessage', 'failureMessage', 'error', 'statusMessage', 'description', 'reason'];
  return keys.map((key) => firstMessage(at(holder, key))).find((text) => text !== undefined);
}

function stateSignal(holder: unknown, path: string, value: string, level: SignalLevel): Signal {
  const since = latest(['lastTransitionTime', 'finishedAt', 'completionTime'].map((key) => timeOf(at(holder, key))));
  return { level, source: `${path}: ${value}`, text: explanationIn(holder), since, field: { name: path, value } };
}

/** Words that say more as a whole state than they do inside a name. */
const WHOLE_STATES: readonly (readonly [RegExp, SignalLevel])[] = [
  [/^unknown$/, 'unknown'],
  [/^(failed|failure)$/, 'failed'],
  [/^(disabled|inactive)$/, 'paused'],
  [/^(action|intervention|approval) required$/, 'blocked'],
  [/^(down|non ?compliant)$/, 'unhealthy'],
  [/^(update|upgrade|rollback|restart|restore|recovery|migration|maintenance|drifted)$/, 'busy'],
  [/^(enabled|exists|compliant|published|updated|promoted)$/, 'ready'],
  [/^(activated|registered|loaded|enforced|verified|satisfied|consistent|mounted|in use)$/, 'ready'],
  [/^(restored|upgraded|imported|exported|uploaded|generated)$/, 'ready'],
];

function stateLevel(value: string): SignalLevel | undefined {
  const words = toWords(value);
  return WHOLE_STATES.find(([pattern]) => pattern.test(words))?.[1] ?? levelOfWords(value);
}

/** Flags of the whole status. In a part, the same names often tell which options are on. */
function flagSignal(status: Fields, key: string, flag: boolean): Signal | undefined {
  const name = toWords(key);
  const signal = (level: SignalLevel): Signal => stateSignal(status, key, String(flag), level);
  if (STEP_FIELD.test(name)) return { ...signal(flag ? 'ready' : 'unready'), minor: true };
  if (!flag) return undefined;
  if (name === 'active') return { ...signal('ready'), minor: true };
  if (namesChange(name)) return signal('busy');
  if (name === 'failed') return signal('failed');
  return /^(paused|suspended|hibernated)$/.test(name) ? signal('paused') : undefined;
}

function fieldSignal(holder: Fields, key: string, path: string): Signal | undefined {
  const name = toWords(key);
  const flag = flagAt(holder, key);
  if (READY_FIELD.test(name) && flag !== undefined) {
    const unmet = /(healthy|valid)$/.test(name) ? 'unhealthy' : 'unready';
    return stateSignal(holder, path, String(flag), flag ? 'ready' : unmet);
  }
  if (ERROR_FIELD.test(name)) {
    const text = firstMessage(holder[key]);
    if (text === undefined || NO_ERROR.test(text)) return undefined;
    // Some operators keep their last error after they have got over it.
    return { level: 'error', source: `${path} is set`, text, minor: name.startsWith('last ') };
  }
  if (flag !== undefined && path === key) return flagSignal(holder, key, flag);
  const value = textAt(holder, key);
  if (value === undefined || NOT_NOW.test(name) || !(STATE_FIELD.test(name) || BAD_NEWS.test(value))) return undefined;
  const level = stateLevel(value);
  if (level === undefined) return undefined;
  const isMajor = isFault(level) || BAD_NEWS.test(value) || (OWN_STATE_FIELD.test(name) && level !== 'unknown');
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
