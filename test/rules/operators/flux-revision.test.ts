import { expect, test } from 'vitest';
import { Graph } from '../../../src/graph/graph.ts';
import { buildReport } from '../../../src/judge/build-report.ts';
import { Judge } from '../../../src/judge/judge.ts';
import { parseJudging } from '../../../src/library/options.ts';
import { GraphWriter } from '../../../src/observe/graph-writer.ts';
import { blamed, NOW } from '../../support/judging.ts';
import { loneDeployment, made, saying } from '../../support/objects.ts';

const NEW = '4f2a9c1d3e5b7a9c1d3e5b7a9c1d3e5b7a9c1d3e';
const [OURS, OLD] = [`main@sha1:${NEW}`, `main@sha1:${'0'.repeat(40)}`];
const ARTIFACT = `latest@sha256:${'a'.repeat(64)}`;
const BUILD_FAILED = 'Ready=False/BuildFailed: no such file';

/** The verdict on the first object, in a wait for the revision that has just begun. */
function held(wanted, ...objects) {
  const graph = new Graph();
  const judging = parseJudging({});
  const writer = new GraphWriter(graph, judging.rules);
  for (const object of objects) writer.add(object);
  const now = NOW.getTime();
  const revision = { wanted, applications: [], kustomizations: ['one'], helmReleases: ['one'] };
  const settings = { ...judging.settings, revision, runsSince: now };
  const [{ apiVersion, kind, metadata }] = objects;
  const judgement = new Judge({ ...judging, settings, graph, now, onDemand() {} }).of({
    apiVersion,
    kind,
    ...metadata,
  });
  return buildReport([judgement], { now }).resources[0];
}

function kustomization(ready, attempted, applied, { spec, status, ...rest } = {}) {
  return made('Kustomization.kustomize.toolkit.fluxcd.io', {
    spec,
    status: { ...saying(ready), lastAttemptedRevision: attempted, lastAppliedRevision: applied, ...status },
    ...rest,
  });
}
const from = (kind) => ({ spec: { sourceRef: { kind, name: 'one' } } });
const source = (kind, status, spec) => made(`${kind}.source.toolkit.fluxcd.io`, { status, spec });

function release(ready, attempted, newest, version = '1.x') {
  const [chartVersion, status = 'deployed'] = newest.split(' ');
  return made('HelmRelease.helm.toolkit.fluxcd.io', {
    spec: { chart: { spec: { version } } },
    status: {
      ...saying(ready),
      lastAttemptedRevision: attempted,
      history: [{ chartVersion, status }],
      helmChart: 'shop/one',
    },
  });
}

test.each([
  [OURS, NEW, 'Healthy'],
  [OURS, '4F2A9C1', 'Healthy'],
  [OURS, 'main@sha1:4f2a9c1d', 'Healthy'],
  [`main/${NEW}`, '4f2a9c1', 'Healthy'],
  [`sha1:${NEW}`, '4f2a9c1', 'Healthy'],
  [`v1.2.3@sha1:${NEW}`, 'v1.2.3', 'Healthy'],
  [`refs/tags/v1.2.3@sha1:${NEW}`, 'v1.2.3', 'Healthy'],
  [ARTIFACT, 'sha256:aaaaaaaa', 'Healthy'],
  [OLD, NEW, 'Progressing'],
  [OURS, '4f2a', 'Progressing'],
  [OURS, 'main', 'Progressing'],
  [ARTIFACT, 'latest', 'Progressing'],
  [`v1.2.30@sha1:${NEW}`, 'v1.2.3', 'Progressing'],
  [`4f2a9c1@sha1:${'0'.repeat(40)}`, '4f2a9c1', 'Progressing'],
])('a ready Kustomization at %s, held to %s, is %s', (revision, wanted, status) => {
  expect(held(wanted, kustomization('Ready=True', revision, revision)).status).toBe(status);
});

test.each([
  ['failed at an earlier commit', [BUILD_FAILED, OLD, OLD], 'Progressing', 'Is at revision main@sha1:000000000000,'],
  ['failed at the wanted commit', [BUILD_FAILED, OURS, OLD], 'Degraded', 'no such file'],
  ['has moved on from it', ['Ready=True', OLD, OURS], 'Progressing', 'and not at'],
  ['is ready, but has only begun', ['Ready=True', OURS, OLD], 'Progressing', 'Has not been synced'],
  ['may not read its source', ['Ready=False/AccessDenied: other namespace', OLD, OLD], 'Degraded', 'other namespace'],
  ['is suspended', ['Ready=True', OLD, OLD, { spec: { suspend: true } }], 'Progressing', 'is suspended'],
  [
    'is waived',
    ['Ready=True', OLD, OLD, { metadata: { annotations: { 'kube-verdict/ignore': 'true' } } }],
    'Progressing',
    'and not at',
  ],
])('a Kustomization that %s', (_, shape, status, words) => {
  const verdict = held(NEW, kustomization(...shape));
  expect(verdict).toMatchObject({ status, message: expect.stringContaining(words) });
  expect(verdict.ignored).toBeFalsy();
});

test('what it applied counts only at the wanted commit', () => {
  const status = { inventory: { entries: [{ id: 'shop_web_apps_Deployment', v: 'v1' }] } };
  const at = (revision) => held(NEW, kustomization('Ready=True', revision, revision, { status }), loneDeployment(0));
  expect(at(OLD).status).toBe('Progressing');
  expect(blamed(at(OURS))).toBe('Deployment/web');
});

test('a source that cannot fetch, or is suspended, is why the commit does not come', () => {
  const behind = kustomization('Ready=True', OLD, OLD, from('GitRepository'));
  expect(blamed(held(NEW, behind, source('GitRepository', saying('Stalled=True: no login'))))).toBe(
    'GitRepository/one',
  );
  const { suspect } = held(NEW, behind, source('GitRepository', saying('Ready=True'), { suspend: true }));
  expect(suspect.fix).toContain('flux resume source git one -n shop');
});

test('a dependency ends the wait only once it has failed at the wanted commit', () => {
  const waiting = kustomization('Ready=False/DependencyNotReady', OLD, OLD, {
    spec: { dependsOn: [{ name: 'base' }] },
  });
  const base = (attempted) => kustomization(BUILD_FAILED, attempted, OLD, { name: 'base' });
  expect(held(NEW, waiting, base(OLD)).status).toBe('Progressing');
  expect(blamed(held(NEW, waiting, base(OURS)))).toBe('Kustomization/base');
});

test('an OCI artifact is known by the commit that it was built from', () => {
  const status = { lastAppliedOriginRevision: OURS };
  expect(held(NEW, kustomization('Ready=True', ARTIFACT, ARTIFACT, { status })).status).toBe('Healthy');
  const artifact = { revision: ARTIFACT, metadata: { 'org.opencontainers.image.revision': OURS } };
  const failed = kustomization(BUILD_FAILED, ARTIFACT, OLD, from('OCIRepository'));
  expect(held(NEW, failed, source('OCIRepository', { ...saying('Ready=True'), artifact })).status).toBe('Degraded');
});

test.each([
  ['1.2.0', ['Ready=True', '1.2.0', '1.2.0'], 'Healthy'],
  ['v1.2.0', ['Ready=True', '1.2.0', '1.2.0'], 'Healthy'],
  ['1.2.0', ['Ready=True', '1.2.0+4f2a9c1d3e5b', '1.2.0+4f2a9c1d3e5b'], 'Healthy'],
  [NEW, ['Ready=True', '1.2.0+4f2a9c1d3e5b.2', '1.2.0+4f2a9c1d3e5b.2'], 'Healthy'],
  [NEW, ['Ready=True', '1.2.0', '1.2.0'], 'Progressing'],
  ['1.2.0+1', ['Ready=True', '1.2.0+2', '1.2.0+2'], 'Progressing'],
  ['1.2.0', ['Ready=True', '1.2.0-rc.1', '1.2.0-rc.1'], 'Progressing'],
  ['1.2.0', ['Ready=True', '1.2.0', '1.1.0'], 'Progressing'],
  ['1.2.0', ['Ready=True', '1.2.0', '1.2.0 pending-upgrade'], 'Progressing'],
  ['1.2.0', ['Stalled=True/RetriesExceeded', '1.1.0', '1.1.0 failed'], 'Progressing'],
  ['1.2.0', ['Stalled=True/RetriesExceeded', '1.2.0', '1.1.0'], 'Degraded'],
])('a HelmRelease held to %s with %j is %s', (wanted, shape, status) => {
  expect(held(wanted, release(...shape)).status).toBe(status);
});

test('a chart that cannot be found ends the wait only if the wanted version is the one that is asked for', () => {
  const chart = source('HelmChart', saying('Stalled=True/InvalidChartReference'));
  const asking = (version) => held('1.2.0', release('Ready=False/SourceNotReady', '1.0.0', '1.0.0', version), chart);
  expect(asking('1.1.9')).toMatchObject({ status: 'Progressing', message: expect.stringContaining('Asks for') });
  expect(blamed(asking('1.2.0'))).toBe('HelmChart/one');
});
