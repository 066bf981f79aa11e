// npm leaves out the build tools when it installs a git URL globally, and the build would end in a stack trace.
import { existsSync } from 'node:fs';

if (process.env.npm_config_global === 'true' && !existsSync('node_modules/esbuild')) {
  console.error('npm cannot build Verdict in a global install. Pack it first:');
  console.error('  npm install -g "./$(npm pack --silent git+URL)"');
  process.exit(1);
}
