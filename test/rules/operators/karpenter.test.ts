import { expect, test } from 'vitest';
import { made, saying, stated } from '../../support/objects.ts';
import { BLOCKED, BUSY, ERROR, EXISTS, freshly, judge, READY, reads, UNHEALTHY } from './readings.ts';

const CLAIM = 'NodeClaim.karpenter.sh';
const UP = ['Launched=True', 'Registered=True', 'Initialized=True'];
reads(CLAIM, [
  [BUSY, 'Launched', freshly('Launched=Unknown/AwaitingReconciliation')],
  [ERROR, 'vCPU limit', freshly('Launched=Unknown/LaunchFailed: vCPU limit', 'Ready=Unknown')],
  [BUSY, 'not registered', freshly('Launched=True', 'Registered=False/NodeNotFound: not registered', 'Ready=False')],
  [BUSY, 'Initialized=True', freshly(...UP)],
  [READY, 'Ready=True', freshly(...UP, 'Ready=True', 'Drifted=True', 'Consolidatable=True')],
  [ERROR, 'it is gone', freshly(...UP, 'Ready=False: it is gone')],
]);
reads('NodePool.karpenter.sh', [
  [READY, 'Ready=True', freshly('Ready=True', 'NodeRegistrationHealthy=Unknown')],
  [UNHEALTHY, 'RegistrationFailed', freshly('Ready=True', 'NodeRegistrationHealthy=False/RegistrationFailed')],
  [EXISTS, 'configuration', undefined, { apiVersion: 'karpenter.sh/v1beta1' }],
]);

test('a launch that failed is fixed in its pool, and a node that was lost is replaced', () => {
  const owner = made('NodePool.karpenter.sh', { name: 'spot' });
  const fixFor = (...said) => judge(made(CLAIM, { owner, status: saying(...said) })).cause.fix;
  expect(fixFor('Launched=False/LaunchFailed')).toContain('kubectl edit nodepool.karpenter.sh/spot');
  expect(fixFor(...UP, 'Ready=False')).toContain('kubectl delete nodeclaim.karpenter.sh/one');
});

test('a node has a quarter of an hour to join', () => {
  const booting = (age) =>
    judge(made(CLAIM, { age, status: { conditions: [stated('Registered=Unknown/NodeNotFound', age)] } }));
  expect([booting(14 * 60).status, booting(16 * 60).status]).toEqual(['Progressing', 'Degraded']);
});

test('a NodePool blames the selector of its node class', () => {
  const nodeClassRef = { group: 'karpenter.k8s.aws', kind: 'EC2NodeClass', name: 'base' };
  const verdict = judge([
    made('NodePool.karpenter.sh', {
      namespace: null,
      spec: { template: { spec: { nodeClassRef } } },
      status: saying('Ready=False'),
    }),
    made('EC2NodeClass.karpenter.k8s.aws', {
      name: 'base',
      namespace: null,
      status: saying('Ready=False: SubnetsReady=False', 'SubnetsReady=False: no subnet matches'),
    }),
  ]);
  expect(verdict.cause).toMatchObject({ kind: 'EC2NodeClass', message: 'Is blocked: no subnet matches' });
});

reads(CLAIM, [[ERROR, 'MultipleNodesFound', freshly('Launched=True', 'Registered=False/MultipleNodesFound')]]);

reads('NodePool.karpenter.sh', [
  [
    BUSY,
    'Readiness Unknown',
    freshly(
      'Ready=False/UnhealthyDependents: NodeClassReady=False',
      'NodeClassReady=False/NodeClassReadinessUnknown: Node Class Readiness Unknown',
    ),
  ],
  [
    BLOCKED,
    'bad label',
    freshly('Ready=False', 'NodeClassReady=False/NodeClassReadinessUnknown', 'ValidationSucceeded=False: bad label'),
  ],
  [ERROR, 'Ready=False', freshly('Ready=False')],
]);
