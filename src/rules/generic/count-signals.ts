import { at, type Fields, listAt, numberAt, textAt } from '../../model/untrusted.ts';
import type { Signal } from './signal.ts';
import { toWords } from './words.ts';

const UNITS = '(replicas|instances|nodes|members|pods|machines)';

/** Each list of names is in order of preference. */
const named = (...names: string[]): RegExp[] => names.map((name) => new RegExp(`^(${name})$`));
const READY = named(
  `ready( ${UNITS})?`,
  `(number|${UNITS}) ready`,
  `updated (ready|available) ${UNITS}`,
  `available( ${UNITS})?`,
  'number available',
  `healthy ${UNITS}`,
  'running (replicas|instances|members)',
);
/** Those that were ready, and have since been given work. */
const IN_USE = new RegExp(`^(allocated|reserved|busy) ${UNITS}$`);
const UPDATED = named(`(updated|up to date) ${UNITS}`, 'updated number scheduled');
const WANTED = named(`(desired|expected)( ${UNITS}| number scheduled)?`);
const PRESENT = named(`(total )?${UNITS}`, 'size|count|total');

const UNREADY = new RegExp(`^(unavailable|unready|not ready) ${UNITS}$|^number unavailable$`);

const MOST_COUNTS = 50;

interface Count {
  key: string;
  name: string;
  amount: number;
}

function countsIn(holder: Fields): Count[] {
  return Object.keys(holder).flatMap((key) => {
    const amount = numberAt(holder, key);
    return amount === undefined ? [] : [{ key, name: toWords(key), amount }];
  });
}

function firstOf(counts: readonly Count[], names: readonly RegExp[]): number | undefined {
  return names.flatMap((pattern) => counts.filter(({ name }) => pattern.test(name)))[0]?.amount;
}

/** `workers.` as `workers: `. */
const asLabel = (prefix: string): string => prefix.replace(/\.$/, ': ');

function tally(ready: number, wanted: number, prefix: string): Signal {
  const source = `${asLabel(prefix)}${ready} of ${wanted} ready`;
  if (ready < wanted) return { level: 'unready', source, shortfall: wanted - ready };
  // Enough replicas do not show that the rest went well, and a count of none may only be unset.
  return { level: wanted === 0 ? 'idle' : 'ready', source, minor: true };
}

/** A count written as `2/3`. */
function fractionSignals(holder: Fields, prefix: string): Signal[] {
  return Object.keys(holder).flatMap((key) => {
    const [, ready, wanted] = /^(\d+)\/([1-9]\d*)$/.exec(textAt(holder, key) ?? '') ?? [];
    return ready && /ready|replicas|available/i.test(key) ? [tally(Number(ready), Number(wanted), prefix)] : [];
  });
}

/** Members listed by name under their state, as in `members: { ready: [a], unready: [b] }`. */
function rosterSignals(holder: Fields, prefix: string): Signal[] {
  if (!/^(members|pods|nodes|pod status)$/.test(toWords(prefix))) return [];
  const others = ['unready', 'notReady', 'starting', 'failed'].flatMap((key) => listAt(holder, key));
  const ready = listAt(holder, 'ready').length;
  return others.length > 0 ? [tally(ready, ready + others.length, prefix)] : [];
}

const WANTED_WORD = /\b(desired|expected|total)\b/;
const READY_WORDS = [/\bready\b/, /\b(available|healthy|reconciled|synced)\b/];
const NOT_THE_THING =
  /\b(desired|expected|total|ready|available|healthy|reconciled|synced|current|number|num|count|scheduled)\b/g;
/** Amounts of these are free or used, and not ready or unready. */
const CAPACITY = /\b(i ?ps?|ipv\d|address(es)?|bytes|storage|capacity|space|size|memory|cpus?|gpus?|ports|slots)\b/;

/** Two counts of the same thing, such as `readyWorkerReplicas` beside `desiredWorkerReplicas`. */
function pairSignals(holder: Fields, prefix: string): Signal[] {
  const counts = countsIn(holder)
    .slice(0, MOST_COUNTS)
    .map((count) => ({ ...count, thing: count.name.replace(NOT_THE_THING, '').trim() }));
  return counts.flatMap((wanted) => {
    if (!WANTED_WORD.test(wanted.name) || wanted.amount === 0 || CAPACITY.test(wanted.thing)) return [];
    const alike = counts.filter(({ name, thing }) => !WANTED_WORD.test(name) && [wanted.thing, ''].includes(thing));
    const [ready] = READY_WORDS.flatMap((word) => alike.filter(({ name }) => word.test(name)));
    return ready ? [tally(ready.amount, wanted.amount, `${prefix}${ready.key}.`)] : [];
  });
}

/** As in a StatefulSet, whose update strategy many workloads copy. */
function keepsOldReplicas(spec: Fields): boolean {
  const strategy = at(spec, 'updateStrategy');
  const partition = at(strategy, 'partition') ?? at(strategy, 'rollingUpdate', 'partition');
  return Boolean(partition) || textAt(strategy, 'type') === 'OnDelete';
}

/** Compares the replicas that are ready and up to date with those that are wanted. */
export function countSignals(holder: Fields, spec: Fields, prefix: string): Signal[] {
  const counts = countsIn(holder);
  const count = (names: readonly RegExp[]): number | undefined => firstOf(counts, names);
  const asked = count(WANTED) ?? firstOf(countsIn(spec), PRESENT);
  const wanted = asked ?? count(PRESENT);
  const updated = count(UPDATED);
  // Go leaves a zero out, so beside a count of updated replicas no ready count means none.
  const ready = count(READY) ?? (updated === undefined && wanted !== 0 ? undefined : 0);
  if (wanted === undefined || ready === undefined || (wanted === 0 && asked === undefined)) {
    const unready = counts.find(({ name, amount }) => amount > 0 && UNREADY.test(name));
    if (unready) return [{ level: 'unready', source: `${prefix}${unready.key}: ${unready.amount}` }];
    const present = numberAt(holder, 'replicas') ?? numberAt(holder, 'currentReplicas') ?? 0;
    const specified = numberAt(spec, 'replicas') ?? numberAt(holder, 'desiredReplicas') ?? 0;
    if (present > 0 && present < specified)
      return [{ level: 'busy', source: `${present} of ${specified} replicas exist` }];
    return [...fractionSignals(holder, prefix), ...rosterSignals(holder, prefix), ...pairSignals(holder, prefix)];
  }
  const inUse = counts.reduce((sum, { name, amount }) => sum + (IN_USE.test(name) ? amount : 0), 0);
  const signals = [tally(ready + inUse, wanted, prefix)];
  const total = Math.max(wanted, count(PRESENT) ?? 0);
  if (updated !== undefined && updated < total && !keepsOldReplicas(spec)) {
    signals.push({ level: 'busy', source: `${asLabel(prefix)}${updated} of ${total} up to date` });
  }
  return signals;
}

/** `1.2` and `v1.2.3-alpine` agree. What has no number in it, such as `latest`, agrees with anything. */
function versionsDiffer(...versions: (string | undefined)[]): boolean {
  const [a, b] = versions.map((version) => /^v?(\d+(\.\d+)+)/.exec(version ?? '')?.[1]);
  return a !== undefined && b !== undefined && !`${a}.`.startsWith(`${b}.`) && !`${b}.`.startsWith(`${a}.`);
}

/** A version, revision or image that it has not reached: `targetVersion` beside another `currentVersion`. */
export function targetSignals(status: Fields, spec: Fields): Signal[] {
  if (keepsOldReplicas(spec)) return [];
  const field = ['currentVersion', 'installedVersion', 'deployedVersion'].find((key) => textAt(status, key));
  const [running, asked] = [field && textAt(status, field), textAt(spec, 'version')];
  if (versionsDiffer(running, asked)) return [{ level: 'busy', source: `${field} is ${running}, not ${asked}` }];
  const [tried, applied] = [textAt(status, 'lastAttemptedRevision'), textAt(status, 'lastAppliedRevision')];
  if (tried && applied && tried !== applied)
    return [{ level: 'busy', source: `lastAppliedRevision is ${applied}, and lastAttemptedRevision is ${tried}` }];
  return Object.keys(status).flatMap((key): Signal[] => {
    const [, thing] = /^(?:desired|target|update)(Version|Revision|Image)$/.exec(key) ?? [];
    const wanted = thing && textAt(status, key);
    const current = textAt(status, `current${thing}`);
    if (!wanted || !current || current.includes(wanted)) return [];
    return [{ level: 'busy', source: `current${thing} is ${current}, and ${key} is ${wanted}` }];
  });
}
