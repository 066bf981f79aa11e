/** An install that is tried again must not replace the keys that the first try made, and that data may depend on. */

import { isDeepStrictEqual } from 'node:util';
import { InputError } from '../../model/errors.ts';
import { type Fields, fieldsAt, textAt } from '../../model/untrusted.ts';
import { listing } from '../../model/wording.ts';
import { isKind } from '../../objects/core-types.ts';
import { type Manifest, type Rendering, stepsOf, type Task, tasksOf } from '../../plan/plan.ts';
import { keyOfManifest, labelOfManifest, manifestsOf, refOfManifest } from '../../plan/plan-contents.ts';
import type { ReleaseRecord } from '../../releases/record.ts';
import { findLive } from '../prune/remove.ts';
import type { Session } from '../session.ts';
import { readRendering } from '../store/record-store.ts';
import type { PlannedRevision } from './choose-revision.ts';
import { isInstallOnly, planFor, runsToEnd } from './hooks.ts';
import { taskKey } from './plan-runner.ts';

/** What makes a task the same one in another revision. Undefined for a task that is run again in any case. */
function identityOf(task: Task, phase: string): string | undefined {
  if (task.kind === 'pipe') return JSON.stringify(task);
  if (task.kind !== 'hook' || !isInstallOnly(task) || !runsToEnd(task)) return undefined;
  const { manifest } = task.object;
  return [phase, keyOfManifest(manifest), manifest.metadata.generateName].join(' ');
}

function onceOnlyTasks(rendering: Rendering): { key: string; identity: string; task: Task }[] {
  const plan = planFor(rendering.plans.deploy, 'install');
  const phases = plan.phases.flatMap(({ name, steps }) => steps.map(() => name));
  return stepsOf(plan).flatMap(({ tasks }, step) =>
    tasks.flatMap((task, index) => {
      const identity = identityOf(task, phases[step] ?? '');
      return identity ? { key: taskKey('deploy', step, index), identity, task } : [];
    }),
  );
}

/** The install-only Jobs and unchanged pipes that `earlier` finished, by their keys in the new plan. */
export async function tasksDoneBefore(
  { client, emit }: Session,
  earlier: ReleaseRecord | undefined,
  { compiled, source }: Pick<PlannedRevision, 'compiled' | 'source'>,
): Promise<ReleaseRecord['tasks']> {
  const wanted = onceOnlyTasks(compiled);
  if (wanted.length === 0 || earlier?.source.identity !== source.identity) return {};
  const done = onceOnlyTasks(await readRendering(client, earlier)).filter(
    ({ key }) => earlier.tasks[key]?.state === 'done',
  );
  const tasks: ReleaseRecord['tasks'] = {};
  for (const { key, identity, task } of wanted) {
    // Hooks with a generateName may share one identity, so each finished run counts once.
    const index = done.findIndex((each) => each.identity === identity);
    if (index < 0) continue;
    done.splice(index, 1);
    tasks[key] = { state: 'done', attempt: 0 };
    if (task.kind !== 'hook') continue;
    const message = `The install hook ${labelOfManifest(task.object.manifest)} has succeeded before, and does not run again`;
    emit({ type: 'note', message });
  }
  return tasks;
}

function installOnlyData(rendering: Rendering): Manifest[] {
  return tasksOf(rendering.plans.deploy)
    .flatMap((task) => (task.kind === 'hook' && isInstallOnly(task) ? [task.object.manifest] : []))
    .filter((manifest) => isKind(manifest, 'Secret', 'ConfigMap') && manifest.metadata.name);
}

const DATA_FIELDS = ['data', 'stringData', 'binaryData'];

/** In base64, where the live object has it so. */
function storedValue(object: Fields | undefined, key: string): string | undefined {
  const plain = textAt(object, 'stringData', key);
  if (plain !== undefined) return Buffer.from(plain).toString('base64');
  return textAt(object, 'data', key) ?? textAt(object, 'binaryData', key);
}

/** Gives each key that differs between the two renders its live value. Returns those keys. */
export function restoreRandomKeys(
  manifest: Manifest,
  again: Manifest | undefined,
  live: Fields,
  mayRestore = (_key: string): boolean => true,
): string[] {
  const restored: string[] = [];
  for (const field of DATA_FIELDS) {
    const values = fieldsAt(manifest, field);
    for (const key of Object.keys(values)) {
      const old = textAt(live, field === 'stringData' ? 'data' : field, key);
      if (!again || old === undefined || values[key] === fieldsAt(again, field)[key] || !mayRestore(key)) continue;
      values[key] = field === 'stringData' ? Buffer.from(old, 'base64').toString() : old;
      restored.push(key);
    }
  }
  return restored;
}

/** Not those with a certificate: its CA is often in a webhook of the same render, and no data depends on it. */
function plainSecrets(rendering: Rendering): Manifest[] {
  const hasCertificate = (secret: Manifest): boolean =>
    DATA_FIELDS.some((field) => Object.keys(fieldsAt(secret, field)).some((key) => /\.(crt|pem)$/.test(key)));
  return tasksOf(rendering.plans.deploy)
    .flatMap(manifestsOf)
    .filter((manifest) => isKind(manifest, 'Secret') && manifest.metadata.name && !hasCertificate(manifest));
}

function twinOf(manifest: Manifest, rendering: Rendering | undefined): Manifest | undefined {
  const others = rendering ? tasksOf(rendering.plans.deploy).flatMap(manifestsOf) : [];
  return others.find((other) => keyOfManifest(other) === keyOfManifest(manifest));
}

/**
 * Changes `compiled`, so that the record holds the values that are in use. The user's own changes still apply.
 * Helm tries a failed install again as an upgrade. So with `isRetry`, a key that an upgrade would leave alone is kept too.
 */
export async function keepGeneratedValues(
  session: Session,
  compiled: Rendering,
  compileAgain: (event: 'install' | 'upgrade') => Promise<Rendering>,
  isRetry: boolean,
): Promise<void> {
  const hooks = installOnlyData(compiled);
  let again: Rendering | undefined;
  let upgrade: Promise<Rendering | undefined> | undefined;
  for (const manifest of new Set([...hooks, ...(isRetry ? plainSecrets(compiled) : [])])) {
    const ref = refOfManifest(manifest);
    const live = (await findLive(session, { ...ref, namespace: ref.namespace || session.release.namespace }))?.live;
    if (!live) continue;
    again ??= await compileAgain('install');
    const twin = twinOf(manifest, again);
    if (isDeepStrictEqual(manifest, twin)) continue;
    const isHook = hooks.includes(manifest);
    // A chart may refuse to upgrade unless it is given the password that it generated.
    if (!isHook) upgrade ??= compileAgain('upgrade').catch(unlessRefused);
    const upgraded = isHook ? undefined : twinOf(manifest, await upgrade);
    const staysInUpgrade = (key: string): boolean =>
      [undefined, storedValue(live, key)].includes(storedValue(upgraded, key));
    const keys = restoreRandomKeys(manifest, twin, live, staysInUpgrade);
    const message = `${labelOfManifest(manifest)} keeps its generated ${listing(keys)}. Delete it to generate a new one`;
    if (keys.length > 0) session.emit({ type: 'note', message });
  }
}

function unlessRefused(error: unknown): undefined {
  if (!(error instanceof InputError)) throw error;
}
