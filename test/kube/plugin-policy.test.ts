import { basename, dirname, join } from 'node:path';
import { describe, it } from 'vitest';
import { connect } from '../../src/kube/client.ts';
import { scratch } from '../support/process.ts';
import { plugin, startMockApi } from './mock-api.ts';

const NODE = process.execPath;
const kuberc = (policy, ...allowed) =>
  [
    'apiVersion: kubectl.config.k8s.io/v1beta1',
    'kind: Preference',
    `credentialPluginPolicy: ${policy}`,
    `credentialPluginAllowlist: ${JSON.stringify(allowed)}`,
  ].join('\n');

/** `ran`, or why not. */
async function outcome(test, text, { env, exec } = {}) {
  const api = await startMockApi(test);
  const kubeconfig = api.configFile({ user: plugin('{token:"p"}', exec) });
  const HOME = scratch({ '.kube/kuberc': text });
  try {
    const client = await connect({ kubeconfig, env: { HOME, PATH: dirname(NODE), ...env } });
    test.onTestFinished(client.close);
    await client.request({ path: '/version' });
    return api.seen[0].authorization === 'Bearer p' ? 'ran' : 'was passed over';
  } catch (error) {
    return error.message;
  }
}

describe.concurrent('a credential plugin under a kuberc file', () => {
  it.for([
    ['AllowAll', kuberc('AllowAll'), /^ran$/],
    ['DenyAll', kuberc('DenyAll'), /may not run.*DenyAll/],
    ['DenyAll as PowerShell saves it', Buffer.from(`\ufeff${kuberc('DenyAll')}\r\n`, 'utf16le'), /DenyAll/],
    ['its path in the list', kuberc('Allowlist', { command: NODE }), /^ran$/],
    ['its name in the older field', kuberc('Allowlist', { name: basename(NODE) }), /^ran$/],
    ['another program of its name', kuberc('Allowlist', { command: `/opt/${basename(NODE)}` }), /add .* to credential/],
    ['a misspelt kind', kuberc('DenyAll').replace('Preference', 'preferences'), /DenyAll/],
    ['a misspelt policy', kuberc('Denyall'), /must be AllowAll, DenyAll/],
    ['a list with no policy', kuberc('""', { command: 'aws' }), /must be AllowAll, DenyAll/],
    ['broken aliases and no policy', 'aliases: [', /^ran$/],
  ])('with %s', async ([, text, wanted], test) => {
    test.expect(await outcome(test, text)).toMatch(wanted);
  });

  it('follows KUBERC', async (test) => {
    test.expect(await outcome(test, kuberc('DenyAll'), { env: { KUBERC: 'off' } })).toBe('ran');
    test.expect(await outcome(test, '', { env: { KUBERC: join(scratch(), 'none') } })).toMatch(/no such file/);
  });

  it("is the allowed program, whatever the kubeconfig's own PATH says", async (test) => {
    const exec = { command: basename(NODE), env: [{ name: 'PATH', value: scratch() }] };
    test.expect(await outcome(test, kuberc('Allowlist', { command: NODE }), { exec })).toBe('ran');
  });
});
