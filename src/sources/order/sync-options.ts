import { didYouMean } from '../../model/wording.ts';
import type { Manifest, PlannedObject } from '../../plan/plan.ts';
import { labelOfManifest } from '../../plan/plan-contents.ts';
import { annotationList } from '../manifest.ts';

const SWITCHES = [
  'ApplyOutOfSyncOnly',
  'ClientSideApplyMigration',
  'CreateNamespace',
  'FailOnSharedResource',
  'Force',
  'PruneLast',
  'Replace',
  'RespectIgnoreDifferences',
  'ServerSideApply',
  'SkipDryRunOnMissingResource',
  'Validate',
];

const KNOWN = new Set([
  ...[...SWITCHES, 'Prune', 'Delete'].flatMap((name) => [`${name}=true`, `${name}=false`]),
  ...['Prune=confirm', 'Delete=confirm'],
  ...['foreground', 'background', 'orphan'].map((policy) => `PrunePropagationPolicy=${policy}`),
]);

export type SyncOptions = ReadonlyMap<string, string>;

export function parseSyncOptions(list: readonly string[], owner: string, warn: (text: string) => void): SyncOptions {
  const options = new Map<string, string>();
  for (const option of list) {
    const [name = '', value = ''] = option.split('=');
    if (KNOWN.has(option)) options.set(name, value);
    else warn(`${owner}: "${option}" is not a sync option, so it has no effect${didYouMean(option, KNOWN)}`);
  }
  return options;
}

/** An object's own options win over its Application's. */
export function withSyncOptions(
  manifest: Manifest,
  inherited: SyncOptions,
  warn: (text: string) => void,
): PlannedObject {
  const own = annotationList(manifest, 'argocd.argoproj.io/sync-options');
  const options = new Map([...inherited, ...parseSyncOptions(own, labelOfManifest(manifest), warn)]);
  const isOn = (name: string): boolean => options.get(name) === 'true';
  const isHeldBack = (name: string): boolean => options.has(name) && !isOn(name);
  return {
    manifest,
    ...(isHeldBack('Delete') && { keep: true }),
    ...(isHeldBack('Prune') && { noPrune: true }),
    ...(isHeldBack('Validate') && { skipValidation: true }),
    ...(isOn('SkipDryRunOnMissingResource') && { kindComesLater: true }),
    ...(isOn('Replace') && { replace: 'update' }),
    ...(isOn('Force') && { replace: 'recreate' }),
  };
}
