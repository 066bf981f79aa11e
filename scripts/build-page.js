import { readFileSync } from 'node:fs';
import { build } from 'esbuild';

/** The page's files by the path at which `verdict serve` serves each. They go into the command's own bundle. */
export async function buildPage() {
  const { outputFiles, metafile } = await build({
    entryPoints: { page: 'src/web/main.tsx', style: 'src/web/styles/index.css' },
    outdir: 'page',
    bundle: true,
    minify: true,
    format: 'esm',
    target: 'es2022',
    write: false,
    metafile: true,
    logLevel: 'warning',
  });
  const built = (ending) => outputFiles.find(({ path }) => path.endsWith(ending)).text;
  const files = {
    '/': { type: 'text/html; charset=utf-8', text: readFileSync('src/web/index.html', 'utf8') },
    '/icon.svg': { type: 'image/svg+xml', text: readFileSync('src/web/icon.svg', 'utf8') },
    '/page.js': { type: 'text/javascript; charset=utf-8', text: built('.js') },
    '/style.css': { type: 'text/css; charset=utf-8', text: built('.css') },
  };
  return { files, metafile };
}
