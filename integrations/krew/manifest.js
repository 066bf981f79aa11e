// Prints the krew manifest of a release. Krew's rules for it:
// https://github.com/kubernetes-sigs/krew/blob/master/internal/index/validation/validate.go
import { readFileSync } from 'node:fs';
import { dump } from 'js-yaml';

const [repository, tag, checksums] = process.argv.slice(2);
const CHECKSUM_LINE = /^([a-f\d]{64}) [ *](verdict-(\w+)-(\w+)\.tar\.gz)$/;

function fail(message) {
  console.error(`error: ${message}`);
  process.exit(2);
}

function platformOf(line) {
  const [, sha256, archive, os, arch] = CHECKSUM_LINE.exec(line) ?? fail(`not the checksum of an archive: "${line}"`);
  return {
    selector: { matchLabels: { os, arch } },
    uri: `${repository}/releases/download/${tag}/${archive}`,
    sha256,
    bin: os === 'windows' ? 'verdict.exe' : 'verdict',
  };
}

if (!checksums) fail('usage: node manifest.js REPOSITORY_URL TAG CHECKSUMS_FILE');
if (!/^v\d+\.\d+\.\d+/.test(tag)) fail(`krew needs a version such as v1.2.3, not ${tag}`);

const spec = {
  version: tag,
  homepage: repository,
  shortDescription: 'Say whether resources work, and if not, why not',
  description:
    'Judges any Kubernetes resource, names the root cause and the fix,\nand waits until things really serve.\n',
  platforms: readFileSync(checksums, 'utf8').trim().split(/\r?\n/).map(platformOf),
};
const plugin = { apiVersion: 'krew.googlecontainertools.github.com/v1alpha2', kind: 'Plugin' };
process.stdout.write(dump({ ...plugin, metadata: { name: 'verdict' }, spec }, { lineWidth: -1 }));
