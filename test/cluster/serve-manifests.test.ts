import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import yaml from 'js-yaml';
import { expect, it, onTestFinished } from 'vitest';
import { cluster, hasCluster, IMAGE, NODE_PREFIX, tool } from '../support/cluster.ts';
import { ROOT, run, scratch } from '../support/process.ts';

const TOKEN = '0123456789abcdef0123';

/** The test cluster has no registry, so the host's Node and the built command stand in for the image. */
function withoutImage({
  spec: {
    template: { spec },
  },
}) {
  const app = scratch();
  cpSync(join(ROOT, 'dist'), join(app, 'dist'), { recursive: true });
  const mounts = {
    '/host': NODE_PREFIX,
    '/lib': '/usr/lib',
    '/lib64': '/usr/lib64',
    '/app/dist': join(app, 'dist'),
  };
  const [container] = spec.containers;
  Object.assign(container, { image: IMAGE, command: ['/host/bin/node', '/app/dist/verdict.js'] });
  for (const [index, [mountPath, path]] of Object.entries(mounts).entries()) {
    spec.volumes.push({ name: `host-${index}`, hostPath: { path } });
    container.volumeMounts.push({ name: `host-${index}`, mountPath, readOnly: true });
  }
}

it.skipIf(!hasCluster)(
  'the shipped manifests pass the restricted policy, and serve with their own read-only role',
  async () => {
    const { namespace, kubectl, apply, kubeconfig } = await cluster.newNamespace('serve');
    const text = readFileSync(join(ROOT, 'deploy/serve.yaml'), 'utf8');
    const items = yaml.loadAll(
      text.replaceAll('namespace: verdict', `namespace: ${namespace}`).replaceAll('verdict-serve', namespace),
    );
    const deployment = items.find(({ kind }) => kind === 'Deployment');
    await kubectl(['label', 'namespace', namespace, 'pod-security.kubernetes.io/warn=restricted']);
    await kubectl(['create', '--dry-run=server', '--warnings-as-errors', '-f', '-'], {
      input: JSON.stringify(deployment),
    });

    withoutImage(deployment);
    onTestFinished(() =>
      cluster.kubectl(['delete', '--ignore-not-found', 'clusterrole,clusterrolebinding', namespace]),
    );
    await kubectl(['create', 'secret', 'generic', namespace, `--from-literal=token=${TOKEN}`]);
    await apply({ apiVersion: 'v1', kind: 'List', items });
    await kubectl(['rollout', 'status', `deploy/${namespace}`, '--timeout=200s']);

    const address = `http://127.0.0.1:8080/api/v1/report?namespace=${namespace}&kind=deploy`;
    const report = async () =>
      JSON.parse(
        await kubectl([
          'exec',
          `deploy/${namespace}`,
          '--',
          'wget',
          '-qO-',
          '--header',
          `Authorization: Bearer ${TOKEN}`,
          address,
        ]),
      );
    await expect
      .poll(report)
      .toMatchObject({ resources: [{ name: namespace, status: 'Healthy' }], sources: [{ state: 'live' }] });
    expect((await report()).warnings.join()).not.toMatch(/\b(Pod|Node|Service|Event|Deployment|StorageClass|Role)\b/);
    // The Service gets its endpoint some time after the pod is Ready.
    await expect
      .poll(() => kubectl(['get', '--raw', `/api/v1/namespaces/${namespace}/services/${namespace}:http/proxy/readyz`]))
      .toBe('ok\n');

    const as = ['--kubeconfig', kubeconfig, '--as', `system:serviceaccount:${namespace}:${namespace}`];
    const mayDo = async (what) =>
      (await run(tool('kubectl'), [...as, 'auth', 'can-i', ...what.split(' ')])).stdout.trim();
    expect(
      await Promise.all(['list pods', 'list secrets', 'get pods --subresource=log', 'patch deployments'].map(mayDo)),
    ).toEqual(['yes', 'no', 'no', 'no']);
  },
);
