import { describe, it } from 'vitest';
import { connectToArgoCd } from '../../src/argocd/connect.ts';
import { ApplicationReader } from '../../src/argocd/reader.ts';
import { buildReport } from '../../src/judge/build-report.ts';
import { parseJudging } from '../../src/library/options.ts';
import { applicationOf, treeOf } from '../support/argo-cd/controller.ts';
import { madeUpDestination, refusal } from '../support/argo-cd/destinations.ts';
import { startArgoCd } from '../support/argo-cd/server.ts';
import { ago, NOW } from '../support/judging.ts';
import { crashLooping, deployment, ended, event, object, ownedBy, pod, running, waiting } from '../support/objects.ts';

const UP = running(3000);
const BAD_IMAGE = waiting('InvalidImageName', 'bad name');

const workload = (name, states) => JSON.parse(JSON.stringify(deployment(states)).replaceAll('"web', `"${name}`));

async function reading(test, apps, options = {}) {
  const argo = await startArgoCd(test, apps, { now: NOW });
  const connection = await connectToArgoCd(argo.env);
  test.onTestFinished(() => connection.close());
  const reader = new ApplicationReader(connection, { name: 'shop' }, { ...parseJudging({}), ...options });
  const look = async (lookOptions) => {
    const seen = await reader.look(lookOptions);
    return { ...seen, ...buildReport([seen.application], seen), asked: seen.resources };
  };
  return { argo, look, fetched: () => argo.read('/resource').map(({ resourceName }) => resourceName) };
}

const shop = (items, more, log) => ({ shop: { cluster: madeUpDestination(items, log), ...more } });

describe.concurrent('reading through Argo CD', () => {
  it('finds a crash loop that Argo CD calls Healthy, as its pod is Ready between crashes', async (test) => {
    const between = running(2, { restartCount: 9, lastState: ended(1, 3, 5) });
    const { look } = await reading(test, shop(deployment([between]), {}, 'fatal: DATABASE_URL is not set\n'));
    const { status, causes, resources } = await look();
    test.expect(status).toBe('Degraded');
    test.expect(causes[0].evidence.join()).toContain('DATABASE_URL is not set');
    test.expect(resources[0].notes[0]).toMatch(/^Argo CD says Healthy, but Pod\/web-1-0/);
  });

  it('takes no absence from the tree, and never asks for a Secret', async (test) => {
    const container = { envFrom: [{ secretRef: { name: 'made-by-hand' } }, { configMapRef: { name: 'settings' } }] };
    const starting = pod('web', waiting('ContainerCreating'), { age: 40, container });
    const { look, fetched } = await reading(test, shop([starting, object('v1', 'Secret', 'login')]));
    const { status, resources } = await look();
    test.expect(status).toBe('Progressing');
    test.expect(resources[0].children).toMatchObject([
      { name: 'web', patience: 'slow' },
      { name: 'login', status: 'Healthy' },
    ]);
    test.expect(fetched()).toEqual(['web']);
  });

  it('does not take a Secret that it has not read for an empty one', async (test) => {
    const container = { env: [{ name: 'PASSWORD', valueFrom: { secretKeyRef: { name: 'login', key: 'password' } } }] };
    const { look } = await reading(test, shop([pod('web', UP, { container }), object('v1', 'Secret', 'login')]));
    test.expect(await look()).toMatchObject({ status: 'Healthy', causes: [] });
  });

  it('finds a failure that shows in events alone, and reads those no more often than it must', async (test) => {
    const { expect } = test;
    const rules = Array.from({ length: 42 }, (_, index) =>
      object('monitoring.coreos.com/v1', 'PrometheusRule', `r${index + 10}`),
    );
    const rejected = event(
      rules[0],
      'InvalidConfiguration',
      'PrometheusRule r10 was rejected due to invalid configuration',
    );
    const apps = shop([...rules, rejected]);
    const { argo, look } = await reading(test, apps);
    expect(await look()).toMatchObject({
      status: 'Degraded',
      causes: [{ name: 'r10' }],
      warnings: [expect.stringMatching(/^Left out the events of PrometheusRule/)],
    });
    expect(argo.read('/events')).toHaveLength(40);
    expect((await look()).status).toBe('Degraded');
    expect(argo.read('/events').length).toBeLessThan(44);
    apps.shop.cluster.items.pop();
    expect((await look({ isFresh: true })).status).toBe('Healthy');
  });

  it('does not pass a resource that has not been created', async (test) => {
    const { look, fetched } = await reading(test, shop([], { missing: [object('v1', 'ConfigMap', 'settings')] }));
    test.expect((await look()).resources[0]).toMatchObject({ status: 'Progressing', reason: 'OutOfSync' });
    test.expect(fetched()).toEqual([]);
  });

  // It keeps the process busy, which would make the logs of the other tests late.
  it.sequential('finds each cause among 3,000 objects, with a bounded number of requests', async (test) => {
    const { expect } = test;
    const healthy = Array.from({ length: 500 }, (_, index) => workload(`app${index}`, [UP, UP]));
    const noisy = workload('noisy', Array(1000).fill(crashLooping()));
    const { argo, look } = await reading(
      test,
      shop([...healthy.flat(), ...noisy, ...workload('zoo', [UP, BAD_IMAGE])]),
    );
    const { causes, warnings } = await look();
    expect(causes.map(({ workload }) => workload.name).sort()).toEqual(['noisy', 'zoo']);
    expect(warnings).toEqual([expect.stringMatching(/^Left out .* and 2703 more: requests .* are limited/)]);
    expect(['/resource', '/events', '/logs'].map((route) => argo.read(route).length)).toEqual([300, 9, 6]);
    expect(argo.mostAtOnce).toBeLessThanOrEqual(6);
  });

  it('reads a resource that is asked for ahead of the limit', async (test) => {
    const items = [...workload('api', [BAD_IMAGE]), ...workload('web', [UP])];
    const { look, fetched } = await reading(test, shop(items), { mostObjects: 3 });
    const { asked, status } = await look({
      resources: [{ apiVersion: 'apps/v1', kind: 'Deployment', namespace: 'shop', name: 'web' }],
    });
    test.expect(fetched().sort()).toEqual(['web', 'web-1', 'web-1-0']);
    test.expect([asked[0].status, status]).toEqual(['Healthy', 'Progressing']);
  });

  it('reads again only what is unhealthy or has changed, and no old ReplicaSet of what works', async (test) => {
    const web = workload('web', [UP]);
    const old = object('apps/v1', 'ReplicaSet', 'web-0', {
      metadata: ownedBy(web[0]),
      spec: { replicas: 0 },
      status: {},
    });
    const { argo, look, fetched } = await reading(test, shop([...web, old, pod('bad', BAD_IMAGE)]));
    const readBy = async (options) => {
      argo.requests.length = 0;
      await look(options);
      return fetched().sort();
    };
    test.expect(await readBy()).toEqual(['bad', 'web', 'web-1', 'web-1-0']);
    test.expect(await readBy()).toEqual(['bad']);
    web[2].metadata.resourceVersion = '2';
    test.expect(await readBy()).toEqual(['bad', 'web-1-0']);
    test.expect(await readBy({ isFresh: true })).toHaveLength(4);
  });

  it('forgets a pod that the tree still names after it was deleted', async (test) => {
    const apps = shop([...deployment([UP]), pod('web-1-old', BAD_IMAGE, { metadata: ownedBy(deployment([])[1]) })]);
    apps.shop.tree = treeOf(apps.shop.cluster.objects());
    const { look } = await reading(test, apps);
    test.expect(JSON.stringify((await look()).resources)).toContain('web-1-old');
    apps.shop.cluster.items.pop();
    const { resources, warnings } = await look();
    test.expect([JSON.stringify(resources).includes('web-1-old'), warnings]).toEqual([false, []]);
  });

  it.for([
    [401, 'Unauthorized', /error getting resource: Unauthorized/, true],
    [403, 'pods is forbidden', /permission denied/, false],
    [404, 'the server could not find the requested resource', /could not find/, true],
  ])(
    'says so when the destination answers %s, and keeps no old copy',
    async ([code, said, warning, isTrouble], test) => {
      const { expect } = test;
      const apps = shop(Array.from({ length: 50 }, (_, index) => pod(`web-${index}`)));
      const { argo, look, fetched } = await reading(test, apps);
      await look();
      argo.requests.length = 0;
      apps.shop.cluster.object = () => Promise.reject(refusal(code, said));
      const { resources, warnings, trouble } = await look({ isFresh: true });
      expect(resources[0]).toMatchObject({ message: expect.stringContaining('unverified'), children: [] });
      expect(warnings).toEqual([expect.stringMatching(warning)]);
      expect([trouble !== undefined, fetched().length < 13]).toEqual([isTrouble, isTrouble]);
    },
  );

  it("gives the Application's own error when it has no tree", async (test) => {
    const conditions = [
      { type: 'InvalidSpecError', message: 'repository not permitted', lastTransitionTime: ago(600) },
    ];
    const { look } = await reading(
      test,
      shop([], { status: { conditions }, treeError: refusal(400, 'cache: key is missing') }),
    );
    const { causes, warnings } = await look();
    test.expect(causes[0].message).toBe('InvalidSpecError: repository not permitted');
    test.expect(warnings).toEqual(['Could not read the resource tree of shop through Argo CD: cache: key is missing']);
  });

  it.for([
    ['the login may not read them', { hidesLogs: true }, undefined, ['Not allowed to read pod logs']],
    ['the node is down', {}, refusal(500, 'dial tcp: i/o timeout'), ['Could not read pod logs: dial tcp: i/o timeout']],
    ['there is no such run', {}, refusal(400, 'previous terminated container "app" in pod "web" not found'), []],
    ['the kubelet has removed it', {}, 'unable to retrieve container logs for containerd://1', []],
  ])('takes no refusal for a line of the log when %s', async ([, app, answer, warnings], test) => {
    const apps = shop(deployment([crashLooping()]), app);
    apps.shop.cluster.log = () => (answer instanceof Error ? Promise.reject(answer) : answer);
    const report = await (await reading(test, apps)).look();
    test.expect(report).toMatchObject({ causes: [{ reason: 'CrashLoop' }], warnings });
    test.expect(report.causes[0].evidence.join()).not.toMatch(/dial|previous terminated|unable|denied/);
  });

  it.for([
    [{ name: 'prod' }, '--context prod'],
    [{ server: 'https://10.0.0.1' }, '--context YOUR-CONTEXT'],
    [{ server: 'https://kubernetes.default.svc' }, '--context YOUR-CONTEXT'],
  ])('aims no command at the current context, for the destination %j', async ([destination, flag], test) => {
    const { look } = await reading(test, shop(deployment([BAD_IMAGE]), { destination }));
    test.expect((await look()).causes[0].fix).toContain(`kubectl edit deployment/web -n shop ${flag}`);
  });

  it('goes into an app of apps, and never mixes two clusters that have the same names', async (test) => {
    const { expect } = test;
    const children = {
      staging: { cluster: madeUpDestination(deployment([BAD_IMAGE])), destination: { name: 'staging' } },
      local: { cluster: madeUpDestination(deployment([UP])), destination: { name: 'in-cluster' } },
    };
    const inArgo = Object.entries(children).map(([name, app]) => ({
      apiVersion: 'argoproj.io/v1alpha1',
      kind: 'Application',
      ...applicationOf(name, app, treeOf(app.cluster.objects()), ago(0)),
    }));
    const apps = { ...children, ...shop(inArgo, { destination: { name: 'in-cluster' } }) };
    apps.shop.tree = treeOf(apps.shop.cluster.objects());
    apps.shop.tree.nodes[0].health = { status: 'Degraded' };
    const { causes, resources, warnings } = await (await reading(test, apps)).look();
    expect(causes).toMatchObject([{ name: 'web-1-0', reason: 'InvalidImageName' }]);
    expect(resources[0].children).toMatchObject([
      { name: 'staging', status: 'Degraded' },
      { name: 'local', status: 'Healthy', message: expect.stringContaining('unverified'), children: [] },
    ]);
    expect(warnings).toEqual([expect.stringMatching(/^Check local separately/)]);
  });
});
