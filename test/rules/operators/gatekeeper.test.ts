import { BLOCKED, READY, reads } from './readings.ts';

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
