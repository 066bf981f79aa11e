import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parseYaml } from '../../src/syntax/yaml.ts';
import { run, scratch } from '../support/process.ts';

const REPOSITORY = 'https://git.example.com/team/verdict';
const [LINUX, WINDOWS] = ['a', 'b'].map((digit) => digit.repeat(64));

const manifest = (tag, checksums) =>
  run(process.execPath, ['integrations/krew/manifest.js', REPOSITORY, tag, join(scratch({ checksums }), 'checksums')]);

test('the krew manifest has each archive with its checksum', async () => {
  const checksums = `${LINUX}  verdict-linux-arm64.tar.gz\r\n${WINDOWS} *verdict-windows-amd64.tar.gz\r\n`;
  const [{ metadata, spec }] = parseYaml((await manifest('v1.2.3', checksums)).stdout, 'manifest');
  expect([metadata.name, spec.version]).toEqual(['verdict', 'v1.2.3']);
  expect(spec.platforms).toEqual([
    {
      selector: { matchLabels: { os: 'linux', arch: 'arm64' } },
      uri: `${REPOSITORY}/releases/download/v1.2.3/verdict-linux-arm64.tar.gz`,
      sha256: LINUX,
      bin: 'verdict',
    },
    expect.objectContaining({ sha256: WINDOWS, bin: 'verdict.exe' }),
  ]);
});

test.each([
  ['1.2.3', `${LINUX}  verdict-linux-arm64.tar.gz`, 'such as v1.2.3'],
  ['v1.2.3', '', 'not the checksum of an archive'],
])('it is refused for the tag %s and the checksums "%s"', async (tag, checksums, message) => {
  expect(await manifest(tag, checksums)).toMatchObject({
    code: 2,
    stdout: '',
    stderr: expect.stringContaining(message),
  });
});
