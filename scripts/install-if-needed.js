// Lets `npm start` and `npm test` work on a fresh clone.
import { execSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';

const readJson = (path) => JSON.parse(readFileSync(path, 'utf8'));
const { dependencies, devDependencies } = readJson('package.json');

const isInstalled = ([name, version]) => {
  const manifest = `node_modules/${name}/package.json`;
  // An alias is written `npm:NAME@VERSION`.
  return existsSync(manifest) && readJson(manifest).version === version.split('@').at(-1);
};

if (!Object.entries({ ...dependencies, ...devDependencies }).every(isInstalled)) {
  // One package asks for Node 22, but only its types are used.
  execSync('npm ci --ignore-scripts --include=dev --no-audit --no-fund --loglevel=error', { stdio: ['ignore', 2, 2] });
}
