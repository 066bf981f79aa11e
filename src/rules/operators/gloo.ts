import type { Resource } from '../../model/resource.ts';
import { fieldsAt, numberAt, textAt } from '../../model/untrusted.ts';
import type { KindConventions } from '../generic/conventions.ts';
import type { Signal, SignalLevel } from '../generic/signal.ts';
import { fixIn, kindsIn } from './parts/declaring.ts';
import { operator } from './parts/operator.ts';

/** Older versions write the state's number. */
const LEVELS = new Map<unknown, SignalLevel>([
  [0, 'busy'],
  ['Pending', 'busy'],
  [1, 'ready'],
  ['Accepted', 'ready'],
  [2, 'blocked'],
  ['Rejected', 'blocked'],
  [3, 'error'],
  ['Warning', 'error'],
]);

/** Each installation reports under its own namespace, and on each proxy that the object went into. */
function signals({ body }: Resource): Signal[] {
  return [body.status, ...Object.values(fieldsAt(body, 'status', 'statuses'))]
    .flatMap((report) => [report, ...Object.values(fieldsAt(report, 'subresourceStatuses'))])
    .flatMap((report): Signal[] => {
      // The first value of the enumeration is left out.
      const state = numberAt(report, 'state') ?? textAt(report, 'state') ?? (textAt(report, 'reportedBy') && 'Pending');
      const level = LEVELS.get(state);
      return level ? [{ level, source: `state: ${state}`, text: textAt(report, 'reason') }] : [];
    });
}

const reporting: KindConventions = { fields: {}, signals, owns: false, fix: fixIn('Correct what Gloo reports') };

export const gloo = operator('gloo', [
  // https://github.com/solo-io/solo-kit/blob/0860a88b46/api/v1/status.proto
  {
    ...reporting,
    kinds: [
      ...kindsIn('gateway.solo.io', 'Gateway', 'VirtualService', 'RouteTable'),
      ...kindsIn('gloo.solo.io', 'Upstream', 'UpstreamGroup', 'Proxy'),
    ],
  },
  // These get a status only once something uses them.
  { ...reporting, kinds: ['*.gateway.solo.io', '*.gloo.solo.io', '*.enterprise.gloo.solo.io'], reports: false },
]);
