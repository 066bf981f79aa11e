import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import { ROOT } from '../process.ts';
import { openPage } from '../serving.ts';
import { startArgoCd, TOKEN } from './server.ts';

export const EXTENSION = join(ROOT, 'dist/argocd/extension-verdict.js');

/** Argo CD 2.14 to 3.4 have React 16, and later ones React 19. */
const REACTS = {
  16: { alias: { react: 'react-16' }, mount: "export { render as mount } from 'react-dom-16';" },
  19: {
    alias: {},
    mount:
      "import { createRoot } from 'react-dom/client'; export const mount = (app, to) => createRoot(to).render(app);",
  },
};

const STYLE = `
  body { margin: 0; font: 16px sans-serif }
  .theme-light { --back: #dee6eb; --panel: #fff; color: #363c4a }
  .theme-dark { --back: #100f0f; --panel: #303237; color: #eff3f5 }
  #app > div { min-height: 100vh; background: var(--back) }
  .application-status-panel { display: flex; font-size: .875em; background: var(--panel) }
  .application-status-panel__item { display: flex; flex-direction: column; margin-top: 5px; padding: 5px 20px; font-size: .8em; line-height: 1.2 }
  label { min-height: 18px; font-size: 12px; font-weight: 600; color: #6d7f8b }
  big { padding: 2px 0; font-size: 2em }
  nav { padding: 10px 20px }
  aside { padding: 10px 30px }`;

async function pageScript(react) {
  const { alias, mount } = REACTS[react];
  const providesMount = (bundler) => {
    bundler.onResolve({ filter: /^stand-in-mount$/ }, ({ path }) => ({ path, namespace: 'mount' }));
    bundler.onLoad({ filter: /./, namespace: 'mount' }, () => ({ contents: mount, resolveDir: ROOT }));
  };
  const { outputFiles } = await build({
    entryPoints: [join(import.meta.dirname, 'page-app.js')],
    absWorkingDir: ROOT,
    bundle: true,
    write: false,
    alias,
    define: { 'process.env.NODE_ENV': '"development"' },
    plugins: [{ name: 'mount', setup: providesMount }],
  });
  return outputFiles[0].text;
}

/** Opens the Application `shop` in the stand-in's page, logged in, with the built extension loaded as Argo CD loads it. */
export async function openArgoCd(test, apps, { react = 19, rootPath = '', theme = 'light', now, ...options } = {}) {
  const script = (text) => ({ type: 'application/javascript', text });
  const html = `<!DOCTYPE html><meta charset="UTF-8"><base href="${rootPath}/"><style>${STYLE}</style>
    <script defer src="main.js"></script><div id="app"></div><script defer src="extensions.js"></script>`;
  const files = {
    '/applications/argocd/shop': { type: 'text/html', text: html },
    '/main.js': script(await pageScript(react)),
    '/extensions.js': script(`try {\n${readFileSync(EXTENSION, 'utf8')}\n} catch (error) { reportError(error); }\n`),
  };
  const argo = await startArgoCd(test, apps, { rootPath, files, now });
  const session = { name: 'argocd.token', value: TOKEN, domain: '127.0.0.1', path: '/', httpOnly: true };
  const storageState = { cookies: [{ ...session, expires: -1, secure: false, sameSite: 'Lax' }], origins: [] };
  const url = `${argo.url}/applications/argocd/shop?app=shop&theme=${theme}`;
  const { page, faults } = await openPage(test, url, { storageState, ...options });
  page.on(
    'console',
    (line) => /^Warning: |React/.test(line.text()) && line.type() === 'error' && faults.push(line.text()),
  );
  return {
    argo,
    page,
    faults,
    item: page.getByRole('button', { name: /^Verdict/ }),
    panel: page.getByRole('complementary'),
    open: (name) => page.getByRole('navigation').getByRole('button', { name }).first().click(),
  };
}
