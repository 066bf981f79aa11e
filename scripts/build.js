// Bundles the command and the library into dist/.
import { execFileSync } from 'node:child_process';
import { chmodSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { bundledLicences } from './bundled-licences.js';
import { bundleCommand, bundleLibrary } from './bundles.js';

const { version, dependencies } = JSON.parse(readFileSync('package.json', 'utf8'));

rmSync('dist', { recursive: true, force: true });
const options = {
  external: [...Object.keys(dependencies), 'bufferutil', 'utf-8-validate'],
  define: { PACKAGE_VERSION: JSON.stringify(version) },
};
const metafiles = (await Promise.all([bundleCommand(options), bundleLibrary(options)])).flat();
chmodSync('dist/verdict.js', 0o755);
writeFileSync('dist/THIRD-PARTY-LICENSES.txt', bundledLicences([...metafiles]));

if (!process.argv.includes('--no-types')) {
  execFileSync(process.execPath, ['node_modules/typescript/bin/tsc', '-p', 'tsconfig.types.json'], {
    stdio: 'inherit',
  });
}
