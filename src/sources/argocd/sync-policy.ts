import { MINUTE, requireDuration, SECOND } from '../../model/time.ts';
import type { Fields } from '../../model/untrusted.ts';
import type { Manifest, Rendering, Retry } from '../../plan/plan.ts';
import type { SourceObject } from '../order/order-objects.ts';
import { parseSyncOptions, type SyncOptions } from '../order/sync-options.ts';
import type { Application } from './application.ts';

export const PROPAGATIONS: ReadonlyMap<string | undefined, Rendering['prunePropagation']> = new Map([
  ['foreground', 'Foreground'],
  ['background', 'Background'],
  ['orphan', 'Orphan'],
]);

export function applicationSyncOptions(
  { name, syncPolicy }: Application,
  warn: (message: string) => void,
): SyncOptions {
  const owner = `Application/${name}`;
  const options = new Map(parseSyncOptions(syncPolicy.syncOptions, owner, warn));
  // Inherited, it would delete and recreate objects that Argo CD leaves alone.
  if (options.get('Force') === 'true') {
    warn(`${owner}: Force=true has no effect here; it belongs in an object's argocd.argoproj.io/sync-options`);
  }
  options.delete('Force');
  if (syncPolicy.managedNamespaceMetadata && options.get('CreateNamespace') !== 'true') {
    warn(`${owner}: managedNamespaceMetadata has no effect without CreateNamespace=true`);
  }
  return options;
}

export function parseRetry({ syncPolicy: { retry } }: Application): Retry | undefined {
  if (!retry?.limit) return undefined;
  const duration = (field: 'duration' | 'maxDuration', usual: number): number => {
    const written = String(retry.backoff?.[field] ?? '');
    // A bare number is seconds.
    return written ? requireDuration(written.replace(/^\d+$/, '$&s'), `retry.backoff.${field}`) : usual;
  };
  return {
    limit: retry.limit,
    delay: duration('duration', 5 * SECOND),
    factor: retry.backoff?.factor ?? 2,
    maxDelay: duration('maxDuration', 3 * MINUTE),
  };
}

/** For `CreateNamespace=true`. A Namespace in the source wins over it. */
export function createdNamespace(name: string, managed: Fields | undefined, manifests: Manifest[]): SourceObject[] {
  if (manifests.some(({ kind, metadata }) => kind === 'Namespace' && metadata.name === name)) return [];
  const manifest = { apiVersion: 'v1', kind: 'Namespace', metadata: { name, ...managed } };
  return [{ manifest, isSetup: true, ...(managed ? { keep: true, noPrune: true } : { createOnly: true }) }];
}
