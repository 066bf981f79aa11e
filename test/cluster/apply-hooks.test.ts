import { describe, it } from 'vitest';
import { base64, makeCertificate } from '../support/certificate.ts';
import { hasCluster, NODE_PREFIX, scenario, uniqueName } from '../support/cluster.ts';
import {
  asText,
  broken,
  configMap,
  definition,
  discard,
  exited,
  KEEP,
  manifest,
  provider,
  site,
  UNTIL_OPEN,
  wave,
} from '../support/deploying.ts';

const argoHook = (phase, policy = undefined) => ({
  'argocd.argoproj.io/hook': phase,
  'argocd.argoproj.io/hook-delete-policy': policy,
});

/** Shaped like cluster-api-operator's: a CRD, an operator whose webhook listens late, and its resource as a hook. */
async function operatorChart(onTestFinished, { withProvider = true, listensAfter = 15_000 } = {}) {
  const here = await site('operator');
  const { namespace } = here;
  const group = `${namespace}.example`;
  const { cert, key } = await makeCertificate('operator', `operator-webhook.${namespace}.svc`);
  const hook = (weight) => ({ 'helm.sh/hook': 'post-install,post-upgrade', 'helm.sh/hook-weight': weight });
  const operator = scenario('webhook-late')
    .replaceAll('lab.example', group)
    .replaceAll('__NS__', namespace)
    .replace('15000', String(listensAfter))
    .replace('__NODE_PREFIX__', NODE_PREFIX)
    .replace('__CA__', base64(cert));
  const rest = [
    definition(group),
    manifest('v1', 'Secret', 'operator-tls', { stringData: { 'tls.crt': cert, 'tls.key': key } }),
    manifest('v1', 'Namespace', `${namespace}-system`, { annotations: hook('1') }),
    ...(withProvider ? [provider(group, hook('2'))] : []),
  ];
  here.writeChart(`${operator}\n${asText(rest)}`);
  onTestFinished(() =>
    discard(`validatingwebhookconfiguration/operator-${namespace}`, `crd/providers.${group}`, `ns/${namespace}-system`),
  );
  return { ...here, group };
}

describe.skipIf(!hasCluster).concurrent('an operator with its first resource', () => {
  it('fails under helm install --wait', async ({ expect, onTestFinished }) => {
    // Later than usual, so that a loaded machine cannot do Helm's waiting for it.
    const { helm, folder } = await operatorChart(onTestFinished, { listensAfter: 200_000 });
    expect(exited(await helm(4, ['install', 'app', folder, '--wait']), 1)).toContain('failed calling webhook');
  });

  it('is not done until its webhook serves, even with nothing to send it', async ({ expect, onTestFinished }) => {
    const { apply, kubectl } = await operatorChart(onTestFinished, { withProvider: false });
    exited(await apply(null));
    expect(await kubectl(['logs', 'deploy/operator'])).toContain('listening');
  });

  it('succeeds here, and its Namespace hook survives an upgrade', async ({ expect, onTestFinished }) => {
    const { apply, find, group, namespace, write } = await operatorChart(onTestFinished);
    exited(await apply(null));
    expect(await find(`providers.${group}/core`)).toBeDefined();
    const { uid } = (await find(`ns/${namespace}-system`)).metadata;
    write([configMap('more')], 'templates/more.yaml');
    exited(await apply(null, '--delete-namespaces'));
    expect(await find(`ns/${namespace}-system`)).toMatchObject({ metadata: { uid }, status: { phase: 'Active' } });
  });
});

describe.skipIf(!hasCluster).concurrent('gates', () => {
  it('holds a wave until the one before works, with a Service ahead of its pods', async ({ expect }) => {
    const { write, startApply, held, open, find } = await site();
    const service = manifest('v1', 'Service', 'web', { spec: { selector: { app: 'web' }, ports: [{ port: 80 }] } });
    const web = held('web', wave(1));
    web.spec.template.spec.containers[0].command = ['httpd', '-f', '-p', '80'];
    write([service, web, configMap('after', undefined, wave(2))]);
    const { output, done } = startApply(['-o', 'json']);
    await expect.poll(() => output.stderr).toContain('waiting: Deployment/web');
    expect(await find('cm/after')).toBeUndefined();
    open();
    const result = await done;
    expect(exited(result)).toMatch(/✓ Sync\/wave 0: created Service\/web.*✓ Sync\/wave 1.*✓ Sync\/wave 2/s);
    const waits = /wave 1.*✓ Sync\/wave 1/s.exec(result.stderr)[0].match(/waiting: .*/g);
    expect(waits).toEqual([...new Set(waits)]);
    expect(result.stderr).not.toMatch(/✓ Sync\/wave 1.*waiting: Deployment/s);
    expect(JSON.parse(result.stdout).resources.map(({ name, status }) => `${name} ${status}`)).toEqual([
      'web Healthy',
      'web Healthy',
      'after Healthy',
    ]);
  });

  it('gates the last step, stops with the cause, and runs the failure hook', async ({ expect }) => {
    const { apply, job, runs, history } = await site();
    const said = exited(
      await apply([broken('web'), job('alarm', argoHook('SyncFail')), job('smoke', argoHook('PostSync'))]),
      1,
    );
    expect(said).toMatch(/Cause +Pod\/web-.*Fix +.*the source of release app/s);
    expect(runs()).toEqual(['alarm']);
    expect(await history()).toMatchObject([
      { status: 'failed', message: expect.stringContaining('Deployment/web is Degraded') },
    ]);
  });

  it('passes a step of objects with no status, with a warning', async ({ expect, onTestFinished }) => {
    const { apply, namespace } = await site();
    const group = `${namespace}.example`;
    onTestFinished(() => discard(`crd/providers.${group}`));
    const objects = [definition(group), manifest(`${group}/v1`, 'Provider', 'core')];
    expect(exited(await apply(objects, '--grace', '1s'))).toContain('without a status works: Provider/core');
    exited(await apply(null, '--grace', '1s', '--strict'), 3);
  });

  it('exits 3 on a timeout, and says what it waited for', async ({ expect }) => {
    const { apply, held } = await site();
    expect(exited(await apply([held('web')], '--timeout', '30s'), 3)).toMatch(
      /Timed out after 30s in step .*Deployment\/web is Progressing/,
    );
  });

  it('sees the end of a Job that deletes itself at once, and does not run it again', async ({ expect }) => {
    const { apply, job, runs, find } = await site();
    exited(await apply([configMap('one'), job('once', wave(1), 'true', { ttlSecondsAfterFinished: 0 })]));
    await expect.poll(() => find('job/once')).toBeUndefined();
    exited(await apply(null));
    expect(runs()).toEqual(['once']);
  });
});

describe.skipIf(!hasCluster).concurrent('hooks', () => {
  it('shows the log of a hook while it runs, without Secret values', async ({ expect }) => {
    const { write, startApply, job, open, find } = await site();
    const secret = manifest('v1', 'Secret', 'db', { stringData: { password: 'correct-horse' } });
    write([
      secret,
      job('migrate', argoHook('PreSync', 'HookSucceeded'), `echo using correct-horse; ${UNTIL_OPEN}; echo finished`),
    ]);
    const { output, done } = startApply();
    await expect.poll(() => output.stderr).toContain('migrate | using ***');
    expect(await find('secret/db')).toBeUndefined();
    open();
    expect(exited(await done)).toContain('migrate | finished');
    expect(await find('job/migrate')).toBeUndefined();
  });

  it('tells install, upgrade, rollback and delete apart, and reruns none for an unchanged source', async ({
    expect,
  }) => {
    const { writeChart, apply, job, runs, verdict, withHelm, find, kubectl } = await site();
    const hooks = ['pre-install', 'post-upgrade', 'pre-rollback', 'pre-delete', 'post-delete'].map((event) =>
      job(event, { 'helm.sh/hook': event }),
    );
    const chart = (value) =>
      writeChart([
        ...hooks,
        configMap('one', { value, random: '{{ randAlphaNum 12 }}', revision: '{{ .Release.Revision }}' }),
      ]);
    const versions = () => kubectl(['get', 'cm,secret,job', '-o', 'jsonpath={.items[*].metadata.resourceVersion}']);
    chart('a');
    exited(await apply(null));
    // The gate passes at SuccessCriteriaMet, and the Job's controller writes once more after that.
    await kubectl(['wait', '--for=condition=Complete', 'job/pre-install', '--timeout=120s']);
    const before = await versions();
    expect(exited(await apply(null))).toContain('unchanged source');
    expect(await versions()).toBe(before);
    const first = (await find('cm/one')).data;
    chart('b');
    exited(await apply(null));
    expect((await find('cm/one')).data.revision).toBe('2');
    exited(await verdict(['rollback', 'app'], { env: withHelm(4) }));
    expect((await find('cm/one')).data).toEqual(first);
    exited(await verdict(['delete', 'app']));
    expect(runs()).toEqual(['pre-install', 'post-upgrade', 'pre-rollback', 'pre-delete', 'post-delete']);
  });

  it('follows what a chart looks up, but not what it draws at random', async ({ expect }) => {
    const { writeChart, apply, create, find, history } = await site();
    writeChart(`apiVersion: v1
kind: ConfigMap
metadata: {name: copy}
data:
  seen: {{ dig "data" "a" "" (lookup "v1" "ConfigMap" .Release.Namespace "outside") | quote }}
  random: {{ randAlphaNum 12 | quote }}
`);
    exited(await apply(null));
    exited(await apply(null));
    expect(await history()).toHaveLength(1);
    await create(configMap('outside', { a: 'there' }));
    exited(await apply(null));
    expect((await find('cm/copy')).data.seen).toBe('there');
  });

  it('tries again only the hook that failed, with the objects that it needs', async ({ expect }) => {
    const { apply, job, runs, open, names } = await site();
    const name = uniqueName('first');
    const generated = {
      ...job(name, argoHook('PreSync', 'HookSucceeded')),
      metadata: { generateName: 'first-', annotations: argoHook('PreSync', 'HookSucceeded') },
    };
    const policy = argoHook('PostSync', 'HookSucceeded,HookFailed');
    const flaky = job('flaky', policy, 'test -e /shared/open');
    flaky.spec.template.spec.containers[0].envFrom = [{ configMapRef: { name: 'support' } }];
    const objects = [
      generated,
      configMap('one'),
      flaky,
      configMap('support', undefined, policy),
      configMap('kept', undefined, { ...policy, ...KEEP }),
    ];
    expect(exited(await apply(objects), 1)).toContain('Job/flaky is Degraded');
    expect(await names('configmaps')).toEqual(['configmap/kept', 'configmap/one']);
    open();
    exited(await apply(null));
    expect(runs()).toEqual([name, 'flaky', 'flaky']);
    expect(await names('configmaps,jobs')).toEqual(['configmap/kept', 'configmap/one']);
  });

  it('waits for a hook that is suspended until it has run', async ({ expect }) => {
    const { write, startApply, job, runs, kubectl, find } = await site();
    write([job('queued', argoHook('PreSync'), 'true', { suspend: true }), configMap('one')]);
    const { done } = startApply();
    await kubectl(['wait', '--for=create', 'job/queued', '--timeout=120s']);
    await kubectl(['wait', '--for=condition=Suspended', 'job/queued', '--timeout=120s']);
    await kubectl(['patch', 'job/queued', '-p', '{"spec":{"suspend":false}}']);
    exited(await done);
    expect(runs()).toEqual(['queued']);
    const [made, ran] = (await find('cm/one', 'job/queued')).items;
    // Its completionTime may be set only after the gate has passed.
    const success = ran.status.conditions.find(({ type }) => type === 'SuccessCriteriaMet' || type === 'Complete');
    expect(made.metadata.creationTimestamp >= success.lastTransitionTime).toBe(true);
  });

  it('says so when a hook cannot run again, as it is marked to keep', async ({ expect }) => {
    const { apply, job, runs } = await site();
    const kept = job('kept', { ...argoHook('PreSync'), ...KEEP });
    exited(await apply([kept, configMap('one')]));
    expect(exited(await apply([kept, configMap('two')]))).toContain('The hook Job/kept does not run again');
    expect(runs()).toEqual(['kept']);
  });

  it('leaves an object in place that a hook of its name stood in for', async ({ expect }) => {
    const { apply, find } = await site();
    const early = { 'helm.sh/hook': 'pre-install', 'helm.sh/hook-delete-policy': 'hook-succeeded' };
    exited(await apply([configMap('settings', { for: 'hook' }, early), configMap('settings', { for: 'good' })]));
    expect((await find('cm/settings'))?.data).toEqual({ for: 'good' });
  });

  it("deletes a Helm hook by its own outcome, and an Argo CD hook by the plan's", async ({ expect }) => {
    const { apply, job, names } = await site();
    const helmHook = (policy) => ({ 'helm.sh/hook': 'pre-install', 'helm.sh/hook-delete-policy': policy });
    const objects = [
      configMap('lasting', undefined, helmHook('hook-failed')),
      configMap('passing', undefined, helmHook('Hook-Succeeded')),
      configMap('argo', undefined, argoHook('PreSync', 'HookFailed')),
      job('failing', { ...helmHook('hook-failed'), ...wave(1) }, 'false'),
    ];
    exited(await apply(objects), 1);
    expect(await names('configmaps,jobs')).toEqual(['configmap/lasting']);
  });

  it("does not delete someone's object to make way for a hook", async ({ expect }) => {
    const { apply, create, find } = await site();
    await create(configMap('mine', { precious: 'yes' }));
    expect(exited(await apply([configMap('mine', undefined, argoHook('PreSync'))]), 1)).toContain(
      'exists and is not a hook',
    );
    expect((await find('cm/mine')).data).toEqual({ precious: 'yes' });
  });
});
