/** The addresses that logs name. */

import { SetIndex } from '../graph/set-index.ts';
import { LONGEST_SEARCH, type LogLine } from './log-line.ts';
import { connectionErrors, readLog } from './read-log.ts';

/** The hosts that a log line may name, each with the port that follows it. */
export function addressesIn({ text }: LogLine): { host: string; port?: number }[] {
  const words = text
    .slice(0, LONGEST_SEARCH)
    .toLowerCase()
    .matchAll(/([a-z0-9][\w.-]{0,252})(?:(?::|', port=|\)?,? port |:\[)(\d{2,5})\b)?/g);
  return [...words].map(([, host = '', port]) => ({
    host: host.replace(/\.{1,9}$/, ''),
    port: Number(port) || undefined,
  }));
}

interface Log {
  lines: readonly string[];
}

/** For each list of logs, the places in it of those that complain of a host. Each Service of a namespace may ask. */
const indexes = new WeakMap<readonly Log[], SetIndex<number>>();

function indexComplaints(logs: readonly Log[]): SetIndex<number> {
  const places = new SetIndex<number>();
  for (const [place, { lines }] of logs.entries()) {
    for (const { host } of connectionErrors(readLog(lines)).flatMap(addressesIn)) {
      places.add(host, place);
      places.add(host.split('.', 1)[0] ?? host, place);
    }
  }
  return places;
}

/** The logs with a connection error that names one of these hosts, or a host whose first label it is. */
export function complainingOf<Found extends Log>(logs: readonly Found[], hosts: readonly string[]): Found[] {
  const index = indexes.get(logs) ?? indexComplaints(logs);
  indexes.set(logs, index);
  const places = new Set(hosts.flatMap((host) => [...index.get(host)]));
  return [...places].sort((a, b) => a - b).flatMap((place) => logs[place] ?? []);
}
