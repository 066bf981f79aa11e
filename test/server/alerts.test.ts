import { join } from 'node:path';
import { describe, it } from 'vitest';
import { hasAlertmanager, listenOnLoopback, startAlertmanager } from '../support/alertmanager.ts';
import { crashLooping } from '../support/objects.ts';
import { scratch, verdict } from '../support/process.ts';
import { serve } from '../support/serving.ts';
import { behindIngress, job, MARKUP, saved } from './samples.ts';

const broken = () => saved(behindIngress('web', crashLooping()));

describe.skipIf(!hasAlertmanager).concurrent('a real Alertmanager', () => {
  it('merges what two replicas send into one notification, and gets it again after a restart', async (test) => {
    const { expect } = test;
    const { url, notified, firing, stop, run } = await startAlertmanager(test);
    const flags = ['--alert-label', 'cluster=eu', '--external-url', 'https://ops.example/verdict'];
    const replicas = await Promise.all(
      [url, `${url}/api/v2/alerts`].map((to) => serve(test, [...broken(), ...flags, '--alertmanager', to])),
    );
    for (const { text } of replicas) await expect.poll(() => text('metrics')).toContain('verdict_alerts_firing 1');
    await expect.poll(() => notified).toHaveLength(1);
    const subject = { namespace: 'shop', kind: 'Deployment.apps', name: 'web' };
    expect(notified[0].labels).toEqual({
      alertname: 'VerdictRootCause',
      severity: 'warning',
      cluster: 'eu',
      ...subject,
    });
    expect(notified[0].annotations.description).toMatch(/keeps crashing.*Blocks: .*Ingress\/web.*Fix: .*kubectl logs/s);
    expect(notified[0].generatorURL).toBe('https://ops.example/verdict/?object=Deployment.apps%2Fshop%2Fweb');

    await stop();
    await run();
    await expect.poll(firing).toMatchObject([{ labels: subject }]);
  });

  it('takes more alerts than one request holds, whatever their text', async (test) => {
    const { url, firing } = await startAlertmanager(test);
    const jobs = Array.from({ length: 230 }, (_, index) =>
      job(`job-${index}`, { message: `${MARKUP} \ud800 {{ . }}` }),
    );
    await serve(test, [...saved(jobs), '--alertmanager', url]);
    await test.expect.poll(async () => (await firing()).length).toBe(230);
  });

  it('keeps the alerts of a cluster that is out of sight when the server starts', async (test) => {
    const { expect } = test;
    const { url, firing } = await startAlertmanager(test);
    const endsAt = new Date(Date.now() + 120_000).toISOString();
    const left = ['prod', 'other'].map((context) => ({
      labels: { alertname: 'VerdictRootCause', severity: 'warning', context, name: 'web' },
      endsAt,
    }));
    const headers = { 'content-type': 'application/json' };
    await fetch(`${url}/api/v2/alerts`, { method: 'POST', headers, body: JSON.stringify(left) });
    const server = await listenOnLoopback(test, (_, response) => response.writeHead(503).end());
    const config = {
      clusters: [{ name: 'prod', cluster: { server } }],
      contexts: [{ name: 'prod', context: { cluster: 'prod' } }],
      'current-context': 'prod',
    };
    const kubeconfig = join(scratch({ config: JSON.stringify(config) }), 'config');
    await serve(test, ['--kubeconfig', kubeconfig, '-A', '--alertmanager', url]);
    const renewed = async () => (await firing()).filter((alert) => alert.endsAt > endsAt);
    await expect.poll(renewed).toMatchObject([{ labels: { context: 'prod' } }]);
  });

  it('is not held up by one that hangs, which gets one request at a time', async (test) => {
    const { expect } = test;
    const { url, notified } = await startAlertmanager(test);
    const open = { now: 0, most: 0 };
    const hanging = await listenOnLoopback(test, (request) => {
      open.most = Math.max(open.most, ++open.now);
      request.socket.on('close', () => open.now--);
    });
    const { output, json, text, child, done } = await serve(test, [
      ...broken(),
      ...['--alertmanager', hanging, '--alertmanager', url],
    ]);
    await expect.poll(() => notified).toHaveLength(1);
    expect((await json('report')).status).toBe('Degraded');
    await expect.poll(() => output.stderr).toContain(`Alertmanager at ${hanging}: no answer in 10s`);
    expect(await text('metrics')).toContain(`verdict_alertmanager_up{alertmanager="${hanging}"} 0`);
    expect(await text('metrics')).toContain(`verdict_alertmanager_up{alertmanager="${url}"} 1`);
    expect(open.most).toBe(1);
    child.kill('SIGTERM');
    expect((await done).code).toBe(0);
  });
});

describe.concurrent('--alertmanager', () => {
  it.for([
    ['me:p%40ss@', {}, `Basic ${btoa('me:p@ss')}`],
    ['', { VERDICT_ALERTMANAGER_TOKEN: 'p%40ss\n' }, 'Bearer p%40ss'],
  ])(
    'logs in with %j and %j, takes a redirect for a failure, and prints no login',
    async ([login, env, sent], test) => {
      const { expect } = test;
      const requests = [];
      const address = await listenOnLoopback(test, ({ method, url, headers }, response) => {
        requests.push([method, url, headers.authorization]);
        response.writeHead(requests.length < 3 ? 302 : 200, { location: '/sign-in' }).end();
      });
      const args = [...broken(), '--alertmanager', `${address.replace('//', `//${login}`)}/am/`];
      const { output, text } = await serve(test, args, { env });
      await expect.poll(() => output.stderr).toContain('again\nwarning: Alerts reach');
      expect(output.stderr.match(/it answered 302/g)).toHaveLength(1);
      expect(requests.slice(0, 3)).toEqual(Array(3).fill(['POST', '/am/api/v2/alerts', sent]));
      expect(output.stderr + (await text('metrics'))).not.toMatch(/p%40ss|p@ss/);
    },
  );

  it.for([
    [['--alertmanager', 'me:hunter2@localhost:9093'], 'needs an http or https URL'],
    [['--external-url', '/verdict'], 'needs an http or https URL'],
    [['--alert-label', 'a=b'], 'needs --alertmanager'],
    [['--alertmanager', 'URL', '--alert-label', 'a-b=c'], 'give NAME=VALUE'],
    [['--alertmanager', 'URL', '--alert-label', 'name=c'], 'sets name itself'],
  ])('refuses %j', async ([args, words], test) => {
    const url = await listenOnLoopback(test, (_, response) => response.end());
    const { code, stderr } = await verdict(['serve', ...saved(), ...args.map((arg) => arg.replace('URL', url))]);
    test.expect([code, stderr]).toEqual([2, test.expect.stringContaining(words)]);
    test.expect(stderr).not.toContain('hunter2');
  });
});
