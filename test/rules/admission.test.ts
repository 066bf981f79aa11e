import { expect, test } from 'vitest';
import { blamed, judge } from '../support/judging.ts';
import { event, made, saying } from '../support/objects.ts';

const set = made('StatefulSet.apps', { name: 'db', spec: { replicas: 1 }, status: { observedGeneration: 1 } });
const refused = (why) =>
  judge([set, event(set, 'FailedCreate', `create Pod db-0 in StatefulSet db failed error: ${why}`)]);
const forbidden = (why) => `pods "db-0" is forbidden: ${why}`;
const policy = (why) => forbidden(`ValidatingAdmissionPolicy 'limits' with binding 'all' denied request: ${why}`);
const kyverno = (why) =>
  `admission webhook "validate.kyverno.svc-fail" denied the request: \n\nresource Pod/shop/db-0 was blocked due to the following policies \n\nregistries:\n  allowed: '${why}'\n`;
const UNUSABLE = 'provider "anyuid": Forbidden: not usable by user or serviceaccount';

test.each([
  [
    'PodClassMissing',
    'PriorityClass hihg',
    'priorityClassName',
    forbidden('no PriorityClass with name hihg was found'),
  ],
  [
    'PodClassMissing',
    'RuntimeClass kata',
    'runtimeClassName',
    forbidden('pod rejected: RuntimeClass "kata" not found'),
  ],
  ['PolicyRefuses', 'limits (binding all) refuses: set a team label', 'Meet the rule', policy('set a team label')],
  [
    'PolicyRefuses',
    'no such key: team',
    'has()',
    policy("expression 'object.team' resulted in error: no such key: team"),
  ],
  [
    'PolicyRefuses',
    'registries (rule allowed) refuses: Unknown registry',
    'rule allowed',
    kyverno('validation error: Unknown\n    registry'),
  ],
  [
    'PolicyRefuses',
    'constraint no-latest refuses: uses latest',
    'constraint no-latest',
    'admission webhook "validation.gatekeeper.sh" denied the request: [no-latest] uses latest',
  ],
  [
    'PolicyRefuses',
    'Webhook a.example.com refuses: no',
    'webhook a.example.com',
    'admission webhook "a.example.com" denied the request: no',
  ],
  [
    'PodSecurityRefuses',
    'level restricted, which forbids: privileged, runAsNonRoot != true',
    'remove securityContext.privileged=true; set securityContext.runAsNonRoot=true',
    forbidden(
      'violates PodSecurity "restricted:latest": privileged (container "db" must not set securityContext.privileged=true), runAsNonRoot != true (pod or container "db" must set securityContext.runAsNonRoot=true)',
    ),
  ],
  [
    'SccRefuses',
    'allows: spec.securityContext.fsGroup: Invalid value: []int64{1}: 1 is not an allowed group',
    'spec.securityContext.fsGroup',
    forbidden(
      `unable to validate against any security context constraint: [${UNUSABLE}, provider restricted-v2: .spec.securityContext.fsGroup: Invalid value: []int64{1}: 1 is not an allowed group, ${UNUSABLE}]`,
    ),
  ],
  [
    'SccRefuses',
    'may use no security',
    'ServiceAccount',
    forbidden(`unable to validate against any security context constraint: [${UNUSABLE}]`),
  ],
  [
    'LimitRangeRefuses',
    'maximum cpu usage per Container is 1, but limit is 2; minimum memory usage per Pod is 1Gi. No request is specified',
    'describe limitrange',
    forbidden(
      '[maximum cpu usage per Container is 1, but limit is 2, minimum memory usage per Pod is 1Gi.  No request is specified]',
    ),
  ],
])('%s: %s', (diagnosis, words, fix, why) => {
  const { status, cause } = refused(why);
  expect([status, cause.kind, cause.reason, cause.diagnosis]).toEqual([
    'Degraded',
    'StatefulSet',
    'CreateRefused',
    diagnosis,
  ]);
  expect(cause.message).toContain(words);
  expect(cause.message).not.toContain('anyuid');
  expect(cause.fix).toContain(fix);
});

const NO_PARAMS = policy(
  'failed to configure binding: no params found for policy binding with `Deny` parameterNotFoundAction',
);

test.each([
  ['ValidatingAdmissionPolicyBinding/all', NO_PARAMS],
  ['ValidatingAdmissionPolicy/limits', policy('compilation error: compilation failed: ERROR: undeclared reference')],
  [
    'ValidatingAdmissionPolicy/limits',
    forbidden(
      "ValidatingAdmissionPolicy 'limits' denied request: failed to configure policy: failed to find resource referenced by paramKind",
    ),
  ],
  ['ClusterPolicy/registries', kyverno('failed to load context: failed to retrieve config map for context entry list')],
])('%s is the cause when no pod could pass it', (culprit, why) => {
  const verdict = refused(why);
  expect([blamed(verdict), verdict.cause.diagnosis]).toEqual([culprit, 'PolicyBroken']);
  expect(verdict.cause.fix).not.toContain('StatefulSet');
});

test('a refusal that an operator passes on is understood too', () => {
  const widget = made('Widget.example.com', { status: saying(`Ready=False/ReconcileError: ${NO_PARAMS}`) });
  expect(blamed(judge(widget))).toBe('ValidatingAdmissionPolicyBinding/all');
});

const denied = (webhook, answer) => `admission webhook "${webhook}" denied the request: ${answer}`;
const SCC = 'unable to validate against any security context constraint: ';

test.each([
  [
    'Kyverno policy labels refuses: set a team',
    denied('vpol.validate.kyverno.svc-fail', 'Policy labels failed: set a team'),
  ],
  [
    'Kyverno policy labels cannot check it: no such key: team',
    denied('vpol.validate.kyverno.svc-fail', 'Policy labels error: no such key: team'),
  ],
  ['(rule Check the registry) refuses: no', kyverno('no').replace('allowed:', 'Check the registry:')],
  ["refuses: don't", kyverno("don''t")],
  [
    'policy labels (rule team) refuses: no',
    denied('validate.kyverno.svc-fail', '\n\npolicy Pod/shop/db-0 for resource error: \n\nlabels:\n  team: no\n'),
  ],
  ['requires SCC anyuid', forbidden(`${SCC}${UNUSABLE}`)],
  [
    'the older SCC restricted would',
    forbidden(
      `${SCC}[provider restricted-v2: .containers[0].capabilities.add: Invalid value: "CHOWN", ${UNUSABLE}, no access to scc/restricted: Forbidden: the pod fails to validate]`,
    ),
  ],
])('a refusal says: %s', (words, why) => {
  expect(refused(why).cause.message).toContain(words);
});

test.each([
  [
    'ClusterPolicy/registries',
    'failed to check deny conditions: failed to resolve list at path : failed to fetch data for APICall: permission denied',
  ],
  ['StatefulSet/db', 'failed to load context: failed to fetch image descriptor: shop/db:2, error: MANIFEST_UNKNOWN'],
  ['StatefulSet/db', "validation error: no'\nother:\n  list: 'failed to load context: failed to retrieve config map"],
])('Kyverno: %s is the cause of "%s"', (culprit, why) => {
  expect(blamed(refused(kyverno(why)))).toBe(culprit);
});
