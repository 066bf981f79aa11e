/** What a pod needs before it can start: a place, and the keys that it reads. */

import type * as core from 'kubernetes-models/v1';
import { listAt, textAt } from '../../model/untrusted.ts';
import { keysReadBy } from '../../objects/references.ts';
import { derived } from '../kind.ts';
import type { Projected, Projection } from '../projection.ts';
import { SELECTOR } from './common.ts';

const TERM = { labelSelector: SELECTOR, topologyKey: 'text', namespaces: ['text'], namespaceSelector: {} } as const;
const NODE_TERM = { matchExpressions: SELECTOR.matchExpressions, matchFields: SELECTOR.matchExpressions } as const;

export const AFFINITY = {
  nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [NODE_TERM] } },
  podAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [TERM] },
  podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [TERM] },
} as const satisfies Projection<core.Affinity>;

const TOLERATION = {
  key: 'text',
  operator: 'text',
  value: 'text',
  effect: 'text',
} as const satisfies Projection<core.Toleration>;

export type AffinityTerm = Projected<typeof TERM>;
export type Toleration = Projected<typeof TOLERATION>;

// Nearly every pod has these, and only one that has not started needs them. So a large cluster costs no more memory.

export const TOLERATIONS = derived([TOLERATION], (pod) =>
  textAt(pod, 'spec', 'nodeName') ? undefined : (listAt(pod, 'spec', 'tolerations') as Toleration[]),
);

export const KEYS_READ = derived([{ kind: 'text', name: 'text', key: 'text' }], (pod) => {
  const isWaiting = (status: unknown): boolean => textAt(status, 'state', 'waiting', 'reason') !== undefined;
  const statuses = [...listAt(pod, 'status', 'initContainerStatuses'), ...listAt(pod, 'status', 'containerStatuses')];
  return statuses.some(isWaiting) ? keysReadBy(pod) : undefined;
});
