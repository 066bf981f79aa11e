import type { Manifest, Rendering, Retry } from '../../deploy/plan.ts';
import { MINUTE, requireDuration, SECOND } from '../../model/time.ts';
import type { SourceObject } from '../order/order-objects.ts';
import type { Application } from './application.ts';

export const PROPAGATIONS: ReadonlyMap<string | undefined, Rendering['prunePropagation']> = new Map([
  ['foreground', 'Foreground'],
  ['background', 'Background'],
  ['orphan', 'Orphan'],
]);

export function retryOf({ syncPolicy: { retry } }: Application): Retry | undefined {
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
export function createdNamespace(app: Application, name: string, manifests: Manifest[]): SourceObject[] {
  if (manifests.some(({ kind, metadata }) => kind === 'Namespace' && metadata.name === name)) return [];
  const managed = app.syncPolicy.managedNamespaceMetadata;
  const manifest = { apiVersion: 'v1', kind: 'Namespace', metadata: { name, ...managed } };
  return [{ manifest, isSetup: true, ...(managed ? { keep: true, noPrune: true } : { createOnly: true }) }];
}
