import { textAt } from '../../model/untrusted.ts';
import { conditionsOf } from '../conditions.ts';
import { fixIn } from './parts/declaring.ts';
import { operator } from './parts/operator.ts';

export const percona = operator('percona', [
  // https://github.com/percona/percona-xtradb-cluster-operator/blob/b3b0b10a7c/pkg/controller/pxc/status.go
  {
    kinds: ['PerconaXtraDBCluster.pxc.percona.com'],
    generation: 'moves-on-success',
    // The conditions are a history: one is appended for each state, and none is taken back.
    conditions: { '*': 'ignore' },
    fields: { state: { ready: 'ready', paused: 'paused', error: 'error', '*': 'busy' } },
    explanation: ({ body }) =>
      textAt(body, 'status', 'state') === 'error' ? conditionsOf(body).at(-1)?.message : undefined,
    fix: fixIn('Fix the reported error'),
  },
]);
