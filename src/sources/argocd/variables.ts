import { withoutCredentials } from '../repository-url.ts';
import type { Application, AppSource } from './application.ts';

export type Expand = (text: string) => string;

/** Fills in `$ARGOCD_APP_NAME` and its like. As in Argo CD, `$$` is a dollar sign and any other variable is empty. */
export function expanderFor(app: Application, source: AppSource, revision: string): Expand {
  const variables = new Map([
    ['$', '$'],
    ['ARGOCD_APP_NAME', app.name],
    ['ARGOCD_APP_NAMESPACE', app.destination.namespace],
    ['ARGOCD_APP_PROJECT_NAME', app.project],
    ['ARGOCD_APP_REVISION', revision],
    ['ARGOCD_APP_REVISION_SHORT', revision.slice(0, 7)],
    ['ARGOCD_APP_REVISION_SHORT_8', revision.slice(0, 8)],
    ['ARGOCD_APP_SOURCE_REPO_URL', withoutCredentials(source.repoURL)],
    ['ARGOCD_APP_SOURCE_PATH', source.path],
    ['ARGOCD_APP_SOURCE_TARGET_REVISION', source.targetRevision],
  ]);
  return (text) =>
    text.replace(/\$(?:\{([^{}]*)\}|([$\d]|\w+))/g, (_, braced?: string, bare?: string) => {
      return variables.get(braced ?? bare ?? '') ?? '';
    });
}
