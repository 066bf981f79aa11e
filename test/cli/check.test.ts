import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Ajv } from 'ajv';
import { describe, expect, test } from 'vitest';
import { NOW } from '../support/judging.ts';
import { crashLooping, deployment, object, pod, running, service } from '../support/objects.ts';
import { ROOT, scratch, verdict } from '../support/process.ts';

const lines = (objects) => objects.map((item) => JSON.stringify(item)).join('\n');
const check = (objects, args = [], options = {}) =>
  verdict(['check', '--from', '-', '--now', NOW.toISOString(), ...args], { input: lines(objects), ...options });
const names = async (objects, args) =>
  JSON.parse((await check(objects, [...args, '-o', 'json'])).stdout).resources.map(({ name }) => name);

const broken = pod('broken', crashLooping());
const slow = pod('slow', running(100, { ready: false }), { age: 100 });
const silent = object('example.io/v1', 'Thing', 'quiet');

describe.concurrent('exit codes', () => {
  test.each([
    ['Healthy', [pod('a')], [], 0],
    ['Degraded beside Progressing', [broken, slow], [], 1],
    ['Progressing', [pod('a'), slow], [], 3],
    ['no status beside Healthy', [pod('a'), silent], [], 0],
    ['no status, when strict', [pod('a'), silent], ['--strict'], 3],
    ['Degraded, masked', [broken], ['--exit-zero'], 0],
    ['bad usage, which is never masked', [broken], ['--exit-zero', '--deadline', 'soon'], 2],
    ['empty input', [], ['--exit-zero'], 2],
    ['a shorter deadline', [slow], ['--deadline', '1m'], 1],
    ['a deadline for one object', [slow], ['--deadline-for', 'pod/sl*:1m'], 1],
    ['a waiver by label', [pod('a'), broken], ['--ignore', 'pod,app=web'], 0],
    ['a waiver by name and then kind', [pod('a'), broken], ['--ignore', 'name=a,pod'], 1],
    ['a waiver for something else', [broken], ['--ignore', 'namespace=other'], 1],
    ['a pod called a task', [pod('a')], ['--task', 'pod/a'], 3],
  ])('%s', async (_, objects, args, code) => {
    expect((await check(objects, args)).code).toBe(code);
  });

  test('no kubeconfig is said plainly', async () => {
    expect(await verdict(['check'])).toMatchObject({
      code: 4,
      stdout: '',
      stderr: expect.stringMatching(/kubeconfig/i),
    });
  });

  test('manifests that were never applied are not Healthy, and get a hint', async () => {
    const manifest = { ...service(), metadata: { name: 'web' } };
    expect(await check([manifest])).toMatchObject({ code: 3, stderr: expect.stringContaining('use -f') });
  });
});

describe.concurrent('targets', () => {
  const other = pod('other', running(100), { metadata: { namespace: 'blog', labels: { app: 'blog' } } });
  const objects = [...deployment([running(3000)]), other];

  test.each([
    [[], ['web', 'other']],
    [['deploy/web'], ['web']],
    [
      ['pod/other', 'Deployment.apps/web'],
      ['other', 'web'],
    ],
    [
      ['po', 'web-1-0', 'other'],
      ['web-1-0', 'other'],
    ],
    [['rs,deploy'], ['web-1', 'web']],
    [['pods', '-n=blog'], ['other']],
    [['pods', '-l', 'app in (web,api),!tier'], ['web-1-0']],
  ])('%j', async (args, expected) => {
    expect(await names(objects, args)).toEqual(expected);
  });

  test('-f names objects to look up', async () => {
    const folder = scratch({ 'web.yaml': 'apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web}\n' });
    expect(await names(objects, ['-f', folder])).toEqual(['web']);
  });

  test.each([
    [['deploy/wbe'], 'no deploy/wbe; did you mean web?'],
    [['other'], 'did you mean Pod/other?'],
    [['-n', 'blgo'], 'in namespace blgo; did you mean blog?'],
    [['package.json'], 'put -f or --from before each path'],
    [['-R'], 'always read with its subfolders'],
    [['deploymnet/web'], 'did you mean deployment?'],
    [['jobs'], 'no jobs'],
    [['-n', 'nowhere'], 'nothing to judge'],
    [['--deadlin', '5m'], 'Did you mean --deadline?'],
    [['--ignore', 'reason=NoAdress'], 'did you mean NoAddress?'],
    [['-l', 'a=(b'], 'not a label selector'],
  ])('%j is refused', async (args, message) => {
    expect(await check(objects, args)).toMatchObject({ code: 2, stdout: '', stderr: expect.stringContaining(message) });
  });
});

describe.concurrent('a slip that is no error gets a warning', () => {
  test('in the kind of an object, of a manifest or of a match', async () => {
    const slips = [object('apps/v1', 'Deploymnet', 'a'), object('v1', 'Servcie', 'b'), object('app/v1', 'Job', 'c')];
    const sound = [object('serving.knative.dev/v1', 'Service', 'd'), object('v1', 'PodTemplate', 'e')];
    const folder = scratch({ 'a.json': JSON.stringify(slips[0]) });
    const { stdout, stderr } = await check([...slips, ...sound], ['-f', folder, '--ignore', 'ingres', '-o', 'json']);
    expect(JSON.parse(stdout).warnings.flatMap((warning) => warning.split('did you mean ').slice(1))).toEqual([
      'Deployment?',
      'apiVersion batch/v1?',
      'Service?',
      'ingress?',
    ]);
    expect(stderr.match(/did you mean Deployment/g)).toHaveLength(2);
  });

  test('of two kinds in one match', async () => {
    const result = await check([broken], ['--ignore', 'service,pod']);
    expect(result).toMatchObject({ code: 0, stderr: expect.stringContaining('gives kind twice, and only the last') });
  });

  test('in the name of the config file', async () => {
    const { stderr } = await check([slow], [], { cwd: scratch({ '.verdict.yml': 'deadline: 1m' }) });
    expect(stderr).toContain('.verdict.yml is not read');
  });
});

describe.concurrent('the config file', () => {
  const withConfig = (text, objects, args) => check(objects, args, { cwd: scratch({ '.verdict.yaml': text }) });

  test('is found in the working folder, and flags win', async () => {
    expect((await withConfig('version: 1\ndeadline: 1m\n', [slow])).code).toBe(1);
    expect((await withConfig('deadline: 1m\n', [slow], ['--deadline', 'none'])).code).toBe(3);
  });

  test('saved by PowerShell, it means the same', async () => {
    const text = '\ufeffoverrides:\r\n  - match: {kind: Pod, reason: CrashLoop}\r\n    ignore: true\r\n';
    expect((await withConfig(Buffer.from(text, 'utf16le'), [broken])).code).toBe(0);
  });

  test('with curly quotes, it means the same', async () => {
    expect((await withConfig('overrides: [{match: {name: “broken”}, ignore: true}]', [broken])).code).toBe(0);
  });

  test.each([
    ['deadlne: 5m', 'deadlne is not a field; did you mean deadline?'],
    ['deadline: 5', 'deadline must be a duration'],
    ['version: 2', 'needs a newer Verdict'],
    ['overrides: [{ignore: true}]', 'overrides.0.match is required'],
  ])('%s is refused', async (text, message) => {
    expect(await withConfig(text, [slow])).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
  });
});

describe.concurrent('output', () => {
  test('JSON meets the published schema', async () => {
    const schema = JSON.parse(readFileSync(join(ROOT, 'schema/report.schema.json'), 'utf8'));
    const validate = new Ajv({ validateFormats: false }).compile(schema);
    validate(JSON.parse((await check([...deployment([crashLooping()]), slow, silent], ['-o', 'json'])).stdout));
    expect(validate.errors).toBeNull();
  });

  test('a pipe gets no colour, and no escape from the cluster or an argument', async () => {
    const hostile = pod('a\u001b[2J', crashLooping());
    for (const args of [[], ['pod/\u001b[2Jb']]) {
      const { stdout, stderr } = await check([hostile], args, { env: { CI: 'true' } });
      expect(stdout + stderr).toContain('od/');
      expect(stdout + stderr).not.toContain('\u001b');
    }
  });
});
