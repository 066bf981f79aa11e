import { describe, expect, test, vi } from 'vitest';
import { cluster, hasCluster, IMAGE } from '../support/cluster.ts';

// The API server's own wording of its refusals. No pod is ever admitted, so none runs.

const ADMISSION = 'admissionregistration.k8s.io/v1';
const labels = { app: 'web' };
const container = { name: 'main', image: IMAGE, resources: { limits: { cpu: '2' } } };
const web = {
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  metadata: { name: 'web' },
  spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec: { containers: [container] } } },
};

async function causeIn(inside) {
  // Admission learns of a new rule a moment after it is stored.
  const probe = [
    'run',
    'probe',
    `--image=${IMAGE}`,
    '--dry-run=server',
    `--overrides=${JSON.stringify(web.spec.template)}`,
  ];
  await vi.waitUntil(
    () =>
      inside.kubectl(probe).then(
        () => false,
        ({ message }) => /forbidden|denied request/.test(message),
      ),
    { timeout: 60_000, interval: 500 },
  );
  await inside.apply(web);
  const { stdout } = await inside.verdict([
    'wait',
    'deployment/web',
    '--grace',
    '1s',
    '--timeout',
    '90s',
    '-o',
    'json',
  ]);
  return JSON.parse(stdout).resources[0].cause;
}

describe.runIf(hasCluster).concurrent('a Deployment whose pods are refused', () => {
  test('by Pod Security is told what to set', async () => {
    const inside = await cluster.newNamespace('security');
    await cluster.kubectl(['label', 'namespace', inside.namespace, 'pod-security.kubernetes.io/enforce=restricted']);
    const { diagnosis, fix } = await causeIn(inside);
    expect(diagnosis).toBe('PodSecurityRefuses');
    expect(fix).toContain('set securityContext.allowPrivilegeEscalation=false');
  });

  test('by a LimitRange is told the bound', async () => {
    const inside = await cluster.newNamespace('limits');
    const spec = { limits: [{ type: 'Container', max: { cpu: '1' } }] };
    await inside.apply({ apiVersion: 'v1', kind: 'LimitRange', metadata: { name: 'small' }, spec });
    expect((await causeIn(inside)).message).toMatch(/LimitRange.*per Container is 1, but limit is 2$/);
  });

  test('by a binding whose parameter is missing blames the binding', async ({ onTestFinished }) => {
    const inside = await cluster.newNamespace('binding');
    const name = inside.namespace;
    const namespaceSelector = { matchLabels: { 'kubernetes.io/metadata.name': name } };
    const resourceRules = [{ apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE'], resources: ['pods'] }];
    const policy = {
      paramKind: { apiVersion: 'v1', kind: 'ConfigMap' },
      matchConstraints: { namespaceSelector, resourceRules },
      validations: [{ expression: 'true' }],
    };
    const paramRef = { name: 'absent', parameterNotFoundAction: 'Deny' };
    onTestFinished(() =>
      cluster.kubectl(['delete', 'validatingadmissionpolicy,validatingadmissionpolicybinding', name]),
    );
    await cluster.apply({ apiVersion: ADMISSION, kind: 'ValidatingAdmissionPolicy', metadata: { name }, spec: policy });
    await cluster.apply({
      apiVersion: ADMISSION,
      kind: 'ValidatingAdmissionPolicyBinding',
      metadata: { name },
      spec: { policyName: name, validationActions: ['Deny'], paramRef },
    });
    expect(await causeIn(inside)).toMatchObject({
      kind: 'ValidatingAdmissionPolicyBinding',
      name,
      diagnosis: 'PolicyBroken',
    });
  });
});
