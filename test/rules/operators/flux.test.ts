import { expect, test } from 'vitest';
import { ago, blamed } from '../../support/judging.ts';
import { loneDeployment, made, saying, stated } from '../../support/objects.ts';
import { judge } from './readings.ts';

const inventory = { entries: [{ id: 'shop_web_apps_Deployment', v: 'v1' }] };
const kustomization = (ready, spec, name) =>
  made('Kustomization.kustomize.toolkit.fluxcd.io', { name, spec, status: { ...saying(ready), inventory } });
const release = (status, spec) => made('HelmRelease.helm.toolkit.fluxcd.io', { status, spec });

test('a ready Kustomization does not hide what it applied', () => {
  expect(judge([kustomization('Ready=True'), loneDeployment(1)]).status).toBe('Healthy');
  expect(blamed(judge([kustomization('Ready=True'), loneDeployment(0)]))).toBe('Deployment/web');
});

test('a health check is explained by what it waited for, but a broken build is its own cause', () => {
  expect(blamed(judge([kustomization('Ready=False/HealthCheckFailed: timeout'), loneDeployment(0)]))).toBe(
    'Deployment/web',
  );
  expect(blamed(judge([kustomization('Ready=False/BuildFailed: no such file'), loneDeployment(0)]))).toBe(
    'Kustomization/one',
  );
});

test('what goes to another cluster is not looked up here', () => {
  const verdict = judge([
    kustomization('Ready=True', { kubeConfig: { secretRef: { name: 'east' } } }),
    loneDeployment(0),
  ]);
  expect(verdict).toMatchObject({ status: 'Healthy', children: [], message: expect.stringContaining('unverified') });
});

test('dependsOn is followed only while it is what it waits for', () => {
  const base = kustomization('Ready=False/BuildFailed', {}, 'base');
  const spec = { dependsOn: [{ name: 'base' }] };
  expect(blamed(judge([kustomization('Ready=False/DependencyNotReady', spec), base]))).toBe('Kustomization/base');
  expect(blamed(judge([kustomization('Ready=False/ReconciliationFailed', spec), base]))).toBe('Kustomization/one');
});

test('a HelmRelease finds its objects by their labels, in its target namespace', () => {
  const labels = { 'helm.toolkit.fluxcd.io/name': 'one', 'helm.toolkit.fluxcd.io/namespace': 'shop' };
  const ready = release(saying('Ready=True'), { targetNamespace: 'front' });
  expect(judge([ready, loneDeployment(0, { namespace: 'front' })]).status).toBe('Healthy');
  expect(blamed(judge([ready, loneDeployment(0, { namespace: 'front', metadata: { labels } })]))).toBe(
    'Deployment/web',
  );
});

test('a release that was rolled back reports the upgrade that failed', () => {
  const status = saying(
    'Ready=False/RollbackSucceeded: rolled back',
    'Released=False/UpgradeFailed: bad value',
    'Remediated=True',
  );
  expect(judge(release(status)).cause.message).toContain('bad value');
});

test('a HelmRelease leads through its chart to the repository', () => {
  const spec = { sourceRef: { kind: 'HelmRepository', name: 'charts' } };
  const objects = [
    release({ ...saying('Ready=False/SourceNotReady'), helmChart: 'shop/shop-one' }),
    made('HelmChart.source.toolkit.fluxcd.io', {
      name: 'shop-one',
      spec,
      status: saying('Ready=False/SourceUnavailable'),
    }),
    made('HelmRepository.source.toolkit.fluxcd.io', { name: 'charts', status: saying('Ready=False/Failed: 401') }),
  ];
  expect(blamed(judge(objects))).toBe('HelmRepository/charts');
});

test('a long timeout is the deadline', () => {
  const status = { conditions: [stated('Ready=Unknown/Progressing', 900)] };
  expect([judge(release(status)).status, judge(release(status, { timeout: '30m' })).status]).toEqual([
    'Degraded',
    'Progressing',
  ]);
});

test('only an OCI HelmRepository needs no status', () => {
  const repository = (spec) => judge(made('HelmRepository.source.toolkit.fluxcd.io', { spec })).reason;
  expect([repository({ type: 'oci' }), repository({})]).toEqual(['Exists', 'NotReconciled']);
});

test('a wait that cannot end is named, although nothing has failed', () => {
  const waiting = (name, other, more) =>
    kustomization('Ready=False/DependencyNotReady', { dependsOn: [{ name: other }], ...more }, name);
  expect(judge([waiting('a', 'b'), waiting('b', 'c', { suspend: true })]).cause).toMatchObject({
    message: expect.stringContaining('Kustomization/b, which was suspended'),
    fix: expect.stringContaining('/b '),
  });
  const { cause } = judge([waiting('top', 'a'), waiting('a', 'b'), waiting('b', 'a')]);
  expect(cause.message).toMatch(/cycle: (a → b → a|b → a → b)$/);
});

test('what is ready on its last artifact does not hide a source that can no longer be fetched', () => {
  const ready = kustomization('Ready=True', { sourceRef: { kind: 'GitRepository', name: 'repo' } });
  const source = (said) =>
    made('GitRepository.source.toolkit.fluxcd.io', { name: 'repo', status: { conditions: [said] } });
  expect(blamed(judge([ready, source(stated('Ready=False/GitOperationFailed: 401'))]))).toBe('GitRepository/repo');
  expect(judge([ready, source(stated('Ready=False/GitOperationFailed: reset', 5))]).status).toBe('Healthy');
});

test.each([
  [
    'Kustomization.kustomize',
    'GitRepository',
    'main@sha1:bbb',
    { lastAppliedRevision: 'main@sha1:aaa' },
    'NotObserved',
  ],
  ['Kustomization.kustomize', 'GitRepository', 'main@sha1:aaa', { lastAppliedRevision: 'main/aaa' }, 'Ready'],
  ['HelmRelease.helm', 'HelmChart', '1.1.0', { lastAttemptedRevision: '1.0.0' }, 'NotObserved'],
  ['HelmRelease.helm', 'HelmChart', '1.0.0', { lastAttemptedRevision: '1.0.0' }, 'Ready'],
  ['HelmRelease.helm', 'GitRepository', 'main@sha1:aaa', { lastAttemptedRevision: '1.0.0' }, 'Ready'],
  [
    'HelmRelease.helm',
    'OCIRepository',
    '1.0.0@sha256:bbb',
    { lastAttemptedRevisionDigest: 'sha256:aaa' },
    'NotObserved',
  ],
  ['HelmRelease.helm', 'OCIRepository', '1.0.0@sha256:aaa', { lastAttemptedRevisionDigest: 'sha256:aaa' }, 'Ready'],
  ['HelmRelease.helm', 'ExternalArtifact', 'sha256:bbb', { lastAttemptedRevisionDigest: 'sha256:aaa' }, 'NotObserved'],
])('%s, whose %s holds %s, after %j: %s', (type, kind, revision, used, reason) => {
  const artifact = { revision, lastUpdateTime: ago(3) };
  const source = made(`${kind}.source.toolkit.fluxcd.io`, { status: { ...saying('Ready=True'), artifact } });
  const spec = { sourceRef: { kind, name: 'one' } };
  const user = made(`${type}.toolkit.fluxcd.io`, { spec, status: { ...saying('Ready=True'), ...used } });
  expect(judge([user, source]).reason).toBe(reason);
});

test('a health check that gave way to a newer revision is no error', () => {
  const canceled = release(saying('Ready=False/HealthCheckCanceled: New reconciliation triggered by HelmChart'));
  expect(judge(canceled).reason).not.toBe('ReconcileError');
});

test('a ready ImagePolicy does not hide that its repository can no longer be scanned', () => {
  const spec = { imageRepositoryRef: { name: 'web' } };
  const policy = made('ImagePolicy.image.toolkit.fluxcd.io', { spec, status: saying('Ready=True/Succeeded') });
  const repository = (ready: string) =>
    made('ImageRepository.image.toolkit.fluxcd.io', { name: 'web', status: saying(ready) });
  expect(judge([policy, repository('Ready=True/Succeeded')]).status).toBe('Healthy');
  expect(blamed(judge([policy, repository('Ready=False/ReadOperationFailed: denied')]))).toBe('ImageRepository/web');
});
