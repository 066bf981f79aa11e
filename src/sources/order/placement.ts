/** When Argo CD's and Helm's annotations say that an object is applied. */

import { InputError } from '../../model/errors.ts';
import { at } from '../../model/untrusted.ts';
import { didYouMean } from '../../model/wording.ts';
import type { HookDeletePolicy, HookEvent, Manifest } from '../../plan/plan.ts';
import { labelOfManifest } from '../../plan/plan-contents.ts';
import { annotationList, annotationOf } from '../manifest.ts';

const PHASES = ['Setup', 'PreSync', 'Sync', 'PostSync', 'SyncFail', 'PreDelete', 'PostDelete'] as const;
export type PhaseName = (typeof PHASES)[number];

/** Whose reading of Helm's annotations applies. Plain manifests get the parts of both that tell more apart. */
export type Dialect = 'helm' | 'argocd' | 'plain';

export interface Stage {
  phase: PhaseName;
  wave: number;
}

export interface Placement extends Stage {
  hook?: {
    events: HookEvent[];
    deletePolicies: HookDeletePolicy[];
    /** Helm runs the hooks of one weight one after another. */
    takesTurns: boolean;
  };
}

type Timing = [PhaseName, HookEvent[]];

const EVERY_SYNC: HookEvent[] = ['install', 'upgrade', 'rollback'];

const ARGO_HOOKS = new Map<string, Timing | undefined>([
  ['PreSync', ['PreSync', EVERY_SYNC]],
  ['Sync', ['Sync', EVERY_SYNC]],
  ['PostSync', ['PostSync', EVERY_SYNC]],
  ['SyncFail', ['SyncFail', ['failure']]],
  ['PreDelete', ['PreDelete', ['delete']]],
  ['PostDelete', ['PostDelete', ['delete']]],
  ['Skip', undefined],
]);

const HELM_HOOKS = new Map<string, Timing | undefined>([
  ['pre-install', ['PreSync', ['install']]],
  ['pre-upgrade', ['PreSync', ['upgrade']]],
  ['pre-rollback', ['PreSync', ['rollback']]],
  ['post-install', ['PostSync', ['install']]],
  ['post-upgrade', ['PostSync', ['upgrade']]],
  ['post-rollback', ['PostSync', ['rollback']]],
  ['pre-delete', ['PreDelete', ['delete']]],
  ['post-delete', ['PostDelete', ['delete']]],
  ['test', undefined],
  ['test-success', undefined],
  ['test-failure', undefined],
]);

const DELETE_POLICIES = new Map<string, HookDeletePolicy>([
  ['BeforeHookCreation', 'before-creation'],
  ['HookSucceeded', 'succeeded'],
  ['HookFailed', 'failed'],
  ['before-hook-creation', 'before-creation'],
  ['hook-succeeded', 'succeeded'],
  ['hook-failed', 'failed'],
]);

type Warn = (message: string) => void;

/** One for an ordinary object, one for each phase of a hook, and none for a test or a skipped object. */
export function placementsOf(manifest: Manifest, dialect: Dialect, warn: Warn): Placement[] {
  const argo = annotationList(manifest, 'argocd.argoproj.io/hook');
  const helm = helmWords(manifest, 'helm.sh/hook').filter((name) => name !== 'crd-install');
  const isHook = argo.length + helm.length > 0;
  const wave = waveOf(manifest, isHook || dialect !== 'helm', warn);
  if (!isHook) return [{ phase: 'Sync', wave }];
  const argoTimings = known(argo, ARGO_HOOKS, manifest, warn);
  const isArgos = argo.some((name) => ARGO_HOOKS.has(name));
  const timings = isArgos ? argoTimings : helmTimings(helm, dialect, manifest, warn);
  if (!isArgos && !helm.some((name) => HELM_HOOKS.has(name))) {
    warn(`${labelOfManifest(manifest)} is a hook for no known event, so it is never applied`);
  }
  const named = [
    ...annotationList(manifest, 'argocd.argoproj.io/hook-delete-policy'),
    ...helmWords(manifest, 'helm.sh/hook-delete-policy'),
  ];
  const policies = known(named, DELETE_POLICIES, manifest, warn);
  const deletePolicies: HookDeletePolicy[] = policies.length > 0 ? [...new Set(policies)] : ['before-creation'];
  const takesTurns = !isArgos && dialect !== 'argocd';
  return [...new Set(timings.map(([phase]) => phase))].map((phase) => {
    const events = [...new Set(timings.flatMap(([when, events]) => (when === phase ? events : [])))];
    return { phase, wave, hook: { events, deletePolicies, takesTurns } };
  });
}

/** Helm reads them in any case. A word that is known as it stands, such as one of Argo CD's, stays so. */
function helmWords(manifest: Manifest, key: string): string[] {
  return annotationList(manifest, key).map((word) => (DELETE_POLICIES.has(word) ? word : word.toLowerCase()));
}

/** Argo CD cannot tell an install from an upgrade, and has no rollback hooks. */
function helmTimings(names: string[], dialect: Dialect, manifest: Manifest, warn: Warn): Timing[] {
  const timings = known(names, HELM_HOOKS, manifest, warn);
  if (dialect !== 'argocd') return timings;
  return timings
    .filter(([, events]) => !events.includes('rollback'))
    .map(([phase, events]) => [phase, events.includes('delete') ? events : EVERY_SYNC]);
}

function known<T>(names: string[], table: Map<string, T | undefined>, manifest: Manifest, warn: Warn): T[] {
  return names.flatMap((name) => {
    if (!table.has(name)) {
      const hint = didYouMean(name, table.keys());
      warn(`${labelOfManifest(manifest)}: "${name}" in its hook annotations is unknown, and is passed over${hint}`);
    }
    const meaning = table.get(name);
    return meaning === undefined ? [] : [meaning];
  });
}

function waveOf(manifest: Manifest, countsWeight: boolean, warn: Warn): number {
  for (const key of ['argocd.argoproj.io/sync-wave', ...(countsWeight ? ['helm.sh/hook-weight'] : [])]) {
    if (typeof at(manifest, 'metadata', 'annotations', key) === 'number') {
      throw new InputError(`${labelOfManifest(manifest)}: the annotation ${key} must be text; put its value in quotes`);
    }
    const text = annotationOf(manifest, key);
    if (text === undefined) continue;
    if (/^[+-]?\d{1,15}$/.test(text)) return Number(text) || 0;
    warn(`${labelOfManifest(manifest)}: ${key} "${text}" is not a whole number, so it has no effect`);
  }
  return 0;
}

export function compareStages(a: Stage, b: Stage): number {
  return PHASES.indexOf(a.phase) - PHASES.indexOf(b.phase) || a.wave - b.wave;
}
