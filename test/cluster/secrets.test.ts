import { describe, it } from 'vitest';
import { hasCluster } from '../support/cluster.ts';
import { configMap, exited, idle, manifest, site, UNTIL_OPEN } from '../support/deploying.ts';

const secret = (stringData) => manifest('v1', 'Secret', 'api', { stringData });

describe.skipIf(!hasCluster).concurrent('secrets', () => {
  it('are in nothing that is said about a failed hook, however its log is cut', async ({ expect }) => {
    const { write, startApply, open, job, verdict } = await site('secrets');
    const TOKEN = `LEAK${Array.from({ length: 60 }, (_, index) => `LEAK${index}`).join('')}`;
    const script = [
      'echo "cannot reach postgres://app:$(echo KAEL1 | rev)@db:5432/shop"',
      'echo "error: login failed with $PASSWORD, or with $TOKEN: $(seq -s ", at frame " 1 60)"',
      UNTIL_OPEN,
      'exit 1',
    ].join('; ');
    const hook = job('migrate', { 'argocd.argoproj.io/hook': 'PostSync' }, script);
    hook.spec.template.spec.containers[0].envFrom = [{ secretRef: { name: 'api' } }];

    write([secret({ TOKEN, PASSWORD: 'hunter2-LEAK' }), hook]);
    const { output, done } = startApply();
    // After the failure, the log is waited for only a few seconds.
    await expect.poll(() => output.stderr).toContain('login failed with');
    open();
    const applied = exited(await done, 1);
    expect(applied).toContain('postgres://app:***@db:5432/shop');
    const checked = exited(await verdict(['check', 'release/app', '-o', 'json']), 1);
    const saved = exited(await verdict(['snapshot', 'release/app', '--logs']));
    for (const said of [applied, checked, saved]) {
      expect(said).toContain('login failed with ***');
      expect(said).not.toContain('LEAK');
    }
  });

  it('are in no diff, in any encoding, and their change still shows', async ({ expect }) => {
    const { apply, write, verdict, folder } = await site('secrets');
    const objects = (password, other) => [
      secret({ password }),
      configMap('dsn', { query: `db?p=${encodeURIComponent(password)}`, api_key: other, host: other.slice(0, 3) }),
    ];
    exited(await apply(objects('p@ss/LEAK-ONE', 'oneLEAK')));
    write(objects('p@ss/LEAK-TWO', 'twoLEAK'));
    const said = exited(await verdict(['diff', folder]), 1);
    expect(said).not.toContain('LEAK');
    expect(said).toMatch(/\+ +query: db\?p=\*\*\* \(after\)/);
    expect(said).toMatch(/\+ +api_key: .\*\*\* \(after\)/);
    expect(said).toMatch(/\+ +host: two/);
  });

  it('are in no diff as the argument after a flag', async ({ expect }) => {
    const { write, verdict, folder } = await site('secrets');
    const web = idle('web');
    web.spec.template.spec.containers[0].args = ['--password', 'oneLEAK', '--port', '8080'];
    write([web]);
    expect(exited(await verdict(['diff', folder]), 1)).toMatch(/--password.?\n\+ +- .\*\*\*.\n.*--port.?\n.*8080/);
  });
});
