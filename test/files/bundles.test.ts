import { existsSync, readdirSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import { LogTails } from '../../src/files/formats/log-tails.ts';
import { ago, NOW } from '../support/judging.ts';
import { object, pod } from '../support/objects.ts';
import { scratch, verdict } from '../support/process.ts';
import {
  BUNDLES,
  CLUSTER_INFO,
  CRASH,
  CRASHING,
  INSIGHTS,
  kindless,
  MUST_GATHER,
  SUPPORT_BUNDLE,
  tar,
  tarGz,
  typedList,
  zip,
} from './bundle-samples.ts';
import { kubectlYaml, pretty, read, readPiped, yaml } from './samples.ts';

const PODS = 'bundle/cluster-resources/pods/shop.json';
const GATHERED = 'must-gather.local.1/quay-io-image/';
const APP = { namespace: 'shop', pod: 'web', container: 'app' };
const saved = (content, name = 'attachment') => join(scratch({ [name]: content }), name);
const reversed = (files) => Object.fromEntries(Object.entries(files).reverse());
const PACKINGS = {
  folder: scratch,
  tar: (files) => saved(tar(reversed(files))),
  'tar.gz': (files) => saved(tarGz(files)),
  zip: (files) => saved(zip(files)),
};

async function readBundle(path) {
  const found = { bundle: undefined };
  const { objects, warnings } = await read([path], { onBundle: (bundle) => (found.bundle = bundle) });
  const lists = found.bundle?.completeLists.map(({ kind, namespace = '*' }) => `${kind}/${namespace}`).sort();
  const kinds = [...new Set(objects.map(({ kind }) => kind))].sort();
  return { ...found.bundle, objects, kinds, warnings, lists };
}

async function check(path, options) {
  const { stdout, stderr } = await verdict(['check', '--from', path, '-o', 'json'], options);
  expect(stderr).toBe('');
  return stdout;
}

describe.each(Object.entries(PACKINGS))('as a %s', (_, pack) => {
  const inShop = (kinds) => kinds.split(' ').map((kind) => (kind === 'Node' ? 'Node/*' : `${kind}/shop`));
  it.each([
    ['SUPPORT_BUNDLE', inShop('Node Pod Service')],
    ['MUST_GATHER', inShop('Pod Service')],
    ['INSIGHTS', []],
    ['CLUSTER_INFO', inShop('DaemonSet Deployment Event Node Pod ReplicaSet ReplicationController Service')],
  ])('%s gives objects, logs, complete lists and a time', async (name, lists) => {
    const bundle = await readBundle(pack(BUNDLES[name]));
    const kinds = name === 'INSIGHTS' ? ['Node', 'Pod'] : ['Node', 'Pod', 'Service'];
    expect(bundle).toMatchObject({ kinds, lists, warnings: [], capturedAt: NOW.getTime() });
    expect(bundle.logs.lines({ ...APP, isPrevious: name !== 'CLUSTER_INFO' }).at(-1)).toBe(CRASH);
  });

  it.each([
    ['is not JSON', '{"items": [{"a" 1}]}'],
    ['is empty', ''],
    ['is incomplete', SUPPORT_BUNDLE[PODS].slice(0, -30)],
    ['has a redaction without quotes', '- metadata:\n    name: ***HIDDEN***\n'],
    ['has an item with no name', pretty(typedList('Pod', [{ spec: {} }, CRASHING]))],
  ])('a list that %s is skipped with a warning, and proves no absence', async (_, content) => {
    expect(await readBundle(pack({ ...SUPPORT_BUNDLE, [PODS]: content }))).toMatchObject({
      kinds: ['Node', 'Service'],
      lists: ['Node/*', 'Service/shop'],
      warnings: [expect.stringMatching(/^skipped a part of the support bundle: .*pods.shop\.json/)],
    });
  });

  it('a broken manifest outside a bundle is still an error', async () => {
    await expect(readBundle(pack({ ...SUPPORT_BUNDLE, 'mine.yaml': 'a: b: c' }))).rejects.toThrow(/mine\.yaml:1: /);
  });

  it("a repository with a bundle's folder names is no bundle", async () => {
    const files = {
      'namespaces/shop/apps/pods.yaml': yaml(typedList('Pod', [CRASHING])),
      'cluster-resources/in-cluster.json': pretty(typedList('Node')),
    };
    expect(await readBundle(pack(files))).toMatchObject({ kinds: ['Pod'], lists: undefined });
    await expect(readBundle(pack({ ...files, 'namespaces/shop/apps/b.yaml': 'a: b: c' }))).rejects.toThrow(/b\.yaml/);
  });

  it('only the end of a long log is kept, from a whole line on', async () => {
    const log = `${`${'x'.repeat(999)}\n`.repeat(2000)}${CRASH}\n`;
    const { logs } = await readBundle(pack({ ...INSIGHTS, 'config/pod/shop/logs/web/app_previous.log': log }));
    expect(logs.lines({ ...APP, isPrevious: true })).toEqual([...Array(65).fill('x'.repeat(999)), CRASH]);
  });
});

describe('a list proves no absence if it', () => {
  it.each([
    ['is one page', { ...typedList('Pod', [CRASHING]), metadata: { continue: 'x' } }],
    ['has a redacted name', typedList('Pod', [pod('***HIDDEN***')])],
    ['is of another namespace', typedList('Pod', [pod('a', undefined, { metadata: { namespace: 'other' } })])],
  ])('%s', async (_, list) => {
    expect((await readBundle(scratch({ ...SUPPORT_BUNDLE, [PODS]: pretty(list) }))).lists).not.toContain('Pod/shop');
  });

  it('is YAML that lost its end, and its last item is not judged', async () => {
    const text = kubectlYaml(typedList('Pod', [pod('whole'), pod('half')]));
    const cut = { [`${GATHERED}namespaces/shop/core/pods.yaml`]: text.slice(0, text.lastIndexOf('  status:')) };
    const { lists, objects } = await readBundle(scratch({ ...MUST_GATHER, ...cut }));
    expect(lists).toEqual(['Service/shop']);
    expect(objects.map(({ metadata }) => metadata.name)).not.toContain('half');
  });
});

it('what the collector could not get is a warning', async () => {
  const errors = { 'bundle/cluster-resources/jobs-errors.json': '{"shop": "forbidden"}' };
  const { warnings } = await readBundle(scratch({ ...SUPPORT_BUNDLE, ...errors }));
  expect(warnings).toEqual([expect.stringMatching(/jobs-errors\.json: the collector could not/)]);
});

describe('the time of capture', () => {
  const inName = (seconds) => ago(-seconds).slice(0, 19).replaceAll(':', '_');
  it.each([
    ['a name that fits the objects', 90, 90],
    ['not a name in another time zone', 3690, 0],
    ['not a name from before the objects', -3510, 0],
  ])('is %s', async (_, named, expected) => {
    const path = saved(tarGz(SUPPORT_BUNDLE), `support-bundle-${inName(named)}.tar.gz`);
    expect((await readBundle(path)).capturedAt).toBe(NOW.getTime() + expected * 1000);
  });

  it("is must-gather's start, in its zone", async () => {
    const line = (seconds) =>
      `${ago(-seconds - 7200)
        .slice(0, 19)
        .replace('T', ' ')}.123456789 +0200 CEST m=+0.1\n`;
    const files = { ...MUST_GATHER, 'must-gather.local.1/timestamp': line(1800) + line(2400) };
    expect((await readBundle(scratch(files))).capturedAt).toBe(NOW.getTime() + 1_800_000);
  });
});

describe('an archive is refused if it', () => {
  const SPACES = Buffer.alloc(40 * 2 ** 20, ' ');
  it.each([
    ['is incomplete gzip', () => tarGz(INSIGHTS).subarray(0, -30), /gzip data is incomplete/],
    ['ends inside a file', () => tar(INSIGHTS).subarray(0, 600), /not a readable archive/],
    ['ends between two files', () => tar(INSIGHTS).subarray(0, -1024), /not a readable archive: it is incomplete/],
    ['ends inside a large file', () => tar({ ...INSIGHTS, 'a.json': SPACES }).subarray(0, 2e6), /not a readable/],
    ['is an incomplete zip', () => zip(INSIGHTS).subarray(0, -30), /not a readable archive/],
    ['is a tar bomb', () => tarGz({ ...INSIGHTS, 'a.bin': SPACES }), /more than 400 times/],
    ['is a zip bomb', () => zip({ ...INSIGHTS, 'a.bin': SPACES }), /more than 400 times/],
    ['holds a gzip bomb', () => tar({ ...INSIGHTS, 'a.json.gz': gzipSync(SPACES) }), /more than 400 times/],
    ['has no objects', () => zip({ 'a.txt': 'x' }), /no objects in/],
  ])('%s', (_, content, message) => expect(readBundle(saved(content()))).rejects.toThrow(message));

  it('is a zip in a pipe', () =>
    expect(readPiped(zip(INSIGHTS), 100, { onBundle() {} })).rejects.toThrow(/give the path of the file/));

  it('is given where manifests are wanted', () => expect(readPiped(tar(INSIGHTS))).rejects.toThrow(/binary data/));
});

it("macOS's copies of files are left out", async () => {
  const path = saved(zip({ ...INSIGHTS, '__MACOSX/config/node/._worker.json': '\0\x05\x16\x07' }));
  expect(await readBundle(path)).toMatchObject({ kinds: ['Node', 'Pod'], warnings: [] });
});

it('many long logs are all kept, each one shorter', () => {
  const logs = new LogTails();
  const text = Buffer.from(`${'x'.repeat(999)}\n`.repeat(100));
  const source = (index) => ({ ...APP, pod: `web-${index}`, isPrevious: false });
  for (let index = 0; index < 3000; index += 1) {
    const log = logs.open(source(index));
    log.write(text);
    log.end();
  }
  expect([0, 2999].map((index) => logs.lines(source(index)).length)).toEqual([16, 16]);
});

describe.concurrent('the command', () => {
  const statuses = (stdout) => Object.fromEntries(JSON.parse(stdout).resources.map((one) => [one.kind, one.status]));

  it.each(Object.entries(BUNDLES))('quotes the log in %s, at its time', async (_, files) => {
    const stdout = await check('-', { input: tarGz(files) });
    expect(stdout).toContain(CRASH);
    expect(Date.parse(JSON.parse(stdout).now)).toBe(NOW.getTime());
  });

  it('reads the stream of cluster-info dump as it reads the folder', async () => {
    const stdout = await check('-', { input: Object.values(CLUSTER_INFO).join('') });
    expect(stdout).toBe(await check(scratch(CLUSTER_INFO)));
    expect(statuses(stdout).Service).toBe('Degraded');
  });

  it('does not blame a Service when the pods were skipped', async () => {
    const { stdout } = await verdict(['check', '--from', scratch({ ...SUPPORT_BUNDLE, [PODS]: '{' }), '-o', 'json']);
    expect(stdout).toContain('its endpoints could not be seen');
  });

  it("does not take a must-gather's blanked Secret for a damaged Helm release", async () => {
    const secret = object('v1', 'Secret', 'sh.helm.release.v1.web.v1', {
      metadata: { labels: { owner: 'helm', name: 'web', version: '1', status: 'deployed' } },
      type: 'helm.sh/release.v1',
      data: { release: btoa('5000 bytes long') },
    });
    const secrets = { [`${GATHERED}namespaces/shop/core/secrets.yaml`]: kubectlYaml(typedList('Secret', [secret])) };
    expect(await check(scratch({ ...MUST_GATHER, ...secrets }))).not.toContain('Helm release');
  });

  const application = object('argoproj.io/v1alpha1', 'Application', 'shop', {
    spec: { project: 'default', source: { repoURL: 'https://git.example/shop' }, destination: { namespace: 'shop' } },
    status: { health: { status: 'Degraded' }, sync: { status: 'Synced' } },
  });
  it.each([
    ['get -o yaml', yaml(kindless(application))],
    ['get -o json', pretty(kindless(application))],
    ['list -o json', pretty([kindless(application)])],
    ['list -o yaml', yaml([kindless(application)])],
  ])('reads argocd app %s', async (_, input) => {
    const from = (text) => verdict(['check', '--from', '-', '--now', ago(0), '-o', 'json'], { input: text });
    const [bare, whole] = await Promise.all([from(input), from(yaml(application))]);
    expect(bare).toEqual(whole);
    expect(statuses(bare.stdout)).toEqual({ Application: 'Degraded' });
  });
});

it.skipIf(!existsSync('/proc/self/fd'))('a zip archive is closed once it is read', async () => {
  const path = saved(zip(SUPPORT_BUNDLE));
  await read([path], { onBundle() {} });
  const links = () => readdirSync('/proc/self/fd').map((fd) => `/proc/self/fd/${fd}`);
  const isOpen = () => links().some((link) => existsSync(link) && readlinkSync(link) === path);
  await expect.poll(isOpen, { timeout: 3000 }).toBe(false);
});
