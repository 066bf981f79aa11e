import { build } from 'esbuild';

/** One script for Argo CD's page. An import of Node's fails this build, which keeps the shared reader free of them. */
export async function buildArgoCdExtension() {
  const { metafile } = await build({
    entryPoints: ['integrations/argocd/extension.tsx'],
    // Argo CD serves only files whose names begin with "extension".
    outfile: 'dist/argocd/extension-verdict.js',
    bundle: true,
    minify: true,
    format: 'iife',
    platform: 'browser',
    target: 'es2023',
    loader: { '.css': 'text' },
    metafile: true,
    logLevel: 'warning',
  });
  return metafile;
}
