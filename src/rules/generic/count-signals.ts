import { at, type Fields, numberAt, textAt } from '../../model/untrusted.ts';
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
);
const UPDATED = named(`(updated|up to date) ${UNITS}`, 'updated number scheduled');
const WANTED = named(`(desired|expected)( ${UNITS}| number scheduled)?`);
const PRESENT = named(`(total )?${UNITS}`, 'size|count|total');

function countsIn(holder: Fields): (names: RegExp[]) => number | undefined {
  const counts = Object.keys(holder).flatMap((key) => {
    const amount = numberAt(holder, key);
    return amount === undefined ? [] : [{ name: toWords(key), amount }];
  });
  return (names) => names.flatMap((pattern) => counts.filter(({ name }) => pattern.test(name)))[0]?.amount;
}

/** `workers.` as `workers: `. */
const asLabel = (prefix: string): string => prefix.replace(/\.$/, ': ');

function tally(ready: number, wanted: number, prefix: string): Signal {
  const source = `${asLabel(prefix)}${ready} of ${wanted} ready`;
  if (ready < wanted) return { level: 'unready', source };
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

/** Counts of one role, such as `readyWorkerReplicas` beside `desiredWorkerReplicas`. */
function roleSignals(holder: Fields, prefix: string): Signal[] {
  return Object.keys(holder).flatMap((key) => {
    const [, role] = /^desired([A-Z]\w+(?:Replicas|Nodes|Pods))$/.exec(key) ?? [];
    if (role === undefined) return [];
    const [ready, wanted] = [numberAt(holder, `ready${role}`), numberAt(holder, key)];
    return ready === undefined || !wanted ? [] : [tally(ready, wanted, `${prefix}ready${role}.`)];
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
  const count = countsIn(holder);
  const asked = count(WANTED) ?? countsIn(spec)(PRESENT);
  const wanted = asked ?? count(PRESENT);
  const updated = count(UPDATED);
  // Go leaves a zero out, so beside a count of updated replicas no ready count means none.
  const ready = count(READY) ?? (updated === undefined && wanted !== 0 ? undefined : 0);
  if (wanted === undefined || ready === undefined || (wanted === 0 && asked === undefined)) {
    const unavailable = numberAt(holder, 'unavailableReplicas');
    return unavailable
      ? [{ level: 'unready', source: `${prefix}unavailableReplicas: ${unavailable}` }]
      : [...fractionSignals(holder, prefix), ...roleSignals(holder, prefix)];
  }
  const signals = [tally(ready, wanted, prefix)];
  const total = Math.max(wanted, count(PRESENT) ?? 0);
  if (updated !== undefined && updated < total && !keepsOldReplicas(spec)) {
    signals.push({ level: 'busy', source: `${asLabel(prefix)}${updated} of ${total} up to date` });
  }
  return signals;
}
