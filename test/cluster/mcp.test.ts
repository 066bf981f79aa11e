import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, it, vi } from 'vitest';
import { parseYaml } from '../../src/syntax/yaml.ts';
import { cluster, hasCluster } from '../support/cluster.ts';
import { configMap, site, workload } from '../support/deploying.ts';
import { startFaultProxy } from '../support/fault-proxy.ts';
import { startMcp } from '../support/mcp.ts';
import { scratch } from '../support/process.ts';
import { job, until } from './wait/objects.ts';

async function agentIn(context, ...more) {
  const [here, proxy] = await Promise.all([site('mcp'), startFaultProxy(cluster.kubeconfig)]);
  context.onTestFinished(() => proxy.close());
  const mcp = await startMcp(context, ['--kubeconfig', proxy.kubeconfig, '-n', here.namespace, ...more]);
  return { ...here, ...mcp, proxy };
}

describe.skipIf(!hasCluster).concurrent('verdict mcp', () => {
  it('names a cause from a real log, redacted, and only reads', async (context) => {
    const { expect } = context;
    const { create, call, proxy } = await agentIn(context);
    await create(
      job('migrate', 'echo "fatal: no schema at postgres://app:$(echo KAEL1 | rev)@localhost/shop"; exit 1'),
    );
    expect((await call('wait', { targets: ['job/migrate'], timeoutSeconds: 180 })).data.outcome).toBe('failed');
    for (const [tool, input] of [['check'], ['explain', { target: 'job/migrate' }]]) {
      // A busy kubelet may not give the log in time.
      const withLog = async () => call(tool, input).then((answer) => answer.text.includes('no schema') && answer);
      const { text, data } = await vi.waitUntil(withLog, { timeout: 120_000, interval: 1000 });
      expect(data).toMatchObject({ status: 'Degraded', causes: [{ kind: 'Pod', blocks: ['Job/migrate'] }] });
      expect(text).toContain('postgres://app:***@localhost/shop');
      expect(text + JSON.stringify(data)).not.toContain('LEAK');
    }
    expect(proxy.requests.filter(({ method }) => method !== 'GET')).toEqual([]);
  });

  it('reports the progress of a wait, and ends its watches when it is cancelled', async (context) => {
    const { expect } = context;
    const { create, call, proxy } = await agentIn(context);
    const heard = [];
    const waitFor = (name, signal = undefined) =>
      call('wait', { targets: [`cm/${name}`], timeoutSeconds: 180 }, { signal, onprogress: (one) => heard.push(one) });
    const hasBegun = () => until(() => heard.some(({ message }) => message.includes('Missing')));

    const cancel = new AbortController();
    const cancelled = waitFor('never', cancel.signal);
    await hasBegun();
    await until(() => proxy.openWatches() > 0);
    cancel.abort();
    await expect(cancelled).rejects.toThrow();
    await until(() => proxy.openWatches() === 0);

    heard.length = 0;
    const waiting = waitFor('late');
    await hasBegun();
    await create(configMap('late'));
    expect((await waiting).data).toMatchObject({ outcome: 'passed', status: 'Healthy' });
    expect(heard.map(({ progress }) => progress)).toEqual(heard.map((_, index) => index + 1));
  });

  it('judges all of its namespaces, and follows no link out of them', async (context) => {
    const { expect } = context;
    const [second, outside] = await Promise.all([site('mcp'), site('mcp')]);
    const { create, call, proxy, namespace } = await agentIn(context, '-n', second.namespace);
    const webhook = {
      apiVersion: 'admissionregistration.k8s.io/v1',
      kind: 'ValidatingWebhookConfiguration',
      metadata: { name: namespace },
      webhooks: [
        {
          name: 'unused.mcp.example',
          admissionReviewVersions: ['v1'],
          sideEffects: 'None',
          clientConfig: { service: { namespace: outside.namespace, name: 'hook' } },
        },
      ],
    };
    const target = `validatingwebhookconfiguration/${namespace}`;
    context.onTestFinished(() => cluster.kubectl(['delete', target]).then(() => {}));
    await Promise.all([create(configMap('one')), second.create(configMap('two')), create(webhook)]);

    expect((await call('check')).data.summary).toContain('2 objects: 2 Healthy');
    expect((await call('explain', { target: 'cm/one' })).text).toContain('Give a namespace');
    expect((await call('check', { namespace: outside.namespace })).isError).toBe(true);
    expect((await call('explain', { target, namespace })).data.warnings.join()).toContain(outside.namespace);
    expect(proxy.requests.filter(({ path }) => path.includes(outside.namespace))).toEqual([]);
  });

  it('checks a source before it is deployed, and stores nothing', async (context) => {
    const { expect } = context;
    const { write, folder, call, names } = await agentIn(context);
    write([configMap('fine')]);
    expect((await call('preflight', { source: folder })).data).toMatchObject({ status: 'Healthy', causes: [] });
    write([
      configMap('fine'),
      workload('Deployment', 'web', { container: { envFrom: [{ secretRef: { name: 'db' } }] } }),
    ]);
    expect((await call('preflight', { source: folder })).data).toMatchObject({
      status: 'Degraded',
      causes: [{ name: 'web', reason: 'SecretMissing' }],
    });
    expect(await names('cm,deploy,secret')).toEqual([]);
    for (const source of ['-', 'repo/chart'])
      expect((await call('preflight', { source })).text).toContain('no file or folder');
  });

  it('stays with its context when the current one changes', async (context) => {
    const [config] = parseYaml(readFileSync(cluster.kubeconfig, 'utf8'), 'kubeconfig');
    const { create, namespace } = await site('mcp');
    await create(configMap('one'));
    const path = join(scratch({ config: JSON.stringify(config) }), 'config');
    const { call } = await startMcp(context, ['--kubeconfig', path, '-n', namespace]);
    writeFileSync(path, JSON.stringify({ ...config, 'current-context': 'elsewhere' }));
    context.expect((await call('check')).data.status).toBe('Healthy');
  });
});
