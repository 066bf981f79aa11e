// Bundles the command and the library into dist/.
import { execFileSync } from 'node:child_process';
import { chmodSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { buildArgoCdExtension } from './build-argocd-extension.js';
import { buildPage } from './build-page.js';
import { bundledLicences } from './bundled-licences.js';
import { bundleCommand, bundleLibrary } from './bundles.js';

const { version, dependencies } = JSON.parse(readFileSync('package.json', 'utf8'));

const page = await buildPage();
rmSync('dist', { recursive: true, force: true });
const options = {
  external: [...Object.keys(dependencies), 'bufferutil', 'utf-8-validate'],
  define: { PACKAGE_VERSION: JSON.stringify(version), PAGE_FILES: JSON.stringify(JSON.stringify(page.files)) },
};
const metafiles = (await Promise.all([bundleCommand(options), bundleLibrary(options), buildArgoCdExtension()])).flat();
chmodSync('dist/verdict.js', 0o755);
writeFileSync('dist/THIRD-PARTY-LICENSES.txt', bundledLicences([...metafiles, page.metafile]));

if (!process.argv.includes('--no-types')) {
  execFileSync(process.execPath, ['node_modules/typescript/bin/tsc', '-p', 'tsconfig.types.json'], {
    stdio: 'inherit',
  });
}
