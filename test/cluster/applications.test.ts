import { renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import {
  annotated,
  application,
  chart,
  chartRepository,
  configMap,
  fileOf,
  gitRepository,
  inWave,
  object,
  refusingHost,
  showing,
  withHelm,
  yaml,
} from '../sources/support.ts';
import { cluster, hasCluster, IMAGE, uniqueName } from '../support/cluster.ts';

const HERE = 'https://kubernetes.default.svc';
const env = withHelm();
const created = [];
afterAll(async () => {
  if (created.length > 0) await cluster.kubectl(['delete', '--wait=false', '--ignore-not-found', ...created]);
});

const podSpec = (script, container) => ({
  restartPolicy: 'Never',
  terminationGracePeriodSeconds: 0,
  containers: [{ name: 'main', image: IMAGE, command: ['sh', '-c', script], ...container }],
});
const pod = (name, script, container) => object('v1', 'Pod', name, { spec: podSpec(script, container) });
const hook = (item, phase) => annotated(item, { 'argocd.argoproj.io/hook': phase });
const appIn = (namespace, name, spec) => application(name, { destination: { server: HERE, namespace }, ...spec });

/** No command here is given a namespace: the Application says where it goes. */
const run = (...args) => cluster.verdict(args, { env });
async function apply(...args) {
  const result = await run('apply', '--settle=1s', '--timeout=3m', ...args);
  expect(result.code, result.stdout + result.stderr).toBe(0);
  return result;
}

async function setUp(files, spec) {
  const inside = await cluster.newNamespace('apps');
  const repo = gitRepository(files);
  const source = { repoURL: repo.url, path: '.' };
  const maps = async () =>
    (await inside.get('configmaps')).items
      .map(({ metadata }) => metadata.name)
      .filter((name) => !name.startsWith('kube-'));
  const history = async (name = 'shop') => JSON.parse((await inside.verdict(['history', name, '-o', 'json'])).stdout);
  return { inside, repo, source, maps, history, file: fileOf(appIn(inside.namespace, 'shop', { source, ...spec })) };
}

describe.skipIf(!hasCluster).concurrent('an Application', () => {
  test('whose only resource is a sleeping pod that never restarts becomes Healthy', async () => {
    const { inside, file, repo, history } = await setUp({ 'pod.yaml': yaml(pod('sleeper', 'sleep 3600')) });
    expect(JSON.parse((await apply(file, '-o', 'json')).stdout).status).toBe('Healthy');
    expect((await inside.get('pod', 'sleeper')).status.phase).toBe('Running');
    expect(await history()).toMatchObject([{ status: 'deployed', version: repo.first }]);
  });

  test('with the same pod as a PreSync hook holds the sync until it ends', async () => {
    const sleeper = hook(pod('sleeper', 'sleep 3600; true'), 'PreSync');
    const { inside, file, maps } = await setUp({ 'all.yaml': yaml(sleeper, configMap('after')) });
    const applying = cluster.startVerdict(['apply', file, '--settle=0'], { env });
    await inside.kubectl(['wait', '--for=create', 'pod/sleeper', '--timeout=120s']);
    await inside.kubectl(['wait', '--for=condition=Ready', 'pod/sleeper', '--timeout=120s']);
    expect((await inside.verdict(['check', 'pod/sleeper'])).stdout).toContain('Progressing');
    expect([await maps(), applying.child.exitCode]).toEqual([[], null]);

    await inside
      .kubectl(['exec', 'sleeper', '--', 'killall', 'sleep'])
      .catch(() => 'the pod may end before the answer');
    expect((await applying.done).code).toBe(0);
    expect(await maps()).toEqual(['after']);
  });

  test('takes a chart from a repository and values from Git, and makes its namespace', async () => {
    const namespace = uniqueName('apps');
    created.push(`namespace/${namespace}`);
    const upgradeHook = yaml(annotated(configMap('hook'), { 'helm.sh/hook': 'pre-upgrade' }));
    const shown = showing('web', { size: '.Values.size', known: '.Capabilities.APIVersions.Has "apps/v1/Deployment"' });
    const repoURL = await chartRepository([chart('', 'web', { 'templates/a.yaml': shown + upgradeHook })]);
    const values = gitRepository({ 'prod.yaml': 'size: 3' });
    const sources = [
      { repoURL, chart: 'web', targetRevision: '1.0.0', helm: { valueFiles: ['$values/prod.yaml'] } },
      { repoURL: values.url, targetRevision: 'main', ref: 'values' },
    ];
    const syncPolicy = {
      syncOptions: ['CreateNamespace=true'],
      managedNamespaceMetadata: { labels: { team: 'shop' } },
    };
    const file = fileOf(appIn(namespace, 'shop', { sources, syncPolicy }));
    expect(await run('diff', file)).toMatchObject({
      code: 1,
      stdout: expect.stringContaining('ConfigMap/web: OutOfSync'),
    });

    await apply(file);
    const { items } = await cluster.get('configmap', 'web', 'hook', '-n', namespace);
    expect(items[0].data).toEqual({ size: '3', known: 'true' });
    expect((await cluster.get('namespace', namespace)).metadata.labels.team).toBe('shop');
  });

  test('is compared object by object, and prunes only when its repository answers', async () => {
    const kept = annotated(configMap('kept'), { 'argocd.argoproj.io/sync-options': 'Prune=false' });
    kept.metadata.annotations['argocd.argoproj.io/compare-options'] = 'IgnoreExtraneous';
    const files = {
      'same.yaml': yaml(configMap('same')),
      'rest.yaml': yaml(configMap('edited'), configMap('gone'), kept),
    };
    const { repo, file, maps, history } = await setUp(files, { syncPolicy: { automated: { prune: true } } });
    await apply(file);
    expect((await run('diff', file)).code).toBe(0);

    const second = repo.commit({ 'rest.yaml': yaml(configMap('edited', { a: 'b' })) });
    const { code, stdout } = await run('diff', file);
    expect(code).toBe(1);
    for (const line of ['same: Synced', 'edited: OutOfSync', 'gone: OutOfSync', 'kept: Synced'])
      expect(stdout).toContain(`ConfigMap/${line}`);

    renameSync(repo.folder, `${repo.folder}-away`);
    expect(await run('apply', file)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('Cannot reach the repository'),
    });
    expect(await maps()).toEqual(['edited', 'gone', 'kept', 'same']);

    renameSync(`${repo.folder}-away`, repo.folder);
    await apply(file);
    expect(await maps()).toEqual(['edited', 'kept', 'same']);
    expect((await history()).map(({ version }) => version)).toEqual([repo.first, second]);

    repo.commit({ 'rest.yaml': null, 'same.yaml': null });
    expect((await run('apply', file)).code).toBe(2);
    expect(await maps()).toEqual(['edited', 'kept', 'same']);
  });

  test('leaves the dependents of what it prunes, when its policy says orphan', async () => {
    const syncPolicy = { automated: { prune: true }, syncOptions: ['PrunePropagationPolicy=orphan'] };
    const files = { 'a.yaml': yaml(configMap('owner')), 'b.yaml': yaml(configMap('other')) };
    const { inside, repo, file } = await setUp(files, { syncPolicy });
    await apply(file);
    const { uid } = (await inside.get('configmap', 'owner')).metadata;
    await inside.apply(
      configMap('dependent', {}, { ownerReferences: [{ apiVersion: 'v1', kind: 'ConfigMap', name: 'owner', uid }] }),
    );
    repo.commit({ 'a.yaml': null });
    await apply(file);
    expect((await inside.get('configmap', 'dependent')).metadata.ownerReferences).toBeUndefined();
  });

  test('leaves ignored fields to others, and drops unknown ones when told not to validate', async () => {
    const map = (ours) => yaml({ ...configMap('a', { theirs: 'git', ours }), unknown: true });
    const { inside, repo, file } = await setUp(
      { 'a.yaml': map('1') },
      {
        syncPolicy: { syncOptions: ['RespectIgnoreDifferences=true', 'Validate=false'] },
        ignoreDifferences: [{ kind: 'ConfigMap', jsonPointers: ['/data/theirs'] }],
      },
    );
    await apply(file);
    await inside.kubectl(['patch', 'configmap', 'a', '-p', '{"data":{"theirs":"live"}}']);
    expect(await run('diff', file)).toMatchObject({ code: 0, stdout: expect.stringContaining('ConfigMap/a: Synced') });
    repo.commit({ 'a.yaml': map('2') });
    await apply(file);
    expect((await inside.get('configmap', 'a')).data).toEqual({ theirs: 'live', ours: '2' });
  });

  test('tries a failed sync again, and then runs its SyncFail hook', async () => {
    const all = yaml(
      hook(pod('failing', 'exit 1'), 'PreSync'),
      hook(configMap('on-failure'), 'SyncFail'),
      configMap('never'),
    );
    const { file, maps } = await setUp(
      { 'all.yaml': all },
      { syncPolicy: { retry: { limit: 1, backoff: { duration: '1s' } } } },
    );
    const { code, stderr } = await run('apply', file);
    expect([code, stderr.match(/Trying again in 1s/g)?.length]).toEqual([1, 1]);
    expect(await maps()).toEqual(['on-failure']);
  });

  test('for another cluster needs --context, and --local deploys a working tree', async () => {
    const { inside, repo, maps, history } = await setUp({});
    const host = await refusingHost();
    const destination = { server: `https://${host}`, namespace: inside.namespace };
    const file = fileOf(application('shop', { destination, source: { repoURL: `http://${host}/shop.git` } }));
    writeFileSync(
      join(repo.folder, 'kustomization.yaml'),
      'configMapGenerator: [{name: local, options: {disableNameSuffixHash: true}}]',
    );
    const refused = await run('apply', file, '--local', repo.folder);
    expect(refused).toMatchObject({ code: 2, stderr: expect.stringMatching(`${host}.*--context`) });
    expect(await maps()).toEqual([]);

    const context = (await cluster.kubectl(['config', 'current-context'])).trim();
    await apply(file, '--local', repo.folder, '--context', context);
    expect(await maps()).toEqual(['local']);
    expect((await history())[0].version).toBe(`${repo.first} (working tree)`);
  });

  test('deploys its children in their waves, each gated on its real health', async () => {
    const readinessProbe = { exec: { command: ['test', '-e', '/tmp/ready'] }, periodSeconds: 1 };
    const db = pod('db', 'sleep 3600', { readinessProbe, volumeMounts: [{ name: 'tmp', mountPath: '/tmp' }] });
    db.spec.volumes = [{ name: 'tmp', emptyDir: {} }];
    const { inside, repo, source, maps } = await setUp({ 'db/a.yaml': yaml(db), 'web/a.yaml': yaml(configMap('web')) });
    const home = uniqueName('argocd');
    created.push(`namespace/${home}`);
    const root = appIn(home, 'root', { source, syncPolicy: { automated: { prune: true } } });
    root.metadata.namespace = home;
    const child = (path, wave) => inWave(appIn(inside.namespace, path, { source: { ...source, path } }), wave);
    const project = object('argoproj.io/v1alpha1', 'AppProject', 'default');
    repo.commit({ 'apps.yaml': yaml(child('web', 2), child('db', 1), root, project) });
    const file = fileOf(root);

    const applying = apply(file);
    await inside.kubectl(['wait', '--for=create', 'pod/db', '--timeout=120s']);
    await inside.kubectl(['wait', '--for=jsonpath={.status.phase}=Running', 'pod/db', '--timeout=120s']);
    expect(await maps()).toEqual([]);
    await inside.kubectl(['exec', 'db', '--', 'touch', '/tmp/ready']);
    await applying;
    expect(await maps()).toEqual(['web']);

    repo.commit({ 'web/a.yaml': yaml(configMap('web', { a: 'b' })) });
    expect((await run('diff', file)).stdout).toMatch(/Pod\/db.*: Synced\n.*ConfigMap\/web.*: OutOfSync/);
    repo.commit({ 'apps.yaml': yaml(child('db', 1)) });
    expect((await run('diff', file)).stdout).toMatch(/release\/web.*: OutOfSync, would be deleted/);
    await apply(file);
    expect(await maps()).toEqual([]);
  });

  test('keeps a child that is marked, and prunes one that has moved to another namespace', async () => {
    const names = ['held', 'kept', 'moved'];
    const { inside, repo, source, maps, file } = await setUp(
      Object.fromEntries(names.map((name) => [`${name}/a.yaml`, yaml(configMap(name))])),
      { syncPolicy: { automated: { prune: true } } },
    );
    const other = await cluster.newNamespace('apps');
    const child = (path, namespace = inside.namespace) => appIn(namespace, path, { source: { ...source, path } });
    const marked = (path, option) => annotated(child(path), { 'argocd.argoproj.io/sync-options': option });
    repo.commit({ 'apps.yaml': yaml(marked('held', 'Prune=false'), marked('kept', 'Delete=false'), child('moved')) });
    await apply(file);
    repo.commit({ 'apps.yaml': yaml(child('moved', other.namespace)) });
    expect((await apply(file)).stderr).toContain('Kept release/held');
    expect(await maps()).toEqual(['held', 'kept']);
    expect((await other.get('configmap', 'moved')).kind).toBe('ConfigMap');
    expect((await inside.verdict(['delete', 'shop'])).stderr).toContain('Kept release/kept');
    expect(await maps()).toEqual(['kept']);
  });

  test('with a child whose path is wrong writes nothing', async () => {
    const { inside, repo, source, maps, file } = await setUp({});
    const child = inWave(appIn(inside.namespace, 'late', { source: { ...source, path: 'absent' } }), 1);
    repo.commit({ 'all.yaml': yaml(configMap('early'), child) });
    const { code, stderr } = await run('apply', file);
    expect([code, stderr]).toEqual([2, expect.stringContaining('Application/late: The path "absent" is not in')]);
    expect(await maps()).toEqual([]);
  });

  test('beside others in one file fails with the cause in the one that is broken', async () => {
    const broken = pod('broken', 'true', { image: 'Not An Image' });
    const { inside, source, maps } = await setUp({ 'a/a.yaml': yaml(broken), 'b/b.yaml': yaml(configMap('b')) });
    const apps = ['a', 'b'].map((path, wave) =>
      inWave(appIn(inside.namespace, path, { source: { ...source, path } }), wave),
    );
    const { code, stdout } = await inside.verdict(['apply', fileOf(...apps)], { env });
    expect([code, stdout]).toEqual([1, expect.stringMatching(/Pod\/broken.*Not An Image/s)]);
    expect(await maps()).toEqual([]);
  });

  test('is itself what is sent, with --as-objects', async () => {
    const { inside, file, maps } = await setUp({ 'a.yaml': yaml(configMap('a')) });
    const { stdout, stderr } = await inside.verdict(['apply', file, '--as-objects', '--dry-run'], { env });
    expect(stdout + stderr).toContain('Application/shop');
    expect(stdout + stderr).not.toContain('ConfigMap/a');
    expect(await maps()).toEqual([]);
  });
});
