import { describe, test } from 'vitest';
import { startMcp } from '../support/mcp.ts';
import { verdict } from '../support/process.ts';

const SAVED = ['--from', 'examples/troubled-cluster.json'];

describe.concurrent('verdict mcp', () => {
  test('has four tools, all read-only', async (context) => {
    const { tools } = await startMcp(context, SAVED);
    context
      .expect(tools.map(({ name, annotations }) => [name, annotations.readOnlyHint]))
      .toEqual(['check', 'explain', 'wait', 'preflight'].map((name) => [name, true]));
  });

  test("answers check, with no argument, with the report's causes, in under 4,000 characters", async (context) => {
    const { text, data } = await (await startMcp(context, SAVED)).call('check');
    const report = JSON.parse((await verdict(['check', ...SAVED, '-o', 'json'])).stdout);
    const essence = ({ severity, name, reason, message, steps }) => ({ severity, name, reason, message, steps });
    context.expect([data.status, data.causes.map(essence)]).toEqual(['Degraded', report.causes.map(essence)]);
    context
      .expect(text)
      .toMatch(/^Degraded\. 8 objects.*\n<cluster-data>\n.*did you mean standard\?.*<\/cluster-data>$/s);
    context.expect(Math.max(text.length, JSON.stringify(data).length)).toBeLessThan(4000);
  });

  test('explains one object', async (context) => {
    const { call } = await startMcp(context, SAVED);
    const [checkout, db] = await Promise.all(
      ['deploy/checkout', 'sts/db'].map((target) => call('explain', { target })),
    );
    context.expect(checkout.data.chain[2]).toMatch(/^ {4}Pod\/checkout-\S+ Degraded/);
    context.expect(checkout.data.log).toContain('fatal: PAYMENT_URL is not set');
    context.expect(checkout.data.log[0]).toMatch(/^From Pod\/checkout-\S+, container \S+:$/);
    context.expect(db.data.events.join()).toContain('ProvisioningFailed');
  });

  test('says what is wrong with a call, and goes on', async (context) => {
    const { call } = await startMcp(context, [...SAVED, '-n', 'shop']);
    for (const [tool, input, message] of [
      ['check', { namespace: 'billing' }, 'not given the namespace billing. Its namespaces: shop'],
      ['check', { context: 'production' }, 'not given the context production'],
      ['check', { targets: ['deploy/wep'] }, 'did you mean web?'],
      ['check', { target: 'deploy/web' }, 'target'],
      ['explain', { target: 'pods' }, 'one object'],
      ['wait', {}, 'wait needs a cluster'],
      ['preflight', { source: 'examples' }, 'preflight needs a cluster'],
    ])
      context
        .expect(await call(tool, input))
        .toMatchObject({ isError: true, text: context.expect.stringContaining(message) });
    context.expect((await call('check', { targets: ['deploy/web'] })).data.status).toBe('Healthy');
  });

  test('exits 0, and in silence, when its input ends', async ({ expect }) => {
    expect(await verdict(['mcp', ...SAVED])).toMatchObject({ code: 0, stdout: '', stderr: '' });
  });

  test.for([
    [['--from', '-'], 'the agent talks on standard input'],
    [['--from', 'absent.json'], 'absent.json'],
    [['-n', 'a', '-A'], 'not both'],
    [['-n', ''], 'is empty'],
  ])('does not start with %j', async ([args, message], { expect }) => {
    expect(await verdict(['mcp', ...args])).toMatchObject({
      code: 2,
      stdout: '',
      stderr: expect.stringContaining(message),
    });
  });
});
