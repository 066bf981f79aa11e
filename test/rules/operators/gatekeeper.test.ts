import { BLOCKED, BUSY, READY, reads } from './readings.ts';

reads('K8sRequiredLabels.constraints.gatekeeper.sh', [
  [READY, 'audit loaded it', { totalViolations: 9, violations: [{ message: 'denied' }], byPod: [{ id: 'audit' }] }],
]);
reads('ConstraintTemplate.templates.gatekeeper.sh', [
  [
    BLOCKED,
    'rego_parse_error',
    { created: true, byPod: [{ id: 'a' }, { id: 'b', errors: [{ message: 'rego_parse_error' }] }] },
  ],
]);

reads('ConstraintTemplate.templates.gatekeeper.sh', [
  [
    BUSY,
    'b has not loaded generation 2',
    {
      byPod: [
        { id: 'a', observedGeneration: 2 },
        { id: 'b', observedGeneration: 1, errors: [{ message: 'old' }] },
      ],
    },
    { metadata: { generation: 2 } },
  ],
]);
