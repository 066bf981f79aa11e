import { copyFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'vitest';
import { argocdCm, says, widget } from './scripts/samples.ts';
import { hasCluster, tool } from './support/cluster.ts';
import { broken, definition, discard, exited, provider, site, workload } from './support/deploying.ts';
import { startMcp } from './support/mcp.ts';
import { ROOT, scratch, start, verdict } from './support/process.ts';
import { serve } from './support/serving.ts';

const { VERDICT_TEST_BINARY: BUILT } = process.env;
const EXAMPLE = join(ROOT, 'examples/troubled-cluster.json');

// A copy far from the project, so that it can find no file of the build.
const home = scratch({
  'widget.json': JSON.stringify(widget({ status: { state: 'Fine' } })),
  'lua.json': JSON.stringify(argocdCm({ 'resource.customizations.health.example.io_Widget': says('Degraded') })),
  'cel.yaml': "healthCheckExprs: [{ apiVersion: example.io/v1, kind: Widget, current: status.state.matches('^F') }]",
});
const binary = join(home, 'verdict');
if (BUILT) copyFileSync(BUILT, binary);

const startBinary = (args, { env = {} } = {}) => start(binary, args, { cwd: home, env: { PATH: '', ...env } });
const runBinary = (args, env = {}) => startBinary(args, { env }).done;

describe.skipIf(!BUILT).concurrent('the executable, with an empty PATH,', () => {
  test.for([['--version'], ['--help'], ['check', '--from', EXAMPLE], ['check', '--nonsense']])(
    'answers %s as the package does',
    async (args, { expect }) => expect(await runBinary(args)).toEqual(await verdict(args)),
  );

  test.for([
    ['lua.json', { rule: 'lua:example.io/Widget', status: 'Degraded' }],
    ['cel.yaml', { rule: 'cel:example.io/Widget', status: 'Healthy' }],
  ])('runs the rules in %s', async ([rules, expected], { expect }) => {
    const { stdout, stderr } = await runBinary(['check', '--from', 'widget.json', '--rules', rules, '-o', 'json']);
    expect(stderr).toBe('');
    expect(JSON.parse(stdout).resources).toMatchObject([expected]);
  });

  test('serves the page and the metrics', async (context) => {
    const { text } = await serve(context, ['--from', EXAMPLE], { start: startBinary });
    const [, script] = /<script[^>]* src="([^"]+)"/.exec(await text(''));
    context.expect((await text(script.replace(/^\.?\//, ''))).length).toBeGreaterThan(10_000);
    context.expect(await text('metrics')).toContain('checkout');
  });

  test('answers an agent', async (context) => {
    const { call } = await startMcp(context, ['--from', EXAMPLE], { program: [binary], env: { PATH: '' } });
    context.expect((await call('check')).data.status).toBe('Degraded');
  });

  test.skipIf(!hasCluster)('deploys, waits, and names the cause of a failure', async ({ expect }) => {
    const { write, folder, create, kubeconfig, namespace } = await site('binary');
    const onCluster = (...args) => runBinary([...args, '-n', namespace], { KUBECONFIG: kubeconfig });
    write([workload('Deployment', 'web')]);
    exited(await onCluster('apply', folder, '--settle', '0'));
    exited(await onCluster('wait', 'deploy/web', '--settle', '0'));
    await create(broken('api'));
    expect(exited(await onCluster('wait', 'deploy/api'), 1)).toContain('NOT/an::image');
  });

  // Only a post-renderer gets such a chart past Helm's checks, and here there is no Node to run it.
  test.skipIf(!hasCluster).for([3, 4])('renders a CRD and its resource with Helm %i', async (major, context) => {
    const { writeChart, folder, kubeconfig, namespace } = await site('binary');
    const group = `${namespace}.example`;
    context.onTestFinished(() => discard(`crd/providers.${group}`));
    writeChart([definition(group), provider(group)]);
    const bin = scratch();
    symlinkSync(tool(`helm${major}`), join(bin, 'helm'));
    const result = await runBinary(['diff', folder, '-n', namespace], { KUBECONFIG: kubeconfig, PATH: bin });
    context.expect(exited(result, 1)).toContain('kind: Provider');
  });
});
