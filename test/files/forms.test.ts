import { gzipSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import { parseObjects } from '../../src/files/parse-objects.ts';
import { kubectlYaml, list, PODS, pod, pretty, readPiped, utf32, yaml } from './samples.ts';

const [A, B, C, D] = PODS;
const BARE = PODS.map(({ apiVersion, kind, ...rest }) => rest);
const YAML = kubectlYaml(list(PODS));
const JSON_LIST = pretty(list(PODS));
const LOGS =
  '==== START logs for container a of pod x/a ====\n{"kind":\n---\n\xff==== END logs for container a of pod x/a ====\n';
const utf16 = (text) => Buffer.from(text.replaceAll('\n', '\r\n'), 'utf16le');
const event = (object) => ({ object, type: 'ADDED' });

const FORMS = {
  'a YAML list': YAML,
  'an indented YAML list': yaml(list(PODS)),
  'YAML documents': `%YAML 1.1\n---\n# none\n${PODS.map((one) => `--- # next\n${yaml(one)}...\n`).join('')}`,
  'a YAML sequence': yaml(PODS),
  'flow-style YAML': PODS.map((one) => `---\n${pretty(one).replace(/"(\w+)":/g, '$1:')}`).join(''),
  'flow-style YAML that starts as JSON does': [
    JSON.stringify(A).replace('"metadata":', 'metadata: '),
    pretty(B).replace('"name":', 'name:'),
    JSON.stringify(C).replace('"Pod"', "'Pod'"),
    pretty(list([D])).replace('"Pod",', '"Pod", # a comment'),
  ].join('\n---\n'),
  'appended YAML objects': PODS.map(yaml).join(''),
  'appended YAML lists': kubectlYaml(list([A, B])) + yaml(C) + kubectlYaml(list([D])),
  'YAML and JSON appended': yaml(A) + pretty(B) + yaml(C) + JSON.stringify(D),
  'a JSON list': JSON_LIST,
  'a JSON list on one line': JSON.stringify(list(PODS)),
  'a JSON array': pretty(PODS),
  'JSON Lines': PODS.map((one) => JSON.stringify(one)).join('\n'),
  'concatenated JSON': PODS.map((one) => JSON.stringify(one)).join(''),
  'nested lists': pretty(list([A, list([B, list([C])]), list([]), D])),
  'a typed list': pretty({ kind: 'PodList', apiVersion: 'v1', items: BARE }),
  'a typed list with its kind last': pretty({ apiVersion: 'v1', items: BARE, kind: 'PodList' }),
  'a typed YAML list': kubectlYaml({ apiVersion: 'v1', items: BARE, kind: 'PodList' }),
  'watch events in JSON': PODS.map((one) => `${JSON.stringify(event(one))}\n`).join(''),
  'watch events in YAML': PODS.map((one) => yaml(event(one))).join('---\n'),
  'a cluster-info dump': pretty(list([A, B])) + LOGS + LOGS + pretty(list(null)) + pretty(list([C, D])),
  'a cluster-info dump in YAML': kubectlYaml(list([A, B])) + LOGS + yaml(list(null)) + kubectlYaml(list([C, D])),
  gzip: gzipSync(JSON_LIST),
  'gzip of UTF-16': gzipSync(utf16(`\ufeff${YAML}`)),
  'a byte order mark on each part': `\ufeff${yaml(A)}\ufeff${yaml(B)}\ufeff${pretty(list([C, D]))}`,
  'UTF-16 from PowerShell': utf16(`\ufeff${JSON_LIST}`),
  'UTF-32 from PowerShell': utf32(`\ufeff${JSON_LIST}`),
  'UTF-32 BE with no mark': utf32(YAML).swap32(),
  'UTF-16 BE with no mark': utf16(YAML).swap16(),
  'Windows-1252': Buffer.from(YAML.replaceAll('–', '\x96'), 'latin1'),
  CRLF: YAML.replaceAll('\n', '\r\n'),
  CR: YAML.replaceAll('\n', '\r'),
  colour: JSON_LIST.replace(/"\w+":/g, '\x1b[1;34m$&\x1b[0m'),
  'an indented paste': PODS.map(yaml).join('---\n').replace(/^/gm, '    '),
  'a paste from a web page': YAML.replace(/^ +/gm, (spaces) => '\u00a0'.repeat(spaces.length)),
  'a comment above JSON': `// saved on Monday\n${JSON_LIST}`,
  'Markdown with prose': `# Bug\nSee [this]: it fails\n\`\`\`yaml\n${yaml(A)}\`\`\`\nAnd:\n~~~\n${pretty([B, C, D])}~~~\nThanks!`,
  'warnings from kubectl': `Warning: v1 Endpoints is deprecated\nW0102 03:04:05.678 1 x.go:1] old\n${JSON_LIST}`,
};
const PROMPTS = ['$ ', 'me@host:~/x$ ', '[me@host ~]$ ', 'PS C:\\Users\\me> ', 'C:\\>', '❯ ', '~/work (main) % ', ''];

describe('the same objects come from', () => {
  it.each(Object.entries(FORMS))('%s', async (_, content) => {
    for (const size of [1, 97, 65_536]) {
      expect(await readPiped(content, size)).toMatchObject({ objects: PODS, warnings: [] });
    }
  });

  it.each(PROMPTS)('a paste with the prompt "%s"', async (prompt) => {
    const command = `${prompt}kubectl get pods -o yaml\n`;
    const text = `${command}${yaml(A)}${command}${pretty([B, C, D])}${prompt}`;
    expect((await readPiped(text)).objects).toEqual(PODS);
  });
});

describe('parseObjects', () => {
  it('gives nothing for an empty text', () => expect(parseObjects('---\n# Source: x\n', 'chart')).toEqual([]));

  it('does not guess at pasted text', () => {
    expect(parseObjects(`%YAML 1.1\n---\n${yaml(A)}Warning: kept\n`, 'f')).toEqual([{ ...A, Warning: 'kept' }]);
    expect(() => parseObjects(`$ kubectl get pods\n${yaml(A)}`, 'f')).toThrow(/remove the shell's prompt/);
  });

  it('keeps keys that sort before apiVersion with their own appended object', () => {
    const slice = (name) => ({
      addressType: name,
      apiVersion: 'discovery.k8s.io/v1',
      kind: 'EndpointSlice',
      metadata: { name },
    });
    const objects = [A, slice('x'), slice('y'), B];
    expect(parseObjects(objects.map(yaml).join(''), 'f')).toEqual(objects);
  });

  it('lets the last of two keys win inside one object', () => {
    const text = 'apiVersion: v0\napiVersion: v1\nkind: Secret\nmetadata: {name: a}\ntype: x\ntype: z\n';
    expect(parseObjects(text, 'f')).toEqual([{ apiVersion: 'v1', kind: 'Secret', metadata: { name: 'a' }, type: 'z' }]);
  });

  it('resolves aliases across the items of a list', () => {
    const item = (name, spec) => `- {apiVersion: v1, kind: Pod, metadata: {name: ${name}}, spec: ${spec}}\n`;
    const text = `apiVersion: v1\nitems:\n${item('a', 1)}${item('b', '&s {x: 1}')}${item('c', '*s')}kind: List\n`;
    expect(parseObjects(text, 'f').map(({ spec }) => spec)).toEqual([1, { x: 1 }, { x: 1 }]);
  });

  it('reads a quoted text that runs on at the margin', () => {
    const text = 'kind: List\nitems:\n- apiVersion: v1\n  kind: Pod\n  metadata: {name: a}\n  note: "one\n- two"\n';
    expect(parseObjects(text, 'f')[0].note).toBe('one - two');
  });

  it.each([pretty, kubectlYaml])('does not take a named custom resource for a list', (write) => {
    const object = { apiVersion: 'x.io/v1', items: [{ cidr: 'a' }], kind: 'AllowList', metadata: { name: 'a' } };
    const { items, ...plain } = object;
    expect(parseObjects(write(object) + write(plain), 'f')).toEqual([object, plain]);
  });
});

describe('readObjects', () => {
  it.each([
    [YAML, /^- apiVersion/],
    [JSON_LIST, /^ {8}\{/],
  ])('gives the line of each item', async (text, start) => {
    const lines = text.split('\n').flatMap((line, index) => (start.test(line) ? [`standard input:${index + 1}`] : []));
    expect((await readPiped(text, 100)).origins).toEqual(lines);
  });

  it.each([pretty, kubectlYaml, JSON.stringify])('hands over items before the list ends', async (write) => {
    const text = write(list(Array.from({ length: 200 }, (_, index) => pod(`p${index}`))));
    let bytesRead = 0;
    const readAt = [];
    await readPiped(text, 1000, {
      onProgress: (bytes) => {
        bytesRead = bytes;
      },
      onObject: () => readAt.push(bytesRead),
    });
    expect(readAt[100]).toBeLessThan(text.length * 0.6);
  });

  it('warns of a partial list and of a failed request', async () => {
    const text = `Error from server (Forbidden): no nodes\n${pretty({ ...list(PODS), metadata: { continue: 'x' } })}`;
    expect((await readPiped(text)).warnings).toEqual([
      expect.stringMatching(/:1: .*Forbidden/),
      expect.stringMatching(/:2: .*one page/),
    ]);
  });

  it('tells of an object that a watch saw deleted', async () => {
    const text = [event(A), { type: 'BOOKMARK', object: {} }, { type: 'DELETED', object: A }].map(pretty).join('');
    const deleted = [];
    expect((await readPiped(text, 100, { onDeleted: (object) => deleted.push(object) })).objects).toEqual([A]);
    expect(deleted).toEqual([A]);
    expect((await readPiped(text)).warnings).toEqual([expect.stringContaining('Pod/a was deleted')]);
  });
});

it.each([
  [
    'script',
    '\x1b]0;me@host: ~\x07\x1b[32mme@host\x1b[0m:~$ kubectl get po\r\n',
    '\x1b]0;me@host: ~\x07me@host:~$ exit',
  ],
  ['set -x', '+ kubectl get po -o yaml\n', '++ cat done'],
])('what %s adds to the output is passed over', async (_, before, after) => {
  expect((await readPiped(before + kubectlYaml(list(PODS)) + after, 7)).objects).toEqual(PODS);
});
