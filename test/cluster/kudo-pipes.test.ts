import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test, vi } from 'vitest';
import { pipePod, pipeTask, writePackage } from '../sources/kudo/packages.ts';
import { cluster, hasCluster, IMAGE } from '../support/cluster.ts';
import { ROOT, scratch } from '../support/process.ts';

const LONG = { timeout: 420_000 };
const applying = (path, ...more) => ['apply', path, '--pipe-image', IMAGE, ...more];
const podsIn = async (inside) => (await inside.get('pods')).items;
const piping = (pod, ...outputs) =>
  writePackage({ tasks: [pipeTask('gen', ...outputs)], templates: { 'gen.yaml': pod } });
const file = (name, kind = 'ConfigMap') => ({ file: `/out/${name}`, kind, key: name });
const result = (key) => `shopinstance.deploy.main.gen.gen.${key}`;

async function restrictedNamespace() {
  const inside = await cluster.newNamespace('kudo');
  await cluster.kubectl(['label', 'namespace', inside.namespace, 'pod-security.kubernetes.io/enforce=restricted']);
  return inside;
}

describe.skipIf(!hasCluster).concurrent('a KUDO pipe task', () => {
  test('writes the page of the example through an edit, a reinstall and an upgrade', LONG, async ({ expect }) => {
    const inside = await restrictedNamespace();
    const path = scratch();
    cpSync(join(ROOT, 'examples/web-page'), path, { recursive: true });
    const edit = (name, from, to) =>
      writeFileSync(join(path, name), readFileSync(join(path, name), 'utf8').replace(from, to));
    const served = async (args) => {
      const { code, stdout, stderr } = await inside.verdict(args);
      expect(code, stdout + stderr).toBe(0);
      const pods = await podsIn(inside);
      expect(pods.filter(({ metadata }) => metadata.name.endsWith('pipepod'))).toEqual([]);
      const { name } = pods.find(({ metadata }) => !metadata.deletionTimestamp).metadata;
      return {
        name,
        stdout,
        page: await inside.kubectl(['exec', name, '--', 'wget', '-qO-', 'http://127.0.0.1:8080']),
      };
    };
    const install = applying(path, '-p', `IMAGE=${IMAGE}`);

    const first = await served([...install, '-p', 'TITLE=Fish & "chips"']);
    expect(first.page).toBe('<h1>Fish &amp; &#34;chips&#34;</h1><p>Written by version 0.1.0</p>\n');
    expect(await served(['apply', path])).toMatchObject({
      name: first.name,
      stdout: expect.stringMatching(/unchanged.*revision 1/),
    });

    edit('templates/pipe-pod.yaml', 'Written', 'Edited');
    expect(await inside.verdict(['diff', path])).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/pipepod: pipe task, would run[\s\S]*1 object differs/),
    });
    const edited = await served(['apply', path]);
    expect(edited.page).toBe(first.page.replace('Written', 'Edited'));
    expect(edited.name).not.toBe(first.name);

    expect((await inside.verdict(['delete', 'web-page-instance'])).code).toBe(0);
    expect(await inside.kubectl(['get', 'configmap,deployment,service', '-l', 'heritage=kudo', '-o', 'name'])).toBe('');
    edit('templates/pipe-pod.yaml', 'Edited', 'Reinstalled');
    expect((await served(install)).page).toBe('<h1>Hello</h1><p>Reinstalled by version 0.1.0</p>\n');

    edit('operator.yaml', '0.1.0', '0.2.0');
    expect((await served(['apply', path])).page).toBe('<h1>Hello</h1><p>Reinstalled by version 0.2.0</p>\n');
  });

  test('stores every byte, runs once across a kill, and again for a lost result', LONG, async ({ expect }) => {
    const inside = await cluster.newNamespace('kudo');
    const bytes = Buffer.from(Array.from({ length: 256 }, (_, byte) => byte));
    const script = `echo started; until [ -e /out/go ]; do sleep 0.2; done; umask 077; cd /out
      printf '${[...bytes].map((byte) => `\\${byte.toString(8).padStart(3, '0')}`).join('')}' > bytes
      dd if=/dev/urandom of=full bs=1024 count=1024; : > empty; printf '# note\\nA="é"\\nB=\\n' > env`;
    const env = (kind) => ({ envFile: '/out/env', kind, key: `env${kind}` });
    const pod = pipePod(script, { container: { securityContext: { runAsUser: 1000680000 } } });
    const args = applying(
      piping(pod, file('bytes'), file('full', 'Secret'), file('empty'), env('Secret'), env('ConfigMap')),
    );
    const started = async () => {
      const running = inside.startVerdict(args);
      await vi.waitFor(() => expect(running.output.stderr).toMatch(/pipepod.*started\n/), { timeout: 120_000 });
      return running;
    };
    const finish = async ({ done }) => {
      await inside.kubectl(['exec', result('pipepod'), '-c', 'write', '--', 'touch', '/out/go']).catch(() => {});
      const { code, stderr } = await done;
      expect(code, stderr).toBe(0);
    };

    const killed = await started();
    const { stdout: tree } = await inside.verdict(['check', 'release/shop-instance']);
    expect(tree).toMatch(/main\/gen {2}Progressing.*\n(.*\n)*.*pipepod {2}Progressing: Init container write/);
    killed.child.kill('SIGKILL');
    const { uid } = (await podsIn(inside))[0].metadata;
    // Or the next deploy would wait for it to expire.
    await inside.kubectl(['delete', 'lease', '--all']);
    const resumed = await started();
    expect((await podsIn(inside))[0].metadata.uid).toBe(uid);
    await finish(resumed);

    expect((await inside.get('configmap', result('bytes'))).binaryData).toEqual({ bytes: bytes.toString('base64') });
    expect((await inside.get('configmap', result('empty'))).binaryData).toEqual({ empty: '' });
    expect((await inside.get('configmap', result('envconfigmap'))).data).toEqual({ A: '"é"', B: '' });
    expect((await inside.get('secret', result('envsecret'))).data).toEqual({
      A: Buffer.from('"é"').toString('base64'),
      B: '',
    });
    expect(Buffer.from((await inside.get('secret', result('full'))).data.full, 'base64')).toHaveLength(2 ** 20);

    await inside.kubectl(['delete', 'configmap', result('bytes')]);
    await finish(await started());
    expect((await inside.get('configmap', result('bytes'))).binaryData.bytes).toBe(bytes.toString('base64'));
    expect(await podsIn(inside)).toEqual([]);
  });

  test('is tried before any write, and gives its helper a user where the pod names none', LONG, async ({ expect }) => {
    const inside = await restrictedNamespace();
    const refused = await inside.verdict(applying(piping(pipePod('true'), file('a'))));
    expect(refused.stderr).toMatch(/nothing was changed:\n.*pipepod.*violates PodSecurity/);

    // The test image has no user of its own, so this pod cannot start; the helper's user is what can be seen.
    const pod = pipePod('true', {
      securityContext: { runAsNonRoot: true, seccompProfile: { type: 'RuntimeDefault' } },
      container: { securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: ['ALL'] } } },
    });
    // Once the grace is over, the apply fails and removes the pod.
    const { child, done } = inside.startVerdict(applying(piping(pod, file('a')), '--grace=5m'));
    await inside.kubectl(['wait', '--for=create', `pod/${result('pipepod')}`, '--timeout=120s']);
    const [{ spec }] = await podsIn(inside);
    expect(spec.containers[0].securityContext.runAsUser).toBe(65534);
    child.kill('SIGINT');
    expect((await done).code).toBe(130);
    expect(await podsIn(inside)).toEqual([]);
  });

  test.for([
    ['fails', pipePod('echo no luck; exit 7'), [], 1, [/no luck/, /write.*exited with code 7/]],
    ['never ends', pipePod('echo at work; sleep 999'), ['--deadline', '40s'], 1, [/at work/, /Init container write/]],
    [
      'stays Pending',
      pipePod('true', { nodeSelector: { disk: 'none' } }),
      ['--deadline', '3s'],
      1,
      [/Step main\/gen failed.*node/],
    ],
    ['outlasts the timeout', pipePod('sleep 999'), ['--timeout', '40s'], 3, [/Timed out after 40s in step main\/gen/]],
    ['has a bad helper image', pipePod('true'), ['--pipe-image', 'NOT:A:NAME'], 1, [/--pipe-image IMAGE/]],
    ['writes no file', pipePod('touch /out/b'), [], 1, [/pipe file \/out\/a cannot be read.*No such file/]],
    [
      'writes too much',
      pipePod('touch /out/b; dd if=/dev/zero of=/out/a bs=1048577 count=1'),
      [],
      1,
      [/\/out\/a is larger than 1 MiB/],
    ],
  ])('whose pod %s says why, and leaves nothing', LONG, async ([, pod, flags, exit, patterns], { expect }) => {
    const inside = await cluster.newNamespace('kudo');
    const { code, stdout, stderr } = await inside.verdict(applying(piping(pod, file('b'), file('a')), ...flags));
    for (const pattern of patterns) expect(stdout + stderr).toMatch(pattern);
    expect(code).toBe(exit);
    expect(stdout).not.toContain('kubectl logs');
    expect(stderr).not.toMatch(/warning(?!.*No node could take)/);
    const [{ cause }] = JSON.parse(
      (await inside.verdict(['check', 'release/shop-instance', '-o', 'json'])).stdout,
    ).resources;
    expect(JSON.stringify(cause)).toMatch(/pipepod|pipe file/);
    expect(await inside.kubectl(['get', 'pod,configmap', '-l', 'heritage=kudo', '-o', 'name'])).toBe('');
  });
});
