import type { Resource } from '../../model/resource.ts';
import { latest, timeOf } from '../../model/time.ts';
import { at, type Fields, fieldsAt, listAt, numberAt, textAt } from '../../model/untrusted.ts';
import { stateFieldOf } from './field-signals.ts';
import type { Signal } from './signal.ts';
import { namesTask, toWords } from './words.ts';

// What an operator writes only once it has done its work. This is the weakest evidence, so owned workloads go ahead of it.

const SUCCESS_TIME =
  /^(last )?(success(ful)?|succeeded|synced|sync|applied|reconciled|completed|completion|finish(ed)?)\b/;
const FAILURE_TIME = /^(last )?(fail(ed|ure)|error)\b/;
const RESULT =
  /^((external|remote|resource) )?id$|\barn$|^(last )?(installed|deployed|applied) (version|revision)$|^(ready|available) replicas$|^last schedule time$/;

/** The counts of a Job, which many kinds copy. */
function jobSignals(status: Fields): Signal[] {
  const levels = { active: 'running', succeeded: 'done', failed: 'error' } as const;
  const [found] = Object.entries(levels).filter(([key]) => numberAt(status, key) || listAt(status, key).length > 0);
  return found ? [{ level: found[1], source: `${found[0]} is set` }] : [];
}

export function recordSignals({ kind, body }: Resource): Signal[] {
  const status = fieldsAt(body, 'status');
  if (stateFieldOf(status) || at(status, 'conditions')) return [];
  const keysNamed = (pattern: RegExp): string[] => Object.keys(status).filter((key) => pattern.test(toWords(key)));
  const lastTime = (pattern: RegExp): number => latest(keysNamed(pattern).map((key) => timeOf(status[key]))) ?? 0;
  if (lastTime(FAILURE_TIME) > lastTime(SUCCESS_TIME)) return [{ level: 'error', source: 'its last attempt failed' }];
  const retries = keysNamed(/^(error|failure|retry) count$/).find((key) => numberAt(status, key));
  if (retries && !lastTime(SUCCESS_TIME))
    return [{ level: 'unready', source: `${retries}: ${numberAt(status, retries)}` }];
  const counted = jobSignals(status);
  if (counted.length > 0) return counted;
  if (listAt(status, 'loadBalancer', 'ingress').length > 0) return [{ level: 'ready', source: 'it has an address' }];
  const ownId = `${toWords(kind).split(' ').at(-1)} id`;
  // A task has an id as soon as it starts.
  const isResult = (name: string): boolean => !namesTask(kind) && (RESULT.test(name) || name.endsWith(ownId));
  const key = [
    ...keysNamed(SUCCESS_TIME).filter((name) => timeOf(status[name]) && !/start/i.test(name)),
    ...Object.keys(status).filter((name) => isResult(toWords(name))),
  ].find((name) => textAt(status, name) ?? numberAt(status, name));
  return key === undefined ? [] : [{ level: 'ready', source: `${key} is set` }];
}
